"""Every score in a study, the clinician's and each rater's, and how well they agree."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from django.db.models import Prefetch

from cutis.arrays import Array
from cutis.eczema.hecsi import AREAS, SIGNS, Hecsi
from cutis.learn.data.raters import consensus
from cutis.learn.evaluation.agreement import icc_one_way, icc_two_way, weighted_kappa
from cutis.learn.evaluation.metrics import mask_scores
from cutis.learn.evaluation.scores import interval, resamples
from cutis.learn.model_file import Figure
from cutis.records.clinic.layers import Layers
from cutis.records.clinic.studies import consented_visits, with_views
from cutis.records.clinic.visits import score_of
from cutis.records.models import Painting, Rating, Study, Visit

CLINICIAN, MODEL = "clinician", "model"


@dataclass(frozen=True)
class Scored:
    visit: Visit
    rater: str
    """`clinician`, or a rater's code."""
    score: Hecsi


def loaded_visits(study: Study) -> list[Visit]:
    """With all that the functions here need, in a fixed number of queries."""
    ratings = Rating.objects.prefetch_related(Prefetch("paintings", Painting.objects.filter(done=True)))
    rows = with_views(consented_visits(study)).select_related("person__subject")
    return list(
        rows.prefetch_related(Prefetch("ratings", ratings)).order_by("person__subject__code", "day", "planned_day")
    )


def rater_codes(study: Study) -> dict[object, str]:
    """In the order of joining, so that a code never changes."""
    joined = Study.raters.through.objects.filter(study=study).order_by("pk").values_list("account", flat=True)
    return {account: f"R{number}" for number, account in enumerate(joined, 1)}


def scores(visits: list[Visit], codes: dict[object, str]) -> Iterator[Scored]:
    """A rater's blank extent comes from their own painting, where they painted every view of the area."""
    for visit in visits:
        yield Scored(visit, CLINICIAN, score_of(visit.views.all(), visit.grades))
        layers = {view.pk: Layers.of(view) for view in visit.views.all() if view.layers and visit.ratings.all()}
        for rating in sorted((r for r in visit.ratings.all() if r.done), key=lambda r: codes[r.rater_id]):
            painted = [(p.view_id, layers[p.view_id], p) for p in rating.paintings.all() if p.view_id in layers]
            areas = {view: own.by_area(own.marked_by(painting)) for view, own, painting in painted}
            score = score_of(visit.views.all(), rating.grades, areas)
            yield Scored(visit, codes[rating.rater_id], score)


@dataclass(frozen=True)
class Standing:
    """One rater, or the model, against the consensus. Errors are in points of the skin's area."""

    photos: int
    area_error: float
    area_bias: float
    dice: float | None
    """Over the photos in which either marked something; clear hands would flatter it."""
    icc: Figure


@dataclass(frozen=True)
class Agreement:
    standings: dict[str, Standing]
    iccs: dict[str, tuple[str, int, Figure]]
    """By measure: the form of ICC, the number of cases, and its value."""
    kappas: dict[str, tuple[int, float | None]]
    """By sign: the number of pairs of grades, and the mean over pairs of raters."""


def agreement(study: Study, share: float = 0.5) -> Agreement:
    visits, codes = loaded_visits(study), rater_codes(study)
    photos: list[tuple[str, dict[str, float]]] = []
    against: dict[str, list[tuple[str, float, float, float]]] = {}
    for visit, view in ((v, one) for v in visits for one in v.views.all() if one.layers):
        own = {codes[r.rater_id]: p for r in visit.ratings.all() for p in r.paintings.all() if p.view_id == view.pk}
        if len(own) > 1:  # a lone rater is their own consensus, which says nothing
            layers, person = Layers.of(view), str(visit.person_id)
            masks = {code: layers.marked_by(painting) for code, painting in own.items()}
            agreed = consensus(list(masks.values()), share)
            photos.append((person, {code: layers.percent(mask) for code, mask in masks.items()}))
            for code, mask in (masks | {MODEL: layers.model}).items():
                row = person, layers.percent(mask), layers.percent(agreed), mask_scores(mask, agreed)["dice"]
                against.setdefault(code, []).append(row)
    rated: dict[Visit, dict[str, Hecsi]] = {}
    for scored in (scored for scored in scores(visits, codes) if scored.rater != CLINICIAN):
        rated.setdefault(scored.visit, {})[scored.rater] = scored.score
    totals = [
        (str(v.person_id), {c: float(s.total) for c, s in own.items() if s.total is not None})
        for v, own in rated.items()
    ]
    return Agreement(
        {code: _standing(against[code]) for code in (*codes.values(), MODEL) if code in against},
        {"Affected area": _icc(photos), "HECSI": _icc(totals)},
        {name: _kappa(list(rated.values()), name) for name in (*SIGNS, "extent")},
    )


def _standing(rows: list[tuple[str, float, float, float]]) -> Standing:
    own, agreed, dice = np.array([row[1:] for row in rows]).T
    icc = _icc([(person, {"own": first, "agreed": second}) for person, first, second, _ in rows])[2]
    overlap = float(dice[marked].mean()) if (marked := own + agreed > 0).any() else None
    return Standing(len(rows), float(np.abs(own - agreed).mean()), float((own - agreed).mean()), overlap, icc)


def _icc(cases: list[tuple[str, dict[str, float]]]) -> tuple[str, int, Figure]:
    """Two-way if every rater saw every case. The interval is from a bootstrap over patients."""
    cases = [(person, values) for person, values in cases if len(values) > 1]
    if len(cases) < 2:
        return "", len(cases), Figure(None)
    raters = sorted({rater for _, values in cases for rater in values})
    table: Array = np.array([[values.get(rater, np.nan) for rater in raters] for _, values in cases])
    form, measure = ("ICC(1,1)", icc_one_way) if np.isnan(table).any() else ("ICC(2,1)", icc_two_way)
    with np.errstate(all="ignore"):
        draws = np.concatenate([measure(table, weights) for weights in resamples([person for person, _ in cases])])
    return form, len(cases), interval(draws)


def _kappa(visits: list[dict[str, Hecsi]], name: str) -> tuple[int, float | None]:
    pairs: dict[tuple[str, str], list[tuple[int, int]]] = {}
    for own, area in ((own, area) for own in visits for area in AREAS):
        given = {c: s.areas[area].extent if name == "extent" else s.areas[area].signs.get(name) for c, s in own.items()}
        for (first, a), (second, b) in combinations(sorted((c, g) for c, g in given.items() if g is not None), 2):
            pairs.setdefault((first, second), []).append((a, b))
    kappas = [kappa for grades in pairs.values() if np.isfinite(kappa := weighted_kappa(*np.array(grades).T))]
    return sum(map(len, pairs.values())), float(np.mean(kappas)) if kappas else None
