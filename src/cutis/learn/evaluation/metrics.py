"""Metrics under many weightings of the photos at once, which is what a bootstrap needs.

`weights` is (weightings, photos) throughout. A metric that a weighting cannot give is NaN.
"""

import numpy as np
from scipy.sparse import csr_array

from cutis.arrays import Array

CALIBRATION_BINS = 10


def ratio(above: Array, below: Array) -> Array:
    return np.asarray(np.divide(above, below, out=np.full(np.shape(above), np.nan), where=below > 0))


def weighted_mean(values: Array, weights: Array) -> Array:
    """Leaves out the photos whose value is NaN."""
    known = ~np.isnan(values)
    return ratio(weights[:, known] @ values[known], weights[:, known].sum(axis=1))


def totals_by(codes: Array, count: int, weights: Array) -> Array:
    members = csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes)), (len(codes), count))
    return np.asarray(weights @ members)


def confusion(truth: Array, named: Array, classes: int, weights: Array) -> Array:
    """(weightings, true class, named class)."""
    return totals_by(truth * classes + named, classes**2, weights).reshape(-1, classes, classes)


def per_class(table: Array) -> dict[str, Array]:
    """Each class against the rest. A class that occurs but is never named has precision 0."""
    right = np.diagonal(table, axis1=1, axis2=2)
    true, named, total = table.sum(axis=2), table.sum(axis=1), table.sum(axis=(1, 2))[:, None]
    rest = total - true - named + right
    return {
        "precision": np.where((named == 0) & (true > 0), 0, ratio(right, named)),
        "sensitivity": ratio(right, true),
        "specificity": ratio(rest, total - true),
        "npv": ratio(rest, total - named),
        "f1": ratio(2 * right, true + named),
    }


def overall(table: Array) -> dict[str, Array]:
    total = table.sum(axis=(1, 2))
    accuracy = ratio(np.trace(table, axis1=1, axis2=2), total)
    chance = ratio((table.sum(axis=1) * table.sum(axis=2)).sum(axis=1), total**2)
    return {
        "accuracy": accuracy,
        "balanced_accuracy": macro_mean(per_class(table)["sensitivity"], table),
        "kappa": ratio(accuracy - chance, 1 - chance),
    }


def macro_mean(by_class: Array, table: Array) -> Array:
    """The mean over the classes that occur."""
    counted = (table.sum(axis=2) > 0) & ~np.isnan(by_class)
    return ratio(np.where(counted, by_class, 0).sum(axis=1), counted.sum(axis=1))


def auc(positive: Array, scores: Array, weights: Array) -> Array:
    """The chance that a positive outscores a negative, ties counting half."""
    levels, ranks = np.unique(scores, return_inverse=True)
    positives = totals_by(ranks[positive], len(levels), weights[:, positive])
    negatives = totals_by(ranks[~positive], len(levels), weights[:, ~positive])
    beaten = np.cumsum(negatives, axis=1) - negatives / 2
    return ratio((positives * beaten).sum(axis=1), positives.sum(axis=1) * negatives.sum(axis=1))


def confidence_bins(confidence: Array) -> Array:
    return np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)


def calibration_error(right: Array, confidence: Array, weights: Array) -> Array:
    """The mean gap between confidence and accuracy, over ten equal bins of confidence."""
    gaps = totals_by(confidence_bins(confidence), CALIBRATION_BINS, weights * (confidence - right))
    return ratio(np.abs(gaps).sum(axis=1), weights.sum(axis=1))


def mask_scores(predicted: Array, truth: Array) -> dict[str, float]:
    """Two empty masks agree fully. The area error is relative to the true area."""
    both, found, true = (np.count_nonzero(m) for m in (predicted & truth, predicted, truth))
    return {
        "dice": 2 * both / (found + true) if found + true else 1.0,
        "jaccard": both / (found + true - both) if found + true else 1.0,
        "area_error": abs(found - true) / true if true else np.nan,
    }


def area_scores(predicted: Array, truth: Array, skin: Array) -> dict[str, float]:
    """Pixel counts over the skin. The area error is |FN − FP| as a share of the skin."""
    tn, fp, fn, tp = np.bincount(2 * truth[skin].astype(np.uint8) + predicted[skin], minlength=4).tolist()
    area_error = abs(fn - fp) / (tn + fp + fn + tp) if skin.any() else np.nan
    return mask_scores(predicted & skin, truth & skin) | {
        "area_error": area_error,
        "tn": tn,
        "fp": fp,
        "fn": fn,
        "tp": tp,
    }
