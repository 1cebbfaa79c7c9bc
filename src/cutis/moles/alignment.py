"""Grow a first guess into a warp over all the skin that two photos share, or find that they share none."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.spatial import KDTree

from cutis import cores
from cutis.arrays import Array
from cutis.moles.pattern import Pattern, guesses
from cutis.moles.survey import Survey
from cutis.moles.warp import Warp

_LANDMARKS, _PROMINENT = 900, 100
_TRIES = 4
LEAST_EVIDENCE, LEAST_SUPPORT = 30.0, 3.0
_STRENGTH_SPREAD = 0.4


@dataclass(frozen=True, eq=False)
class Alignment:
    forward: Warp
    backward: Warp
    pairs: Array
    """Rows of a landmark's index in the first photo and in the second."""
    evidence: float
    """The log odds that the landmarks fell where predicted because the skin is the same, and not by chance."""
    witnesses: Array
    """Rows of x, y and such log odds, for the first photo's landmarks that could be predicted."""

    def support(self, points: Array) -> Array:
        return _support(self.witnesses, points)


def align(first: Survey, second: Survey) -> Alignment | None:
    """The best alignment found, however weak its evidence."""
    best = None
    for guess in islice(guesses(*cores.map_ordered(Pattern.of, [first, second])), _TRIES):
        grown = _grow(first, second, guess)
        best = grown if grown and (best is None or grown.evidence > best.evidence) else best
        if best and best.evidence > 3 * LEAST_EVIDENCE:
            break
    return best


def _grow(first: Survey, second: Survey, pairs: Array) -> Alignment | None:
    """Predict the landmarks nearest to the matched ones, match them, refit, and so spread outward.

    A landmark adds to the evidence once, when first predicted, before the warp has learned from it.
    """
    here, there = first.landmarks[:_LANDMARKS], second.landmarks[: _LANDMARKS + _LANDMARKS // 2]
    affine = np.linalg.lstsq(np.column_stack([here[pairs[:, 0], :2], np.ones(len(pairs))]), there[pairs[:, 1], :2])[0]
    zoom = float(np.sqrt(abs(np.linalg.det(affine[:2]))))
    trees = [KDTree(there[:, :2]), KDTree(there[:_PROMINENT, :2])]
    errors = np.hypot(0.15 * there[:, 2], 0.5 * max(zoom, 1) + 0.0002 * second.size.max())
    crowding = _crowding(there)
    strengths = [np.log(spots[:, 3] * spots[:, 2]) for spots in (here, there)]
    counted, evidence, looseness = np.isin(np.arange(len(here)), pairs[:, 0]), 0.0, 1.5

    def fitted(sources: Array, targets: Array, spots: Array, scale: float, *gives: float) -> tuple[Warp, Array]:
        """Refitted with less trust in the pairs that it misses."""
        own = looseness * errors[pairs[:, 1]] * scale / zoom
        extent = np.array([spots[:, :2].min(axis=0), spots[:, :2].max(axis=0)])
        misses = np.linalg.norm(Warp.fit(sources, targets, own, extent, scale)(sources) - targets, axis=1)
        own = np.maximum(own, misses / 1.5)
        warps = (Warp.fit(sources, targets, own, extent, scale, give) for give in (1, *gives))
        return max(warps, key=lambda warp: warp.likelihood), own

    for turn in range(30):
        warp, own_errors = fitted(here[pairs[:, 0], :2], there[pairs[:, 1], :2], here, zoom)
        places, doubt = warp(here[:, :2]), warp.doubt(here[:, :2])
        # A matched landmark is predicted from the others alone, or a wrong match would confirm itself.
        kept = 1 - (doubt[pairs[:, 0]] / own_errors).clip(0, 0.995) ** 2
        gaps = places[pairs[:, 0]] - there[pairs[:, 1], :2]
        places[pairs[:, 0]] += gaps * (1 / kept - 1)[:, None]
        doubt[pairs[:, 0]] /= np.sqrt(kept)
        if len(pairs) > 25:
            misses = np.linalg.norm(gaps, axis=1) / np.sqrt(kept) / errors[pairs[:, 1]]
            looseness = float(np.clip(np.median(misses), 0.7, 2.5))
        expected = strengths[0] + np.median(strengths[1][pairs[:, 1]] - strengths[0][pairs[:, 0]])
        distances, nearest = _candidates(places, trees)
        variances = doubt[:, None] ** 2 + (looseness * errors[nearest]) ** 2
        unlike = (strengths[1][nearest] - expected[:, None]) / _STRENGTH_SPREAD
        # Heavy tails, since a fold or a shadow now and then puts a landmark far out.
        near = (1 + distances**2 / (6 * variances)) ** -4 / (2 * np.pi * variances)
        odds = near * (1 + unlike**2 / 6) ** -3.5 / (2 * crowding[nearest])
        rivals = crowding[nearest[np.arange(len(here)), np.abs(unlike).argmin(axis=1)]]
        ready = second.shows_skin(places) & (doubt**2 * np.maximum(rivals, np.median(crowding) / 30) < 0.012)
        ready &= expected > np.quantile(strengths[1], 0.05)
        fresh = ready & ~counted
        votes = np.log(0.6 + 0.4 * odds.sum(axis=1))
        evidence += float(votes[fresh].sum())
        counted |= fresh
        witnesses = np.column_stack([here[:, :2], votes])[counted & second.shows_skin(places)]
        # Once the skin is known to be the same, a clear mole is far more likely there than gone.
        sure = (evidence > LEAST_EVIDENCE) & (expected > np.sort(strengths[1])[-1 - len(there) // 30])
        convincing = odds.max(axis=1) > np.where(sure, 0.1, 1.6) + 0.75 * odds.sum(axis=1)
        # A few chance matches could lead the warp astray, so they need their neighbours to agree.
        matched = np.flatnonzero((sure | counted & (_support(witnesses, here[:, :2]) > 0)) & convincing)
        matched = matched[np.argsort(-odds.max(axis=1)[matched])]
        partners, once = np.unique(nearest[matched, odds[matched].argmax(axis=1)], return_index=True)
        if len(partners) < 4 or evidence < -15:
            return None
        settled = turn > 1 and fresh.sum() <= 0.005 * len(pairs) and len(partners) <= 1.005 * len(pairs)
        pairs = np.column_stack([matched[once], partners])
        if settled:
            break
    sources, targets = here[pairs[:, 0], :2], there[pairs[:, 1], :2]
    # The skin of a close-up bends less than a back, and the pairs now show which this is.
    forward, _ = fitted(sources, targets, here, zoom, 0.5, 0.25)
    backward, _ = fitted(targets, sources, there, 1 / zoom, 0.5, 0.25)
    return Alignment(forward, backward, pairs, evidence, witnesses)


def _support(witnesses: Array, points: Array) -> Array:
    """The evidence near each point, from the nearest landmarks or from the nearest prominent ones."""
    sums = [np.zeros(len(points))] * (not len(witnesses))
    for among, count in ((witnesses, 14), (witnesses[: 12 + len(witnesses) // 12], 5)) * bool(len(witnesses)):
        nearest = KDTree(among[:, :2]).query(points, range(1, min(count, len(among)) + 1))[1]
        sums.append(among[nearest, 2].clip(max=3).sum(axis=1))
    return np.asarray(np.max(sums, axis=0))


def _crowding(spots: Array) -> Array:
    """About each landmark, how many that are about as prominent or more there are per pixel."""
    points, prominence = spots[:, :2].astype(np.float32), spots[:, 2] * spots[:, 3]
    apart = (points[:, [0]] - points[:, 0]) ** 2 + (points[:, [1]] - points[:, 1]) ** 2
    apart[prominence < 0.75 * prominence[:, None]] = np.ptp(points, axis=0).max() ** 2
    rank = min(5, len(spots) - 1)
    return np.asarray(rank / (np.pi * np.partition(apart, rank, axis=1)[:, rank] + 1))


def _candidates(places: Array, trees: list[KDTree]) -> tuple[Array, Array]:
    """The nearest landmarks, and the nearest prominent ones, which may lie beyond them."""
    found = [tree.query(places, range(1, min(6, tree.n) + 1)) for tree in trees]
    distances, nearest = (np.hstack(part) for part in zip(*found, strict=True))
    distances[:, : found[0][1].shape[1]][found[0][1] < trees[1].n] = np.inf
    return distances, nearest
