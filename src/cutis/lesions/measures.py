"""Size, shape and colour of an outlined lesion."""

from dataclasses import dataclass

import cv2
import numpy as np

from cutis.arrays import Array, Pixels
from cutis.features import shape
from cutis.learn.outline import Outline
from cutis.lesions.highlights import highlights
from cutis.photo.card_finder import project
from cutis.photo.colour import rebalance, to_lab, to_linear
from cutis.photo.model import Photo

# As they look on `_REFERENCE_SKIN`, which itself is no colour of the lesion.
_REFERENCE_SKIN = (215, 175, 155)
_COLOURS = {
    "white": (240, 228, 222),
    "red": (190, 75, 80),
    "light brown": (170, 120, 85),
    "dark brown": (100, 60, 40),
    "blue-grey": (110, 110, 130),
    "black": (35, 28, 28),
    "pink": (215, 135, 135),
}
_LEAST_SHARE = 0.05
_TONES = ((55, "very light"), (41, "light"), (28, "intermediate"), (10, "tan"), (-30, "brown"), (-180, "dark"))


@dataclass(frozen=True)
class Measures:
    area_px: int
    diameter_px: float
    area_mm2: float | None
    diameter_mm: float | None
    asymmetry: float
    """From 0 (a mirror image of itself about both axes) towards 1."""
    border: float
    """1 for a circle, and more for a longer edge."""
    colours: tuple[str, ...]
    skin_ita_degrees: float | None
    """The individual typology angle: the tone that the skin has in this photo, not a skin type."""

    @property
    def skin_tone(self) -> str | None:
        ita = self.skin_ita_degrees
        return None if ita is None else next(name for least, name in _TONES if ita > least)


def measure(photo: Photo, outline: Outline, to_mm: Array | None = None) -> Measures:
    """`to_mm` is a homography from pixels to millimetres; shapes are then measured face on."""
    polygon = outline.polygon if to_mm is None else project(to_mm, outline.polygon)
    window = outline.box.window(1.6 * outline.box.extent, photo.frame)
    pixels = photo.view(window, longest=192)
    lesion = outline.within(window, pixels.shape)
    usable = ~highlights(pixels, lesion) if lesion.any() else lesion
    margin = np.ones((len(pixels) // 12 | 1,) * 2, np.uint8)
    # Near-black pixels are hair or a dermoscope's corners.
    skin = (cv2.dilate(lesion.astype(np.uint8), margin) == 0) & usable & (cv2.inRange(pixels, (0,) * 3, (25,) * 3) == 0)
    skin_colour = np.median(pixels[skin], axis=0).astype(np.uint8) if skin.mean() > 0.02 else None
    # Both come from the mask, so that the area in mm² is the area in pixels times the scale.
    px_to_mm2 = shape.polygon_area(polygon) / shape.polygon_area(outline.polygon)
    return Measures(
        area_px=outline.area_px,
        diameter_px=shape.greatest_diameter(outline.polygon),
        area_mm2=None if to_mm is None else outline.area_px * px_to_mm2,
        diameter_mm=None if to_mm is None else shape.greatest_diameter(polygon),
        asymmetry=float(np.mean(shape.asymmetry(polygon))),
        border=shape.border_irregularity(polygon),
        colours=_colours(pixels, lesion & usable, skin_colour),
        skin_ita_degrees=None if skin_colour is None else _ita_degrees(skin_colour),
    )


def _colours(pixels: Pixels, lesion: Array, skin_colour: Array | None) -> tuple[str, ...]:
    """Named relative to the surrounding skin, so that neither light nor skin tone adds a colour."""
    if skin_colour is not None:
        pixels = rebalance(pixels, to_linear(np.array(_REFERENCE_SKIN)) / (to_linear(skin_colour) + 1e-4))
    palette = to_lab(np.array([[*_COLOURS.values(), _REFERENCE_SKIN]], np.uint8))[0].astype(float)
    lab = to_lab(cv2.medianBlur(pixels, 3))[lesion]
    nearest = ((palette**2).sum(axis=1) - 2 * lab @ palette.T).argmin(axis=1)
    shares = np.bincount(nearest, minlength=len(palette)) / max(len(nearest), 1)
    found = tuple(name for name, share in zip(_COLOURS, shares, strict=False) if share >= _LEAST_SHARE)
    return found or ("skin-coloured",)


def _ita_degrees(colour: Array) -> float:
    lightness, _, yellowness = to_lab(colour[None, None])[0, 0]
    return float(np.degrees(np.arctan2(lightness - 50, max(yellowness, 1e-3))))
