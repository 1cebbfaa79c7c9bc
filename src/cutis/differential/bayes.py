"""`table-bayes`: naive Bayes, in which an unknown value simply drops out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.special import gammaln

from cutis.arrays import Array
from cutis.differential.findings import FINDINGS
from cutis.differential.inputs import Inputs
from cutis.differential.model import TableMethod, TableModel, load_inputs
from cutis.errors import InputError
from cutis.learn.classifier import encode_labels
from cutis.learn.data.case import Cases
from cutis.learn.model_file import pack, unpack
from cutis.learn.odds import log_softmax, softmax
from cutis.learn.splits import assign_folds

NOTHING_KNOWN = "No finding is given, so these are only the classes' shares in the training data."
UNLIKE = "These findings are unlike those of every class that the model knows. Consider other diseases."
NONE_PRESENT = "No sign is present, which speaks for none of these diseases."
UNDECIDED = "No class is more likely than not."
_BINS = 6
_SMOOTHINGS, _BLENDS = (0.5, 2.0), (0.0, 0.5)
_FAMILIAR = 0.99
_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Evidence:
    support: Array
    """(rows, columns): the log odds that each known value gives the leading class against the others."""
    gains: Array
    """(rows, columns): the doubt, in bits, that learning each unknown value is expected to remove."""


@dataclass(frozen=True)
class BayesModel(TableModel):
    edges: Array
    """(columns, levels − 1): a value's level is the number of its column's edges below it."""
    log_chances: Array
    """(columns, levels + 1, classes). The last level is "unknown", and is all zero."""
    log_prior: Array
    calibration: Array
    """The evidence of n known values is scaled by exp(a) n^b, since values repeat one another."""
    least_fit: Array

    def rank(self, matrix: Array) -> tuple[Array, list[str]]:
        probabilities, doubts = [], []
        signs = [self.inputs.are_findings and name not in ("age", "family_history") for name in self.inputs.columns]
        for part in self._in_parts(matrix):
            levels = self.levels(part)
            chances, known = self._posterior(levels), ~np.isnan(part)
            causes = {
                NOTHING_KNOWN: ~known.any(axis=1),
                NONE_PRESENT: ~(part[:, signs] > 0).any(axis=1) & any(signs),
                UNLIKE: self.fit_of(levels) < self.least_fit,
                UNDECIDED: chances.max(axis=1) < 0.5,
            }
            doubts += np.select(list(causes.values()), list(causes), "").tolist()
            probabilities.append(chances)
        return np.concatenate(probabilities), doubts

    def evidence(self, matrix: Array) -> Evidence:
        found = [self._evidence(self.levels(part)) for part in self._in_parts(matrix)]
        return Evidence(*map(np.concatenate, zip(*found, strict=True)))

    def levels(self, matrix: Array) -> Array:
        return np.where(np.isnan(matrix), -1, (matrix[..., None] > self.edges).sum(axis=2))

    def terms(self, levels: Array) -> Array:
        """(rows, columns, classes)."""
        return np.asarray(self.log_chances[np.arange(levels.shape[1]), levels])

    def fit_of(self, levels: Array) -> Array:
        """How many standard deviations each row's log likelihood lies above the usual, in its best class."""
        logs = self.log_chances[:, :-1]
        mean = (np.exp(logs) * logs).sum(axis=1)
        variance = (np.exp(logs) * logs**2).sum(axis=1) - mean**2
        known = (levels >= 0).astype(float)
        return np.asarray(((self.terms(levels).sum(axis=1) - known @ mean) / np.sqrt(known @ variance + 1)).max(axis=1))

    def _posterior(self, levels: Array) -> Array:
        factor = _factor(self.calibration, (levels >= 0).sum(axis=1))
        return np.asarray(softmax(self.log_prior + factor * self.terms(levels).sum(axis=1), axis=1))

    def _evidence(self, levels: Array) -> tuple[Array, Array]:
        posterior, chances, rows = self._posterior(levels), np.exp(self.terms(levels)), np.arange(len(levels))
        leading, rivals = posterior.argmax(axis=1), posterior + 1e-300
        rivals[rows, leading] = 0
        under_rivals = np.einsum("rfc,rc->rf", chances, rivals / rivals.sum(axis=1, keepdims=True))
        logs = self.log_chances[:, :-1]
        expected = (np.exp(logs) @ posterior.T).transpose(2, 0, 1)
        information = posterior @ (np.exp(logs) * logs).sum(axis=1).T - (expected * np.log(expected)).sum(axis=2)
        return np.log(chances[rows, :, leading] / under_rivals), np.where(levels < 0, information / np.log(2), 0)

    def _in_parts(self, matrix: Array) -> list[Array]:
        return np.array_split(matrix, 1 + len(matrix) * self.log_chances.size // _CELLS_AT_ONCE)

    def parts(self) -> dict[str, bytes]:
        arrays = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return super().parts() | {"bayes.npz": pack(**arrays)}


@dataclass(frozen=True)
class TableBayes(TableMethod):
    def fit(self, cases: Cases, seed: int = 0) -> BayesModel:
        """The smoothing, the calibration and the edge of the familiar all come from folds of `cases`."""
        classes, labels = encode_labels(cases)
        inputs, groups = Inputs.of(cases, self.columns), [case.group for case in cases]
        matrix = inputs.matrix_of(cases)
        edges = [_edges(inputs, name, column) for name, column in zip(inputs.columns, matrix.T, strict=True)]
        padded = np.array([np.pad(own, (0, max(map(len, edges)) - len(own)), constant_values=np.inf) for own in edges])
        log_prior = np.log(np.bincount(labels) / len(labels))
        model = BayesModel(classes, inputs, padded, np.zeros(0), log_prior, np.zeros(2), np.array(-np.inf))
        levels, folds = model.levels(matrix), assign_folds(labels, groups, max(2, min(10, len(set(groups)))), seed)
        counts = np.zeros((folds.max() + 1, len(edges), padded.shape[1] + 2, len(classes)))
        np.add.at(counts, (folds[:, None], np.arange(len(edges)), levels, labels[:, None]), 1)
        counts = counts[:, :, :-1]
        graded = np.array(
            [name not in inputs.words and _is_graded(own) for name, own in zip(inputs.columns, edges, strict=True)]
        )
        real = np.arange(counts.shape[2]) <= np.array(list(map(len, edges)))[:, None]
        # Users leave findings out, so held-out rows are also tried with most of theirs hidden.
        rng = np.random.default_rng(seed)
        tried = np.stack([np.where(rng.random(levels.shape) < kept, levels, -1) for kept in (1, 0.6, 0.3, 0.15)])
        known, trials = (tried >= 0).sum(axis=2).ravel(), []
        for smoothing, blend in product(_SMOOTHINGS, _BLENDS):
            totals, fits = np.zeros((*tried.shape[:2], len(classes))), np.zeros(len(cases))
            for fold, held_counts in enumerate(counts):
                log_chances = _log_chances(counts.sum(axis=0) - held_counts, real, smoothing, blend * graded)
                inner, held = replace(model, log_chances=log_chances), folds == fold
                totals[:, held] = [inner.terms(some).sum(axis=1) for some in tried[:, held]]
                fits[held] = inner.fit_of(levels[held])
            calibration, loss = _calibrate(
                totals.reshape(len(known), -1), known, log_prior, np.tile(labels, len(tried))
            )
            trials.append((loss, smoothing, blend, calibration, np.quantile(fits, 1 - _FAMILIAR)))
        _, smoothing, blend, calibration, least_fit = min(trials, key=lambda trial: trial[0])
        log_chances = _log_chances(counts.sum(axis=0), real, smoothing, blend * graded)
        return replace(model, log_chances=log_chances, calibration=calibration, least_fit=np.array(least_fit))

    @classmethod
    def load(cls, classes: Sequence[str], parts: Mapping[str, bytes]) -> BayesModel:
        model = BayesModel(classes, load_inputs(parts), **unpack(parts["bayes.npz"]))
        columns, edges = model.edges.shape
        if columns != len(model.inputs.columns) or model.log_chances.shape != (columns, edges + 2, len(classes)):
            raise InputError("its chances do not fit its columns and classes")
        logs = np.r_[model.log_chances.ravel(), model.log_prior]
        if not (((logs > -700) & (logs < 1e-9)).all() and (np.abs(model.calibration) < 10).all()):
            raise InputError("some of its chances are not between 0 and 1")
        return model


def _edges(inputs: Inputs, name: str, column: Array) -> Array:
    """Words and grades keep their own levels, with one for a new word; other numbers fall into sixths."""
    values = np.unique(column[~np.isnan(column)])
    if name in inputs.words:
        return np.arange(len(inputs.words[name])) + 0.5
    if inputs.are_findings and name in FINDINGS[:-1]:
        return np.arange(1 if name == "family_history" else 3) + 0.5
    if len(values) <= _BINS:
        return np.asarray((values[1:] + values[:-1]) / 2 if len(values) > 1 else [values.sum() + 0.5])
    return np.unique(np.nanquantile(column, np.arange(1, _BINS) / _BINS))


def _is_graded(edges: Array) -> bool:
    return len(edges) > 1 and bool((np.diff(edges) == 1).all())


def _log_chances(counts: Array, real: Array, smoothing: float, blend: Array) -> Array:
    """Smoothed shares of each level. For grades, `blend` mixes in a Poisson law, which knows their order."""
    overall = counts.sum(axis=2) + real * (counts.sum(axis=(1, 2))[:, None] + 1) / real.sum(axis=1, keepdims=True)
    shares = counts + smoothing * (overall / overall.sum(axis=1, keepdims=True))[..., None] + 1e-12
    shares /= shares.sum(axis=1, keepdims=True)
    grades = np.arange(counts.shape[1])[:, None]
    poisson = grades * np.log((shares * grades).sum(axis=1, keepdims=True)) - gammaln(grades + 1)
    mixed = (1 - blend[:, None, None]) * np.log(shares) + blend[:, None, None] * poisson
    return np.pad(log_softmax(np.where(real[..., None], mixed, -50), axis=1), [(0, 0), (0, 1), (0, 0)])


def _factor(calibration: Array, known: Array) -> Array:
    return np.asarray(np.exp(calibration[0]) * known.clip(1)[:, None] ** calibration[1])


def _calibrate(totals: Array, known: Array, log_prior: Array, labels: Array) -> tuple[Array, float]:
    from scipy.optimize import minimize

    truth, powers = np.eye(len(log_prior))[labels], np.column_stack([np.ones(len(known)), np.log(known.clip(1))])

    def loss(calibration: Array) -> tuple[float, Array]:
        scaled = _factor(calibration, known) * totals
        logs = log_softmax(log_prior + scaled, axis=1)
        slope = ((np.exp(logs) - truth) * scaled).sum(axis=1) @ powers
        return -(logs * truth).sum() + calibration @ calibration, slope + 2 * calibration

    best = minimize(loss, np.zeros(2), jac=True, bounds=[(-3, 0.5), (-1, 0)])
    return best.x, float(best.fun)
