"""A photo: upright, in sRGB, and decoded no further than each question needs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

import numpy as np
from PIL import Image

from cutis.arrays import Pixels
from cutis.errors import UsageError
from cutis.photo.box import Box
from cutis.photo.colour import ToSrgb, as_stored
from cutis.photo.resample import fitted_size, resize

# For each EXIF orientation: swap the axes, then mirror left to right, then top to bottom.
_UPRIGHTING = {
    1: (False, False, False),
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}


@dataclass(frozen=True, eq=False)
class Photo:
    """A photo with its scale and history. All sizes and boxes are in upright pixels."""

    name: str
    stored_size: tuple[int, int]
    decode: Callable[[float], tuple[Image.Image, int]] = field(repr=False)
    """Gives the stored image, reduced by at most the factor asked, and the factor used."""
    to_srgb: ToSrgb = field(default=as_stored, repr=False)
    orientation: int = 1
    taken: datetime | None = None
    mm_per_px: float | None = None
    notes: tuple[str, ...] = ()
    retouch: Callable[[Pixels, Box], Pixels] | None = field(default=None, repr=False)
    """A last step for every view, given the box that the view shows."""

    @classmethod
    def from_pixels(cls, pixels: Pixels, name: str = "", mm_per_px: float | None = None) -> "Photo":
        """Wrap an upright sRGB array."""
        if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3:
            raise UsageError(f"Pixels must be uint8 (H, W, 3), not {pixels.dtype} {pixels.shape}.")
        image = Image.fromarray(pixels)
        return cls(name, image.size, lambda _: (image, 1), mm_per_px=mm_per_px)

    @property
    def frame(self) -> Box:
        swapped = _UPRIGHTING[self.orientation][0]
        return Box(0, 0, *self.stored_size[:: -1 if swapped else 1])

    @property
    def width(self) -> int:
        return self.frame.width

    @property
    def height(self) -> int:
        return self.frame.height

    @cached_property
    def pixels(self) -> Pixels:
        """Upright sRGB, uint8 (H, W, 3). `view` is much faster when less will do."""
        return self.view()

    def view(self, box: Box | None = None, longest: int | None = None) -> Pixels:
        """A part of the photo, or all of it, shrunk until no side passes `longest`."""
        box = box or self.frame
        swap, mirror_x, mirror_y = _UPRIGHTING[self.orientation]
        xs = (self.width - box.right, self.width - box.left) if mirror_x else box[0::2]
        ys = (self.height - box.bottom, self.height - box.top) if mirror_y else box[1::2]
        if swap:
            xs, ys = ys, xs
        size = fitted_size(xs[1] - xs[0], ys[1] - ys[0], longest or box.extent)
        image, factor = self.decode(box.extent / max(size))
        left, top = round(xs[0] / factor), round(ys[0] / factor)
        right, bottom = max(round(xs[1] / factor), left + 1), max(round(ys[1] / factor), top + 1)
        pixels = self.to_srgb(_shrink(image, (left, top, right, bottom), size))
        pixels = pixels.swapaxes(0, 1) if swap else pixels
        pixels = np.array(pixels[:: -1 if mirror_y else 1, :: -1 if mirror_x else 1], order="C")
        return self.retouch(pixels, box) if self.retouch else pixels


def _shrink(image: Image.Image, box: tuple[int, int, int, int], size: tuple[int, int]) -> Image.Image:
    box = (box[0], box[1], min(box[2], image.width), min(box[3], image.height))
    # A whole factor first: it copies nothing, which matters at 200 MP.
    whole_factor = (box[2] - box[0]) // size[0]
    if whole_factor >= 2:
        image = image.reduce(whole_factor, box)
    elif box != (0, 0, *image.size):
        image = image.crop(box)
    if image.size == size:
        return image
    return Image.frombytes(image.mode, size, resize(np.asarray(image), *size).tobytes())
