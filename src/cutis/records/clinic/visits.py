"""A visit: four photos, their corrections, the clinician's grades, and the score."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple, cast
from uuid import UUID, uuid4

from django.db import transaction
from django.utils import timezone

from cutis.eczema import brush, hecsi
from cutis.eczema.analysis import EczemaResult, measure_eczema
from cutis.eczema.area_model import AreaModel
from cutis.eczema.freezing import frozen, thawed
from cutis.errors import InputError
from cutis.records import photos, storage, versions
from cutis.records.clinic import strokes
from cutis.records.clinic.layers import Layers
from cutis.records.clinic.locking import allow_edit
from cutis.records.models import Account, HandView, Person, Photo, Subject, Visit
from cutis.records.outcomes import Save, refusal

VIEWS = tuple(product(("left", "right"), ("palm", "back")))
TOOLS = (*brush.HINTS, *brush.PAINT, *brush.AREAS)
Grades = dict[str, dict[str, int]]


@transaction.atomic
def add_visit(account: Account, person: Person, day: date, planned_day: int | None = None, reason: str = "") -> Visit:
    _check_day(day)
    subject = Subject.objects.filter(person=person).first()
    if subject and not subject.consented:
        raise InputError(f"Record the consent of {subject.code} before a visit.")
    if planned_day is not None and (not subject or planned_day not in subject.study.schedule):
        raise InputError(f"Day {planned_day} is not in the study's schedule.")
    if planned_day is not None and (begun := person.visits.filter(planned_day=planned_day).first()):
        return begun
    study = subject.study if subject else None
    allow_edit(account, study, reason, f"Added a visit on {day}", person)
    model = study.model if study else versions.eczema_model()
    return Visit.objects.create(person=person, study=study, planned_day=planned_day, day=day, model=model)


def _check_day(day: date) -> None:
    if not date(1970, 1, 1) < day <= timezone.localdate():
        raise InputError("A visit's date must be after 1970, and not in the future.")


def add_view(
    account: Account, visit: Visit, hand: str, side: str, name: str, content: bytes, reason: str = ""
) -> Photo:
    """A second photo of the same view takes the place of the first, unless a rater has worked on that."""
    if (hand, side) not in VIEWS:
        raise InputError("The hand is left or right, and the side is palm or back.")

    def attach(photo: Photo) -> None:
        allow_edit(account, visit.study, reason, f"Added a photo of the {hand} {side}", visit)
        raters = []
        if old := visit.views.filter(hand=hand, side=side).first():
            if any(painting.strokes or painting.done for painting in old.paintings.all()):
                raise InputError("A rater has worked on this photo, so it cannot be replaced.")
            raters = list(old.paintings.values_list("rating", flat=True))
            old.photo.delete()
        view = HandView.objects.create(person_id=visit.person_id, visit=visit, photo=photo, hand=hand, side=side)
        for rating in raters:
            view.paintings.create(rating_id=rating)

    photo = photos.add_photo(visit.person, name, content, attach, kind="hand")
    if not visit.views.filter(photo=photo, hand=hand, side=side).exists():
        raise InputError(f"{name} is here already, as another view or visit. Take a new photo.")
    return photo


def analyse_hand(photo: Photo) -> Save:
    view, stored = photo.view, photo.view.visit.model
    result = measure_eczema(photos.picture_of(photo), cast(AreaModel, versions.loaded(stored)), view.side)
    if result.hand is None:
        return refusal(result.reason)
    with storage.storing(name := f"hands/{uuid4().hex}.npz", frozen(result)):
        if view.file:
            storage.discard(view.file)
        if not HandView.objects.filter(pk=view.pk).update(file=name):
            raise InputError("The photo was replaced.")
    notes = [result.reason, result.hand.reason and f"{result.hand.reason} Or paint the areas."]
    if not result.hand.reason and result.hand.which(view.side) != view.hand:
        notes.append(
            f"This does not look like the {view.hand} hand's {view.side}. Check that it is in the right place."
        )

    def save(current: Photo) -> None:
        current.state, current.reason = "ok", " ".join(filter(None, notes))
        current.model, current.result = f"{versions.version_of('skin')} {stored.version}", {"status": result.status}
        _measure(HandView.objects.get(pk=view.pk))

    return save


@lru_cache(maxsize=4)
def _unaided(photo: Photo, file: str) -> EczemaResult:
    return thawed(photos.picture_of(photo), storage.read(file))


def result_of(view: HandView) -> EczemaResult:
    if not view.file:
        raise InputError("This photo has not been analysed.")
    return brush.retouched(_unaided(view.photo, view.file), strokes.as_strokes(view.strokes))


def _measure(view: HandView) -> EczemaResult:
    result = result_of(view)
    view.percent, view.areas = result.affected_percent, {n: float(a.affected_percent) for n, a in result.areas.items()}
    view.layers = Layers.text_of(_unaided(view.photo, view.file), result)
    view.save()
    return result


@transaction.atomic
def correct(account: Account, view: HandView, edits: Sequence[strokes.Edit], reason: str = "") -> EczemaResult:
    view.refresh_from_db(from_queryset=HandView.objects.select_for_update())
    if not edits:
        return result_of(view)
    view.strokes, before = strokes.applied(view.strokes, edits, TOOLS), view.percent or 0
    result = _measure(view)
    what = f"Painted the {view.hand} {view.side}: {before:.1f}% to {view.percent or 0:.1f}%"
    allow_edit(account, view.visit.study, reason, what, view)
    return result


def checked_grades(grades: Mapping[str, Mapping[str, Any]]) -> Grades:
    for area, given in grades.items():
        for name, grade in given.items():
            highest = 4 if name == "extent" else 3
            if area not in hecsi.AREAS or name not in (*hecsi.SIGNS, "extent") or grade not in range(highest + 1):
                raise InputError(f"{area}, {name}: {grade} is no grade from 0 to {highest} of a HECSI area and sign.")
    return {area: dict(given) for area, given in grades.items() if given}


@transaction.atomic
def grade(account: Account, visit: Visit, grades: Grades, day: date | None = None, reason: str = "") -> None:
    visit.refresh_from_db(from_queryset=Visit.objects.select_for_update())
    _check_day(day := day or visit.day)
    old, new = ({(a, n): g for a, own in some.items() for n, g in own.items()} for some in (visit.grades, grades))
    told = [
        f"{' '.join(k)} {old.get(k, 'blank')} to {new.get(k, 'blank')}" for k in old | new if old.get(k) != new.get(k)
    ]
    if told := told + [f"date {visit.day} to {day}"] * (day != visit.day):
        allow_edit(account, visit.study, reason, "; ".join(told), visit)
    visit.grades, visit.day = checked_grades(grades), day
    visit.save()


@transaction.atomic
def delete_visit(account: Account, visit: Visit, reason: str = "") -> None:
    allow_edit(account, visit.study, reason, f"Deleted the visit of {visit.day}", visit)
    Photo.objects.filter(view__visit=visit).delete()
    Visit.objects.filter(pk=visit.pk).delete()


def _has_strokes(view: HandView) -> bool:
    return any(stroke["points"] for stroke in view.strokes)


def score_of(
    views: Iterable[HandView], grades: Grades, painted: Mapping[UUID, Mapping[str, float]] | None = None
) -> hecsi.Hecsi:
    """With a rater's `painted` areas, or else the clinic's own. A blurred photo counts once someone has painted it."""
    views = list(views)
    if painted is None:
        painted = {
            v.pk: v.areas for v in views if v.layers and (v.photo.result.get("status") == "ok" or _has_strokes(v))
        }
    given = {
        a: hecsi.Grades({n: g for n, g in own.items() if n != "extent"}, own.get("extent")) for a, own in grades.items()
    }
    return hecsi.score_visit([hecsi.View(v.hand, v.side, painted[v.pk]) for v in views if v.pk in painted], given)


class Point(NamedTuple):
    visit: Visit
    score: hecsi.Hecsi
    worse: str
    """How it worsened, if it did."""


def course(visits: Iterable[Visit]) -> list[Point]:
    """One person's visits, in order."""
    points, totals = [], list[int]()
    for visit in sorted(visits, key=lambda visit: (visit.day, visit.planned_day or 0, visit.added)):
        score = score_of(visit.views.all(), visit.grades)
        points.append(Point(visit, score, "" if score.total is None else hecsi.worsening(totals, score.total)))
        totals += [] if score.total is None else [score.total]
    return points
