"""Small models on top of fixed features: a linear head, its calibration, and a novelty test."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cutis.arrays import Array
from cutis.learn.odds import log_softmax

_STRENGTHS = (2.0, 8.0, 32.0)
"""Inverse regularisation, times the number of features."""


def balanced_weights(labels: Array) -> Array:
    counts = np.bincount(labels)
    return np.asarray(len(labels) / np.count_nonzero(counts) / counts[labels])


def weights_within_sources(labels: Array, sources: Sequence[str]) -> Array:
    """Weigh classes equally within each source, so that a source's look is no clue to the class."""
    cells = labels + (labels.max() + 1) * np.unique(sources, return_inverse=True)[1]
    weights = 1 / (np.bincount(cells)[cells] + 5)  # or a cell of one photo would rule the fit
    return np.asarray(weights / weights.mean())


def fit_head(features: Array, labels: Array, weights: Array, classes: int, strength: float) -> Array:
    """Weighted logistic regression on (cases, views, features).

    Returns (features + 1, classes), the last row being the bias. An absent class gets no chance.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    _, views, width = features.shape
    head = np.zeros((width + 1, classes), np.float32)
    head[-1] = -10
    present = np.unique(labels)
    head[-1, present] = 0
    if len(present) == 1:
        return head
    rows = features.reshape(-1, width)
    mean, spread = rows.mean(axis=0), rows.std(axis=0) + 1e-3
    regression = LogisticRegression(C=strength / width / views, max_iter=80, tol=1e-3)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early only regularises
        regression.fit((rows - mean) / spread, labels.repeat(views), weights.repeat(views))
    scored = present[-len(regression.coef_) :]  # two classes get a single row
    head[:-1, scored] = (regression.coef_ / spread).T
    head[-1, scored] = regression.intercept_ - mean @ head[:-1, scored]
    return head


def apply_head(head: Array, features: Array) -> Array:
    return np.asarray(log_softmax(features @ head[:-1] + head[-1], axis=-1))


def select_head(features: Array, labels: Array, weights: Array, classes: int, folds: Array) -> tuple[Array, Array]:
    """The head whose strength does best across the folds, and its logits for each held-out case."""
    trials = {}
    for strength in _STRENGTHS:
        logits = np.zeros((len(labels), classes))
        for fold in np.unique(folds):
            kept = folds != fold
            head = fit_head(features[kept], labels[kept], weights[kept], classes, strength)
            logits[folds == fold] = apply_head(head, features[folds == fold, 0])
        trials[fit_mixture([logits], labels, weights)[1], strength] = logits
    loss, strength = min(trials)
    return fit_head(features, labels, weights, classes, strength), trials[loss, strength]


def fit_mixture(logits: Sequence[Array], labels: Array, weights: Array | None = None) -> tuple[Array, float]:
    """The non-negative factor for each set of logits that minimises log loss, and that loss.

    With one set this is temperature scaling. A weak pull towards 1 keeps tiny data sets sane.
    """
    from scipy.optimize import minimize

    stacked = np.stack(logits, axis=-1)

    def loss(factors: Array) -> float:
        right = log_softmax(stacked @ factors, axis=1)[np.arange(len(labels)), labels]
        return float(-np.average(right, weights=weights) + ((factors - 1) ** 2).sum() / len(labels))

    best = minimize(loss, np.full(len(logits), 1 / len(logits)), bounds=[(0.01, 10)] * len(logits))
    return best.x, float(best.fun)


@dataclass(frozen=True)
class Novelty:
    """Mahalanobis distance from the training photos, scaled so that 1 is the edge of the familiar."""

    mean: Array
    whitening: Array

    @classmethod
    def fit(cls, features: Array, folds: Array, familiar_share: float = 0.99) -> "Novelty":
        """`features` is (cases, views, features); the edge is set on photos held out by `folds`."""
        distances = np.zeros(len(features))
        for fold in np.unique(folds):
            distances[folds == fold] = cls._unscaled(features[folds != fold])(features[folds == fold, 0])
        whole = cls._unscaled(features)
        return cls(whole.mean, whole.whitening / np.float32(np.quantile(distances, familiar_share) + 1e-6))

    @classmethod
    def _unscaled(cls, features: Array) -> "Novelty":
        from scipy.linalg import cholesky, solve_triangular

        rows = features.reshape(-1, features.shape[-1]).astype(np.float64)
        centred = rows - rows.mean(axis=0)
        covariance = centred.T @ centred / len(rows)
        covariance[np.diag_indices_from(covariance)] += 0.1 * covariance.diagonal().mean() + 1e-6
        whitening = solve_triangular(cholesky(covariance), np.eye(len(covariance)))
        return cls(rows.mean(axis=0).astype(np.float32), np.ascontiguousarray(whitening, np.float32))

    def __call__(self, features: Array) -> Array:
        return np.asarray(np.linalg.norm((features - self.mean) @ self.whitening, axis=-1))
