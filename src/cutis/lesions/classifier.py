"""`photo-head`, `photo-net` and `photo-blend`, which also refer when their classes are lesions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import ClassVar

from cutis.errors import UsageError
from cutis.learn.classifier import FineTuning, PhotoClassifier, fit_classifier
from cutis.learn.data.case import Case, Cases
from cutis.learn.model import Method, Model, Prediction
from cutis.learn.model_file import pack, unpack
from cutis.lesions.classes import can_refer
from cutis.lesions.history import History
from cutis.lesions.referral import Referral
from cutis.photo.model import Photo


@dataclass(frozen=True)
class LesionClassifier(Model):
    classes: Sequence[str]
    photos: PhotoClassifier
    referral: Referral

    def predict(self, photo: Photo, columns: Mapping[str, str] | None = None) -> Prediction:
        return self.referral.apply(self.photos.predict(photo), History.from_columns(columns or {}))

    def predict_case(self, case: Case) -> Prediction:
        return self.referral.apply(self.photos.predict_case(case), History.from_columns(case.columns, case.origin))

    def parts(self) -> dict[str, bytes]:
        return self.photos.parts() | {"referral.npz": pack(**vars(self.referral))}


@dataclass(frozen=True)
class PhotoHead(Method):
    views: int = 1
    """How many versions of each photo the head learns from."""
    prior: float = 0.0
    """How far probabilities follow the training data's mix of classes, from 0 to 1."""
    use_head: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if not (1 <= self.views <= 32 and 0 <= self.prior <= 1):
            raise UsageError("`views` runs from 1 to 32, and `prior` from 0 to 1.")

    def tuning(self) -> FineTuning | None:
        return None

    def fit(self, cases: Cases, seed: int = 0) -> Model:
        if refers := can_refer({case.label for case in cases}):
            for case in cases:  # a typo should stop the run now, not after an hour
                History.from_columns(case.columns, case.origin)
        model, held_out = fit_classifier(cases, seed, self.use_head, self.views, self.prior, self.tuning())
        return LesionClassifier(model.classes, model, Referral.fit(model.classes, held_out)) if refers else model

    @classmethod
    def load(cls, classes: Sequence[str], parts: Mapping[str, bytes]) -> Model:
        model = PhotoClassifier.load(classes, parts)
        if not can_refer(set(classes)):
            return model
        return LesionClassifier(classes, model, Referral(**unpack(parts["referral.npz"])))


@dataclass(frozen=True)
class PhotoBlend(PhotoHead):
    """A fine-tuned network and a head, mixed in the proportion that held-out people favour."""

    backbone: str = "mobilenetv3_large_100.ra_in1k"
    epochs: float = 18.0
    rate: float = 1e-3

    def tuning(self) -> FineTuning:
        import_module("cutis.learn.nets")  # a missing extra should stop the run before any work
        return FineTuning(self.backbone, self.epochs, self.rate)


@dataclass(frozen=True)
class PhotoNet(PhotoBlend):
    use_head: ClassVar[bool] = False
