"""Room cameras and their motion sensors."""

from django import forms
from django.http import HttpResponse

from cutis.errors import InputError
from cutis.home import capture, mqtt
from cutis.home.sources import Source, without_secrets
from cutis.records.models import Camera, Setting
from cutis.web.inputs import field, fields, text, tick
from cutis.web.routing import ADMIN, Request, get, go, post, show

_MOST_CAMERAS = 16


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
