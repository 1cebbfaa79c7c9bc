"""Studies, their subjects, and what each rater is given."""

import secrets
from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import Prefetch, QuerySet
from django.utils import timezone

from cutis.errors import InputError
from cutis.records import people, versions
from cutis.records.access import log
from cutis.records.clinic import strokes, tallies, visits
from cutis.records.clinic.locking import allow_edit
from cutis.records.models import Account, HandView, Painting, Person, Rating, Study, Subject, Visit

MOST_VISITS, MOST_ARMS = 60, 20


def add_study(account: Account, name: str, arms: Sequence[str], schedule: Sequence[int]) -> Study:
    if (
        not 0 < len(schedule) <= MOST_VISITS
        or len(arms) > MOST_ARMS
        or not 0 <= min(schedule) <= max(schedule) < 20_000
    ):
        raise InputError(f"A study has 1 to {MOST_VISITS} visits, on days from 0, and up to {MOST_ARMS} arms.")
    study = Study(
        name=name, arms=list(dict.fromkeys(arms)), schedule=sorted(set(schedule)), model=versions.eczema_model()
    )
    study.full_clean(exclude=["arms"])
    with transaction.atomic():
        study.save()
        study.members.add(account)
    return study


@transaction.atomic
def lock(account: Account, study: Study) -> None:
    """For good."""
    study.locked = True
    study.save()
    log(account, "locked", study)


@transaction.atomic
def save_subject(account: Account, subject: Subject, name: str | None = None, reason: str = "") -> Subject:
    """A new subject gets a person, with `name` or else only the code."""
    study, subject.code = subject.study, subject.code.strip()
    if study.subjects.filter(code__iexact=subject.code).exclude(pk=subject.pk).exists():
        raise InputError(f"The study has a subject {subject.code} already.")
    if subject.arm not in ("", *study.arms):
        raise InputError(f"The study's arms are {', '.join(study.arms) or 'none'}.")
    if subject.consented and subject.consented > timezone.localdate():
        raise InputError("The date of consent is in the future.")
    subject.clean_fields(exclude=["person"])
    if (old := study.subjects.filter(pk=subject.pk).first()) is None:
        subject.person = people.save_person(Person(name=name or subject.code))
        subject.held_out = study.subjects.count() % 3 == 1
    before, after = (one and f"{one.code}, arm {one.arm or 'none'}, consent {one.consented}" for one in (old, subject))
    allow_edit(account, study, reason, f"Subject {before or 'added'}: now {after}", subject)
    subject.save()
    return subject


def with_views(rows: QuerySet[Visit]) -> QuerySet[Visit]:
    return rows.prefetch_related(Prefetch("views", HandView.objects.select_related("photo")))


def consented_visits(study: Study) -> QuerySet[Visit]:
    """A subject who withdraws consent leaves the raters' work, the exports and the training."""
    return study.visits.exclude(person__subject__consented=None)


class Cell(NamedTuple):
    planned_day: int
    point: visits.Point | None
    missing: list[str]


def grid(study: Study) -> list[tuple[Subject, list[Cell]]]:
    by_person: dict[object, list[Visit]] = {}
    for visit in with_views(study.visits.all()):
        by_person.setdefault(visit.person_id, []).append(visit)
    unrated = set(study.ratings.filter(done=False).values_list("visit", flat=True))

    def cell(subject: Subject, day: int, points: dict[int | None, visits.Point]) -> Cell:
        if (point := points.get(day)) is None:
            first = points.get(study.schedule[0])
            due: date | None = first and first.visit.day + timedelta(day - study.schedule[0])
            late = due and due < timezone.localdate()
            return Cell(
                day,
                None,
                ["consent"] if not subject.consented else [f"{'overdue since' if late else 'due'} {due}"] * bool(due),
            )
        lacking = len(visits.VIEWS) - sum(view.photo.state in ("ok", "waiting") for view in point.visit.views.all())
        unconfirmed = point.score.total is not None and any(
            a.score and not a.confirmed for a in point.score.areas.values()
        )
        missing = {f"{lacking} of 4 photos": lacking, "grades": point.score.total is None, "extents": unconfirmed}
        return Cell(
            day,
            point,
            [name for name, is_missing in (missing | {"ratings": point.visit.pk in unrated}).items() if is_missing],
        )

    rows = []
    for subject in study.subjects.order_by("code"):
        points = {point.visit.planned_day: point for point in visits.course(by_person.get(subject.person_id, []))}
        rows.append((subject, [cell(subject, day, points) for day in study.schedule]))
    return rows


@transaction.atomic
def assign(
    account: Account, study: Study, raters: Sequence[Account], count: int | None, whole: bool, reason: str = ""
) -> int:
    """Give raters the same `count` visits or single photos, drawn at random; all with None. Returns how many."""
    allow_edit(account, study, reason, f"Gave work to {', '.join(map(str, raters))}")
    had = set(Painting.objects.filter(rating__study=study).values_list("rating__rater", "view"))
    units: dict[object, list[tuple[Account, HandView]]] = {}
    for view in HandView.objects.filter(visit__in=consented_visits(study), photo__state="ok").only("visit"):
        for rater in (rater for rater in raters if (rater.pk, view.pk) not in had):
            units.setdefault(view.visit_id if whole else view.pk, []).append((rater, view))
    drawn = secrets.SystemRandom().sample(list(units.values()), min(count or len(units), len(units)))
    for rater, view in (pair for unit in drawn for pair in unit):
        rating, _ = study.ratings.update_or_create(visit_id=view.visit_id, rater=rater, defaults={"done": False})
        rating.paintings.create(view=view)
    return sum(map(len, drawn))


def _check_open(rating: Rating) -> None:
    if Study.objects.filter(pk=rating.study_id, locked=True).exists():
        raise InputError("The study is locked, so its ratings cannot change.")


@transaction.atomic
def paint(painting: Painting, edits: Sequence[strokes.Edit], done: bool = False) -> None:
    painting.refresh_from_db(from_queryset=Painting.objects.select_for_update())
    if edits or done:
        _check_open(painting.rating)
        painting.strokes = strokes.applied(painting.strokes, edits, ("paint", "erase"))
        painting.done |= done
        painting.save()
    if done:
        transaction.on_commit(lambda: tallies.tally_ahead(painting.view), robust=True)


def areas_shown(rating: Rating) -> list[str]:
    sides = {painting.view.side for painting in rating.paintings.all()}
    return ["fingertips", "fingers", *(f"{side}s" for side in ("palm", "back") if side in sides), "wrists"]


def _unmeasurable(rating: Rating) -> list[str]:
    """The areas that would leave a whole visit without a total."""
    views = rating.visit.views.all()
    if rating.paintings.count() < len(views):
        return []
    score = visits.score_of(views, rating.grades, {view.pk: view.areas for view in views})
    return [area for area in areas_shown(rating) if score.areas[area].score is None]


def rate(rating: Rating, grades: visits.Grades, done: bool) -> None:
    """The grades are kept even if the rating cannot be finished yet."""
    _check_open(rating)
    rating.grades, rating.done = visits.checked_grades(grades), False
    rating.save()
    if done and rating.paintings.filter(done=False).exists():
        raise InputError("Your grades are saved. Finish painting each photo first.")
    blank = [
        a
        for a in areas_shown(rating)
        if len(grades.get(a, {}).keys() - {"extent"}) < 6 and grades.get(a, {}).get("extent") != 0
    ]
    if done and blank:
        raise InputError(f"Your grades are saved. Grade every sign of the {', '.join(blank)}, or give an extent of 0.")
    if done and (unknown := _unmeasurable(rating)):
        raise InputError(f"Your grades are saved. The photos give no extent for the {', '.join(unknown)}: choose one.")
    rating.done = done
    rating.save()
