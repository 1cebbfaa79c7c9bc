"""How well a study's raters agree with each other, and they and the model with their consensus."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from cutis.arrays import Array
from cutis.eczema.hecsi import AREAS, SIGNS, Hecsi
from cutis.learn.data.raters import votes_needed
from cutis.learn.evaluation.agreement import icc_one_way, icc_two_way, weighted_kappa
from cutis.learn.evaluation.scores import interval, resamples
from cutis.learn.model_file import Figure
from cutis.records.clinic.results import CLINICIAN, Work
from cutis.records.models import Study, Visit

MODEL = "model"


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


def agreement_in(study: Study, share: float = 0.5) -> Agreement:
    work = Work.of(study)
    photos: list[tuple[str, dict[str, float]]] = []
    against: dict[str, list[tuple[str, float, float, float]]] = {}
    for view, paintings in work.painted_views():
        if len(paintings) > 1:  # a lone rater is their own consensus, which says nothing
            tally, person = work.tallies[view.pk], str(view.person_id)
            counts = {work.codes[rater]: own for rater, own in tally.raters.items()}
            needed, skin = votes_needed(len(counts), share), max(sum(tally.skin), 1)
            agreed = sum(tally.skin[needed:])
            photos.append((person, {code: 100 * sum(own) / skin for code, own in counts.items()}))
            for code, own in (counts | {MODEL: tally.model}).items():
                dice = 2 * sum(own[needed:]) / max(sum(own) + agreed, 1)
                against.setdefault(code, []).append((person, 100 * sum(own) / skin, 100 * agreed / skin, dice))
    rated: dict[Visit, dict[str, Hecsi]] = {}
    for scored in (scored for scored in work.scores() if scored.rater != CLINICIAN):
        rated.setdefault(scored.visit, {})[scored.rater] = scored.score
    totals = [
        (str(v.person_id), {c: float(s.total) for c, s in own.items() if s.total is not None})
        for v, own in rated.items()
    ]
    return Agreement(
        {code: _standing(against[code]) for code in (*work.codes.values(), MODEL) if code in against},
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
