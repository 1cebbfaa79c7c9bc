"""The models that ship with Cutis, each loaded once."""

import threading
from functools import cache
from pathlib import Path
from typing import cast

from cutis.learn.classifier import PhotoClassifier
from cutis.learn.model import Method, Model
from cutis.learn.model_file import ModelFile
from cutis.learn.outliner import OutlineNet, Outliner
from cutis.lesions.classifier import LesionClassifier, PhotoHead

FOLDER = Path(__file__).parents[1] / "bundled"
NAMES = ("outline", "subject", "dermoscopy", "closeup")
_loading = threading.Lock()


@cache
def model_file(name: str) -> ModelFile:
    return ModelFile.read(FOLDER / f"{name}.cutis")


def outliner() -> Outliner:
    return cast(Outliner, _model("outline", OutlineNet))


def subject() -> PhotoClassifier:
    """Tells `dermoscopy`, `closeup`, `outside` (a nail, a rash and so on) and `not_skin` apart."""
    return cast(PhotoClassifier, _model("subject", PhotoHead))


def classifier(kind: str) -> LesionClassifier:
    return cast(LesionClassifier, _model(kind, PhotoHead))


def _model(name: str, method: type[Method]) -> Model:
    with _loading:
        return _load(name, method)


@cache
def _load(name: str, method: type[Method]) -> Model:
    return method.load(model_file(name).card.classes, model_file(name).parts)
