"""Run a model once as it is loaded, so that parts that do not fit each other are found before anyone's photo is."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cutis.errors import InputError
from cutis.learn.data.case import Case
from cutis.learn.model import Method, Model, Prediction
from cutis.photo.model import Photo

_SIDE = 96


def try_out(model: Model, method: type[Method]) -> None:
    with np.errstate(all="ignore"):
        if method.reads_tables:
            prediction = model.predict_case(Case("", Path(), is_row=True))
        else:
            prediction = model.predict(_spot_on_skin(), {"age": "50", "site": "arm", "itch": "yes"})
    if not (method.outlines or _is_sound(prediction, model.classes)):
        raise InputError("it does not give each of its classes a probability")


def _spot_on_skin() -> Photo:
    distance = np.hypot(*np.mgrid[:_SIDE, :_SIDE] - _SIDE / 2)[..., None]
    colours = np.where(distance < _SIDE / 5, (110, 70, 55), (215, 165, 140))
    return Photo.from_pixels(np.random.default_rng(0).normal(colours, 3).astype(np.uint8))


def _is_sound(prediction: Prediction, classes: Sequence[str]) -> bool:
    chances = list(prediction.probabilities.values())
    named = len(classes) > 1 and list(prediction.probabilities) == list(classes) and prediction.label in classes
    return named and min(chances) >= 0 and abs(sum(chances) - 1) < 1e-3
