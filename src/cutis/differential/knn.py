"""`relieff-knn`: impute, scale, keep the features that ReliefF weighs most, and let neighbours vote."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.spatial.distance import cdist

from cutis.arrays import Array
from cutis.differential.findings import DISEASES
from cutis.differential.inputs import Inputs
from cutis.differential.model import TableMethod, TableModel, load_inputs
from cutis.errors import UsageError
from cutis.learn.classifier import encode_labels
from cutis.learn.data.case import Cases
from cutis.learn.model_file import check_indices, pack, unpack, whole_number

IMPUTED = "Over a quarter of the values that this model uses are unknown, and were filled in with averages."
OUTLIER = "A value lies far outside the range that the model learned from."
_PAIRS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class KnnModel(TableModel):
    kept: Array
    fill: Array
    """The mean of each column, or the commonest word."""
    low: Array
    span: Array
    weights: Array
    rows: Array
    labels: Array
    neighbours: Array
    holds_cases: ClassVar[bool] = True

    def rank(self, matrix: Array) -> tuple[Array, list[str]]:
        unknown = np.isnan(matrix)
        nominal = np.array([name in self.inputs.words for name in self.inputs.columns])
        scaled = (np.where(unknown, self.fill, matrix) - self.low) / self.span
        causes = [unknown[:, self.kept].mean(axis=1) > 0.25, (np.abs(scaled - 0.5) > 1)[:, ~nominal].any(axis=1)]
        queries, nominal = scaled[:, self.kept], nominal[self.kept]
        parts = np.array_split(queries, 1 + len(queries) * len(self.rows) // _PAIRS_AT_ONCE)
        return np.concatenate([self._vote(part, nominal) for part in parts]), np.select(
            causes, [IMPUTED, OUTLIER], ""
        ).tolist()

    def _vote(self, queries: Array, nominal: Array) -> Array:
        distances = cdist(queries, self.rows, "sqeuclidean", w=self.weights**2 * ~nominal)
        for column in np.flatnonzero(nominal):
            distances += queries[:, [column]] != self.rows[:, column]
        nearest = np.argsort(distances.round(9), axis=1, kind="stable")[:, : int(self.neighbours)]
        # A tied vote goes to the class of the nearer neighbour.
        say = 1 + 1e-6 * 0.5 ** np.arange(nearest.shape[1])
        return np.asarray(np.einsum("qnc,n->qc", np.eye(len(self.classes))[self.labels[nearest]], say / say.sum()))

    def parts(self) -> dict[str, bytes]:
        arrays = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return super().parts() | {"knn.npz": pack(**arrays)}


@dataclass(frozen=True)
class ReliefKnn(TableMethod):
    neighbours: int = 5
    features: int = 20
    """How many to keep; 0 keeps all, and leaves ReliefF out."""
    relief_neighbours: int = 7
    target: str = "numeric"
    """Regression on the class number, which gives the paper's weights; or `class`."""
    scaled: bool = True

    def __post_init__(self) -> None:
        if min(self.neighbours, self.relief_neighbours) < 1 or self.target not in ("class", "numeric"):
            raise UsageError("The numbers of neighbours are 1 or more, and `target` is class or numeric.")

    def fit(self, cases: Cases, seed: int = 0) -> KnnModel:
        from cutis.learn.relieff import ReliefF

        classes, labels = encode_labels(cases)
        inputs = Inputs.of(cases, self.columns)
        matrix = inputs.matrix_of(cases)
        nominal = [place for place, name in enumerate(inputs.columns) if name in inputs.words]
        fill = np.nansum(matrix, axis=0) / (~np.isnan(matrix)).sum(axis=0).clip(1)
        for place in nominal:
            fill[place] = np.bincount(matrix[~np.isnan(matrix[:, place]), place].astype(int)).argmax()
        matrix = np.where(np.isnan(matrix), fill, matrix)
        low, span = matrix.min(axis=0), np.where(np.ptp(matrix, axis=0) > 0, np.ptp(matrix, axis=0), 1)
        kept = np.arange(matrix.shape[1])
        if self.features:
            numbers = np.array(
                [DISEASES.index(name) if name in DISEASES else code for code, name in enumerate(classes)]
            )
            selector = ReliefF(self.relief_neighbours, self.features, self.target, nominal)
            kept = selector.fit(matrix, numbers[labels] if self.target == "numeric" else labels).get_support(
                indices=True
            )
        weights, rows = (np.ones_like(span) if self.scaled else span)[kept], ((matrix - low) / span)[:, kept]
        return KnnModel(classes, inputs, kept, fill, low, span, weights, rows, labels, np.array(self.neighbours))

    @classmethod
    def load(cls, classes: Sequence[str], parts: Mapping[str, bytes]) -> KnnModel:
        model = KnnModel(classes, load_inputs(parts), **unpack(parts["knn.npz"]))
        whole_number(model.neighbours, 1, 2**62)
        check_indices(model.kept, len(model.inputs.columns))
        check_indices(model.labels.reshape(len(model.rows)), len(classes))
        return model
