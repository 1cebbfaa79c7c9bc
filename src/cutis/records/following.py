"""Analyse a wide photo: number its moles, and compare it with the earlier photos of its pose."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from uuid import UUID

import numpy as np
from django.db.models import Max, Q, QuerySet

from cutis.arrays import Array
from cutis.moles import series
from cutis.moles import survey as surveys
from cutis.moles.comparison import Pair, compare_moles
from cutis.moles.survey import Survey, find_moles
from cutis.records import alerts, photos
from cutis.records.models import Finding, Mole, Person, Photo, Sighting
from cutis.records.poses import POSES
from cutis.records.versions import version_of

Save = Callable[[Photo], None]
NO_POSE = "It matches no pose that was photographed before. Choose its pose, or delete it."
NO_MATCH = (
    "It does not line up with the earlier photos of this pose. Check that it is the right person and place, "
    "and take it from the same side and distance as the guide."
)
_MOST_BASELINES = 4
_WORDS = {"new": "It was not there in an earlier photo.", "gone": "It no longer shows where it was."}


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


def refusal(reason: str, state: str = "retake") -> Save:
    def save(photo: Photo) -> None:
        photo.state, photo.reason = state, reason

    return save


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


def record_sighting(sighting: Sighting, mole: surveys.Mole, links: Sequence[tuple[Sighting, Pair]]) -> None:
    """`links` are the same mole's sightings in other photos, oldest first, each with its comparison."""
    if sighting.corrected:
        return
    frame: Array = links[0][1].frame @ np.array(links[0][0].frame) if links else mole.diameter_px * np.eye(2)
    sighting.person_id, sighting.x, sighting.y = sighting.mole.person_id, mole.x, mole.y
    sighting.diameter_px, sighting.diameter_mm = mole.diameter_px, mole.diameter_mm
    sighting.outline, sighting.frame = mole.outline.round(1).tolist(), frame.tolist()
    sighting.size, sighting.size_error = None if links else 1.0, 0.0
    for other, pair in reversed(links):
        if other.size and pair.change and pair.change.size:
            sighting.size = other.size * (1 + pair.change.size.value)
            sighting.size_error = float(np.hypot(other.size_error, other.size * pair.change.size.error))
    sighting.save()


def judge(mole: Mole, photo: Photo, seen: series.Sighting[UUID], others: dict[UUID, Photo]) -> None:
    """Settle what this photo can confirm or dismiss, then note what it shows for the first time."""
    pending = mole.findings.filter(state="pending", against__kind=photo.kind, photo__taken__lte=photo.taken)
    for finding in pending.exclude(photo=photo):
        confirmed = seen.confirms(finding.against_id, finding.kind, finding.measures)  # type: ignore[arg-type]
        if finding.kind == "new" and seen.confirms(finding.photo_id, "gone"):  # type: ignore[arg-type]
            confirmed = False
        if confirmed is not None:
            alerts.settle(finding, "confirmed" if confirmed else "dismissed")
    if mole.removed and not any(pair.status == "new" for pair in seen.verdicts.values()):
        return
    # A doctor's word holds for the mole as it was in the last photo before it.
    since = mole.sightings.filter(photo__kind=photo.kind, photo__taken__lte=mole.checked or photo.taken)
    start = since.aggregate(at=Max("photo__taken"))["at"] if mole.checked else None
    for name, pair in seen.verdicts.items():
        other = others[name]
        if other.taken > photo.taken or (start and other.taken < start) or pair.status in ("stable", "unseen"):
            continue
        known = mole.sightings.filter(photo__taken__lte=other.taken).exclude(photo=photo)
        told = mole.findings.filter(state="closed", kind=pair.status)
        if (pair.status == "new" and not mole.removed and known.exists()) or (not pair.change and told.exists()):
            continue
        text = f"It is {pair.change}." if pair.change else _WORDS[pair.status]
        fields = {"photo": photo, "against": other, "model": photo.model}
        measures = list(pair.change.beyond_error) if pair.change else []
        # Spots that heal go all the time, so one that is gone goes on record and raises no alert.
        alerts.note(
            mole, pair.status, text, "closed" if pair.status == "gone" else "pending", measures=measures, **fields
        )
