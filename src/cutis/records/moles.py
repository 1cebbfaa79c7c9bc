"""What a person says of a mole, and the next step that follows from all that is known."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from cutis.errors import InputError
from cutis.features.shape import greatest_diameter
from cutis.lesions.analysis import OUTSIDE_ADVICE
from cutis.lesions.history import RED_FLAGS, History
from cutis.records import alerts, photos
from cutis.records.following import next_number
from cutis.records.models import Finding, Mole, Note, Person, Photo, Sighting

LEVELS = ("doctor", "retake", "closeup", "watch")
_WATCH = "See a doctor if it changes, grows, bleeds, itches, does not heal or worries you."


class Step(NamedTuple):
    level: str
    title: str
    why: str


def with_steps(moles: QuerySet[Mole]) -> list[tuple[Mole, Step]]:
    """In two queries, however many there are."""
    rows = list(moles.annotate(usable_closeups=Count("closeups", filter=Q(closeups__state="ok"))))
    findings: dict[object, list[Finding]] = {}
    for finding in Finding.objects.filter(mole__in=[mole.pk for mole in rows], state__in=alerts.OPEN):
        findings.setdefault(finding.mole_id, []).append(finding)
    return [(mole, _step(mole, findings.get(mole.pk, []), mole.usable_closeups > 0)) for mole in rows]


def _step(mole: Mole, findings: Sequence[Finding], has_closeup: bool) -> Step:
    """Change, bleeding and failure to heal come before anything that a class says."""
    order = ("symptom", "changed", "new", "looks")
    for finding in sorted(findings, key=lambda f: (f.state != "confirmed", order.index(f.kind))):
        if finding.state == "confirmed":
            return Step("doctor", "Show this to a doctor.", finding.text)
        if finding.kind == "looks":
            return Step(
                "doctor", "Show this to a doctor.", f"{finding.text} One close-up says so; a second would help."
            )
        return Step("retake", "Take a second photo.", f"{finding.text} One photo can mislead.")
    if mole.removed:
        return Step("watch", "It was removed.", "See a doctor if colour or a lump comes back there.")
    if mole.kind != "mole":
        return Step("watch", "Keep photographing it.", OUTSIDE_ADVICE)
    if mole.checked:
        return Step("watch", f"A doctor checked it on {timezone.localdate(mole.checked)}.", _WATCH)
    if mole.stands_out and not has_closeup:
        return Step("closeup", "Take a close-up.", "It is wide, or the least like the others.")
    return Step("watch", "Keep watching it.", _WATCH)


def needing_attention(person: Person) -> list[tuple[Mole, Step]]:
    flagged = person.findings.filter(state__in=alerts.OPEN).values("mole")
    moles = person.moles.filter(pk__in=flagged) | person.moles.filter(stands_out=True, removed=False, checked=None)
    steps = [(mole, step) for mole, step in with_steps(moles.order_by("number")) if step.level != "watch"]
    return sorted(steps, key=lambda pair: LEVELS.index(pair[1].level))


@transaction.atomic
def add_mark(person: Person, kind: str, name: str, pose: str = "") -> Mole:
    mole = Mole(person=person, kind=kind, name=name, pose=pose, number=next_number(person.pk))
    mole.full_clean(exclude=["symptoms", "checked"])
    mole.save()
    return mole


@transaction.atomic
def set_symptoms(mole: Mole, symptoms: Collection[str]) -> None:
    """A red flag needs no second photo, and ends a doctor's earlier word."""
    history, before = History(symptoms=dict.fromkeys(symptoms, True)), set(mole.symptoms)
    mole.symptoms = sorted(symptoms)
    if (set(symptoms) - before) & RED_FLAGS.keys():
        alerts.note(mole, "symptom", history.red_flag_advice, "confirmed")
    mole.save()
    if set(symptoms) != before:
        add_note(mole, f"Symptoms: {', '.join(mole.symptoms).replace('_', ' ') or 'none'}.")


def add_note(mole: Mole, text: str) -> None:
    Note.objects.create(person_id=mole.person_id, mole=mole, text=text)


@transaction.atomic
def set_status(mole: Mole, status: str) -> None:
    """`checked`, `removed`, or `watched` to undo either."""
    mole.removed, mole.checked = status == "removed", timezone.now() if status != "watched" else None
    if status != "watched":
        mole.symptoms = []  # so that one which comes back alerts again
        alerts.close(mole)
    mole.save()
    add_note(mole, {"checked": "Checked by a doctor.", "removed": "Removed.", "watched": "Watched again."}[status])


@transaction.atomic
def mark_by_hand(photo: Photo, points: Sequence[Sequence[float]]) -> Mole:
    """A mole that the finder missed, from a line drawn around it, in the photo's pixels."""
    mole = add_mark(photo.person, "mole", "", photo.pose)
    sighting = Sighting(person_id=photo.person_id, mole=mole, photo=photo, size=1.0)
    set_outline(sighting, points)
    return mole


def set_outline(sighting: Sighting, points: Sequence[Sequence[float]]) -> None:
    outline = np.array(points, float)
    if len(outline) < 5 or not (diameter := greatest_diameter(outline)) >= 3:
        raise InputError("Draw a line all the way around the mole.")
    if sighting.frame:
        factor = diameter / sighting.diameter_px
        sighting.size, sighting.diameter_mm = (
            value and value * factor for value in (sighting.size, sighting.diameter_mm)
        )
    else:
        sighting.frame = (diameter * np.eye(2)).tolist()
        sighting.diameter_mm = sighting.photo.mm_per_px and diameter * sighting.photo.mm_per_px
    sighting.x, sighting.y = ((outline.min(axis=0) + outline.max(axis=0)) / 2).tolist()
    sighting.outline, sighting.diameter_px, sighting.corrected = outline.round(1).tolist(), diameter, True
    sighting.save()


@transaction.atomic
def set_match(sighting: Sighting, number: int | None) -> Mole:
    """Say which mole a sighting really is; None makes it a mole of its own. Two in one photo change places."""
    wrong, photo = sighting.mole, sighting.photo
    same_pose = Mole.objects.filter(person=wrong.person_id, pose=wrong.pose)
    right = (
        add_mark(wrong.person, "mole", "", wrong.pose) if number is None else same_pose.filter(number=number).first()
    )
    if right is None or photo.kind != "wide":
        raise InputError(f"This pose has no mole {number}.")
    moves = [
        (sighting, right),
        *((other, wrong) for other in right.sightings.filter(photo=photo).exclude(pk=sighting.pk)),
    ]
    Sighting.objects.filter(pk__in=[moved.pk for moved, _ in moves]).delete()
    for moved, mole in moves:
        alerts.close(moved.mole, "dismissed", ("changed", "new"), photo=photo)
        moved.mole, moved.corrected, moved.size = mole, True, 1.0 if number is None else None
        moved.frame = (moved.diameter_px * np.eye(2)).tolist()
        moved.save()
    photos.drop_unused([wrong.pk])
    return right
