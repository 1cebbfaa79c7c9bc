"""Rounds, imports, and one photo's page."""

from django import forms
from django.http import Http404, HttpResponse, JsonResponse

from cutis.errors import InputError
from cutis.lesions.classes import CONFIRMABLE
from cutis.records import alerts, loops, moles, photos, rounds
from cutis.records.models import Person, Photo, Round
from cutis.records.poses import POSES
from cutis.web.inputs import choice, field, fields, text, tick, upload
from cutis.web.routing import Request, get, go, post, say, show
from cutis.web.views.moles import points_of

COINS = {"1 euro": 23.25, "2 euro": 25.75, "US or Canadian dime": 18.0, "US quarter": 24.26, "1 pound": 23.43}


def _pose_named(name: str) -> str:
    if name not in POSES:
        raise Http404
    return name


@post("people/<uuid:person>/rounds/resume")
def resume_round(request: Request, person: Person) -> HttpResponse:
    return go(request, "round", rounds.resume(person))


@get("rounds/<uuid:round>")
def round(request: Request, round: Round) -> HttpResponse:
    return show(
        request, "round", round=round, stops=rounds.stops(round), attention=moles.needing_attention(round.person)
    )


@post("rounds/<uuid:round>/save")
def change_round(request: Request, round: Round) -> HttpResponse:
    if (day := field(request, "day", forms.DateField())) != round.day:
        rounds.set_day(round, day)
    round.finished = True
    round.save()
    return go(request, "person", round.person_id)


@get("rounds/<uuid:round>/poses/<slug:pose>")
def round_pose(request: Request, round: Round, pose: str) -> HttpResponse:
    stops = rounds.stops(round)
    stop = stops[at := list(POSES).index(_pose_named(pose))]
    following = next((other for other in stops[at + 1 :] + stops[:at] if other.state == "missing"), None)
    return show(
        request,
        "round_pose",
        round=round,
        stop=stop,
        following=following,
        guide=rounds.guide(round, pose),
        missed=rounds.missed(round, pose),
        **_map_of(stop.photo),
    )


@post("rounds/<uuid:round>/poses/<slug:pose>/add")
def add_to_round(request: Request, round: Round, pose: str) -> HttpResponse:
    photos.add_photo(round.person, *upload(request), kind="wide", pose=_pose_named(pose), round=round)
    return go(request, "round_pose", round, pose)


@post("people/<uuid:person>/import")
def import_photo(request: Request, person: Person) -> HttpResponse:
    given = fields(request, pose=choice(POSES, required=False), taken=forms.DateField(required=False))
    photos.add_photo(person, *upload(request), kind="wide", source="import", **given)
    return say(request, "Added.")


def _map_of(photo: Photo | None) -> dict[str, object]:
    if photo is None or photo.kind != "wide":
        return {"sightings": [], "flagged": {}}
    findings = photo.person.findings.filter(state__in=alerts.OPEN, mole__pose=photo.pose).select_related("mole")
    return {
        "sightings": photo.sightings.select_related("mole").order_by("mole__number"),
        "flagged": {f.mole_id: f for f in findings},
    }


def _own(photo: Photo) -> Photo:
    if photo.kind == "hand":  # those change through their visit, which a study may have locked
        raise Http404
    return photo


@get("photos/<uuid:photo>")
def photo(request: Request, photo: Photo) -> HttpResponse:
    return show(request, "photo", photo=_own(photo), coins=COINS, diagnoses=CONFIRMABLE, **_map_of(photo))


@get("photos/<uuid:photo>/state")
def photo_state(request: Request, photo: Photo) -> HttpResponse:
    return JsonResponse({"waiting": photo.state == "waiting", "detail": loops.troubles().get("Analysis", "")})


@post("photos/<uuid:photo>/date")
def change_date(request: Request, photo: Photo) -> HttpResponse:
    photos.set_date(_own(photo), field(request, "day", forms.DateField()))
    return go(request, "photo", photo)


@post("photos/<uuid:photo>/pose")
def change_pose(request: Request, photo: Photo) -> HttpResponse:
    if photo.kind != "wide":
        raise Http404
    photos.set_pose(photo, **fields(request, pose=choice(POSES), starts_anew=tick()))
    return go(request, "photo", photo)


@post("photos/<uuid:photo>/coin")
def set_scale(request: Request, photo: Photo) -> HttpResponse:
    if len(taps := points_of(request)) != 2:
        raise InputError("Tap two opposite edges of the coin first.")
    photos.set_coin(_own(photo), taps[0], taps[1], field(request, "mm", forms.FloatField(min_value=5, max_value=100)))
    return go(request, "photo", photo)


@post("photos/<uuid:photo>/mark")
def mark_missed_mole(request: Request, photo: Photo) -> HttpResponse:
    if photo.kind != "wide" or photo.state != "ok":
        raise Http404
    extent = max(photo.width, photo.height)
    return go(request, "mole", moles.mark_by_hand(photo, [(x * extent, y * extent) for x, y in points_of(request)]))


@post("photos/<uuid:photo>/diagnosis")
def confirm_diagnosis(request: Request, photo: Photo) -> HttpResponse:
    given = fields(request, diagnosis=choice(CONFIRMABLE, required=False), diagnosed_by=text(100, required=False))
    photos.set_diagnosis(_own(photo), **given)
    return go(request, "photo", photo)


@post("photos/<uuid:photo>/delete")
def delete_photo(request: Request, photo: Photo) -> HttpResponse:
    photos.delete_photo(_own(photo))
    return go(request, "person", photo.person_id)
