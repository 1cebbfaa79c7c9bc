"""Exact nearest rows by Manhattan distance, with nominal columns and missing values."""

from typing import NamedTuple

import numba
import numpy as np

from cutis.arrays import Array

_TILE = 64
_UNROLLED = 8
_FITS_16_BITS = 256


class Space(NamedTuple):
    """Rows scaled to their columns' ranges, and 8-bit copies that rule most pairs out.

    The copy of a missing value is its column's mean, and a nominal column's copies differ by at
    most the range. So the copies never overstate a distance by more than two rows' `slack`.
    """

    values: Array
    expected: Array
    """Each value's mean difference to its column, if any value is missing."""
    nominal: Array
    """The numbers of the nominal columns."""
    tiles: Array
    """(tiles, columns, rows in a tile), so that one instruction serves many rows."""
    totals: Array
    slack: Array

    @classmethod
    def of(cls, matrix: Array, nominal: Array) -> "Space":
        values = np.array(matrix, np.float64, order="C")
        values[:, np.isnan(values).all(axis=0)] = 0
        values -= np.nanmin(values, axis=0)
        values /= np.nanmax(values, axis=0).clip(1e-300)
        (rows, columns), missing, filled = values.shape, np.isnan(values), 255 * values
        expected = np.zeros(values.shape if missing.any() else (0, 0))
        for column in np.flatnonzero(missing.any(axis=0)):
            expected[:, column] = _expected_differences(values[:, column], nominal[column])
            filled[missing[:, column], column] = np.nanmean(filled[:, column])
        codes = np.zeros((rows + -rows % _TILE, columns + -columns % _UNROLLED), np.uint16)
        codes[:rows, :columns] = filled + 0.5
        filled -= codes[:rows, :columns]
        tiles = np.ascontiguousarray(codes.reshape(-1, _TILE, codes.shape[1]).swapaxes(1, 2))
        slack = np.abs(filled, out=filled).sum(axis=1) + 1e-4
        return cls(values, expected, np.flatnonzero(nominal), tiles, codes.sum(axis=1, dtype=np.int32), slack)


def _expected_differences(column: Array, nominal: bool) -> Array:
    known = ~np.isnan(column)
    levels, codes, counts = np.unique(column[known], return_inverse=True, return_counts=True)
    shares = counts / counts.sum()
    below, weight_below = np.cumsum(shares), np.cumsum(shares * levels)
    by_level = 1 - shares if nominal else levels * (2 * below - 1) + weight_below[-1] - 2 * weight_below
    expected = np.full(len(column), shares @ by_level)
    expected[known] = by_level[codes]
    return expected


@numba.njit(cache=True, nogil=True, forceinline=True)
def differ(values: Array, expected: Array, nominal: Array, first: int, second: int, out: Array) -> None:
    """Two rows' difference in each column, from 0 to 1."""
    a, b = np.uint64(first), np.uint64(second)
    for f in range(len(out)):
        out[f] = abs(values[a, f] - values[b, f])
    for f in nominal:
        out[f] = np.ceil(out[f])
    for f in range(expected.shape[1]):
        if np.isnan(out[f]):
            out[f] = expected[second if np.isnan(values[first, f]) else first, f]


@numba.njit(cache=True, nogil=True)
def nearest_by_class(space: Space, labels: Array, first: int, last: int, k: int) -> Array:
    """(queries, classes, k) rows, nearest first, and −1 where a class has too few.

    The k roughly nearest rows set a bound. A row is passed over only if its rough distance, less all slack, is past it.
    """
    values, expected, nominal, tiles, totals, slack = space
    nearest = np.full((last - first, labels.max() + 1, k), -1)
    shared, gaps = _shared(tiles, first, last), np.empty(values.shape[1])
    distances, bounds = np.empty(nearest.shape[1:]), np.empty(nearest.shape[1])
    for query in range(first, last):
        rough, found, own = shared[query - first], nearest[query - first], totals[query]
        for row in range(len(values)):
            rough[row] = totals[row] + own - 2 * rough[row]
        distances[:] = bounds[:] = np.inf
        for row in range(len(values)):
            if rough[row] < bounds[np.uint64(labels[row])] and row != query:
                bounds[labels[row]] = _insert(distances, found, labels[row], rough[row], row)
        for label in np.flatnonzero(found[:, -1] >= 0):
            bounds[label] = 0
            for row in found[label]:
                differ(values, expected, nominal, query, row, gaps)
                bounds[label] = max(bounds[label], 255 * _total(gaps) + slack[query])
        distances[:] = np.inf
        for row in range(len(values)):
            if rough[row] - slack[row] <= bounds[np.uint64(labels[row])] and row != query:
                differ(values, expected, nominal, query, row, gaps)
                _insert(distances, found, labels[row], _total(gaps), row)
    return nearest


@numba.njit(cache=True, nogil=True)
def _shared(tiles: Array, first: int, last: int) -> Array:
    """Σ min(a, b) between each query and every row, since |a − b| = a + b − 2 min(a, b)."""
    out, sums = np.zeros((last - first, len(tiles) * _TILE), np.int32), np.zeros(_TILE, np.uint16)
    queries = np.empty((last - first, tiles.shape[1]), np.uint16)
    for query in range(first, last):
        queries[query - first] = tiles[query // _TILE, :, query % _TILE]
    for t in range(len(tiles)):
        for q in range(len(queries)):
            for start in range(0, tiles.shape[1], _FITS_16_BITS):
                sums[:] = 0
                for f in range(start, min(start + _FITS_16_BITS, tiles.shape[1]), _UNROLLED):
                    for j in range(_TILE):
                        total = sums[j]
                        for step in range(_UNROLLED):
                            total += min(tiles[t, np.uint64(f + step), j], queries[q, np.uint64(f + step)])
                        sums[j] = total
                for j in range(_TILE):
                    out[q, np.uint64(t * _TILE + j)] += sums[j]
    return out


@numba.njit(cache=True, nogil=True, fastmath=True, forceinline=True)
def _total(differences: Array) -> float:
    """Rounded, so that equal distances tie whatever order their terms were added in."""
    total = 0.0
    for f in range(len(differences)):
        total += differences[f]
    return np.rint(total * 2.0**30) / 2.0**30


@numba.njit(cache=True, nogil=True, forceinline=True)
def _insert(distances: Array, rows: Array, label: int, distance: float, row: int) -> float:
    """Keep a class's k nearest in order, the earlier of equals first. Returns the kth distance."""
    place = distances.shape[1] - 1
    if distance < distances[label, place]:
        while place and distance < distances[label, place - 1]:
            distances[label, place], rows[label, place] = distances[label, place - 1], rows[label, place - 1]
            place -= 1
        distances[label, place], rows[label, place] = distance, row
    return distances[label, -1]
