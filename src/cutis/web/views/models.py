"""The stored models: add one, adopt one, or classify a photo with it."""

from pathlib import PurePath

from django.http import Http404, HttpResponse

from cutis.errors import InputError
from cutis.photo.reader import decode_photo
from cutis.records import photos, storage, versions
from cutis.records.models import StoredModel
from cutis.reports.pages import in_words, percent
from cutis.skin.quality import photo_flaw
from cutis.web.inputs import field, tick, upload
from cutis.web.routing import ADMIN, Request, get, go, post, say, show


@get("models")
def models(request: Request) -> HttpResponse:
    in_use = {versions.adopted(job) for job in ("eczema", "closeup")}
    return show(request, "models", models=StoredModel.objects.order_by("-added")[:200], in_use=in_use)


@post("models/add", ADMIN)
def add_model(request: Request) -> HttpResponse:
    versions.store_model(*upload(request))
    return go(request, "models")


@post("models/<uuid:model>/adopt")
def adopt_model(request: Request, model: StoredModel) -> HttpResponse:
    if model.job == "classes":
        raise Http404
    versions.set_adopted(model, field(request, "in_use", tick()))
    return go(request, "models")


@get("models/<uuid:model>/model.cutis", ADMIN, logged=True)
def download_model(request: Request, model: StoredModel) -> HttpResponse:
    return HttpResponse(storage.read(model.file), content_type="application/octet-stream")


@post("models/<uuid:model>/classify")
def classify(request: Request, model: StoredModel) -> HttpResponse:
    """The photo is not stored."""
    if model.job != "classes":
        raise Http404
    name, content = upload(request)
    with photos.decoding:
        picture = decode_photo(content, PurePath(name))
        if flaw := photo_flaw(picture.frame, picture.view(longest=320), shortest_side_px=48):
            raise InputError(flaw.advice)
        found = versions.loaded(model).predict(picture)
    ranked = sorted(found.probabilities.items(), key=lambda pair: -pair[1])
    told = "; ".join(f"{in_words(label)} {percent(p)}" for label, p in ranked)
    lead = "Show this to a doctor. " * bool(found.refer) + f"Unsure. {found.unsure} " * bool(found.unsure)
    return say(request, f"{lead}Of the classes that this model knows: {told}.")
