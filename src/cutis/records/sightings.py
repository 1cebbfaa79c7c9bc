"""Record a mole as one photo shows it, wide or close, and the findings that follow."""

from collections.abc import Sequence
from uuid import UUID

import numpy as np
from django.db.models import Max

from cutis.arrays import Array
from cutis.moles import series
from cutis.moles import survey as surveys
from cutis.moles.comparison import Pair
from cutis.records import alerts
from cutis.records.models import Mole, Photo, Sighting

_WORDS = {"new": "It was not there in an earlier photo.", "gone": "It no longer shows where it was."}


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
