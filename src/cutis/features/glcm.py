"""Grey-level co-occurrence features for the window around every pixel."""

import numpy as np
from numba import njit
from numba.extending import register_jitable

from cutis.arrays import Array, Mask
from cutis.features.windows import over_windows

_DIRECTIONS = ((0, 1), (1, 1), (1, 0), (1, -1))
_NO_PAIR = 256 * 257 // 2
_CODES = _NO_PAIR + 1
_ONE = 2**34
# By difference of levels, what a pair adds to the count, homogeneity (in fixed point), contrast and dissimilarity.
_TERMS = np.array([(1, round(_ONE / (1 + gap)), gap * gap, gap) for gap in range(256)] + [(0, 0, 0, 0)], np.int64)


def dense_glcm(channel: Array, window: int = 41, mask: Mask | None = None, step: int = 1) -> Array:
    """Entropy, energy, homogeneity, contrast and dissimilarity of each window: float32 (H, W, 5).

    The matrix p has 256 levels and distance 1, and is symmetric and normalised. The features are
    −Σ p ln p, Σ p², Σ p / (1 + |i − j|), Σ p (i − j)² and Σ p |i − j|, each averaged over those of
    the four directions that have a pair. A pair counts if both its pixels are in the window, the
    image and the mask. A window with no pair gives zeros. `step` gives only `[::step, ::step]`.

    >>> dense_glcm(np.array([[0, 2]], np.uint8), window=3)[0, 0].round(2)
    array([0.69, 0.5 , 0.33, 4.  , 2.  ], dtype=float32)
    """
    if np.ndim(channel) != 2:
        raise ValueError(f"A channel is (H, W), not {np.shape(channel)}.")
    return over_windows(_band, channel, window, mask, step, depth=5)


@njit(cache=True, nogil=True)
def _band(image: Array, mask: Mask, first: int, radius: int, step: int, out: Array) -> None:
    """Slides each window along its row. `counts` always holds the window's pairs, by code.

    A counter's value is also its place in `gains`, which says what one more such pair adds to
    Σ n ln n (real part) and Σ n² (imaginary part). Pairs of unequal levels, pairs of equal levels
    and non-pairs start their counters in three different stretches, so the inner loop has no branch.
    """
    height, width = image.shape
    most = min(2 * radius + 1, height) * (min(2 * radius + 1, width) + 2) + 1
    gains, logarithms = _gains(most), np.log(np.maximum(2 * np.arange(most), 1))
    counts = np.zeros(_CODES, np.uint32)
    for level in range(256):
        counts[level * (level + 3) // 2] = most
    counts[_NO_PAIR] = 3 * most
    directions = np.zeros(out.shape[:2], np.uint8)
    for dy, dx in _DIRECTIONS:
        reach = abs(dx)
        codes, gaps = _pairs(image, mask, dy, dx)
        # Each column's sums of `_TERMS` over the window's rows. Column `width` has no pairs, and stands in
        # for those outside the row. A pair is filed under its left pixel's column.
        columns = np.zeros((width + 1, 4), np.int64)
        top = bottom = 0
        for row in range(len(out) if radius else 0):
            y = first + row * step
            new_top, new_bottom = max(y - radius, 0), min(y + radius + 1, height) - dy
            for begin, end, sign in ((bottom, new_bottom, 1), (top, new_top, -1)):
                for line in range(begin, end):
                    for x in range(width):
                        for term in range(4):
                            columns[x, term] += sign * _TERMS[gaps[line, x], term]
            top, bottom = new_top, new_bottom
            occupied = np.flatnonzero(columns[:, 0])
            if not len(occupied):
                continue
            start, stop, tall = occupied[0], occupied[-1] + 1, np.uint64(bottom - top)
            sums, pairs, close, squares, apart = 0j, 0, 0, 0, 0
            for x in range(start - radius + reach, stop + radius + 1):
                old = np.uint64(x - radius - 1 if x - radius - 1 >= start else width)
                new = np.uint64(x + radius - reach if x + radius - reach < stop else width)
                pairs += columns[new, 0] - columns[old, 0]
                close += columns[new, 1] - columns[old, 1]
                squares += columns[new, 2] - columns[old, 2]
                apart += columns[new, 3] - columns[old, 3]
                old, new = old * np.uint64(height) + np.uint64(top), new * np.uint64(height) + np.uint64(top)
                lost, won = 0j, 0j
                for index in range(tall):
                    code = codes[old + index]
                    count = np.uint32(counts[code] - np.uint32(1))
                    counts[code] = count
                    lost += gains[count]
                for index in range(tall):
                    code = codes[new + index]
                    count = counts[code]
                    counts[code] = count + np.uint32(1)
                    won += gains[count]
                sums += won - lost
                if pairs and 0 <= x < width and (step == 1 or x % step == 0):
                    at, share = np.uint64(x if step == 1 else x // step), 1 / pairs
                    out[row, at, 0] += max(logarithms[pairs] - sums.real * share / 2, 0.0)
                    out[row, at, 1] += sums.imag * share * share / 4
                    out[row, at, 2] += close * share * (1 / _ONE)
                    out[row, at, 3] += squares * share
                    out[row, at, 4] += apart * share
                    directions[row, at] += 1
    for row in range(len(out)):
        for x in range(out.shape[1]):
            mean = np.float32(1 / max(directions[row, x], 1))
            for feature in range(5):
                out[row, x, feature] *= mean


@register_jitable
def _gains(most: int) -> Array:
    """An unequal pair fills two cells of the symmetric matrix; an equal pair fills one twice.

    The rest, for non-pairs, is zero.
    """
    gains = np.zeros(4 * most + 1, np.complex128)
    for n in range(most):
        gains[n] = complex(2 * ((n + 1) * np.log(n + 1) - n * np.log(max(n, 1))), 2 * (2 * n + 1))
        gains[most + n] = complex(gains[n].real + 2 * np.log(2), 4 * (2 * n + 1))
    return gains


@register_jitable
def _pairs(image: Array, mask: Mask, dy: int, dx: int) -> tuple[Array, Array]:
    """Each pair's code, column after column; and its difference of levels, or 256 for no pair."""
    height, width = image.shape
    codes = np.full((height, width + 1), _NO_PAIR, np.uint16)
    gaps = np.full((height, width), 256, np.uint16)
    here, there = int(dx < 0), int(dx > 0)
    for y in range(height - dy):
        upper, lower = image[y, here:], image[y + dy, there:]
        upper_counts, lower_counts = mask[y, here:], mask[y + dy, there:]
        for x in range(width - abs(dx)):
            high, low = np.int32(max(upper[x], lower[x])), np.int32(min(upper[x], lower[x]))
            if upper_counts[x] & lower_counts[x]:
                codes[y, x], gaps[y, x] = (high * (high + 1) >> 1) + low, high - low
    return np.ascontiguousarray(codes.T).ravel(), gaps
