"""Settings of the whole app: the phone, sync, and a hub's homes."""

from django.conf import settings
from django.http import Http404, HttpResponse, JsonResponse

from cutis.home import hub, sync
from cutis.records import backup, loops
from cutis.records.models import Account, Copy, Home, Setting, Training, Unsent
from cutis.web import phone as listener
from cutis.web.inputs import field, fields, text, tick
from cutis.web.routing import ADMIN, Request, get, go, post, say, show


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
    return JsonResponse({"waiting": not listener.serving, "detail": loops.troubles().get("Phone", "")})


@post("phone/switch", ADMIN)
def switch_phone(request: Request) -> HttpResponse:
    Setting.write("phone", field(request, "on", tick()))
    return go(request, "phone")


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
        + " The close-up model has changed." * bool(sent["model"]),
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
    return say(request, f"Its token is shown only once:\n{hub.add_home(field(request, 'name', text(60)))}")


@post("homes/<uuid:home>/delete", ADMIN)
def delete_home(request: Request, home: Home) -> HttpResponse:
    home.delete()
    return go(request, "house")


@post("homes/retrain", ADMIN)
def retrain(request: Request) -> HttpResponse:
    _only_a_hub()
    Training.objects.get_or_create(study=None, state="waiting")
    return go(request, "house")
