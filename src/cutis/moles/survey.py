"""Everything that one wide photo shows: its skin, its landmarks and its moles."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike

import cv2
import numpy as np
from scipy.spatial import KDTree

from cutis import cores
from cutis.arrays import Array, Mask, Pixels
from cutis.features.shape import greatest_diameter
from cutis.lesions.analysis import check_options
from cutis.moles.blobs import find_blobs, halvings
from cutis.moles.rays import DIRECTIONS, Canvas, Traces, trace
from cutis.moles.skin import MASK_PX, skin_of
from cutis.photo.box import Box
from cutis.photo.card_finder import find_card, project
from cutis.photo.model import Photo
from cutis.photo.reader import read_photo
from cutis.photo.resample import shrink
from cutis.skin.quality import Flaw, is_blurred, photo_flaw

MOST_PIXELS = 52_000_000
MOST_MOLES = 1000
NO_SKIN = "No skin was recognised. Fill the frame with bare skin, in even light."
_SEARCHED_IN_FULL_UP_TO = 4_000_000
_LEAST_CONTRAST, _LEAST_CLARITY, _LEAST_CLOSED = 0.1, 4.5, 0.9
_LEAST_PROMINENCE, _TIMES_THE_USUAL, _PIXELS_A_USUAL_SPOT = 0.6, 3.6, 3600
_LEAST_MM = 1.0
_JUDGED_PX = 320
_WIDE_MM = 6.0


@dataclass(frozen=True)
class Mole:
    number: int
    x: float
    y: float
    diameter_px: float
    """The greatest width at half the mole's contrast."""
    diameter_mm: float | None
    contrast: float
    """The share of the surrounding skin's brightness that its core lacks."""
    outline: Array = field(repr=False, compare=False)
    least_like_the_others: bool = False

    @property
    def needs_closeup(self) -> bool:
        return self.least_like_the_others or (self.diameter_mm or 0) > _WIDE_MM


@dataclass(frozen=True, eq=False)
class Survey:
    photo: Photo
    reason: str
    """Why the photo needs a retake, if it does."""
    levels: list[Pixels] = field(repr=False)
    skin: Mask = field(repr=False)
    """Over the whole photo, at a small size."""
    landmarks: Array = field(repr=False)
    """Rows of x, y, radius and contrast, as indices into `levels[0]`, the most prominent first."""
    traces: Traces = field(repr=False)
    """The moles, from the top down."""
    to_mm: Array | None = None
    """The homography from the photo's pixels to millimetres."""

    @property
    def status(self) -> str:
        return "retake" if self.reason else "ok"

    @property
    def canvas(self) -> Canvas:
        return Canvas(self.levels, self.skin)

    @property
    def size(self) -> Array:
        return np.array(self.levels[0].shape[1::-1])

    @cached_property
    def moles(self) -> tuple[Mole, ...]:
        moles, odd = self.describe(self.traces), _least_like_the_others(self.traces)
        return tuple(replace(m, number=i + 1, least_like_the_others=i == odd) for i, m in enumerate(moles))

    def describe(self, traces: Traces, frames: Array | None = None) -> list[Mole]:
        """Traces as unnumbered moles, in the photo's own pixels."""
        rays = traces.radii[..., None] * DIRECTIONS
        outlines = self.in_photo(traces.centres[:, None] + (rays if frames is None else rays @ frames.mT))
        return [
            Mole(0, x, y, greatest_diameter(outline), self._diameter_mm(outline), contrast, outline)
            for (x, y), contrast, outline in zip(
                self.in_photo(traces.centres).tolist(), traces.contrast.tolist(), outlines, strict=True
            )
        ]

    def including(self, spots: Sequence[tuple[float, float, float]]) -> "Survey":
        """With moles that someone marked, as x, y and diameter, unless they were found or cannot be traced."""
        if not spots:
            return self
        centres, radii = (
            self.in_levels(np.array(spots)[:, :2]),
            np.array(spots)[:, 2] / 2 * self.size[0] / self.photo.width,
        )
        more = trace(self.canvas, centres, radii)
        found = (np.linalg.norm(more.centres[:, None] - self.traces.centres, axis=2) < self.traces.radius).any(axis=1)
        return replace(self, traces=self.traces + more[~found & (more.closed > 0.7) & (more.clarity > 2)])

    def without(self, centre: Sequence[float], radius: float) -> "Survey":
        """With a circle, such as a coin, taken as no skin."""
        zoom = self.skin.shape[1] / self.photo.width
        place = [round(value * zoom) for value in centre]
        covered = replace(self, skin=cv2.circle(self.skin.astype(np.uint8), place, round(radius * zoom), 0, -1) > 0)
        traces, landmarks = self.traces, self.landmarks
        return replace(
            covered,
            traces=traces[covered.shows_skin(traces.centres)],
            landmarks=landmarks[covered.shows_skin(landmarks[:, :2])],
        )

    def in_photo(self, points: Array) -> Array:
        return np.asarray((points + 0.5) * self.photo.frame[2:] / self.size)

    def in_levels(self, points: Array) -> Array:
        return np.asarray(points * self.size / self.photo.frame[2:] - 0.5)

    def shows_skin(self, points: Array) -> Mask:
        cells = np.floor((points + 0.5) / self.size * self.skin.shape[::-1]).astype(int)
        clipped = cells.clip(0, np.subtract(self.skin.shape[::-1], 1))
        return np.asarray((cells == clipped).all(axis=-1) & self.skin[clipped[..., 1], clipped[..., 0]])

    def surrounds(self, centres: Array, radii: Array, share: float = 0.5) -> Mask:
        """Whether each circle lies whole in the photo, with skin in its middle and around a `share` of it."""
        inside = ((centres > 1.15 * radii[:, None]) & (centres < self.size - 1 - 1.15 * radii[:, None])).all(axis=1)
        ring = (
            centres[:, None] + (1.8 * radii + 2 * self.size[0] / self.skin.shape[1])[:, None, None] * DIRECTIONS
        ).clip(0, self.size - 1)
        return np.asarray(inside & self.shows_skin(centres) & (self.shows_skin(ring).mean(axis=1) >= share))

    def mm_per_step(self, points: Array) -> Array:
        """The scale of `levels[0]` at each point, or NaN."""
        if self.to_mm is None or not len(points):
            return np.full(len(points), np.nan)
        here, across, down = (project(self.to_mm, self.in_photo(points + step)) for step in np.eye(3, 2, -1))
        return np.asarray(np.sqrt(np.abs(np.linalg.det(np.stack([across - here, down - here], axis=1)))))

    def _diameter_mm(self, outline: Array) -> float | None:
        return None if self.to_mm is None else greatest_diameter(project(self.to_mm, outline))


@cores.serial_blas
def find_moles(photo: Photo | str | PathLike[str], mm_per_px: float | None = None) -> Survey:
    """Find the moles on a photo of a back, a limb or a whole person. It names no class.

    Millimetres come from `mm_per_px`, else from the printed card, else from DICOM.
    """
    check_options("auto", mm_per_px)
    photo = photo if isinstance(photo, Photo) else read_photo(photo)
    reduction = min(1.0, np.sqrt(MOST_PIXELS / (photo.width * photo.height)))
    levels = halvings(photo.view(longest=int(photo.frame.extent * reduction)))
    overview = shrink(next(level for level in levels if max(level.shape) < 4 * MASK_PX or level is levels[-1]), MASK_PX)
    flaw = photo_flaw(photo.frame, overview)
    skin = np.zeros(overview.shape[:2], bool) if flaw else skin_of(overview)
    reason = flaw.value if flaw else "" if skin.mean() > 0.01 else NO_SKIN
    to_mm = None
    if card := None if reason else find_card(photo):
        skin &= ~card.paper(photo.frame, skin.shape)
        to_mm = None if card.flaw else card.even_scale
    if scale := mm_per_px or (photo.mm_per_px if to_mm is None else None):
        to_mm = np.diag([scale, scale, 1])
    blobs = find_blobs(levels, int(levels[0].size > 3 * _SEARCHED_IN_FULL_UP_TO), skin)
    blobs = blobs[np.argsort(-blobs[:, 3] * np.sqrt(blobs[:, 2]))]
    survey = Survey(
        photo, reason, levels, skin, blobs[:0], trace(Canvas(levels, skin), blobs[:0, :2], blobs[:0, 2]), to_mm
    )
    blobs = blobs[survey.surrounds(blobs[:, :2], blobs[:, 2])]
    clear = blobs[survey.surrounds(blobs[:, :2], blobs[:, 2], share=1)]
    traces = _moles_among(blobs, clear, survey)
    survey = replace(survey, landmarks=_landmarks(clear, traces), traces=traces)
    return replace(survey, reason=Flaw.BLURRED.value) if not reason and _is_blurred(survey) else survey


def _moles_among(blobs: Array, clear: Array, survey: Survey) -> Traces:
    # With no scale, a mole is what stands well out from this skin's own pores, freckles and hair.
    prominences = np.sort(np.r_[clear[:, 2] * clear[:, 3], 0])[::-1]
    usual = prominences[min(len(clear), int(survey.skin.mean() * survey.size.prod() / _PIXELS_A_USUAL_SPOT))]
    least = max(_LEAST_PROMINENCE, _TIMES_THE_USUAL * usual)
    likely = blobs[(blobs[:, 3] > 0.5 * _LEAST_CONTRAST) & (blobs[:, 3] * blobs[:, 2] > 0.4 * least)]
    likely = likely[: 6 * MOST_MOLES]
    traces = trace(survey.canvas, likely[:, :2], likely[:, 2], rounds=2)
    traces = traces[(traces.clarity > 0.6 * _LEAST_CLARITY) & (traces.closed > 0.7)]
    traces = trace(survey.canvas, traces.centres, traces.radius)
    kept = (traces.contrast > _LEAST_CONTRAST) & (traces.clarity > _LEAST_CLARITY) & (traces.closed > _LEAST_CLOSED)
    kept &= traces.contrast * traces.radius > least
    kept &= (traces.radii.max(axis=1) < 3.6 * traces.radii.min(axis=1)) & (traces.hidden < 0.5)
    # Shadows are soft, and gather at hems.
    kept &= (traces.contrast > (0.3 + 2 * traces.hidden) * traces.softness) & (traces.clarity > 25 * traces.hidden)
    # Where the skin mask steps over the edge, a speck of the backdrop looks like half a mole, but is not brown.
    within_a_step = (traces.hidden > 0.25) & (traces.radius < 2 * survey.size[0] / survey.skin.shape[1])
    kept &= ~(within_a_step & (traces.core[:, 0] > traces.core[:, 2]))
    kept &= ~(2 * traces.radius * survey.mm_per_step(traces.centres) < _LEAST_MM)
    traces = traces[kept & survey.surrounds(traces.centres, traces.radius)]
    traces = traces[np.argsort(-traces.mass)[: 2 * MOST_MOLES]]
    apart = np.linalg.norm(traces.centres[:, None] - traces.centres, axis=2)
    # A dark part of a lesion is not another mole.
    reach = 1.1 * traces.radii.max(axis=1, initial=0)[:, None] + 0.5 * traces.radius
    traces = traces[~np.triu(apart < reach, 1).any(axis=0)][:MOST_MOLES]
    return traces[np.argsort(traces.centres[:, 1])]


def _landmarks(blobs: Array, moles: Traces) -> Array:
    """A mole stands in for the blobs inside it and along its edge, which would move as it grows."""
    inside = KDTree(blobs[:, :2]).query_ball_point(moles.centres, 1.5 * moles.radii.max(axis=1, initial=0))
    blobs = np.delete(blobs, [row for rows in inside for row in rows], axis=0)
    spots = np.vstack([np.column_stack([moles.centres, moles.radius, moles.contrast]), blobs])
    return np.asarray(spots[np.argsort(-spots[:, 3] * np.sqrt(spots[:, 2]))])


def _is_blurred(survey: Survey) -> bool:
    """Whether even the sharpest of the most prominent spots is soft, at a size where a shake shows."""
    if not len(survey.landmarks):
        return False
    view = shrink(next(level for level in survey.levels if max(level.shape) <= 4 * _JUDGED_PX), _JUDGED_PX)
    frame = Box(0, 0, view.shape[1], view.shape[0])
    places = (survey.landmarks[:5, :2] * frame.width / survey.size[0]).astype(int).tolist()
    return all(is_blurred(view[Box(x, y, x, y).window(128, frame).slices]) for x, y in places)


def _least_like_the_others(traces: Traces) -> int | None:
    """The ugly duckling: furthest from its three nearest in size, darkness, hue and shape, and not by being slight."""
    if len(traces) < 5:
        return None
    redness = (traces.core[:, 2] - traces.core[:, 0]) / traces.core.mean(axis=1).clip(0.05)
    ragged = traces.radii.std(axis=1) / traces.radius
    looks = np.column_stack([np.log(traces.radius) / 0.3, np.log(traces.contrast) / 0.3, redness / 0.3, ragged / 0.12])
    oddness = KDTree(looks).query(looks, 4)[0].mean(axis=1)
    oddness *= (traces.mass >= np.median(traces.mass)) * np.sqrt(traces.contrast) * (1 - 2 * traces.hidden)
    return int(oddness.argmax())
