"""What the models for tables have in common."""

import json
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import ClassVar

from cutis.arrays import Array
from cutis.differential.inputs import Inputs
from cutis.errors import UsageError
from cutis.learn.data.case import Case
from cutis.learn.model import Method, Model, Prediction
from cutis.photo.model import Photo


@dataclass(frozen=True)
class TableModel(Model):
    classes: Sequence[str]
    inputs: Inputs
    thread_safe: ClassVar[bool] = False  # it is, but a row is too little work for a thread

    @abstractmethod
    def rank(self, matrix: Array) -> tuple[Array, list[str]]:
        """Probabilities (rows, classes), and for each row why it is unsure, if it is."""

    def predict(self, photo: Photo, columns: Mapping[str, str] | None = None) -> Prediction:
        raise UsageError("This model reads a table, not photos.")

    def predict_case(self, case: Case) -> Prediction:
        (probabilities,), (unsure,) = self.rank(self.inputs.matrix_of([case]))
        return Prediction.most_probable(self.classes, probabilities, unsure)

    def parts(self) -> dict[str, bytes]:
        return {"inputs.json": json.dumps(asdict(self.inputs)).encode()}


@dataclass(frozen=True)
class TableMethod(Method):
    columns: str = "all"
    """Or `clinical` for the findings that need no biopsy, or names joined by `+`."""
    reads_tables: ClassVar[bool] = True


def load_inputs(parts: Mapping[str, bytes]) -> Inputs:
    return Inputs(**json.loads(parts["inputs.json"]))
