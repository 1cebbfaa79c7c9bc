"""Distances between colour distributions, for every pair of rows of two arrays."""

import numpy as np
from scipy.spatial.distance import cdist

from cutis.arrays import Array


def bhattacharyya(first: Array, second: Array) -> Array:
    """Between Gaussians, each a row of 3 means and the 9 entries of the covariance.

    D = d' S⁻¹ d / 8 + ln(|S| / √(|S₁| |S₂|)) / 2, with d the means' difference and S the mean
    covariance. The 3×3 inverse is written out, since millions of pairs are needed.
    """
    own = [np.linalg.slogdet(rows[:, 3:].reshape(-1, 3, 3))[1] for rows in (first, second)]
    result = np.empty((len(first), len(second)))
    columns = np.ascontiguousarray(second.T)
    for index, row in enumerate(first):
        x, y, z = row[:3, None] - columns[:3]
        a, b, c, _, d, e, _, _, f = (row[3:, None] + columns[3:]) / 2
        xx, xy, xz = d * f - e * e, c * e - b * f, b * e - c * d
        determinant = a * xx + b * xy + c * xz
        form = x * x * xx + y * y * (a * f - c * c) + z * z * (a * d - b * b)
        form += 2 * (x * y * xy + x * z * xz + y * z * (b * c - a * e))
        result[index] = form / determinant / 8 + (np.log(determinant) - (own[0][index] + own[1]) / 2) / 2
    return result.clip(0)


def intersection(first: Array, second: Array) -> Array:
    """1 − Σ min(p, q) between histograms that sum to 1, which is half their L1 distance."""
    used = first.any(axis=0) | second.any(axis=0)
    return np.asarray(cdist(first[:, used], second[:, used], "cityblock") / 2)


DISTANCES = {"bhattacharyya": bhattacharyya, "intersection": intersection}
