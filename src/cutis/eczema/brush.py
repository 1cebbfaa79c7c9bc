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
from cutis.eczema.strokes import Strokes, main_components
from cutis.learn.model_file import pack, unpack
from cutis.learn.outline import Outline
from cutis.photo.box import Box
from cutis.photo.model import Photo
from cutis.photo.resample import fitted_size
from cutis.skin.finder import Skin

PAINT = {"paint": 1, "erase": 0}
HINTS = {"eczema": 1, "other": 2}
AREAS = parts.NAMED | {"none": 0}
_UNTOUCHED = 255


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


def frozen(result: EczemaResult) -> bytes:
    """All that the networks computed, so that strokes never run them again."""
    assert result.skin and result.eczema and result.hand
    hand = {"areas": result.hand.areas, "radius": result.hand.radius_px} if result.hand.areas is not None else {}
    fields = {"skin": result.skin.outline.field, "eczema": result.eczema.field, "logits": result.logits}
    patches = main_components(result.skin.patches).astype(np.float16)
    return pack(window=result.skin.outline.window, patches=patches, **fields, **hand)


def thawed(photo: Photo, content: bytes) -> EczemaResult:
    arrays = unpack(content)
    outline = Outline(photo.frame, Box(*arrays["window"].tolist()), arrays["skin"])
    skin = Skin.seen(photo, outline, arrays["patches"].astype(np.float32))
    hand = (
        Hand("", arrays["areas"], float(arrays["radius"])) if "areas" in arrays else Hand("The areas are not marked.")
    )
    return EczemaResult(photo, "ok", "", skin, arrays["logits"], replace(outline, field=arrays["eczema"]), hand)
