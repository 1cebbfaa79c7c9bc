"""Whose skin a frame shows, by its pattern of moles, and the part of it that is kept."""

from datetime import timedelta
from functools import lru_cache

import cv2
import numpy as np
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from cutis.arrays import Pixels
from cutis.errors import InputError
from cutis.moles.alignment import LEAST_EVIDENCE, Alignment, align
from cutis.moles.survey import NO_SKIN, Survey, find_moles
from cutis.photo.drawing import encode
from cutis.photo.model import Photo as Picture
from cutis.records import alerts, photos, rounds
from cutis.records.models import Finding, Person, Photo, Setting

EMPTY, STRANGER = "The room is empty.", "Nobody who has agreed was recognised, so nothing was kept."
TOO_FAR = (
    "The camera shows the moles as only a few pixels, too few to follow them. "
    "Take close-ups or a round with a phone, and stand nearer or use a sharper camera."
)
KEPT = "A photo of recognised skin was kept."
RETENTION_DAYS = 14
_MOST_A_DAY = 12
_FEWEST_PX = 12.0
"""At 10 px, over a quarter of the moles on a drawn back went unseen."""
_ENROLLED_PX = (1600, 640)
"""Alignment fails below about half the scale, so distant skin is tried against a smaller copy."""


def is_paused() -> bool:
    return bool(Setting.read("paused"))


def set_paused(paused: bool) -> None:
    Setting.write("paused", paused)


def consider(pixels: Pixels) -> str:
    """Returns what became of the frame."""
    survey = find_moles(Picture.from_pixels(pixels))
    if survey.reason:
        return EMPTY if survey.reason == NO_SKIN or not survey.skin.any() else f"{survey.reason.split('.')[0]}."
    outcomes = [
        _keep(survey, photo, *match)
        for person in Person.objects.filter(watched=True)
        for pose, photo in rounds.latest_photos(person).items()
        if pose != "face" and (match := _recognised(survey, photo))
    ]
    return KEPT if KEPT in outcomes else next(iter(outcomes), STRANGER)


def _recognised(survey: Survey, photo: Photo) -> tuple[Survey, Alignment] | None:
    for longest in _ENROLLED_PX:
        alignment = align(known := _enrolled(photo, longest), survey)
        if alignment and alignment.evidence > 1.5 * LEAST_EVIDENCE:
            return known, alignment
    return None


@lru_cache(maxsize=64)
def _enrolled(photo: Photo, longest: int) -> Survey:
    return find_moles(Picture.from_pixels(photos.picture_of(photo).view(longest=longest)))


def _keep(survey: Survey, enrolled: Photo, known: Survey, alignment: Alignment) -> str:
    person = enrolled.person
    zoom = np.sqrt(
        np.median(np.abs(np.linalg.det(alignment.forward.frames(known.landmarks[alignment.pairs[:, 0], :2]))))
    )
    if known.moles and zoom * np.median([mole.diameter_px for mole in known.moles]) < _FEWEST_PX:
        with transaction.atomic():
            told = person.findings.filter(
                Q(state="confirmed") | Q(added__gt=timezone.now() - timedelta(90)), kind="too_far"
            )
            if not told.exists() and not is_paused():
                alerts.settle(Finding(person=person, kind="too_far", text=TOO_FAR), "confirmed")
        return TOO_FAR
    today = person.photos.filter(source="camera", pose=enrolled.pose, taken__gt=timezone.now() - timedelta(1))
    if today.count() >= _MOST_A_DAY:
        return "Enough photos of this skin were kept today."

    def still_agreed(_: Photo) -> None:
        if is_paused() or not Person.objects.filter(pk=person.pk, watched=True).exists():
            raise InputError("Paused.")

    try:
        still_agreed(enrolled)
        content = encode(_only_the_skin(survey, known, alignment), ".jpg", quality=97)
        photos.add_photo(person, "camera.jpg", content, still_agreed, kind="wide", pose=enrolled.pose, source="camera")
    except InputError as error:
        return str(error)
    return KEPT


def _only_the_skin(survey: Survey, known: Survey, alignment: Alignment) -> Pixels:
    """The skin that the enrolled photo shows too, and that the landmarks vouch for. The rest turns grey."""
    cells = np.argwhere(survey.skin[::3, ::3])[:, ::-1]
    there = alignment.backward((3 * cells + 1.5) * survey.size / survey.skin.shape[::-1])
    shared: Pixels = np.zeros_like(survey.skin[::3, ::3], np.uint8)
    shared[cells[:, 1], cells[:, 0]] = known.shows_skin(there)
    partners = survey.landmarks[alignment.pairs[:, 1], :2] * shared.shape[1] / survey.size[0]
    vouched = cv2.fillConvexPoly(0 * shared, cv2.convexHull(partners.astype(np.int32)), 1)
    kept = cv2.min(cv2.morphologyEx(shared, cv2.MORPH_CLOSE, np.ones((3, 3))), cv2.dilate(vouched, np.ones((7, 7))))
    kept = cv2.resize(kept, survey.size.tolist(), interpolation=cv2.INTER_NEAREST)
    left, top, width, height = cv2.boundingRect(kept)
    return np.where(kept[..., None] > 0, survey.levels[0], np.uint8(96))[top : top + height, left : left + width]


def enforce_retention() -> None:
    """A frame that an open finding rests on stays until that is closed."""
    old = Photo.objects.filter(
        source="camera", added__lt=timezone.now() - timedelta(Setting.read("retention", RETENTION_DAYS))
    )
    for photo in old.exclude(findings__state="confirmed")[:500]:
        photos.delete_photo(photo)
