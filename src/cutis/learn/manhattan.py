"""Exact nearest rows by Manhattan distance, with nominal columns and missing values."""

from typing import NamedTuple

import numba
import numpy as np
from numba.extending import register_jitable

from cutis.arrays import Array

_TILE = 256
_UNROLLED = 8
_FITS_16_BITS = 256
_NEVER = 2**31 - 1


class Space(NamedTuple):
    """Rows scaled to their columns' ranges, and 8-bit copies that rule most pairs out.

    The copy of a missing value is its column's mean, and a nominal column's copies differ by at
    most the range. So the copies never overstate a distance by more than the two rows' rounding.
    """

    values: Array
    expected: Array
    """Each value's mean difference to its column, if any value is missing."""
    nominal: Array
    """The numbers of the nominal columns."""
    tiles: Array
    """(tiles, columns, rows in a tile), so that one instruction serves many rows."""
    least_totals: Array
    """The sum of each row's copies, less their rounding."""

    @classmethod
    def of(cls, matrix: Array, nominal: Array) -> "Space":
        """May overwrite `matrix`."""
        values = np.asarray(matrix, np.float64, order="C")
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
        rounding = np.ceil(np.abs(filled, out=filled).sum(axis=1) + 1e-4).astype(np.int32)
        least_totals = codes[:rows].sum(axis=1, dtype=np.int32) - rounding
        return cls(values, expected, np.flatnonzero(nominal), tiles, least_totals)


def _expected_differences(column: Array, nominal: bool) -> Array:
    known = ~np.isnan(column)
    levels, codes, counts = np.unique(column[known], return_inverse=True, return_counts=True)
    shares = counts / counts.sum()
    below, weight_below = np.cumsum(shares), np.cumsum(shares * levels)
    by_level = 1 - shares if nominal else levels * (2 * below - 1) + weight_below[-1] - 2 * weight_below
    expected = np.full(len(column), shares @ by_level)
    expected[known] = by_level[codes]
    return expected


@register_jitable(forceinline=True)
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
def nearest_by_class(space: Space, starts: Array, first: int, last: int, k: int) -> Array:
    """(queries, classes, k) rows, nearest first, and −1 where a class has too few. Classes begin at `starts`.

    The copies give each distance a floor. Rows with about the k lowest floors are measured first; of the
    rest, only those whose floor is within the kth distance so far.
    """
    values, expected, nominal, tiles, least_totals = space
    nearest = np.full((last - first, len(starts) - 1, k), -1)
    shared, gaps = _shared(tiles, first, last), np.empty(values.shape[1])
    distances, lanes_found, lowest = np.empty(k), np.empty(k, np.int64), np.empty(len(values) + k, np.int32)
    for query in range(first, last):
        floors, own = shared[query - first], least_totals[query]
        for row in range(len(values)):
            floors[row] = least_totals[row] + own - 2 * floors[row]
        floors[query] = _NEVER
        for label in range(len(starts) - 1):
            start, stop, found = starts[label], starts[label + 1], nearest[query - first, label]
            # Rows are dealt into lanes, whose lowest floors take one instruction for many and rule out most.
            lanes = min(stop - start, max(k, int(np.sqrt(stop - start) / 4 + 1) * 16))
            _lowest_by_lane(floors[start:stop], lowest[:lanes])
            distances[:] = np.inf
            for lane in range(lanes):
                if lowest[lane] < distances[-1]:
                    _insert(distances, lanes_found, lowest[lane], lane)
            measured, bound = -np.inf, min(distances[-1], _NEVER - 1)
            distances[:] = np.inf
            for _ in range(2):
                for lane in range(lanes):
                    if lowest[lane] <= bound:
                        for row in range(start + lane, stop, lanes):
                            if measured < floors[np.uint64(row)] <= bound:
                                differ(values, expected, nominal, query, row, gaps)
                                _insert(distances, found, _total(gaps), row)
                measured, bound = bound, min(255 * distances[-1], _NEVER - 1)
    return nearest


@register_jitable(forceinline=True)
def _lowest_by_lane(floors: Array, lowest: Array) -> None:
    lowest[:] = _NEVER
    for start in range(0, len(floors), len(lowest)):
        for lane in range(min(len(lowest), len(floors) - start)):
            lowest[lane] = min(lowest[lane], floors[np.uint64(start + lane)])


@register_jitable
def _shared(tiles: Array, first: int, last: int) -> Array:
    """Σ min(a, b) between each query and every row, since |a − b| = a + b − 2 min(a, b)."""
    out, sums = np.zeros((last - first, len(tiles) * _TILE), np.int32), np.empty((last - first, _TILE), np.uint16)
    queries = np.empty((last - first, tiles.shape[1]), np.uint16)
    for query in range(first, last):
        for f in range(tiles.shape[1]):
            queries[query - first, f] = tiles[query // _TILE, f, query % _TILE]
    for t in range(len(tiles)):
        for start in range(0, tiles.shape[1], _FITS_16_BITS):
            sums[:] = 0
            for f in range(start, min(start + _FITS_16_BITS, tiles.shape[1]), _UNROLLED):
                block = tiles[t, f : f + _UNROLLED].ravel()
                for q in range(len(queries)):
                    for j in range(_TILE):
                        total = sums[q, j]
                        for step in range(_UNROLLED):
                            total += min(block[step * _TILE + j], queries[q, np.uint64(f + step)])
                        sums[q, j] = total
            for q in range(len(queries)):
                for j in range(_TILE):
                    out[q, np.uint64(t * _TILE + j)] += sums[q, j]
    return out


@register_jitable(fastmath=True, forceinline=True)
def _total(differences: Array) -> float:
    """Rounded, so that equal distances tie whatever order their terms were added in."""
    total = 0.0
    for f in range(len(differences)):
        total += differences[f]
    return np.rint(total * 2.0**30) / 2.0**30


@register_jitable(forceinline=True)
def _insert(distances: Array, rows: Array, distance: float, row: int) -> None:
    """Keep the nearest in order, the earlier of equals first."""
    place = len(distances)
    while place and (distance < distances[place - 1] or (distance == distances[place - 1] and row < rows[place - 1])):
        place -= 1
        if place + 1 < len(distances):
            distances[place + 1], rows[place + 1] = distances[place], rows[place]
    if place < len(distances):
        distances[place], rows[place] = distance, row
