"""What all eczema models share: they score each pixel of a photo's skin."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

import cv2
import numpy as np

from cutis.arrays import Array, Mask
from cutis.errors import InputError
from cutis.learn.data.case import Case, Cases
from cutis.learn.model import Method, Model, Prediction
from cutis.learn.outline import Outline
from cutis.photo.model import Photo
from cutis.photo.resample import resize_mask
from cutis.skin.finder import Skin, skin_finder
from cutis.tables.values import word_key

_SIDES = dict.fromkeys(["palm", "palms", "palmar", "front"], "palm") | dict.fromkeys(
    ["back", "backs", "dorsal"], "back"
)


class AreaModel(Model):
    classes: Sequence[str] = ()

    @abstractmethod
    def logits(self, skin: Skin, side: str | None) -> Array:
        """Above 0 for eczema, over the skin's window at any resolution."""

    def predict(self, photo: Photo, columns: Mapping[str, str] | None = None) -> Prediction:
        return self._predict(skin_finder().find(photo), columns or {})

    def predict_case(self, case: Case) -> Prediction:
        return self._predict(skin_of(case), case.columns)

    def _predict(self, skin: Skin, columns: Mapping[str, str]) -> Prediction:
        side = side_named(columns.get("side", "")) or skin_finder().side(skin)
        unsure = "" if skin.mask.any() else "No skin was found."
        return Prediction(outline=on_skin(self.logits(skin, side), skin), skin=skin.outline, unsure=unsure)


class AreaMethod(Method):
    outlines: ClassVar[bool] = True


def on_skin(logits: Array, skin: Skin) -> Outline:
    """The eczema, which never reaches past the skin at any resolution."""
    size = np.maximum(logits.shape, skin.outline.field.shape)[::-1].tolist()
    logits = cv2.resize(logits.astype(np.float32), size, interpolation=cv2.INTER_CUBIC)
    within = cv2.resize(skin.outline.field, size, interpolation=cv2.INTER_LINEAR)
    return replace(skin.outline, field=np.minimum(Outline.field_of(logits), within))


def side_named(word: str) -> str | None:
    return _SIDES.get(word_key(word))


def skin_of(case: Case) -> Skin:
    """By the data set's own skin mask, if it has one."""
    if case.read_skin:
        return Skin.given(case.photo(), case.read_skin(*case.look[:2]), cached=True)
    return skin_finder().find(case.photo(), cached=True)


def truth_in(case: Case, skin: Skin, shape: tuple[int, ...]) -> Mask:
    """The case's mask over the skin's window, at this shape."""
    return resize_mask(case.mask()[skin.outline.window.slices], shape[1], shape[0])


def check_both_classes(labels: Array, cases: Cases) -> None:
    if labels.all() or not labels.any():
        raise InputError(f"Training needs both eczema and other skin, but these {len(cases)} masks show only one.")
