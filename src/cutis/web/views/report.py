"""One person's report for a doctor."""

from django.http import HttpResponse

from cutis.records import moles, rounds
from cutis.records.models import Note, Person, Sighting
from cutis.records.poses import NEVER_POSED, POSES
from cutis.web.routing import Request, get, show


@get("people/<uuid:person>/report", logged=True)
def report(request: Request, person: Person) -> HttpResponse:
    latest, attention = rounds.latest_photos(person), moles.needing_attention(person)
    marks = moles.with_steps(person.moles.filter(pose="", removed=False).exclude(pk__in=[m.pk for m, _ in attention]))
    told = [mole.pk for mole, _ in attention + marks]
    seen: dict[object, list[Sighting]] = {}
    for sighting in (
        Sighting.objects.filter(mole__in=told, photo__kind="wide").select_related("photo").order_by("photo__taken")
    ):
        seen.setdefault(sighting.mole_id, []).append(sighting)
    on_maps: dict[object, list[Sighting]] = {}
    for sighting in Sighting.objects.filter(photo__in=latest.values()).select_related("mole"):
        on_maps.setdefault(sighting.photo_id, []).append(sighting)
    return show(
        request,
        "report",
        person=person,
        moles=attention + marks,
        seen=seen,
        closeups={photo.mole_id: photo for photo in person.photos.filter(mole__in=told, state="ok").order_by("taken")},
        notes=list(Note.objects.filter(mole__in=told).order_by("added")),
        latest=latest,
        on_maps=on_maps,
        flagged=set(told),
        missing=[*(pose.title.lower() for name, pose in POSES.items() if name not in latest), *NEVER_POSED],
    )
