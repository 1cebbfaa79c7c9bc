"""A small picture of a hand photo's skin, areas and model mask, on which raters' strokes are measured."""

import base64
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from cutis.arrays import Array, Mask
from cutis.eczema import brush
from cutis.eczema.analysis import EczemaResult, area_shares
from cutis.eczema.hand import palm_radius_of
from cutis.photo.box import Box
from cutis.photo.drawing import encode
from cutis.records.clinic.strokes import painted_skin
from cutis.records.models import HandView

LONGEST = 400


@dataclass(frozen=True, eq=False)
class Layers:
    frame: Box
    skin: Mask
    model: Mask
    """As the model marked it, before any correction."""
    areas: Array

    @staticmethod
    def text_of(unaided: EczemaResult, corrected: EczemaResult) -> str:
        assert unaided.eczema and corrected.skin and corrected.hand
        skin, areas = corrected.skin, corrected.hand.areas
        parts = [skin.mask, unaided.eczema.field > 127, 0 * skin.mask if areas is None else areas]
        laid = [brush.over_photo(skin.outline, part, LONGEST) for part in parts]
        return base64.b64encode(encode(laid[0] + 2 * laid[1] + 4 * laid[2], ".png")).decode()

    @classmethod
    def of(cls, view: HandView) -> "Layers":
        codes = np.asarray(cv2.imdecode(np.frombuffer(base64.b64decode(view.layers), np.uint8), cv2.IMREAD_GRAYSCALE))
        return cls(Box(0, 0, view.photo.width, view.photo.height), codes & 1 > 0, codes & 3 == 3, codes >> 2)

    def marked_by(self, strokes: list[dict[str, Any]]) -> Mask:
        return painted_skin(strokes, self.frame, self.skin)

    def by_area(self, mask: Mask) -> dict[str, float]:
        shares = area_shares(self.areas, mask, palm_radius_of(self.areas))
        return {name: share.affected_percent for name, share in shares.items()}
