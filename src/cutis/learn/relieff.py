"""ReliefF and its regression form, as a scikit-learn feature selector."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numba
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from cutis import cores
from cutis.arrays import Array
from cutis.learn.manhattan import Space, differ, nearest_by_class

_QUERIES_AT_ONCE = 32
_RANK_SCALE = 50
_FEWEST_FOR_THREADS = 512


class ReliefF(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Weigh each feature by how it differs between a row and its nearest neighbours.

    With `target="class"`, a feature gains its mean difference to the nearest rows of each other
    class, weighted by that class's share, and loses its mean difference to the nearest rows of the
    same class. With `target="numeric"` it gains where it changes together with the target, and
    neighbours count exp(−(rank/50)²). After Robnik-Šikonja and Kononenko, Machine Learning 53, 2003.

    A difference is |a − b| over the feature's range, or 0 and 1 for the columns in `nominal`. The
    difference to a missing value (NaN) is its mean over the known ones. Distance is the sum of
    differences, and of two equally near rows the earlier wins. Every row is used, so nothing is random.

    `n_features_to_select=None` keeps the features with a positive weight.
    """

    def __init__(
        self,
        n_neighbors: int = 10,
        n_features_to_select: int | None = 10,
        target: str = "class",
        nominal: Sequence[int] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_features_to_select = n_features_to_select
        self.target = target
        self.nominal = nominal
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        counts = [self.n_neighbors, 1 if self.n_features_to_select is None else self.n_features_to_select]
        if self.target not in ("class", "numeric") or not all(isinstance(n, Integral) and n > 0 for n in counts):
            raise ValueError('`target` is "class" or "numeric", and the counts are positive whole numbers.')
        numeric = self.target == "numeric"
        X, y = validate_data(self, X, y, ensure_all_finite="allow-nan", ensure_min_samples=2, y_numeric=numeric)
        if not numeric:
            check_classification_targets(y)
        nominal = np.zeros(X.shape[1], bool)
        nominal[[] if self.nominal is None else np.asarray(self.nominal).tolist()] = True
        labels = np.zeros(len(X), np.int64) if numeric else np.unique(y, return_inverse=True)[1]
        targets = (y - y.min()) / (np.ptp(y) or 1.0) if numeric else np.zeros(0)
        by_class = np.argsort(labels, kind="stable")
        space, labels = Space.of(X[by_class], nominal), labels[by_class]
        sizes = np.bincount(labels)
        starts = np.r_[0, sizes.cumsum()]
        neighbours = min(self.n_neighbors, len(X) - 1)

        def sums_from(first: int) -> Array:
            last = min(first + _QUERIES_AT_ONCE, len(X))
            nearest = nearest_by_class(space, starts, first, last, neighbours)
            return np.asarray(_differences(space, labels, sizes, targets, first, nearest))

        workers = 1 if len(X) < _FEWEST_FOR_THREADS else max(self.n_jobs or 0, 0)
        parts = cores.map_ordered(sums_from, range(0, len(X), _QUERIES_AT_ONCE), workers)
        alone, together, target_alone = sum(parts, np.zeros((3, X.shape[1]))) / len(X)
        if numeric:
            alone = together / target_alone.clip(1e-12) - (alone - together) / (1 - target_alone).clip(1e-12)
        self.feature_importances_ = alone
        self.top_features_ = np.argsort(-alone, kind="stable")
        return self

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        if self.n_features_to_select is None:
            return np.asarray(self.feature_importances_ > 0)
        return np.isin(np.arange(self.n_features_in_), self.top_features_[: self.n_features_to_select])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags


@numba.njit(cache=True, nogil=True)
def _differences(space: Space, labels: Array, sizes: Array, targets: Array, first: int, nearest: Array) -> Array:
    """Weighted sums of each feature's difference, of its product with the target's, and of the target's."""
    values, expected, nominal = space.values, space.expected, space.nominal
    sums, gaps = np.zeros((3, values.shape[1])), np.empty(values.shape[1])
    by_rank = np.exp(-((np.arange(1, nearest.shape[2] + 1) / _RANK_SCALE) ** 2))
    by_rank /= by_rank.sum()
    for query in range(first, first + len(nearest)):
        for label in range(len(sizes)):
            hit = label == labels[query]
            count = min(nearest.shape[2], sizes[label] - hit)
            for rank in range(count):
                row = nearest[query - first, label, rank]
                differ(values, expected, nominal, query, row, gaps)
                if len(targets):
                    weight, change = by_rank[rank], abs(targets[query] - targets[row])
                else:
                    weight, change = (-1 if hit else sizes[label] / (len(labels) - sizes[labels[query]])) / count, 0.0
                for f in range(len(gaps)):
                    sums[0, f] += weight * gaps[f]
                    sums[1, f] += weight * gaps[f] * change
                    sums[2, f] += weight * change
    return sums
