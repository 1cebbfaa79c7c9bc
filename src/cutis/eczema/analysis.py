"""One photo of eczema, end to end."""

from dataclasses import dataclass, field, replace
from os import PathLike
from typing import cast

import cv2
import numpy as np

from cutis.arrays import Array, Pixels
from cutis.cores import serial_blas
from cutis.eczema import hand as parts
from cutis.eczema.area_model import AreaModel, on_skin, side_named
from cutis.eczema.hand import Hand, divide_hand
from cutis.eczema.patch_head import PatchHead
from cutis.eczema.strokes import Strokes, corrected
from cutis.errors import UsageError
from cutis.learn import bundled
from cutis.learn.outline import Outline
from cutis.photo.drawing import CYAN, YELLOW, draw_mask, encode
from cutis.photo.model import Photo
from cutis.photo.reader import read_photo
from cutis.photo.resample import resize, shrink
from cutis.skin.finder import Skin, skin_finder
from cutis.skin.quality import Flaw, is_blurred, photo_flaw

SHORTEST_SIDE_PX = 64
_LEAST_SKIN = 0.015
_ADVICE = {
    Flaw.SMALL: f"The photo has too few pixels. Use the original, at least {SHORTEST_SIDE_PX} pixels each way.",
    Flaw.NO_SKIN: "No skin was found. Fill most of the frame with the hand.",
    Flaw.GLARE: "The photo is washed out. Turn off the flash and use indirect light.",
}


@dataclass(frozen=True)
class AreaShare:
    percent_of_hand: float
    """Of the hand without its wrist."""
    affected_percent: float


@dataclass(frozen=True, eq=False)
class EczemaResult:
    """What `measure_eczema` found. In a notebook it draws itself."""

    photo: Photo = field(repr=False)
    status: str
    reason: str = ""
    skin: Skin | None = field(default=None, repr=False)
    logits: Array | None = field(default=None, repr=False)
    eczema: Outline | None = field(default=None, repr=False)
    hand: Hand | None = field(default=None, repr=False)
    side: str | None = None

    @property
    def affected_percent(self) -> float | None:
        """Of all the skin in the photo."""
        return 100 * self.eczema.area_px / self.skin.outline.area_px if self.eczema and self.skin else None

    @property
    def areas(self) -> dict[str, AreaShare]:
        """`fingertips`, `fingers`, `hand` (the palm or the back) and `wrist`: those that the photo shows."""
        if not (self.eczema and self.hand and self.hand.areas is not None):
            return {}
        marked = resize(self.eczema.field, *self.hand.areas.shape[::-1]) > 127
        return area_shares(self.hand.areas, marked, self.hand.radius_px)

    def with_strokes(self, strokes: Strokes) -> "EczemaResult":
        """The result as the strokes correct it. No network runs again, so this takes a moment."""
        if self.skin is None or self.logits is None:
            return self
        # Whatever was painted as eczema is skin, even a sore that the skin model left out.
        sores, others = strokes.within(self.skin, self.skin.mask.shape)
        skin = self.skin.with_field(np.maximum(self.skin.outline.field, sores * np.uint8(255)))
        logits = corrected(self.logits, skin, strokes) if sores.any() or others.any() else self.logits
        return replace(self, skin=skin, eczema=on_skin(logits, skin))

    def overlay(self, longest: int = 640) -> Pixels:
        """Eczema in cyan, the skin's edge in yellow, and the hand's areas in white."""
        if not (self.skin and self.eczema):
            return self.photo.view(longest=longest)
        pixels = shrink(self.skin.pixels, longest).copy()
        if self.hand and self.hand.areas is not None:
            for code in (parts.FINGERTIPS, parts.BODY, parts.WRIST):
                draw_mask(pixels, self.hand.areas == code, (255, 255, 255))
        return draw_mask(draw_mask(pixels, self.skin.mask, YELLOW), self.eczema.field > 127, CYAN, fill=0.2)

    def _repr_png_(self) -> bytes:
        return encode(self.overlay(), ".png")


def area_shares(areas: Array, eczema: Array, palm_radius_px: float) -> dict[str, AreaShare]:
    marked = eczema.astype(np.uint8)
    left, top, width, height = cv2.boundingRect(marked)
    part = np.s_[top : top + max(height, 1), left : left + max(width, 1)]
    inside = marked[part] > 0
    regions: Array = cv2.connectedComponents(marked[part])[1][inside]
    # A speck of under about 3 mm must not lift an extent from 0 to 1.
    large = np.bincount(regions) > (0.075 * palm_radius_px) ** 2
    affected = np.bincount(areas[part][inside][large[regions]], minlength=parts.WRIST + 1).tolist()
    sizes = {code: int(np.count_nonzero(areas == code)) for code in parts.NAMED.values()}
    whole = sum(sizes.values()) - sizes[parts.WRIST]
    return {
        name: AreaShare(100 * sizes[code] / max(whole, 1), 100 * affected[code] / sizes[code])
        for name, code in parts.NAMED.items()
        if sizes[code]
    }


@serial_blas
def measure_eczema(
    photo: Photo | str | PathLike[str], model: AreaModel | None = None, side: str | None = None
) -> EczemaResult:
    """Find the skin in a photo and the eczema on it; and, on a spread hand, the areas of HECSI."""
    if side and not side_named(side):
        raise UsageError(f'The side is "palm" or "back", not "{side}".')
    photo = photo if isinstance(photo, Photo) else read_photo(photo)

    def retake(flaw: Flaw) -> EczemaResult:
        return EczemaResult(photo, "retake", f"{_ADVICE.get(flaw, flaw.value)} See a doctor if you are concerned.")

    if flaw := photo_flaw(photo.frame, photo.view(longest=320), SHORTEST_SIDE_PX):
        return retake(flaw)
    skin = skin_finder().find(photo)
    if skin.outline.area_px < _LEAST_SKIN * photo.width * photo.height:
        return retake(Flaw.NO_SKIN)
    hand = divide_hand(skin.outline)
    side = side_named(side) if side else None if hand.reason else skin_finder().side(skin)
    logits = (model or cast(AreaModel, bundled.model("eczema", PatchHead))).logits(skin, side)
    doubt = _doubt(skin)
    return EczemaResult(photo, "unsure" if doubt else "ok", doubt, skin, logits, on_skin(logits, skin), hand, side)


def _doubt(skin: Skin) -> str:
    on_skin = skin.pixels[skin.mask]
    if (on_skin.min(axis=1) > 244).mean() > 0.15:
        return "Glare hides much of the skin, so eczema may have been missed."
    if is_blurred(shrink(skin.pixels, min(224, skin.outline.window.extent))):
        return "The photo is blurred, so eczema may have been missed."
    return ""
