"""Take photos in, edit what is known of them, and open them again."""

import hashlib
import threading
from collections.abc import Callable
from datetime import date, datetime, timedelta
from pathlib import PurePath
from typing import Any

import numpy as np
from django.db import IntegrityError, transaction
from django.db.models import F, Q
from django.utils import timezone

from cutis import cores
from cutis.errors import InputError
from cutis.photo.folders import PHOTO_SUFFIXES
from cutis.photo.location import without_location
from cutis.photo.model import Photo as Picture
from cutis.photo.reader import decode_photo
from cutis.records import storage
from cutis.records.models import Finding, Mole, Person, Photo, Round
from cutis.records.poses import POSES

MAX_BYTES = 200_000_000
arrived = threading.Event()
decoding = threading.BoundedSemaphore(cores.available())
"""Twenty requests at once must not mean twenty decoded photos in memory."""


def add_photo(
    person: Person, name: str, content: bytes, then: Callable[[Photo], None] | None = None, **fields: Any
) -> Photo:
    """Once this returns, the photo survives a kill. Sending the same file again gives the same row.

    `then` runs in the transaction that adds the row.
    """
    if len(content) > MAX_BYTES:
        raise InputError(f"{name}: a photo may have {MAX_BYTES // 10**6} MB at most.")
    if fields.get("pose", "") not in ("", *POSES):
        raise InputError(f"The poses are {', '.join(POSES)}.")
    with decoding:
        picture = decode_photo(content, PurePath(name))
        width, height, stated = picture.width, picture.height, picture.taken
        del picture
        content = without_location(content)
    suffix = suffix if (suffix := PurePath(name).suffix.lower()) in PHOTO_SUFFIXES else ""
    given, imported = checked_date(fields.pop("taken", None)), fields.get("source") == "import"
    # A date typed for a whole import is only for the files that have none.
    taken = (_plausible(stated) or given) if imported else (given or _plausible(stated))
    if taken is None and imported:
        raise InputError(f"{name} does not say when it was taken. Type its date, and import it again.")
    photo = Photo(person=person, digest=hashlib.sha256(content).hexdigest(), width=width, height=height, **fields)
    photo.taken, photo.file = taken or timezone.now(), f"photos/{photo.pk.hex[:2]}/{photo.pk.hex}{suffix}"
    if (twin := person.photos.filter(digest=photo.digest).first()) is None:
        try:
            with storage.storing(photo.file, content):
                if photo.source == "import" and photo.kind == "wide":
                    photo.round = _round_on(person, timezone.localdate(photo.taken))
                photo.save()
                if then:
                    then(photo)
        except IntegrityError:
            if (twin := person.photos.filter(digest=photo.digest).first()) is None:
                raise
    arrived.set()
    if twin and any(getattr(twin, key) != fields[key] for key in ("kind", "pose", "mole", "round") if fields.get(key)):
        raise InputError(f"{name} is here already, from {timezone.localdate(twin.taken)}. Take a new photo.")
    return twin or photo


def _plausible(stated: datetime | None) -> datetime | None:
    moment = stated and (stated if stated.tzinfo else timezone.make_aware(stated))
    return moment if moment and moment.year > 1970 and moment < timezone.now() + timedelta(1) else None


def checked_date(given: datetime | date | None) -> datetime | None:
    if given is None:
        return None
    moment = given if isinstance(given, datetime) else datetime.combine(given, timezone.localtime().time())
    if not 1970 < moment.year < 9000 or (moment := _plausible(moment)) is None:  # type: ignore[assignment]
        raise InputError("The date must be after 1970, and not in the future.")
    return moment


def _round_on(person: Person, day: date) -> Round:
    return person.rounds.filter(day=day).first() or Round.objects.create(person=person, day=day, finished=True)


def picture_of(photo: Photo) -> Picture:
    return decode_photo(storage.read(photo.file), PurePath(f"The photo of {timezone.localdate(photo.taken)}"))


def analyse_again(photo: Photo, **changes: Any) -> None:
    with transaction.atomic():
        photo.refresh_from_db(from_queryset=Photo.objects.select_for_update())
        for name, value in {**changes, "state": "waiting", "attempts": 0, "revision": photo.revision + 1}.items():
            setattr(photo, name, value)
        photo.save()
        transaction.on_commit(arrived.set)


@transaction.atomic
def set_date(photo: Photo, day: date) -> None:
    analyse_again(photo, taken=checked_date(datetime.combine(day, timezone.localtime(photo.taken).time())))
    # What looked like growth is the reverse, once the two photos have changed places.
    for finding in Finding.objects.filter(Q(photo=photo) | Q(against=photo), against__taken__gt=F("photo__taken")):
        finding.delete()


def set_coin(photo: Photo, first: tuple[float, float], second: tuple[float, float], diameter_mm: float) -> None:
    """The two taps are on opposite edges, as shares of the photo's longer side."""
    ends = np.array([first, second]) * max(photo.width, photo.height)
    if not (across := float(np.linalg.norm(ends[0] - ends[1]))) >= 20:
        raise InputError("The two taps are too close together to give a scale. Tap opposite edges of the coin.")
    analyse_again(photo, coin=[*ends.mean(axis=0).tolist(), across, diameter_mm])


@transaction.atomic
def set_diagnosis(photo: Photo, diagnosis: str, diagnosed_by: str) -> None:
    """What a clinician found. Only this, and never a model's guess, can train a hub's model."""
    if diagnosis and (photo.kind != "closeup" or not diagnosed_by):
        raise InputError("A diagnosis goes with a close-up, and needs the name of the clinician who made it.")
    photo.refresh_from_db(from_queryset=Photo.objects.select_for_update())
    photo.diagnosis, photo.diagnosed_by = diagnosis, diagnosed_by if diagnosis else ""
    photo.save()


@transaction.atomic
def set_pose(photo: Photo, pose: str, starts_anew: bool) -> None:
    if pose != photo.pose:
        _forget_analysis(photo)
    analyse_again(photo, pose=pose, starts_anew=starts_anew)


@transaction.atomic
def delete_photo(photo: Photo) -> None:
    _forget_analysis(photo)
    Photo.objects.filter(pk=photo.pk).delete()


def _forget_analysis(photo: Photo) -> None:
    moles = list(photo.sightings.values_list("mole", flat=True))
    Finding.objects.filter(Q(photo=photo) | Q(against=photo), state="pending").delete()
    photo.sightings.all().delete()
    drop_unused(moles)


def drop_unused(moles: list[Any]) -> None:
    """Those that no photo shows any more, unless someone has said something of them."""
    unused = Mole.objects.filter(pk__in=moles, sightings=None, closeups=None, notes=None, name="", checked=None)
    unused.exclude(pose="").exclude(findings__state="confirmed").delete()
