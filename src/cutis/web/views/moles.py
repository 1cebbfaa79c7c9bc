"""A mole's page, and the corrections made on it."""

from typing import Annotated

from django import forms
from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.utils import timezone
from pydantic import Field, TypeAdapter, ValidationError

from cutis.errors import InputError
from cutis.lesions.history import SYMPTOMS
from cutis.records import moles, photos
from cutis.records.models import Mole, Photo, Sighting
from cutis.web.charts import Chart, chart
from cutis.web.inputs import choice, field, text, upload
from cutis.web.routing import Request, get, go, post, show

_SHOWN = 60
_Share = Annotated[float, Field(ge=-0.1, le=1.1)]
_POINTS: TypeAdapter[list[tuple[float, float]]] = TypeAdapter(
    Annotated[list[tuple[_Share, _Share]], Field(max_length=4000)]
)


def points_of(request: Request) -> list[tuple[float, float]]:
    """What was drawn, as shares of the picture's longer side."""
    try:
        return _POINTS.validate_json(request.POST.get("points") or "[]")
    except ValidationError:
        raise InputError("Draw on the photo, inside its edges.") from None


def outline_side(sighting: Sighting) -> float:
    """Of the crop that an outline is corrected on."""
    return max(3 * sighting.diameter_px, 40)


@get("moles/<uuid:mole>")
def mole(request: Request, mole: Mole) -> HttpResponse:
    ((_, step),) = moles.with_steps(Mole.objects.filter(pk=mole.pk))
    timelines = {}
    for kind, title in (("wide", "In the rounds"), ("closeup", "Close-ups")):
        own = Photo.objects.filter(person=mole.person_id, pose=mole.pose) if kind == "wide" else mole.closeups
        shown = own.filter(Exists(mole.sightings.filter(photo=OuterRef("pk"))), kind=kind)
        keys = shown.order_by("taken", "added").values_list("pk", flat=True)
        # The first stays however long the timeline grows, since slow change shows against it.
        rows = mole.sightings.filter(photo__in=[*keys[:1], *keys.reverse()[:_SHOWN]]).select_related("photo")
        rows = rows.only("mole", "size", "size_error", "diameter_mm", "photo__taken", "photo__kind")
        seen = list(rows.order_by("photo__taken", "photo__added"))
        timelines[title] = seen, _size_chart(seen)
    return show(
        request,
        "mole",
        mole=mole,
        step=step,
        timelines=timelines,
        closeups=list(mole.closeups.order_by("-taken", "-added")[:_SHOWN]),
        findings=mole.findings.exclude(state="dismissed").order_by("-added")[:_SHOWN],
        notes=mole.notes.order_by("-added")[:500],
        symptoms=SYMPTOMS,
    )


def _size_chart(seen: list[Sighting]) -> Chart | None:
    sized = [(timezone.localdate(s.photo.taken), s.size, s.size_error, s.diameter_mm) for s in seen if s.size]
    scale, unit = next(((mm / size, " mm") for _, size, _, mm in sized if mm), (100 / sized[0][1] if sized else 0, "%"))
    values = [(day, scale * size, scale * error) for day, size, error, _ in sized]
    return chart(values, (0.75 * values[0][1], 1.35 * values[0][1]), unit) if values else None


@post("moles/<uuid:mole>/closeups/add")
def add_closeup(request: Request, mole: Mole) -> HttpResponse:
    photos.add_photo(mole.person, *upload(request), kind="closeup", mole=mole)
    return go(request, "mole", mole)


@post("moles/<uuid:mole>/symptoms")
def set_symptoms(request: Request, mole: Mole) -> HttpResponse:
    ticked = forms.MultipleChoiceField(choices=[(name, name) for name in SYMPTOMS], required=False)
    moles.set_symptoms(mole, field(request, "symptoms", ticked))
    return go(request, "mole", mole)


@post("moles/<uuid:mole>/notes/add")
def add_note(request: Request, mole: Mole) -> HttpResponse:
    moles.add_note(mole, field(request, "note", text(4000)))
    return go(request, "mole", mole)


@post("moles/<uuid:mole>/status")
def set_status(request: Request, mole: Mole) -> HttpResponse:
    moles.set_status(mole, field(request, "status", choice(["checked", "removed", "watched"])))
    return go(request, "mole", mole)


@get("sightings/<uuid:sighting>")
def sighting(request: Request, sighting: Sighting) -> HttpResponse:
    side = outline_side(sighting)
    outline = " ".join(
        f"{(x - sighting.x) / side + 0.5:.4f},{(y - sighting.y) / side + 0.5:.4f}" for x, y in sighting.outline
    )
    return show(request, "sighting", sighting=sighting, outline=outline)


@post("sightings/<uuid:sighting>/outline")
def correct_outline(request: Request, sighting: Sighting) -> HttpResponse:
    side = outline_side(sighting)
    moles.set_outline(
        sighting, [(sighting.x + (x - 0.5) * side, sighting.y + (y - 0.5) * side) for x, y in points_of(request)]
    )
    return go(request, "mole", sighting.mole_id)


@post("sightings/<uuid:sighting>/match")
def correct_match(request: Request, sighting: Sighting) -> HttpResponse:
    number = field(request, "number", forms.IntegerField(required=False, min_value=1, max_value=10**9))
    return go(request, "mole", moles.set_match(sighting, number))
