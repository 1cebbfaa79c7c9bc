"""The bundled lesion models."""

from typing import cast

from cutis.learn.bundled import model
from cutis.learn.classifier import PhotoClassifier
from cutis.learn.outliner import OutlineNet, Outliner
from cutis.lesions.classifier import LesionClassifier, PhotoHead

NAMES = ("outline", "subject", "dermoscopy", "closeup")


def outliner() -> Outliner:
    return cast(Outliner, model("outline", OutlineNet))


def subject() -> PhotoClassifier:
    """Tells `dermoscopy`, `closeup`, `outside` (a nail, a rash and so on) and `not_skin` apart."""
    return cast(PhotoClassifier, model("subject", PhotoHead))


def classifier(kind: str) -> LesionClassifier:
    return cast(LesionClassifier, model(kind, PhotoHead))
