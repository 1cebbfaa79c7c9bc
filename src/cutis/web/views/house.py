"""Settings of the whole app: the phone, cameras, MQTT, sync, and a hub's homes."""

from django import forms
from django.conf import settings
from django.http import Http404, HttpResponse, JsonResponse

from cutis.errors import InputError
from cutis.home import capture, hub, mqtt, sync
from cutis.home.sources import Source, without_secrets
from cutis.records import backup, worker
from cutis.records.models import Account, Camera, Copy, Home, Setting, Training, Unsent
from cutis.web import phone as listener
from cutis.web.routing import ADMIN, Request, field, fields, get, go, post, say, show, text, tick

_MOST_CAMERAS = 16


@get("settings", ADMIN)
def house(request: Request) -> HttpResponse:
    return show(
        request,
        "house",
        accounts=Account.objects.order_by("name"),
        folder=settings.DATA_FOLDER,
        backups=backup.folder(),
        hub=Setting.read("hub", {}).get("url"),
        unsent=Unsent.objects.exists(),
        homes=Home.objects.order_by("name"),
        contributions=Copy.objects.filter(table="contribution").count(),
        trainings=Training.objects.filter(study=None).order_by("-added")[:5],
    )


@get("phone")
def phone(request: Request) -> HttpResponse:
    import segno

    serving = dict(listener.serving) if (wanted := Setting.read("phone")) else {}
    code = segno.make(serving["url"], micro=False).svg_data_uri(scale=6, light="white") if serving else None
    return show(request, "phone", wanted=wanted, serving=serving, code=code)


@get("phone/state")
def phone_state(request: Request) -> HttpResponse:
    return JsonResponse({"waiting": not listener.serving, "detail": worker.troubles().get("Phone", "")})


@post("phone/switch", ADMIN)
def switch_phone(request: Request) -> HttpResponse:
    Setting.write("phone", field(request, "on", tick()))
    return go(request, "phone")


@get("cameras")
def cameras(request: Request) -> HttpResponse:
    return show(
        request,
        "cameras",
        cameras=Camera.objects.order_by("added"),
        hidden=without_secrets,
        paused=capture.is_paused(),
        broker=Setting.read("mqtt", ""),
        retention=Setting.read("retention", capture.RETENTION_DAYS),
        watched=request.user.people.filter(watched=True),
    )


@post("cameras/pause")
def pause_cameras(request: Request) -> HttpResponse:
    capture.set_paused(field(request, "paused", tick()))
    return go(request, "cameras")


@post("cameras/add", ADMIN)
def add_camera(request: Request) -> HttpResponse:
    camera = Camera(**fields(request, name=text(60), source=text(500), topic=text(200, required=False)))
    Source(camera.source)
    if camera.topic:
        mqtt.check_topic(camera.topic)
    if Camera.objects.count() >= _MOST_CAMERAS:
        raise InputError(f"Cutis watches {_MOST_CAMERAS} cameras at most.")
    camera.save()
    return go(request, "cameras")


@post("cameras/<uuid:camera>/delete", ADMIN)
def delete_camera(request: Request, camera: Camera) -> HttpResponse:
    camera.delete()
    return go(request, "cameras")


@post("cameras/broker", ADMIN)
def set_broker(request: Request) -> HttpResponse:
    if address := field(request, "broker", text(500, required=False)):
        mqtt.broker_at(address)
    Setting.write("mqtt", address or None)
    return go(request, "cameras")


@post("cameras/retention", ADMIN)
def set_retention(request: Request) -> HttpResponse:
    Setting.write("retention", field(request, "days", forms.IntegerField(min_value=1, max_value=365)))
    return go(request, "cameras")


@post("hub/connect", ADMIN)
def connect_hub(request: Request) -> HttpResponse:
    sync.connect(**fields(request, url=text(500), token=text(100), certificate=text(10_000, required=False)))
    return go(request, "house")


@post("hub/sync", ADMIN)
def sync_now(request: Request) -> HttpResponse:
    sent = sync.sync()
    return say(
        request,
        f"Sent {sent['rows']} changes and {sent['photos']} photos."
        + " A new model is installed." * bool(sent["model"]),
    )


@post("hub/disconnect", ADMIN)
def disconnect_hub(request: Request) -> HttpResponse:
    sync.disconnect()
    return go(request, "house")


def _only_a_hub() -> None:
    if not settings.IS_HUB:
        raise Http404


@post("homes/add", ADMIN)
def add_home(request: Request) -> HttpResponse:
    _only_a_hub()
    return say(request, f"Its token is shown only once: {hub.add_home(field(request, 'name', text(60)))}")


@post("homes/<uuid:home>/delete", ADMIN)
def delete_home(request: Request, home: Home) -> HttpResponse:
    home.delete()
    return go(request, "house")


@post("homes/retrain", ADMIN)
def retrain(request: Request) -> HttpResponse:
    _only_a_hub()
    Training.objects.get_or_create(study=None, state="waiting")
    return go(request, "house")
