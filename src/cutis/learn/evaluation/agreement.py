"""Intraclass correlation and kappa between raters."""

import numpy as np

from cutis.arrays import Array
from cutis.learn.evaluation.metrics import ratio


def icc_one_way(ratings: Array, weights: Array) -> Array:
    """ICC(1,1) of (cases, raters) with NaN for gaps, under each (weightings, cases) weighting.

    It allows each case its own raters. With uneven numbers it uses the usual adjusted mean count.
    """
    counts = np.count_nonzero(~np.isnan(ratings), axis=1)
    means = np.nanmean(ratings, axis=1)
    cases, total = weights.sum(axis=1), weights @ counts
    within = ratio(weights @ np.nansum((ratings - means[:, None]) ** 2, axis=1), total - cases)
    between = ratio(weights @ (counts * means**2) - (weights @ (counts * means)) ** 2 / total, cases - 1)
    typical = ratio(total - weights @ counts**2 / total, cases - 1)
    return ratio(between - within, between + (typical - 1) * within)


def icc_two_way(ratings: Array, weights: Array) -> Array:
    """ICC(2,1), absolute agreement of single ratings, of a (cases, raters) table with no gaps."""
    raters, cases = ratings.shape[1], weights.sum(axis=1)
    by_rater = weights @ ratings / cases[:, None]
    grand = by_rater.mean(axis=1)
    rows = raters * (weights @ ratings.mean(axis=1) ** 2 - cases * grand**2)
    columns = cases * ((by_rater - grand[:, None]) ** 2).sum(axis=1)
    rest = weights @ (ratings**2).sum(axis=1) - cases * raters * grand**2 - rows - columns
    between, error = ratio(rows, cases - 1), ratio(rest, (cases - 1) * (raters - 1))
    return ratio(between - error, between + (raters - 1) * error + raters * (columns / (raters - 1) - error) / cases)


def weighted_kappa(first: Array, second: Array) -> float:
    """Cohen's kappa with quadratic weights, of two raters' grades. NaN if both always gave the same one."""
    by_chance = first.var() + second.var() + (first.mean() - second.mean()) ** 2
    return float(1 - ((first - second) ** 2).mean() / by_chance) if by_chance else np.nan
