"""The distribution of colours in a region."""

import numpy as np

from cutis.arrays import Array


def colour_histogram(colours: Array, bins: int = 8) -> Array:
    """The share of uint8 (N, 3) colours in each of `bins`³ cells, flattened."""
    cells = (colours.astype(np.intp) * bins >> 8) @ np.array([bins * bins, bins, 1])
    return np.bincount(cells, minlength=bins**3) / len(colours)


def histogram_statistics(values: Array) -> Array:
    """Mean, standard deviation, skewness, kurtosis, energy and entropy of each uint8 column.

    Returns (columns, 6). Kurtosis is not the excess; a constant column has 0 for both it and skewness.
    """
    shares = np.array([np.bincount(column, minlength=256) for column in values.T]) / len(values)
    mean = shares @ np.arange(256)
    offsets = np.arange(256) - mean[:, None]
    weighted = shares * offsets * offsets
    spread = np.sqrt(weighted.sum(axis=1))
    unit = np.where(spread > 1e-9, spread, np.inf)
    skewness = (weighted * offsets).sum(axis=1) / unit**3
    kurtosis = (weighted * offsets * offsets).sum(axis=1) / unit**4
    entropy = -(shares * np.log(shares + (shares == 0))).sum(axis=1)
    return np.column_stack([mean, spread, skewness, kurtosis, (shares**2).sum(axis=1), entropy])
