"""Size-shape pattern spectra: a summary of a component tree that does not depend on its nodes' order."""

import numba
import numpy as np

from cutis.arrays import Array
from cutis.features.trees import AREA, ELONGATION, HEIGHT, INERTIA, JAGGEDNESS, LEVEL, SPARSENESS, ComponentTree

SIZES, SHAPES = 6, 4
LENGTH = SIZES * (SHAPES + 5)


def pattern_spectrum(tree: ComponentTree) -> Array:
    """54 numbers for a tree of an image of any size.

    Nodes fall into six sizes (under 4, 16, 64, 256 and 1,024 pixels, and the rest) and four shapes,
    from round to thin (inertia under 0.19, 0.26 and 0.4, and the rest). The first 24 numbers are
    the volume, area × step, of each size and shape, per pixel of the image. Then come, for each
    size, the sum of steps per pixel, the greatest contrast, and the mean logarithms of elongation,
    sparseness and jaggedness. After Urbach, Roerdink and Wilkinson, IEEE TPAMI 29(2), 2007.
    """
    return _spectrum(tree.attributes, tree.parents)


def spread_over_nodes(tree: ComponentTree, weights: Array) -> Array:
    """Share out a weight for each number of the spectrum among the nodes that make it up, by volume."""
    bins = _bins(tree.attributes)
    volumes = tree.steps * tree.attributes[:, AREA]
    by_size = weights[SIZES * SHAPES :].reshape(-1, SIZES).sum(axis=0)
    shares = [
        own[codes] * volumes / (np.bincount(codes, volumes)[codes] + 1e-9)
        for own, codes in [(weights, bins), (by_size, bins // SHAPES)]
    ]
    return np.asarray(shares[0] + shares[1])


@numba.njit(cache=True, nogil=True)
def _bins(attributes: Array) -> Array:
    bins = np.empty(len(attributes), np.int64)
    for node in range(len(attributes)):
        area = attributes[node, AREA]
        inertia = attributes[node, INERTIA] + 1 / (6 * area)  # with each pixel's own, so that a dot is round
        size = (area >= 4) + (area >= 16) + (area >= 64) + (area >= 256) + (area >= 1024)
        bins[node] = size * SHAPES + (inertia >= 0.19) + (inertia >= 0.26) + (inertia >= 0.4)
    return bins


@numba.njit(cache=True, nogil=True)
def _spectrum(attributes: Array, parents: Array) -> Array:
    volumes, steps, peaks, logs = np.zeros(SIZES * SHAPES), np.zeros(SIZES), np.zeros(SIZES), np.zeros((3, SIZES))
    for node, code in enumerate(_bins(attributes)):
        step, size = abs(attributes[node, LEVEL] - attributes[parents[node], LEVEL]), code // SHAPES
        volumes[code] += step * attributes[node, AREA]
        steps[size] += step
        peaks[size] = max(peaks[size], attributes[node, HEIGHT] + step)
        for row, column in enumerate((ELONGATION, SPARSENESS, JAGGEDNESS)):
            logs[row, size] += step * np.log(attributes[node, column])
    pixels = attributes[-1, AREA]
    return np.concatenate((volumes / pixels, steps / pixels, peaks, (logs / (steps + 1e-9)).ravel()))
