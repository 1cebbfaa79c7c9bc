"""Analyse a wide photo: number its moles, and compare it with the earlier photos of its pose."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from uuid import UUID

import numpy as np
from django.db.models import Max, Q, QuerySet

from cutis.moles import series
from cutis.moles import survey as surveys
from cutis.moles.comparison import compare_moles
from cutis.moles.survey import Survey, find_moles
from cutis.records import photos
from cutis.records.models import Finding, Mole, Person, Photo, Sighting
from cutis.records.outcomes import Save, refusal
from cutis.records.poses import POSES
from cutis.records.sightings import judge, record_sighting
from cutis.records.versions import version_of

NO_POSE = "It matches no pose that was photographed before. Choose its pose, or delete it."
NO_MATCH = (
    "It does not line up with the earlier photos of this pose. Check that it is the right person and place, "
    "and take it from the same side and distance as the guide."
)
_MOST_BASELINES = 4


def survey_of(photo: Photo) -> Survey:
    return _survey(photo, photo.revision)


@lru_cache(maxsize=4)
def _survey(photo: Photo, revision: int) -> Survey:
    survey = find_moles(photos.picture_of(photo), photo.mm_per_px)
    return survey.without(photo.coin[:2], 0.7 * photo.coin[2]) if photo.coin else survey


def usable(person: UUID, pose: str) -> QuerySet[Photo]:
    """A room camera's frames are compared with these, and never with each other."""
    # One that waits to be analysed again, as after an edit of its date, still numbers the moles.
    good = Q(state="ok") | Q(state="waiting", analyses__gt=0, reason="")
    return Photo.objects.filter(good, person=person, pose=pose, kind="wide").exclude(source="camera")


def analyse_wide(photo: Photo) -> Save:
    survey = survey_of(photo)
    if survey.reason:
        return refusal(survey.reason)
    if not (pose := photo.pose or pose_shown(photo.person_id, survey)):
        return refusal(NO_POSE)
    others = _to_compare_with(photo, pose)
    marks = {(s.photo_id, s.mole.number): s for s in Sighting.objects.filter(photo__in=others).select_related("mole")}
    earlier = []
    for other in others:
        own = {number: sighting for (name, number), sighting in marks.items() if name == other.pk}
        # A mole that someone marked by hand is followed too.
        known = survey_of(other).including([(s.x, s.y, s.diameter_px) for s in own.values() if s.corrected])
        earlier.append(series.Earlier(other.pk, known, {number: (s.x, s.y) for number, s in own.items()}))
    seen = series.sightings(survey, earlier)
    if seen is None and not photo.starts_anew and not photo.sightings.exists():
        return refusal(NO_MATCH)
    found = seen if seen is not None else series.sightings(survey, earlier[:0]) or []
    return lambda current: _save(current, pose, found, {other.pk: other for other in others}, marks)


def pose_shown(person: UUID, survey: Survey) -> str:
    for pose in POSES:
        if (last := usable(person, pose).order_by("taken").last()) and compare_moles(survey_of(last), survey).aligned:
            return pose
    return ""


def _to_compare_with(photo: Photo, pose: str) -> list[Photo]:
    """Oldest first: where moles were first seen or checked, what awaits a retake, and the neighbours in time."""
    others = usable(photo.person_id, pose).exclude(pk=photo.pk).order_by("taken", "added")
    before = others.filter(taken__lte=photo.taken)
    baselines: dict[UUID, UUID] = {}
    sightings = Sighting.objects.filter(photo__in=before, mole__removed=False).order_by("photo__taken")
    for mole, name, taken, checked in sightings.values_list("mole", "photo", "photo__taken", "mole__checked"):
        if mole not in baselines or (checked and taken <= checked):
            baselines[mole] = name
    names = [name for name, _ in Counter(baselines.values()).most_common(_MOST_BASELINES)]
    pending = Finding.objects.filter(person=photo.person_id, state="pending", against__in=before)
    names += list({name for both in pending.values_list("against", "photo") for name in both})[: 2 * _MOST_BASELINES]
    names += [one.pk for one in (before.first(), before.last(), others.filter(taken__gt=photo.taken).first()) if one]
    return list(others.filter(pk__in=names))


def next_number(person: UUID) -> int:
    Person.objects.select_for_update().filter(pk=person).first()
    return 1 + (Mole.objects.filter(person=person).aggregate(most=Max("number"))["most"] or 0)


def _save(
    photo: Photo,
    pose: str,
    found: Sequence[series.Sighting[UUID]],
    others: dict[UUID, Photo],
    marks: dict[tuple[UUID, int], Sighting],
) -> None:
    photo.state, photo.reason, photo.pose, photo.model = "ok", "", pose, version_of("body")
    moles = {mole.number: mole for mole in Mole.objects.filter(person=photo.person_id, pose=pose)}
    old, kept = list(photo.sightings.select_related("mole")), set[UUID]()
    for seen in found:
        # What this photo was told before, by a person or by an earlier run, outranks the matching.
        sighting = _nearest(old, seen.mole)
        mole = sighting.mole if sighting else moles.get(seen.number or 0)
        if mole is None:
            is_new = any(pair.status == "new" for pair in seen.verdicts.values())
            if seen.mole is None or (photo.source == "camera" and not is_new):
                continue
            mole = Mole.objects.create(person_id=photo.person_id, pose=pose, number=next_number(photo.person_id))
        if mole.pk in kept or (sighting is None and any(s.mole == mole and s.corrected for s in old)):
            continue
        if seen.mole:
            kept.add(mole.pk)
            links = [
                (marks[name, mole.number], pair) for name, pair in seen.verdicts.items() if (name, mole.number) in marks
            ]
            sighting = sighting or next((s for s in old if s.mole == mole), Sighting(mole=mole, photo=photo))
            record_sighting(sighting, seen.mole, links)
            if seen.mole.needs_closeup and not mole.stands_out and photo.source != "camera":
                mole.stands_out = True
                mole.save()
        if seen.number in (None, mole.number):
            judge(mole, photo, seen, others)
    lost = [sighting.mole_id for sighting in old if sighting.mole_id not in kept and not sighting.corrected]
    photo.findings.filter(mole__in=lost, state="pending").delete()
    photo.sightings.filter(mole__in=lost).delete()
    photos.drop_unused(lost)
    if last := usable(photo.person_id, pose).filter(taken__gt=photo.taken).order_by("taken").last():
        photos.analyse_again(last)  # it has an older photo to be compared with now


def _nearest(sightings: Sequence[Sighting], mole: surveys.Mole | None) -> Sighting | None:
    near = (s for s in sightings if mole and np.hypot(s.x - mole.x, s.y - mole.y) < 0.5 * mole.diameter_px)
    return next(near, None)
