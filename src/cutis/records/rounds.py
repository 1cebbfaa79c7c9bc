"""Monthly rounds, and the calendar that reminds of them."""

from collections.abc import Iterable
from datetime import date, timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery
from django.utils import timezone

from cutis.records import photos
from cutis.records.following import usable
from cutis.records.models import Mole, Person, Photo, Round, Sighting
from cutis.records.poses import POSES, Pose

EVERY = timedelta(30)


class Stop(NamedTuple):
    name: str
    pose: Pose
    state: str
    """`missing`, `confirm`, or the state of the photo."""
    photo: Photo | None


@transaction.atomic
def resume(person: Person) -> Round:
    """One that was left open for a month would mix two months' photos, so it ends by itself."""
    for left in person.rounds.filter(finished=False):
        if left.day > timezone.localdate() - EVERY or not left.photos.exists():
            return left
        left.finished = True
        left.save()
    return Round.objects.create(person=person)


def stops(round: Round) -> list[Stop]:
    latest = {photo.pose: photo for photo in round.photos.order_by("added")}
    pending = set(
        round.person.findings.filter(state="pending", photo__round=round).values_list("photo__pose", flat=True)
    )
    states = {
        name: "confirm" if photo.state == "ok" and name in pending else photo.state for name, photo in latest.items()
    }
    return [Stop(name, pose, states.get(name, "missing"), latest.get(name)) for name, pose in POSES.items()]


def guide(round: Round, pose: str) -> Photo | None:
    return usable(round.person_id, pose).exclude(round=round).order_by("taken").last()


def missed(round: Round, pose: str) -> list[Mole]:
    """The moles of the guide that none of this round's photos shows, and that were therefore not compared."""
    if (earlier := guide(round, pose)) is None:
        return []
    seen = Sighting.objects.filter(photo__in=round.photos.values("pk")).values("mole")
    moles = Mole.objects.filter(pk__in=earlier.sightings.values("mole"), removed=False)
    return list(moles.exclude(pk__in=seen).order_by("number"))


def latest_photos(person: Person) -> dict[str, Photo]:
    found = {pose: usable(person.pk, pose).order_by("taken").last() for pose in POSES}
    return {pose: photo for pose, photo in found.items() if photo}


@transaction.atomic
def set_day(round: Round, day: date) -> None:
    photos.checked_date(day)
    round.day = day
    round.save()
    for photo in round.photos.all():
        photos.set_date(photo, day)


def with_due_days(people: QuerySet[Person]) -> list[tuple[Person, date | None]]:
    last = Round.objects.filter(person=OuterRef("pk"), finished=True).order_by("-day").values("day")[:1]
    return [(person, person.last and person.last + EVERY) for person in people.annotate(last=Subquery(last))]


def calendar(people: Iterable[tuple[Person, date | None]]) -> bytes:
    """Calendars sync to other people's servers, so an event names nobody."""
    from icalendar import Alarm, Calendar, Event

    file = Calendar(version="2.0", prodid="-//Cutis//Rounds//EN")
    for person, due in people:
        event, alarm = (
            Event(uid=f"{person.pk}@cutis", summary="Cutis: time for a round of photos"),
            Alarm(action="DISPLAY"),
        )
        event.add("dtstamp", timezone.now())
        event.add("dtstart", max(due or timezone.localdate(), timezone.localdate()))
        event.add("rrule", {"freq": "daily", "interval": EVERY.days})
        alarm.add("description", "Cutis")
        alarm.add("trigger", timedelta(hours=9))
        event.add_component(alarm)
        file.add_component(event)
    return bytes(file.to_ical())
