"""A study as rows, as FHIR R4, and as a data set. None of them holds a name or a camera's metadata."""

import json
from collections.abc import Iterator
from typing import IO, Any
from uuid import uuid5

import numpy as np

from cutis.eczema import brush
from cutis.eczema.hecsi import SIGNS
from cutis.learn.data.raters import consensus
from cutis.photo.drawing import encode
from cutis.photo.resample import resize_mask
from cutis.records import photos
from cutis.records.clinic import results
from cutis.records.clinic.strokes import painted_skin
from cutis.records.clinic.visits import result_of
from cutis.records.export import add_table, archive_in, scratch_file
from cutis.records.models import Study

COLUMNS = [
    *"subject arm planned_day study_day rater area affected_percent extent extent_confirmed".split(),
    *SIGNS,
    *"area_score hecsi baseline_hecsi hecsi_75 model".split(),
]
WARNING = (
    "Names and camera metadata are left out. A photo of a hand can still identify a person, by its fingerprints, "
    "scars, tattoos or rings. Treat these files as personal data."
)
_LONGEST = 1600


def rows(study: Study) -> Iterator[dict[str, Any]]:
    """HECSI-75 is a fall by three quarters from the same rater's score at the first planned visit."""
    scored = list(results.Work.of(study).scores())
    baselines = {(s.visit.person_id, s.rater): s for s in scored if s.visit.planned_day == study.schedule[0]}
    for one in scored:
        visit, subject, total = one.visit, one.visit.person.subject, one.score.total
        own, first = (baselines.get((visit.person_id, rater)) for rater in (one.rater, results.CLINICIAN))
        baseline = own.score.total if own else None
        shared = {"subject": subject.code, "arm": subject.arm, "planned_day": visit.planned_day, "rater": one.rater}
        shared |= {"study_day": (visit.day - first.visit.day).days if first else None, "model": study.model.version}
        responded = 4 * total <= baseline if baseline and total is not None and own is not one else None
        shared |= {"hecsi": total, "baseline_hecsi": baseline, "hecsi_75": responded}
        for name, area in one.score.areas.items():
            measured = {"affected_percent": area.affected_percent, "extent": area.extent, "area_score": area.score}
            yield shared | measured | area.signs | {"area": name, "extent_confirmed": area.confirmed}


def fhir(study: Study) -> dict[str, Any]:
    """A collection with one Observation for each visit and rater. HECSI has no LOINC code, so it is named in text."""

    def entry(key: str, kind: str, **fields: Any) -> dict[str, Any]:
        name = uuid5(study.pk, key)
        return {"fullUrl": f"urn:uuid:{name}", "resource": {"resourceType": kind, "id": str(name), **fields}}

    def link(key: str) -> dict[str, str]:
        return {"reference": f"urn:uuid:{uuid5(study.pk, key)}"}

    def value(number: int | None) -> dict[str, Any]:
        unknown = {"system": "http://terminology.hl7.org/CodeSystem/data-absent-reason", "code": "unknown"}
        return {"dataAbsentReason": {"coding": [unknown]}} if number is None else {"valueInteger": number}

    entries = [entry("study", "ResearchStudy", status="completed" if study.locked else "active", title=study.name)]
    for subject in study.subjects.exclude(consented=None).order_by("code"):
        arm = {"assignedArm": subject.arm} if subject.arm else {}
        links = {"study": link("study"), "individual": link(str(subject.person_id))}
        entries.append(entry(str(subject.person_id), "Patient", identifier=[{"value": subject.code}]))
        entries.append(entry(f"in {subject.person_id}", "ResearchSubject", status="on-study", **links, **arm))
    for one in results.Work.of(study).scores():
        parts = [
            {"code": {"text": f"HECSI {name} {what}"}, **value(number)}
            for name, area in one.score.areas.items()
            for what, number in {"score": area.score, "extent": area.extent, **area.signs}.items()
        ]
        observed = {
            "status": "final" if study.locked else "preliminary",
            "code": {"text": "Hand Eczema Severity Index (HECSI)"},
            "subject": link(str(one.visit.person_id)),
            "effectiveDateTime": one.visit.day.isoformat(),
            "performer": [{"display": one.rater}],
        }
        entries.append(
            entry(f"{one.visit.pk} {one.rater}", "Observation", **observed, **value(one.score.total), component=parts)
        )
    return {"resourceType": "Bundle", "type": "collection", "entry": entries}


def data_set(study: Study, share: float = 0.5) -> IO[bytes]:
    """The photos that a rater has finished, with each rater's mask and their consensus, as `cutis train` takes them."""
    work, labels = results.Work.of(study), list[dict[str, Any]]()
    with archive_in(file := scratch_file()) as archive:
        for view, own in work.painted_views():
            picture, result, stem = photos.picture_of(view.photo), result_of(view), f"{len(labels) + 1:05}"
            pixels, frame = picture.view(longest=_LONGEST), picture.frame
            assert result.skin
            skin = resize_mask(
                brush.over_photo(result.skin.outline, result.skin.mask, _LONGEST) > 0, *pixels.shape[1::-1]
            )
            masks = {
                f"rater_masks/{stem}__{work.codes[rater]}": painted_skin(json.loads(strokes), frame, skin)
                for rater, strokes in own.items()
            }
            masks |= {f"masks/{stem}": consensus(list(masks.values()), share), f"skin_masks/{stem}": skin}
            archive.writestr(f"images/{stem}.jpg", encode(pixels, ".jpg", quality=95))
            for name, mask in masks.items():
                archive.writestr(f"{name}.png", encode(mask.astype(np.uint8) * 255, ".png"))
            visit, subject = view.visit, view.visit.person.subject
            labels.append(
                {"image": f"images/{stem}.jpg", "group": subject.code, "split": "val" if subject.held_out else "train"}
            )
            labels[-1] |= {"side": view.side, "hand": view.hand, "planned_day": visit.planned_day, "raters": len(own)}
        add_table(archive, "labels.csv", "image group split side hand planned_day raters".split(), labels)
        archive.writestr("README.txt", f"{WARNING}\nmasks/ holds what {share:.0%} of the raters marked.\n")
    return file
