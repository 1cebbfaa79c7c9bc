"""An outline on a photo of any size, kept small until its full mask is needed."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from cutis.arrays import Array, Mask
from cutis.photo.box import Box

_LEVELS_PER_LOGIT = 24


@dataclass(frozen=True, eq=False)
class Outline:
    frame: Box
    window: Box
    field: Array
    """uint8 over the window, at any resolution: above 127 inside. Its slope places the edge."""
    confidence: float = 1.0
    others: int = 0
    """How many more spots of like prominence the photo shows."""

    @staticmethod
    def field_of(logits: Array) -> Array:
        return np.clip(np.ceil(logits * _LEVELS_PER_LOGIT + 127), 0, 255).astype(np.uint8)

    @classmethod
    def from_mask(cls, mask: Mask) -> "Outline":
        frame = Box(0, 0, mask.shape[1], mask.shape[0])
        return cls(frame, frame, mask.astype(np.uint8) * 255)

    @cached_property
    def _patch(self) -> Array:
        size = self.window.width, self.window.height
        patch = cv2.resize(self.field, size, interpolation=cv2.INTER_LINEAR)
        return cv2.threshold(patch, 127, 255, cv2.THRESH_BINARY, dst=patch)[1]

    def image(self) -> Array:
        """0 and 255, at the upright photo's size."""
        if self.window == self.frame:
            return self._patch
        image = np.zeros((self.frame.height, self.frame.width), np.uint8)
        image[self.window.slices] = self._patch
        return image

    @property
    def mask(self) -> Mask:
        return self.image() > 0

    @property
    def area_px(self) -> int:
        return cv2.countNonZero(self._patch)

    @cached_property
    def box(self) -> Box:
        left, top, width, height = cv2.boundingRect((self.field > 127).astype(np.uint8))
        corners = np.array([[left, top], [left + width, top + height]]) * self._step + self.window[:2]
        return Box(*np.rint(corners).astype(int).ravel().tolist())

    @property
    def touches_edge(self) -> bool:
        inside, frame, window = self.field > 127, self.frame, self.window
        sides = (inside[:, 0], inside[0], inside[:, -1], inside[-1])
        return any(w == f and side.mean() > 0.1 for w, f, side in zip(window, frame, sides, strict=True))

    @cached_property
    def polygon(self) -> Array:
        """(N, 2) points `[x, y]` along the edge, with (0, 0) at the photo's top left corner."""
        zoom = float(np.clip(500 * self._step.max() / self.box.extent, 1, 1500 / max(self.field.shape)))
        fine = cv2.resize(self.field, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_LINEAR)
        contours, _ = cv2.findContours((fine > 127).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        points = max(contours, key=cv2.contourArea)[:, 0] + 0.5
        return np.asarray(points / zoom * self._step + self.window[:2])

    def within(self, box: Box, shape: tuple[int, ...]) -> Mask:
        """The mask of a view of `box` that has this shape."""
        scale = np.array(shape[1::-1]) / (box.width, box.height)
        corners = np.rint(((self.polygon - box[:2]) * scale - 0.5) * 16).astype(np.int32)
        return cv2.fillPoly(np.zeros(shape[:2], np.uint8), [corners], 1, shift=4) > 0

    @property
    def _step(self) -> Array:
        return np.array([self.window.width, self.window.height]) / self.field.shape[::-1]
