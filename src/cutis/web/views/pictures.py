"""Pictures for the pages. All but the original are drawn anew, and so hold no metadata."""

import hashlib
from collections.abc import Callable
from pathlib import PurePath

import numpy as np
from django.http import Http404, HttpResponse

from cutis.arrays import Pixels
from cutis.moles.pictures import crop
from cutis.photo.drawing import encode
from cutis.photo.model import Photo as Picture
from cutis.records import photos, storage
from cutis.records.models import Photo, Sighting
from cutis.web.routing import Request, get
from cutis.web.views.moles import outline_side

SIZES = {"small": 320, "medium": 1200, "large": 2600}


def drawn(photo: Photo, key: object, draw: Callable[[Picture], Pixels]) -> HttpResponse:
    def jpeg() -> bytes:
        with photos.decoding:
            return encode(draw(photos.picture_of(photo)), ".jpg", quality=90)

    name = hashlib.sha256(repr(key).encode()).hexdigest()[:20]
    return HttpResponse(storage.preview(photo.file, f"{name}.jpg", jpeg), content_type="image/jpeg")


def whole(photo: Photo, size: str) -> HttpResponse:
    return drawn(photo, size, lambda picture: picture.view(longest=SIZES[size]))


@get("photos/<uuid:photo>/<slug:size>.jpg")
def picture(request: Request, photo: Photo, size: str) -> HttpResponse:
    if size not in SIZES:
        raise Http404
    return whole(photo, size)


@get("photos/<uuid:photo>/original", logged=True)
def download_original(request: Request, photo: Photo) -> HttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{PurePath(photo.file).name}"'}
    return HttpResponse(storage.read(photo.file), content_type="application/octet-stream", headers=headers)


@get("sightings/<uuid:sighting>/aligned.jpg")
def aligned_crop(request: Request, sighting: Sighting) -> HttpResponse:
    """Every crop of one mole shows the same skin, the same way up."""
    place, side = (sighting.x, sighting.y), 3.5 if sighting.photo.kind == "wide" else 1.9
    return drawn(
        sighting.photo, (place, sighting.frame), lambda picture: crop(picture, place, side, np.array(sighting.frame))
    )


@get("sightings/<uuid:sighting>/plain.jpg")
def plain_crop(request: Request, sighting: Sighting) -> HttpResponse:
    place, side = (sighting.x, sighting.y), outline_side(sighting)
    return drawn(sighting.photo, (place, side), lambda picture: crop(picture, place, side))
