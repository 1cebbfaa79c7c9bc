"""Co-occurrence texture between pairs of colour channels, over a region."""

from collections.abc import Sequence

import numpy as np
from numba import njit
from numba.extending import register_jitable

from cutis.arrays import Array, Mask

CHANNEL_PAIRS = ((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2))
STATISTICS = (
    "energy", "contrast", "correlation", "entropy", "homogeneity", "inverse_difference_moment",
    "cluster_shade", "cluster_prominence", "max_probability", "autocorrelation", "dissimilarity", "variance",
)  # fmt: skip


def cooccurrence_features(image: Array, mask: Mask, distances: Sequence[int] = (1, 3, 8), levels: int = 32) -> Array:
    """Twelve `STATISTICS` for each of the `CHANNEL_PAIRS` at each distance: (6, distances, 12).

    The matrix p(i, j) counts pixels of level i in the first channel that have level j in the second
    at that distance in any of the eight directions, both pixels being in the mask. The result is
    thus the same for a turned or mirrored image. With no such pair, the statistics are 0.

    `image` is uint8 (H, W, 3), and `levels` at most 128.
    """
    if image.dtype != np.uint8 or image.shape != (*mask.shape, 3) or not 2 <= levels <= 128 or min(distances) < 1:
        raise ValueError("Needs a uint8 (H, W, 3) image, an (H, W) mask, 2 to 128 levels and distances from 1.")
    return np.asarray(_features(image, mask.astype(bool, copy=False), np.array(distances), levels))


@njit(cache=True, nogil=True)
def _features(image: Array, mask: Mask, distances: Array, levels: int) -> Array:
    """Pixels off the mask take an extra level whose counts are ignored, so the loops need no tests."""
    height, width = mask.shape
    margin = max(distances)
    stride = width + margin
    planes = np.full((3, (height + margin + 1) * stride), levels, np.uint8)
    places = np.empty(mask.size, np.uint64)
    count = 0
    for y in range(height):
        for x in range(width):
            if mask[y, x]:
                places[count] = y * stride + x
                for channel in range(3):
                    planes[channel, places[count]] = image[y, x, channel] * levels >> 8
                count += 1
    result = np.zeros((len(CHANNEL_PAIRS), len(distances), len(STATISTICS)))
    for index, distance in enumerate(distances):
        counts = np.zeros((9, levels, levels + 1), np.uint32)
        for step in (1, stride - 1, stride, stride + 1):
            offset = np.uint64(step * distance)
            for here in places[:count]:
                i0, i1, i2 = planes[0, here], planes[1, here], planes[2, here]
                j0, j1, j2 = planes[0, here + offset], planes[1, here + offset], planes[2, here + offset]
                for row, i in ((0, i0), (3, i1), (6, i2)):
                    counts[row, i, j0] += 1
                    counts[row + 1, i, j1] += 1
                    counts[row + 2, i, j2] += 1
        for pair, (first, second) in enumerate(CHANNEL_PAIRS):
            # The other four directions are the same pixel pairs with the channels exchanged.
            matrix = counts[3 * first + second, :, :levels] + counts[3 * second + first, :, :levels].T
            _describe(matrix, result[pair, index])
    return result


@register_jitable
def _describe(counts: Array, out: Array) -> None:
    total, sum_i, sum_j = 0, 0, 0
    for i in range(len(counts)):
        for j in range(len(counts)):
            total, sum_i, sum_j = total + counts[i, j], sum_i + i * counts[i, j], sum_j + j * counts[i, j]
    if total == 0:
        return
    mean_i, mean_j, variance_j = sum_i / total, sum_j / total, 0.0
    for i in range(len(counts)):
        for j in range(len(counts)):
            if counts[i, j]:
                p, gap, cluster = counts[i, j] / total, abs(i - j), i + j - mean_i - mean_j
                out[0] += p * p
                out[1] += p * gap * gap
                out[2] += p * (i - mean_i) * (j - mean_j)
                out[3] -= p * np.log(p)
                out[4] += p / (1 + gap)
                out[5] += p / (1 + gap * gap)
                out[6] += p * cluster**3
                out[7] += p * cluster**4
                out[8] = max(out[8], p)
                out[9] += p * i * j
                out[10] += p * gap
                out[11] += p * (i - mean_i) ** 2
                variance_j += p * (j - mean_j) ** 2
    spread = np.sqrt(out[11] * variance_j)
    out[2] = out[2] / spread if spread > 1e-12 else 1.0
