"""What every method and every trained model has in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Self

from cutis.arrays import Pixels
from cutis.errors import InputError
from cutis.learn.data.case import Case, Cases
from cutis.learn.outline import Outline
from cutis.photo.model import Photo


@dataclass(frozen=True)
class Neighbour:
    image: str
    label: str
    distance: float


@dataclass(frozen=True)
class Prediction:
    label: str = ""
    probabilities: dict[str, float] = field(default_factory=dict)
    unsure: str = ""
    """Why the result should not be relied on, if it should not."""
    refer: bool | None = None
    outline: Outline | None = None
    skin: Outline | None = None
    """For a model that marks a share of the skin: the skin."""
    neighbours: tuple[Neighbour, ...] = ()
    overlay: Pixels | None = field(default=None, repr=False, compare=False)
    """The photo, with what weighed most marked on it."""

    @classmethod
    def most_probable(cls, classes: Sequence[str], probabilities: Iterable[float], unsure: str = "") -> Self:
        by_class = {name: float(p) for name, p in zip(classes, probabilities, strict=True)}
        if not all(map(math.isfinite, by_class.values())):
            raise InputError("The model's probabilities are not numbers, so it is damaged or its training failed.")
        return cls(max(by_class, key=by_class.__getitem__), by_class, unsure)


class Model(ABC):
    classes: Sequence[str]
    """Empty for a model that only outlines."""
    holds_cases: ClassVar[bool] = False
    thread_safe: ClassVar[bool] = True

    @abstractmethod
    def predict(self, photo: Photo, columns: Mapping[str, str] | None = None) -> Prediction:
        """`columns` is the photo's row in a table, for models that use age, site or symptoms."""

    def predict_case(self, case: Case) -> Prediction:
        """As `predict`; a model overrides this to reuse what it computed for other folds."""
        return self.predict(case.photo(), case.columns)

    def parts(self) -> dict[str, bytes]:
        """The weights, by their names in the model file."""
        raise NotImplementedError(f"{type(self).__name__} cannot be saved")


class Method(ABC):
    """A way to train. Subclasses are frozen dataclasses whose fields are the settings."""

    outlines: ClassVar[bool] = False
    reads_tables: ClassVar[bool] = False
    makes_a_file: ClassVar[bool] = True

    @abstractmethod
    def fit(self, cases: Cases, seed: int = 0) -> Model: ...

    @classmethod
    def load(cls, classes: Sequence[str], parts: Mapping[str, bytes]) -> Model:
        raise NotImplementedError(f"{cls.__name__} has no model file")
