"""The two ways to turn a patch's component trees into one vector, and back into pixels."""

import cv2
import numpy as np

from cutis.arrays import Array, Pixels
from cutis.features import spectra
from cutis.features.trees import AREA, ATTRIBUTES, ComponentTree, max_tree, min_tree
from cutis.photo.colour import to_lab

_TREES = 10
_QUANTILES = np.array([0.02, 0.1, 0.5, 0.9, 0.98])


def spectra_vector(patch: Pixels, connectivity: int) -> Array:
    """The spectra of max-trees and min-trees in CIELAB, then the levels that they leave out."""
    lab = _lab(patch)
    rows = lab.reshape(-1, 3)
    levels = np.array([np.bincount(c, minlength=256).cumsum().searchsorted(_QUANTILES * len(c)) for c in rows.T])
    middle = lab[len(lab) // 4 : -len(lab) // 4, lab.shape[1] // 4 : -lab.shape[1] // 4]
    mean, spread = cv2.meanStdDev(middle)
    detail = cv2.subtract(lab, cv2.blur(lab, (5, 5)), dtype=cv2.CV_32F).reshape(-1, 3)
    parts = [
        *map(spectra.pattern_spectrum, _trees(lab, connectivity)),
        levels,
        levels[:, [0, 1, 3, 4]] - levels[:, [2]],
        mean.ravel() - cv2.mean(lab)[:3],
        spread,
        _correlations(rows - np.array(cv2.mean(lab)[:3], np.float32)),
        _correlations(detail),
    ]
    return np.concatenate([np.ravel(part) for part in parts], dtype=np.float32)


def paint_spectra(patch: Pixels, connectivity: int, weights: Array) -> Array:
    """Lay each feature's weight on the pixels of the components behind it."""
    by_tree = weights[: _TREES * spectra.LENGTH].reshape(_TREES, -1)
    trees = zip(_trees(_lab(patch), connectivity), by_tree, strict=True)
    return np.sum([_paint(tree, spectra.spread_over_nodes(tree, own)) for tree, own in trees], axis=0)


def stacked_vector(patch: Pixels, connectivity: int) -> Array:
    """As published: the grey max-tree's rows, root first, padded with zeros to one row a pixel."""
    attributes = _grey_tree(patch, connectivity).attributes[::-1]
    return np.pad(attributes.astype(np.float32), [(0, patch[..., 0].size - len(attributes)), (0, 0)]).ravel()


def paint_stacked(patch: Pixels, connectivity: int, weights: Array) -> Array:
    tree = _grey_tree(patch, connectivity)
    return _paint(tree, weights.reshape(-1, len(ATTRIBUTES)).sum(axis=1)[: len(tree.parents)][::-1])


def _lab(patch: Pixels) -> Array:
    """Skin spans little of a* and b*, so each gets three levels to the unit."""
    stretch = np.array([[2.55, 0, 0, 0], [0, 3, 0, 90], [0, 0, 3, 90]], np.float32)
    return cv2.convertScaleAbs(np.maximum(cv2.transform(to_lab(patch), stretch), 0))


def _trees(lab: Array, connectivity: int) -> list[ComponentTree]:
    """Of each channel, and of L* and a* less their local medians, which takes out the body's shading."""
    channels = list(cv2.split(lab))
    channels += [cv2.addWeighted(channel, 1, cv2.medianBlur(channel, 11), -1, 128) for channel in channels[:2]]
    return [build(channel, connectivity) for channel in channels for build in (max_tree, min_tree)]


def _grey_tree(patch: Pixels, connectivity: int) -> ComponentTree:
    return max_tree(cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY), connectivity)


def _correlations(centred: Array) -> Array:
    products = centred.T @ centred
    spreads = np.sqrt(products.diagonal()) + 1e-6
    return np.asarray((products / spreads / spreads[:, None])[[0, 0, 1], [1, 2, 2]])


def _paint(tree: ComponentTree, weights: Array) -> Array:
    return tree.paint(weights / tree.attributes[:, AREA])
