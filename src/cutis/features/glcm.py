"""Grey-level co-occurrence features for the window around every pixel."""

import numpy as np
from numba import njit

from cutis.arrays import Array, Mask
from cutis.features.windows import over_windows

_DIRECTIONS = ((0, 1), (1, 1), (1, 0), (1, -1))
_NO_PAIR = 256 * 257 // 2
_CODES = _NO_PAIR + 1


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
        codes, linear = _pairs(image, mask, dy, dx)
        reach = abs(dx)
        for row in range(len(out)):
            y = first + row * step
            top, bottom = max(y - radius, 0), min(y + radius + 1, height) - dy
            occupied = (
                np.flatnonzero(linear[bottom, :, 0] - linear[top, :, 0]) if bottom > top else np.zeros(0, np.intp)
            )
            if not len(occupied) or 2 * radius + 1 == reach:
                continue
            start, stop = occupied[0], occupied[-1] + 1
            sums, pairs, close, squares, gaps = 0j, 0.0, 0.0, 0.0, 0.0
            # A pair is filed under its left pixel's column.
            for x in range(start - radius + reach, stop + radius + 1):
                entering, leaving = x + radius - reach, x - radius - 1
                for column, sign in ((leaving, -1.0), (entering, 1.0)):
                    if start <= column < stop:
                        pairs += sign * (linear[bottom, column, 0] - linear[top, column, 0])
                        close += sign * (linear[bottom, column, 1] - linear[top, column, 1])
                        squares += sign * (linear[bottom, column, 2] - linear[top, column, 2])
                        gaps += sign * (linear[bottom, column, 3] - linear[top, column, 3])
                # Column `width` holds only non-pairs, and stands in for those outside the row.
                old = np.uint64((leaving if leaving >= start else width) * height + top)
                new = np.uint64((entering if entering < stop else width) * height + top)
                lost, won = 0j, 0j
                for index in range(np.uint64(bottom - top)):
                    code = codes[old + index]
                    count = np.uint32(counts[code] - np.uint32(1))
                    counts[code] = count
                    lost += gains[count]
                    code = codes[new + index]
                    count = counts[code]
                    counts[code] = count + np.uint32(1)
                    won += gains[count]
                sums += won - lost
                if pairs and 0 <= x < width and (step == 1 or x % step == 0):
                    at, share = x if step == 1 else x // step, 1 / pairs
                    out[row, at, 0] += max(logarithms[int(pairs)] - sums.real * share / 2, 0.0)
                    out[row, at, 1] += sums.imag * share * share / 4
                    out[row, at, 2] += close * share
                    out[row, at, 3] += squares * share
                    out[row, at, 4] += gaps * share
                    directions[row, at] += 1
    for row in range(len(out)):
        for at in range(out.shape[1]):
            for feature in range(5):
                out[row, at, feature] /= max(directions[row, at], 1)


@njit(cache=True, nogil=True)
def _gains(most: int) -> Array:
    """An unequal pair fills two cells of the symmetric matrix; an equal pair fills one twice.

    The rest, for non-pairs, is zero.
    """
    gains = np.zeros(4 * most + 1, np.complex128)
    for n in range(most):
        gains[n] = complex(2 * ((n + 1) * np.log(n + 1) - n * np.log(max(n, 1))), 2 * (2 * n + 1))
        gains[most + n] = complex(gains[n].real + 2 * np.log(2), 4 * (2 * n + 1))
    return gains


@njit(cache=True, nogil=True)
def _pairs(image: Array, mask: Mask, dy: int, dx: int) -> tuple[Array, Array]:
    """Each pair's code, by column; and running sums down each column of the linear features' terms."""
    height, width = image.shape
    codes = np.full((width + 1, height), _NO_PAIR, np.uint16)
    linear = np.zeros((height + 1, width, 4))
    for y in range(height - dy):
        for x in range(width - abs(dx)):
            here, there = x + (dx < 0), x + (dx > 0)
            terms = (0.0, 0.0, 0.0, 0.0)
            if mask[y, here] and mask[y + dy, there]:
                a, b = np.int64(image[y, here]), np.int64(image[y + dy, there])
                codes[x, y] = max(a, b) * (max(a, b) + 1) // 2 + min(a, b)
                gap = float(abs(a - b))
                terms = (1.0, 1 / (1 + gap), gap * gap, gap)
            for index in range(4):
                linear[y + 1, x, index] = linear[y, x, index] + terms[index]
    return codes.ravel(), linear
