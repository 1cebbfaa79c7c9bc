"""k nearest neighbours on features chosen by sequential forward selection."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Self

import numpy as np
from numba import njit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from cutis import cores
from cutis.arrays import Array
from cutis.learn.distances import DISTANCES
from cutis.learn.heads import balanced_weights

_ROWS_AT_ONCE = 512
_QUERIES_AT_ONCE = 48
_UNFILLED = int(np.float32(np.inf).view(np.int32)) << 32


class ForwardKNN(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A kNN that adds, one at a time, the feature that most raises its accuracy.

    The distance is the sum of squared differences of the chosen standardised columns, plus the
    chosen `blocks`, each scaled to weigh as much as one column.

    Parameters
    ----------
    n_neighbors : int
    max_features : int
        How many to add. The shortest run with the best accuracy is kept, unless `keep_all`.
    blocks : mapping, optional
        `{"bhattacharyya": (start, stop), "intersection": (start, stop)}`: columns that count as
        one feature with its own distance.
    balanced : bool
        Weigh classes equally, in the votes and in the accuracy.
    max_queries : int
        Accuracy is measured on at most this many training rows, each against all the others.
    keep_all : bool

    Attributes
    ----------
    selected_ : the chosen features in order, each named by its first column.
    scores_ : the accuracy after each addition.
    """

    def __init__(
        self,
        n_neighbors: int = 15,
        max_features: int = 20,
        blocks: Mapping[str, tuple[int, int]] | None = None,
        balanced: bool = False,
        max_queries: int = 1500,
        keep_all: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.max_features = max_features
        self.blocks = blocks
        self.balanced = balanced
        self.max_queries = max_queries
        self.keep_all = keep_all

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """A row is never its own neighbour, nor that of a row in its group."""
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, self.labels_ = np.unique(y, return_inverse=True)
        self.rows_ = X.copy()
        queries = np.sort(np.random.default_rng(0).permutation(len(X))[: self.max_queries])
        groups = np.arange(len(X)) if groups is None else np.unique(groups, return_inverse=True)[1]
        self.scales_ = np.where(X.std(axis=0) > 1e-12, X.std(axis=0), np.inf)
        plain = np.ones(X.shape[1], bool)
        matrices = {}
        for name, (start, stop) in (self.blocks or {}).items():
            plain[start:stop] = False
            matrix = DISTANCES[name](X[queries, start:stop], X[:, start:stop])
            # A standardised column's mean squared difference is 2.
            self.scales_[start] = matrix.mean() / 2 or np.inf
            matrices[start] = (matrix / self.scales_[start]).astype(np.float32)
        so_far = np.where(groups[queries, None] == groups, np.float32(np.inf), np.float32(0))
        self._select(so_far, queries, np.flatnonzero(plain), matrices)
        return self

    def _select(self, so_far: Array, queries: Array, plain: Array, matrices: dict[int, Array]) -> None:
        """The distances over the features chosen so far are kept, so a trial adds one term to them."""
        columns = np.ascontiguousarray(((self.rows_ - self.rows_.mean(axis=0)) / self.scales_).T, np.float32)
        weights = self._weights()
        k = min(self.n_neighbors, len(weights))
        chunks = np.array_split(np.arange(len(queries)), 1 + len(queries) // _QUERIES_AT_ONCE)
        selected, scores = [], []
        for _ in range(min(self.max_features, len(plain) + len(matrices))):
            candidates = np.ascontiguousarray(columns[plain].T)
            extra = np.array(list(matrices.values()), np.float32).reshape(-1, *so_far.shape)
            trial = partial(_trial, so_far, queries, candidates, extra, self.labels_, weights, k)
            hits = np.round(sum(cores.map_ordered(trial, chunks)) / weights[queries].sum(), 12)
            best = int([*plain, *matrices][np.argmax(hits)])
            if best in matrices:
                so_far += matrices.pop(best)
            else:
                for distances, own in zip(so_far, columns[best, queries], strict=True):  # a row stays in the cache
                    distances += (own - columns[best]) ** 2
            plain = plain[plain != best]
            selected.append(best)
            scores.append(hits.max())
        self.scores_ = np.array(scores)
        self.selected_ = np.array(selected if self.keep_all else selected[: np.argmax(scores) + 1])

    def _weights(self) -> Array:
        return balanced_weights(self.labels_) if self.balanced else np.ones(len(self.labels_))

    def kneighbors(self, X: Any) -> tuple[Array, Array]:
        """Distances to the nearest training rows, and their indices, nearest first."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=np.float64)
        found = [self._nearest(X[start : start + _ROWS_AT_ONCE]) for start in range(0, len(X), _ROWS_AT_ONCE)]
        return np.vstack([distances for distances, _ in found]), np.vstack([indices for _, indices in found])

    def _nearest(self, rows: Array) -> tuple[Array, Array]:
        blocks = {start: (DISTANCES[name], stop) for name, (start, stop) in (self.blocks or {}).items()}
        total = np.zeros((len(rows), len(self.rows_)))
        for start in self.selected_:
            if start in blocks:
                distance, stop = blocks[start]
                total += distance(rows[:, start:stop], self.rows_[:, start:stop]) / self.scales_[start]
            else:
                total += ((rows[:, start, None] - self.rows_[:, start]) / self.scales_[start]) ** 2
        nearest = np.argsort(total, axis=1, kind="stable")[:, : self.n_neighbors]
        return np.sqrt(np.take_along_axis(total, nearest, axis=1)), nearest

    def predict_proba(self, X: Any) -> Array:
        _, nearest = self.kneighbors(X)
        votes = (np.eye(len(self.classes_))[self.labels_] * self._weights()[:, None])[nearest].sum(axis=1)
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))

    def predict(self, X: Any) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])


def _trial(
    so_far: Array, queries: Array, columns: Array, matrices: Array, labels: Array, weights: Array, k: int, rows: Array
) -> Array:
    """Orders the rows here, as NumPy sorts a distance's bits joined to an index faster than any `argsort`."""
    order = np.left_shift(so_far[rows].view(np.int32), 32, dtype=np.int64)
    order |= np.arange(order.shape[1])
    order.sort(axis=1)
    order &= 0xFFFFFFFF
    return _hits(so_far, order, rows, queries, columns, matrices, labels, weights, k)


@njit(cache=True, nogil=True)
def _hits(
    so_far: Array, order: Array, rows: Array, queries: Array, columns: Array, matrices: Array,
    labels: Array, weights: Array, k: int,
) -> Array:  # fmt: skip
    """For each candidate (columns, then matrices), the weight of the queries it would get right.

    A candidate only adds to a distance. So training rows are visited nearest first, and the visit
    ends once the distance so far passes every candidate's k-th best.
    """
    plain = columns.shape[1]
    count = plain + len(matrices)
    hits, votes = np.zeros(count), np.zeros(labels.max() + 1)
    trial, worst = np.empty(count, np.float32), np.empty(count, np.float32)
    # Distances are not negative, so their bits sort as they do. A key is those bits, then the visit's number.
    trial_bits, worst_bits = trial.view(np.int32), worst.view(np.int32)
    best = np.empty((count, k), np.int64)
    better = np.empty(count, np.int32)
    for position, row in enumerate(rows):
        own = columns[queries[row]]
        best[:], worst[:] = _UNFILLED, np.inf
        for visited, other in enumerate(order[position]):
            base = so_far[row, other]
            if base == np.inf or (visited % 64 == 0 and base >= worst.max()):
                break
            nearer = False
            for c in range(plain):
                gap = own[c] - columns[other, c]
                trial[c] = base + gap * gap
                nearer |= trial[c] < worst[c]
            for c in range(len(matrices)):
                trial[plain + c] = base + matrices[c, row, other]
                nearer |= trial[plain + c] < worst[plain + c]
            if not nearer:
                continue
            found = 0
            for c in range(count):  # without a branch, which would be mispredicted
                better[found] = c
                found += trial[c] < worst[c]
            for index in range(found):
                c = better[index]
                key, held = np.int64(trial_bits[c]) << 32 | visited, np.int64(0)
                for slot in range(k):  # an insertion with no branch
                    before = best[c, slot]
                    best[c, slot], held = max(held, min(before, key)), before
                worst_bits[c] = best[c, k - 1] >> 32
        for c in range(count):
            votes[:] = 0
            for slot in range(k):
                if best[c, slot] < _UNFILLED:
                    neighbour = order[position, best[c, slot] & 0xFFFFFFFF]
                    votes[labels[neighbour]] += weights[neighbour]
            hits[c] += weights[queries[row]] * (votes.argmax() == labels[queries[row]])
    return hits
