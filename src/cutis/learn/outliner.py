"""`outline-net`: find the lesion, zoom in, and trace it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import cv2
import numpy as np

from cutis.arrays import Array, Pixels
from cutis.learn.data.case import Cases
from cutis.learn.model import Method, Model, Prediction
from cutis.learn.odds import expit
from cutis.learn.outline import Outline
from cutis.learn.runtime import Network
from cutis.photo.box import Box
from cutis.photo.colour import to_lab
from cutis.photo.model import Photo
from cutis.photo.resample import fitted_size, resize, turn

SIZE = 160
SEARCH_PX = 640
"""At this width a lesion of a fiftieth of the photo is still 13 pixels across."""
_TRACE_PX = 320
_ZOOM_BELOW = 0.35
_ZOOMED_SHARE = 0.38
_SURE = 0.9
_FAINTEST = -1.5


@dataclass(frozen=True)
class OutlineNet(Method):
    backbone: str = "mobilenetv4_conv_small.e2400_r224_in1k"
    epochs: float = 22.0
    rate: float = 2e-3
    outlines: ClassVar[bool] = True

    def fit(self, cases: Cases, seed: int = 0) -> "Outliner":
        from cutis.learn.nets.outliner import fine_tune

        return Outliner(Network(fine_tune(cases, self.backbone, SIZE, self.epochs, self.rate, seed)))

    @classmethod
    def load(cls, classes: Sequence[str], parts: Mapping[str, bytes]) -> "Outliner":
        return Outliner(Network(parts["outline.onnx"]))


@dataclass(frozen=True)
class Outliner(Model):
    network: Network
    classes: Sequence[str] = ()

    def parts(self) -> dict[str, bytes]:
        return {"outline.onnx": self.network.graph}

    def predict(self, photo: Photo, columns: Mapping[str, str] | None = None) -> Prediction:
        outline = self.outline(photo)
        return Prediction(outline=outline, unsure="" if outline else "No lesion was found.")

    def outline(self, photo: Photo, near: tuple[float, float] | None = None) -> Outline | None:
        """The most prominent lesion, favouring those `near` a point (by default the middle)."""
        frame = photo.frame
        near = near or frame.centre
        spots = self._trace(photo, frame, near)
        if not (spots and spots[0].confidence > _SURE and spots[0].box.extent > 0.12 * frame.extent):
            spots = sorted(spots + self._search(photo, near), key=lambda s: -_prominence(s, near))
        # Each is looked at again from close up, where a shadow or a crease no longer passes.
        checked: list[Outline] = []
        for spot in spots:
            if len(checked) < 3 and not any(_overlap(spot, other) for other in checked):
                if checked and _prominence(spot, near) < 0.6 * max(_prominence(c, near) for c in checked):
                    break
                checked.append(self._zoom(photo, spot))
        checked.sort(key=lambda spot: -_prominence(spot, near))
        if not checked:
            return None
        rivals = [s for s in checked[1:] if s.confidence > _SURE and not _overlap(s, checked[0])]
        return _snapped(photo, replace(checked[0], others=len(rivals)))

    def _search(self, photo: Photo, near: tuple[float, float]) -> list[Outline]:
        if photo.frame.extent < SEARCH_PX:
            return []
        pixels = photo.view(longest=SEARCH_PX)
        width, height = (max(32, round(side / 32) * 32) for side in pixels.shape[1::-1])
        logits = self.network(pixels=resize(pixels, width, height)[None])[0][0]
        return _spots(logits, photo.frame, photo.frame, near)

    def _zoom(self, photo: Photo, spot: Outline) -> Outline:
        for _ in range(2):
            share = spot.box.extent / np.sqrt(spot.window.width * spot.window.height)
            cut = spot.window != photo.frame and share > 0.75
            window = spot.box.window(max(spot.box.extent / _ZOOMED_SHARE, 64), photo.frame)
            if (share >= _ZOOM_BELOW and not cut) or window == spot.window:
                break
            closer = [s for s in self._trace(photo, window, spot.box.centre) if _overlap(s, spot)]
            if not closer:
                return replace(spot, confidence=spot.confidence / 2)
            spot = closer[0]
        return spot

    def _trace(self, photo: Photo, window: Box, near: tuple[float, float]) -> list[Outline]:
        pixels = photo.view(window, longest=_TRACE_PX)
        stretch = np.sqrt(window.width / window.height)
        sides = (SIZE, SIZE) if 0.8 < stretch < 1.25 else (SIZE * stretch, SIZE / stretch)
        small = resize(pixels, *(int(np.clip(round(side / 32), 2, 10)) * 32 for side in sides))
        flipped = self.network(pixels=np.stack([turn(small, view) for view in range(4)]))[0]
        logits = np.mean([turn(one, view) for view, one in enumerate(flipped)], axis=0)
        size = fitted_size(window.width * _TRACE_PX, window.height * _TRACE_PX, _TRACE_PX)
        return _spots(cv2.resize(logits, size, interpolation=cv2.INTER_CUBIC), window, photo.frame, near)


def _spots(logits: Array, window: Box, frame: Box, near: tuple[float, float]) -> list[Outline]:
    """The few largest regions, each alone and without holes, most prominent first."""
    if logits.max() < _FAINTEST:
        return []
    # A faint lesion still gets an outline, with a confidence that says how faint it is.
    field = Outline.field_of(logits + max(0, 1 - logits.max()))
    contours, _ = cv2.findContours((field > 127).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    spots = []
    for contour in sorted(contours, key=cv2.contourArea, reverse=True)[:12]:
        inside = cv2.drawContours(np.zeros_like(field), [contour], 0, 1, cv2.FILLED) > 0
        alone = np.where(inside, np.maximum(field, 128), np.minimum(field, 127))
        spots.append(Outline(frame, window, alone, float(expit(logits[inside]).mean())))
    return sorted(spots, key=lambda spot: -_prominence(spot, near))


def _prominence(spot: Outline, near: tuple[float, float]) -> float:
    off_centre = np.hypot(*np.subtract(spot.box.centre, near)) / spot.frame.extent
    size = np.sqrt(max(spot.box.width * spot.box.height, 1)) / spot.frame.extent
    return float(spot.confidence**3 * np.sqrt(size) / (1 + (off_centre / 0.25) ** 2))


def _overlap(first: Outline, second: Outline) -> bool:
    a, b = first.box, second.box
    return a.left <= b.right and b.left <= a.right and a.top <= b.bottom and b.top <= a.bottom


def _snapped(photo: Photo, spot: Outline) -> Outline:
    """Where a lesion ends sharply, put the outline at half its contrast.

    The network learned from clinicians, who draw with a margin. That is right for a lesion that
    fades out, but would overstate the diameter of one whose edge is plain to see.
    """
    pixels = resize(photo.view(spot.window, longest=_TRACE_PX), *spot.field.shape[::-1])
    inside = (spot.field > 127).astype(np.uint8)
    depth = cv2.distanceTransform(inside, cv2.DIST_L2, 3) - cv2.distanceTransform(1 - inside, cv2.DIST_L2, 3)
    reach = max(4.0, 0.1 * float(np.sqrt(inside.sum())))
    towards_lesion = _towards_lesion(pixels, depth, reach)
    if towards_lesion is None:
        return spot
    in_between = (np.abs(towards_lesion[np.abs(depth) < reach] - 0.5) < 0.3).mean()
    # Hair also has sharp edges, but it carries on past the lesion's.
    stray = ((towards_lesion > 0.5) != (depth > 0))[np.abs(np.abs(depth) - 1.5 * reach) < reach / 2].mean()
    sharpness = float(np.clip(min((0.3 - in_between) / 0.1, (0.03 - stray) / 0.02), 0, 1))
    if sharpness == 0:
        return spot
    by_colour = np.where(np.abs(depth) < reach, np.clip(towards_lesion - 0.5, -0.5, 0.5) * 10, np.sign(depth) * 5)
    by_network = (spot.field.astype(np.float32) - 127.5) / 24
    logits = sharpness * by_colour + (1 - sharpness) * by_network
    found = _spots(logits, spot.window, spot.frame, spot.box.centre)
    return replace(spot, field=found[0].field) if found else spot


def _towards_lesion(pixels: Pixels, depth: Array, reach: float) -> Array | None:
    """Each pixel's colour on a line from the skin (0) to the lesion's rim (1), if they differ well."""
    rim, skin = (depth > reach) & (depth < 2 * reach), (depth < -reach) & (depth > -2 * reach)
    if min(rim.sum(), skin.sum()) < 20:
        return None
    lab = to_lab(pixels)
    origin = np.median(lab[skin], axis=0)
    axis = np.median(lab[rim], axis=0) - origin
    if np.linalg.norm(axis) < 10:
        return None
    return cv2.GaussianBlur((lab - origin) @ (axis / (axis @ axis)), (0, 0), 0.7)
