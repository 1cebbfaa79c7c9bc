"""Brush strokes as a page sends them, and what they do to a result."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from cutis.arrays import Array
from cutis.cores import serial_blas
from cutis.eczema import hand as parts
from cutis.eczema.analysis import EczemaResult
from cutis.eczema.hand import Hand
from cutis.eczema.strokes import Strokes
from cutis.learn.outline import Outline
from cutis.photo.box import Box
from cutis.photo.resample import fitted_size

PAINT = {"paint": 1, "erase": 0}
HINTS = {"eczema": 1, "other": 2}
AREAS = parts.NAMED | {"none": 0}
_UNTOUCHED = 255
_LAYER_PX = 800
# Blue, green, red and opacity.
_ECZEMA = (255, 230, 0, 110)
_EDGES = {
    parts.FINGERTIPS: (255, 0, 255, 255),
    parts.FINGERS: (0, 200, 0, 255),
    parts.BODY: (255, 255, 255, 255),
    parts.WRIST: (0, 140, 255, 255),
}


@dataclass(frozen=True)
class Stroke:
    tool: str
    radius: float
    points: Sequence[Sequence[float]]
    """Like the radius, as shares of the photo's longer side."""
    id: str = ""


def painted(strokes: Sequence[Stroke], tools: Mapping[str, int], frame: Box, window: Box, onto: Array) -> Array:
    """A copy of `onto`, which shows `window`, with each tool's strokes drawn in its value, in order."""
    canvas, zoom = onto.astype(np.uint8), onto.shape[1] / window.width
    for stroke in (stroke for stroke in strokes if stroke.tool in tools):
        points = (np.array([stroke.points[0], *stroke.points]) * frame.extent - window[:2]) * zoom - 0.5
        width = max(1, round(2 * stroke.radius * frame.extent * zoom))
        cv2.polylines(canvas, [np.rint(points * 16).astype(np.int32)], False, tools[stroke.tool], width, shift=4)
    return canvas


def blank(frame: Box, longest: int) -> Array:
    return np.zeros(fitted_size(frame.width * longest, frame.height * longest, longest)[::-1], np.uint8)


@serial_blas
def retouched(result: EczemaResult, strokes: Sequence[Stroke]) -> EczemaResult:
    """Hints spread to skin that looks alike; the brush, the eraser and the areas change only what they cover."""
    frame = result.photo.frame

    def uses(tools: Collection[str]) -> bool:
        return any(stroke.tool in tools for stroke in strokes)

    if uses(HINTS):
        hints = painted(strokes, HINTS, frame, frame, blank(frame, 800))
        result = result.with_strokes(Strokes(hints == HINTS["eczema"], hints == HINTS["other"]))
    skin, eczema, hand = result.skin, result.eczema, result.hand
    if not (skin and eczema and hand):
        return result
    window = skin.outline.window
    if uses(PAINT):
        marks = painted(strokes, PAINT, frame, window, np.full(skin.mask.shape, _UNTOUCHED))
        field = np.where(marks == _UNTOUCHED, cv2.resize(eczema.field, marks.shape[::-1]), marks * skin.outline.field)
        eczema = replace(eczema, field=field.astype(np.uint8))
    if uses(AREAS):
        areas = painted(strokes, AREAS, frame, window, 0 * skin.mask if hand.areas is None else hand.areas) * skin.mask
        if ((areas > 0) & (areas < parts.WRIST)).any():
            hand = Hand("", areas, hand.radius_px or parts.palm_radius_of(areas))
    return replace(result, eczema=eczema, hand=hand)


def over_photo(outline: Outline, values: Array, longest: int) -> Array:
    """Whole numbers over an outline's window, laid into a view of the whole photo."""
    canvas = blank(outline.frame, longest)
    part = Box(*np.rint(np.multiply(outline.window, canvas.shape[1] / outline.frame.width)).astype(int)).slices
    canvas[part] = cv2.resize(values.astype(np.uint8), canvas[part].shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    return canvas


def layer_png(result: EczemaResult) -> bytes:
    """The eczema and the areas' edges, see-through, for the page to lay over the photo."""
    assert result.eczema and result.hand
    layer = over_photo(result.eczema, result.eczema.field > 127, _LAYER_PX)[..., None] * np.array(_ECZEMA, np.uint8)
    for code, colour in _EDGES.items() if result.hand.areas is not None else ():
        area = cv2.erode(over_photo(result.eczema, np.asarray(result.hand.areas == code), _LAYER_PX), np.ones((3, 3)))
        cv2.drawContours(layer, cv2.findContours(area, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0], -1, colour, 2)
    return cv2.imencode(".png", layer)[1].tobytes()
