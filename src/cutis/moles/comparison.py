"""Two photos of the same skin: which moles are stable, changed, new, gone or unseen."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Literal, TypeAlias

import numpy as np
from scipy.spatial import KDTree

from cutis import cores
from cutis.arrays import Array
from cutis.moles.alignment import LEAST_EVIDENCE, LEAST_SUPPORT, Alignment, align
from cutis.moles.change import Change, changes
from cutis.moles.focus import equally_sharp
from cutis.moles.rays import DIRECTIONS, Traces, trace
from cutis.moles.survey import Mole, Survey, find_moles
from cutis.moles.warp import Warp
from cutis.photo.model import Photo

Status: TypeAlias = Literal["changed", "new", "gone", "unseen", "stable"]
Source: TypeAlias = Survey | Photo | str | PathLike[str]
STATUSES: tuple[Status, ...] = ("changed", "new", "gone", "unseen", "stable")
DIFFERENT_SKIN = (
    "The photos do not show the same skin, or too little of it, so nothing was compared. "
    "Use the same pose and distance, in focus, and neither photo mirrored."
)
_STILL_THERE = 0.35


@dataclass(frozen=True)
class Pair:
    """One mole in two photos."""

    status: Status
    before: Mole | None
    after: Mole | None
    change: Change | None = None
    place: tuple[float, float] | None = field(default=None, repr=False)
    """Where that skin is in the photo that lacks the mole."""
    frame: Array = field(default_factory=lambda: np.eye(2), repr=False, compare=False)
    """Takes a step in the earlier photo to the same step in the later one."""


@dataclass(frozen=True, eq=False)
class Comparison:
    before: Survey = field(repr=False)
    after: Survey = field(repr=False)
    reason: str
    """Why the photos could not be aligned, if they could not."""
    moles: tuple[Pair, ...] = ()
    """Changes first."""
    alignment: Alignment | None = field(default=None, repr=False)

    @property
    def aligned(self) -> bool:
        return not self.reason

    @property
    def findings(self) -> list[Pair]:
        return [pair for pair in self.moles if pair.status in ("changed", "new", "gone")]


@dataclass(frozen=True, eq=False)
class _Sought:
    """One photo's moles, looked for in the other. Both traces are in the first photo's frame."""

    own: Traces
    other: Traces
    frames: Array
    places: Array
    slack: Array
    found: Array
    absent: Array


def surveyed(source: Source, mm_per_px: float | None = None) -> Survey:
    return source if isinstance(source, Survey) else find_moles(source, mm_per_px)


@cores.serial_blas
def compare_moles(before: Source, after: Source, mm_per_px: float | None = None) -> Comparison:
    """Match the moles of two wide photos, or two close-ups, and measure each one's change.

    `mm_per_px` is the earlier photo's scale. None is needed, since size is judged against the skin around.
    """
    first, second = cores.map_ordered(lambda given: surveyed(*given), [(before, mm_per_px), (after, None)])
    for survey, which in ((first, "earlier"), (second, "later")):
        if survey.reason:
            return Comparison(first, second, f"The {which} photo cannot be used. {survey.reason}")
    alignment = align(first, second)
    if alignment is None or alignment.evidence < LEAST_EVIDENCE:
        return Comparison(first, second, DIFFERENT_SKIN)
    matched = first.landmarks[alignment.pairs[:, 0]], second.landmarks[alignment.pairs[:, 1]]
    old, new = equally_sharp(first, second, alignment)
    ahead = _seek(old, new, alignment.forward, *matched, alignment.support)
    back = _seek(new, old, alignment.backward, *matched[::-1], lambda at: alignment.support(alignment.backward(at)))
    pairs = _pair_up(old, new, ahead, back)
    return Comparison(first, second, "", tuple(sorted(pairs, key=lambda p: STATUSES.index(p.status))), alignment)


def _seek(
    source: Survey, target: Survey, warp: Warp, matched: Array, partners: Array, support: Callable[[Array], Array]
) -> _Sought:
    """Measure at each mole's predicted place, whether or not a mole was found there."""
    own = source.traces
    places, frames, doubt = warp(own.centres), warp.frames(own.centres, 1.5 * own.radius), warp.doubt(own.centres)
    around = own.centres[:, None] + 3 * own.radius[:, None, None] * DIRECTIONS[::8]
    supported = np.sort(support(around.reshape(-1, 2)).reshape(-1, 4), axis=1)[:, -2] > LEAST_SUPPORT
    zooms = np.sqrt(np.linalg.det(frames).clip(1e-6))
    sizes, reach = own.radius * zooms, 3 * doubt + 1.5
    visible = target.surrounds(places, sizes) & (zooms > 0.01) & (doubt < np.maximum(1.2 * sizes, 4))
    visible &= np.linalg.cond(frames + 1e-9 * np.eye(2)) < 3
    frames[~visible], places = np.eye(2), places.clip(-1e5, 1e5)
    probes = [
        trace(target.canvas, places + (0.6 * reach * visible)[:, None] * step, own.radius, frames, rounds=1)
        for step in [np.zeros(2), *DIRECTIONS[::5][:6]]
    ]
    darkest = probes[0]
    for probe in probes[1:]:
        darkest = probe.where(probe.contrast > 1.15 * darkest.contrast, darkest)
    other = trace(target.canvas, darkest.centres, own.radius, frames, rounds=6)
    # A mole with a dark core can be traced at either edge. Both photos must use the same one.
    again = trace(source.canvas, own.centres, other.radius.clip(own.radius / 3, own.radius * 3), rounds=6)
    nearer = np.abs(np.log(again.radius / other.radius)) < np.abs(np.log(own.radius / other.radius)) - 0.05
    nearer &= again.closed > 0.8
    nearer &= np.linalg.norm(again.centres - own.centres, axis=1) < own.radius
    expected = own.contrast * _visibility(own, matched, partners)
    strayed = np.linalg.norm(other.centres - places, axis=1) > reach + 0.6 * np.maximum(sizes, other.radius * zooms)
    found = visible & ~strayed & (other.contrast > _STILL_THERE * expected) & (other.closed > 0.7) & (other.clarity > 2)
    found &= target.surrounds(other.centres, other.radius * zooms)
    absent = visible & ~found & (darkest.contrast < _STILL_THERE * expected) & (darkest.contrast > -0.5 * expected)
    absent &= (expected > 0.09) & (expected > 5 * probes[0].clutter) & (sizes > 1.7)
    absent &= (own.clarity > 6) | (own.radius > 6)  # a small, unclear spot may be crossing hairs
    absent &= target.shows_skin(places[:, None] + (sizes + reach)[:, None, None] * DIRECTIONS).all(axis=1)
    absent &= source.surrounds(own.centres, own.radius, share=1)  # at a hem it could be a shadow
    absent &= ~_could_be(target.landmarks, partners, places, 8 * doubt + sizes, expected * sizes)
    absent &= supported
    found &= supported | (np.abs(np.log(other.radius * other.contrast.clip(0.01) / own.radius / own.contrast)) < 0.7)
    slack = warp.frame_doubt(own.centres, 1.5 * own.radius) / zooms + 0.04 * ~supported
    return _Sought(again.where(nearer, own), other, frames, places, slack, found, absent)


def _could_be(landmarks: Array, partners: Array, places: Array, reach: Array, prominence: Array) -> Array:
    """Whether an unmatched spot lies near enough to be the mole, should the warp be further off than it thinks."""
    free = landmarks[~np.isin(landmarks[:, 0], partners[:, 0])]
    near = KDTree(free[:, :2]).query_ball_point(places, reach)
    return np.array([(free[rows, 2] * free[rows, 3]).max(initial=0) for rows in near]) > 0.35 * prominence


def _visibility(moles: Traces, matched: Array, partners: Array) -> Array:
    """The share of its contrast that the other photo leaves to a spot of each mole's size, near it."""
    distances, nearest = KDTree(matched[:, :2]).query(moles.centres, range(1, min(12, len(matched)) + 1))
    weights = np.exp(-(np.log(matched[nearest, 2] / moles.radius[:, None]) ** 2)) / (1 + distances / distances[:, [-1]])
    ratios = np.log(partners[nearest, 3] / matched[nearest, 3])
    return np.asarray(np.exp((weights * ratios).sum(axis=1) / (weights.sum(axis=1) + 0.3)).clip(0, 1))


def _pair_up(first: Survey, second: Survey, ahead: _Sought, back: _Sought) -> list[Pair]:
    later = _same_mole(ahead, second.traces)
    # Two moles that grew together, or one that the later photo shows as two, are still one each.
    earlier = _same_mole(back, first.traces)
    alone = ~np.isin(np.arange(len(second.traces)), later[ahead.found])
    only_later = back.found & alone & ~np.isin(earlier, np.flatnonzero(ahead.found))
    unpaired = ~ahead.found & ~np.isin(np.arange(len(first.traces)), earlier[only_later])
    # Traced again the other way round, so that every pair is in the earlier photo's frame.
    inverse = np.linalg.inv(back.frames[only_later])
    radii = np.sqrt(np.linalg.det(back.frames[only_later]))
    olds = trace(first.canvas, back.other.centres[only_later], back.other.radius[only_later] * radii)
    news = trace(second.canvas, back.own.centres[only_later], back.own.radius[only_later] * radii, inverse)
    olds, news = ahead.own[ahead.found] + olds, ahead.other[ahead.found] + news
    frames = np.concatenate([ahead.frames[ahead.found], inverse])
    zooms = np.sqrt(np.linalg.det(frames))
    # At the photo's edge, a part of a mole could pass for a smaller whole.
    widest = 0.9 * np.maximum(olds.radii, news.radii).max(axis=1, initial=0)
    whole = first.surrounds(olds.centres, widest) & second.surrounds(news.centres, widest * zooms)
    news = replace(news, hidden=np.where(whole, news.hidden, 1))
    scales = np.fmax(first.mm_per_step(olds.centres), second.mm_per_step(news.centres) * zooms)
    radii_px = np.sqrt(olds.radius * news.radius) * np.minimum(zooms, 1)
    measured = changes(olds, news, radii_px, np.r_[ahead.slack[ahead.found], back.slack[only_later]], scales)
    numbers = zip(
        np.r_[np.flatnonzero(ahead.found), earlier[only_later]],
        np.r_[later[ahead.found], np.flatnonzero(only_later)],
        strict=True,
    )
    to_photos = (second.photo.width / second.size[0]) / (first.photo.width / first.size[0])
    pairs = [
        Pair(
            "changed" if change.beyond_error else "stable",
            first.moles[old_index] if old_index >= 0 else old,
            second.moles[new_index] if new_index >= 0 else new,
            change,
            frame=frame * to_photos,
        )
        for (old_index, new_index), old, new, change, frame in zip(
            numbers, first.describe(olds), second.describe(news, frames), measured, frames, strict=True
        )
    ]

    def lone(sought: _Sought, rows: Array, other: Survey, make: Callable[[int, bool, Array], Pair]) -> list[Pair]:
        return [
            replace(make(row, sought.absent[row], sought.frames[row]), place=tuple(other.in_photo(sought.places[row])))
            for row in np.flatnonzero(rows).tolist()
        ]

    def gone(row: int, absent: bool, frame: Array) -> Pair:
        return Pair("gone" if absent else "unseen", first.moles[row], None, frame=frame * to_photos)

    def new(row: int, absent: bool, frame: Array) -> Pair:
        return Pair("new" if absent else "unseen", None, second.moles[row], frame=np.linalg.inv(frame) * to_photos)

    return pairs + lone(ahead, unpaired, second, gone) + lone(back, alone & ~only_later, first, new)


def _same_mole(sought: _Sought, moles: Traces) -> Array:
    """Which of the other photo's own moles each one turned out to be, or −1."""
    if not len(moles) or not len(sought.own):
        return np.full(len(sought.own), -1)
    distances, nearest = KDTree(moles.centres).query(sought.other.centres)
    same = sought.found & (distances < moles.radius[nearest] + 1)
    order = np.argsort(np.where(same, distances, np.inf))
    closest = order[np.unique(nearest[order], return_index=True)[1]]
    return np.where(same & np.isin(np.arange(len(same)), closest), nearest, -1)
