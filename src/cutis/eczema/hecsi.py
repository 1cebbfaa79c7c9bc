"""The Hand Eczema Severity Index (Held et al., 2005): extents from photos, signs from a clinician."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from statistics import fmean

AREAS = ("fingertips", "fingers", "palms", "backs", "wrists")
SIGNS = ("erythema", "infiltration", "vesicles", "fissures", "scaling", "oedema")
SMALLEST_DETECTABLE_CHANGE = 40.3
_BANDS = ((117, "very severe"), (38, "severe"), (17, "moderate"), (1, "almost clear"), (0, "clear"))
_SOURCES = {
    "fingertips": ("fingertips", ("palm", "back")),
    "fingers": ("fingers", ("palm", "back")),
    "palms": ("hand", ("palm",)),
    "backs": ("hand", ("back",)),
    "wrists": ("wrist", ("palm", "back")),
}
_LEAST_PERCENT = 0.25


@dataclass(frozen=True)
class View:
    """One photo of one side of one hand."""

    hand: str
    side: str
    affected_percent: Mapping[str, float]
    """By the areas that `EczemaResult.areas` names."""


@dataclass(frozen=True)
class Grades:
    """What the clinician entered for one area. What is left out is unknown."""

    signs: Mapping[str, int] = field(default_factory=dict)
    extent: int | None = None


@dataclass(frozen=True)
class AreaScore:
    affected_percent: float | None
    """Over both hands; None unless every view of the area was photographed."""
    missing_views: list[str]
    proposed_extent: int | None
    extent: int | None
    confirmed: bool
    signs: dict[str, int]
    score: int | None


@dataclass(frozen=True)
class Hecsi:
    areas: dict[str, AreaScore]
    total: int | None
    band: str | None
    change: int | None
    flags: list[str]


def extent_of(percent: float) -> int:
    """0 for none, then 1 to 4 for each quarter begun."""
    return 0 if percent < _LEAST_PERCENT else min(4, math.ceil(percent / 25))


def band_of(total: int) -> str:
    return next(name for least, name in _BANDS if total >= least)


def worsening(earlier: Sequence[int], total: int) -> str:
    """How a total is worse than the earlier ones, if it is."""
    if not earlier or total <= earlier[-1]:
        return ""
    if (rise := total - min(earlier)) > SMALLEST_DETECTABLE_CHANGE:
        return f"Worse: {rise} points above its best, which is more than raters' scatter explains."
    if band_of(total) != band_of(earlier[-1]):
        return f"Possibly worse: from {band_of(earlier[-1])} to {band_of(total)}, though within raters' scatter."
    return ""


def score_visit(views: Iterable[View], grades: Mapping[str, Grades] | None = None, earlier: int | None = None) -> Hecsi:
    """Score both hands. There is a total only if every area has all that its score needs."""
    views, grades = list(views), grades or {}
    areas = {area: _score_area(area, views, grades.get(area, Grades())) for area in AREAS}
    flags = [flag for area, scored in areas.items() for flag in _flags(area, scored, graded=bool(grades))]
    scores = [scored.score for scored in areas.values() if scored.score is not None]
    total = sum(scores) if len(scores) == len(AREAS) else None
    change = None if total is None or earlier is None else total - earlier
    return Hecsi(areas, total, None if total is None else band_of(total), change, flags)


def _score_area(area: str, views: list[View], grades: Grades) -> AreaScore:
    part, sides = _SOURCES[area]
    seen = defaultdict(list)
    for view in views:
        if part in view.affected_percent:
            seen[view.hand, view.side].append(view.affected_percent[part])
    needed = list(product(("left", "right"), sides))
    missing = [" ".join(view) for view in needed if view not in seen]
    percent = None if missing else fmean(fmean(seen[view]) for view in needed)
    proposed = None if percent is None else extent_of(percent)
    extent = proposed if grades.extent is None else grades.extent
    severity = sum(grades.signs.values()) if len(grades.signs) == len(SIGNS) else None
    score = None if severity is None or extent is None else severity * extent
    # Either factor alone settles a zero, but only a clinician's word does.
    score = 0 if severity == 0 or grades.extent == 0 else score
    return AreaScore(percent, missing, proposed, extent, grades.extent is not None, dict(grades.signs), score)


def _flags(area: str, scored: AreaScore, graded: bool) -> list[str]:
    flags = []
    if scored.extent is None:
        flags.append(f"The {area} have no extent: no usable photo shows the {', '.join(scored.missing_views)}.")
    if scored.extent == 0 and any(scored.signs.values()):
        flags.append(f"The {area} have graded signs but an extent of 0, so they score 0. Check the extent.")
    if scored.extent and scored.score == 0:
        flags.append(f"The {area} have an extent of {scored.extent} but no signs, so they score 0. Check both.")
    if graded and scored.score is None and (blank := [sign for sign in SIGNS if sign not in scored.signs]):
        flags.append(f"The {area} have no grade for {', '.join(blank)}.")
    if scored.proposed_extent not in (None, scored.extent):
        flags.append(f"The {area} have the extent given, {scored.extent}; the photos suggest {scored.proposed_extent}.")
    if scored.score and not scored.confirmed:
        flags.append(f"The extent of the {area} is Cutis's proposal, and is not confirmed.")
    return flags
