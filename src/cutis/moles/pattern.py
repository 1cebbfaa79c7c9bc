"""First guesses at how two photos fit, from the pattern of their spots.

Three spots fix an affine frame. The skin seen in that frame looks alike in both photos whatever
the distance, turn or slant, so it serves as the triangle's signature.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from cutis.arrays import Array
from cutis.moles.blobs import log_brightness
from cutis.moles.survey import Survey

_ANCHORS, _NEIGHBOURS, _GUESSES = 220, 5, 300
_GRID = np.dstack(np.meshgrid(*[np.linspace(-1.5, 1.5, 19)] * 2)).reshape(-1, 2)
_GRID = _GRID[np.hypot(*_GRID.T) < 1.55]
_CORNERS = 0.58 * np.array([[np.cos(turn), np.sin(turn)] for turn in np.arange(3) * 2 * np.pi / 3])
# Every signature has a spot at each corner, so those say nothing.
_WEIGHTS = (1 - np.exp(-((np.linalg.norm(_GRID[:, None] - _CORNERS, axis=2).min(axis=1) / 0.25) ** 2))).astype(
    np.float32
)
_MIXES = np.column_stack([_GRID, np.ones(len(_GRID))]) @ np.linalg.inv(np.column_stack([_CORNERS, np.ones(3)]))


@dataclass(frozen=True, eq=False)
class Pattern:
    points: Array
    triangles: Array
    signatures: Array

    @classmethod
    def of(cls, survey: Survey) -> "Pattern":
        points = survey.landmarks[:_ANCHORS, :2]
        triangles = _triangles(points)
        corners = points[triangles]
        steps = np.sqrt(np.abs(_doubled_areas(corners))) * 0.18
        signatures = np.zeros((len(triangles), len(_GRID)), np.float32)
        chosen = np.clip(np.rint(np.log2(steps / 2.4 + 1e-9)), 0, len(survey.levels) - 1).astype(int)
        chosen = chosen.clip(int(survey.size.max() > 2000) + int(survey.size.max() > 4000))
        for level in np.unique(chosen):
            places = (_MIXES @ corners[chosen == level] / 2.0**level).astype(np.float32)
            signatures[chosen == level] = cv2.remap(spots_of(survey, level), places, None, cv2.INTER_LINEAR)
        signatures = (signatures - signatures.mean(axis=1, keepdims=True)) * _WEIGHTS
        return cls(points, triangles, signatures / (np.linalg.norm(signatures, axis=1, keepdims=True) + 1e-6))


def spots_of(survey: Survey, level: int) -> Array:
    """How much darker than its surroundings the skin is, flattened so that faint spots count too."""
    logs = log_brightness(survey.levels[level])
    skin = cv2.resize(survey.skin.astype(np.uint8), logs.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    darker = cv2.GaussianBlur(logs, (0, 0), 2.6) - cv2.GaussianBlur(logs, (0, 0), 0.9)
    usual = 2.5 * np.median(np.abs(darker[::3, ::3][skin[::3, ::3] > 0]).tolist() or [0]) + 0.002
    return np.asarray(np.arcsinh(darker / np.float32(usual)) * cv2.erode(skin, np.ones((5, 5), np.uint8)))


def guesses(first: Pattern, second: Pattern) -> Iterator[Array]:
    """Sets of landmark pairs that agree with one another, the best supported first."""
    if not len(first.triangles) or not len(second.triangles):
        return
    likeness = first.signatures @ second.signatures.T
    partners = likeness.argmax(axis=1)
    best = np.argsort(-likeness[np.arange(len(partners)), partners])[:_GUESSES]
    pairs = np.stack([first.triangles[best], second.triangles[partners[best]]], axis=2)
    sources, targets = first.points[pairs[..., 0]], second.points[pairs[..., 1]]
    affines = np.linalg.solve(np.dstack([sources, np.ones((len(best), 3))]), targets)
    stretches = np.linalg.svd(affines[:, :2], compute_uv=False)
    zooms = np.sqrt(stretches.prod(axis=1))
    everything = np.unique(pairs.reshape(-1, 2), axis=0)
    here, there = first.points[everything[:, 0]], second.points[everything[:, 1]]
    misses = np.linalg.norm(here @ affines[:, :2] + affines[:, 2:] - there, axis=2)
    reach = np.linalg.norm(here - sources.mean(axis=1, keepdims=True), axis=2) * zooms[:, None]
    sides = np.sqrt(np.abs(_doubled_areas(targets)))[:, None]
    agrees = (misses < 2 + 0.07 * reach) & (reach < 4 * sides)
    scores = agrees.sum(axis=1) * (stretches[:, 0] < 2.2 * stretches[:, 1]) * (np.abs(np.log(zooms)) < np.log(5))
    while scores.max() >= 3:
        chosen = scores.argmax()
        yield everything[agrees[chosen]]
        scores[(agrees & agrees[chosen]).sum(axis=1) >= 2] = 0


def _triangles(points: Array) -> Array:
    """Each spot with pairs of its nearest more prominent ones, which gives triangles of every size."""
    if len(points) < 3:
        return np.zeros((0, 3), int)
    apart, ranks = np.linalg.norm(points[:, None] - points, axis=2), np.arange(len(points))
    apart[(ranks > 1.3 * ranks[:, None] + _NEIGHBOURS) | (ranks == ranks[:, None])] = np.inf
    nearest = np.argsort(apart, axis=1)[:, : min(_NEIGHBOURS, len(points) - 1)]
    found = np.vstack([np.column_stack([ranks, a, b]) for a, b in combinations(nearest.T, 2)])
    found = np.unique(np.sort(found, axis=1), axis=0)
    areas = _doubled_areas(points[found])
    found[areas < 0] = found[areas < 0, ::-1]
    sides = np.linalg.norm(points[found] - points[np.roll(found, 1, axis=1)], axis=2)
    stout = np.abs(areas) > 0.22 * sides.max(axis=1) ** 2 + 20
    # Which side is the longest can change with the slant, so near ties start the triangle too.
    turns = [np.roll(found, -k, axis=1)[stout & (sides[:, k] > 0.85 * sides.max(axis=1))] for k in range(3)]
    return np.vstack(turns)


def _doubled_areas(corners: Array) -> Array:
    return np.asarray(np.linalg.det(corners[:, 1:] - corners[:, :1]))
