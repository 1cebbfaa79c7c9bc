"""Analyse a close-up: its measures and classes, and its change since the earlier ones."""

from dataclasses import asdict
from typing import cast

from cutis.lesions.analysis import Analysis, analyze
from cutis.lesions.classifier import LesionClassifier
from cutis.lesions.history import History
from cutis.moles import series
from cutis.moles.closeups import compare_closeups
from cutis.moles.survey import Mole as Spot
from cutis.records import alerts, photos, versions
from cutis.records.following import survey_of
from cutis.records.models import Mole, Photo, Sighting
from cutis.records.outcomes import Save, refusal
from cutis.records.sightings import judge, record_sighting
from cutis.skin.quality import photo_flaw


def analyse_closeup(photo: Photo) -> Save:
    mole, picture = cast(Mole, photo.mole), photos.picture_of(photo)
    if mole.kind != "mole":  # a timeline and advice, and no class
        flaw = photo_flaw(picture.frame, picture.view(longest=320))
        return refusal(flaw.advice) if flaw else refusal("", "ok")
    stored, born = versions.adopted("closeup"), photo.person.born
    history = History(age=min(max(photo.taken.year - born, 0), 125) if born else None)
    closeup_model = cast(LesionClassifier, versions.loaded(stored)) if stored else None
    result = analyze(picture, mm_per_px=photo.mm_per_px, history=history, closeup_model=closeup_model)
    if result.status == "retake":
        return refusal(result.reason)
    others = _to_compare_with(photo, mole) if result.measures else []
    comparisons = {other.photo_id: compare_closeups(survey_of(other.photo), survey_of(photo)) for other in others}
    seen = series.Sighting(mole.number, None, {name: c.moles[0] for name, c in comparisons.items() if c.aligned})
    model = versions.version_of("outline", result.kind or "subject")
    model = f"{versions.version_of('outline')} {stored.version}" if stored and result.kind == "closeup" else model

    def save(current: Photo) -> None:
        mole.refresh_from_db()
        current.state, current.reason, current.model = "ok", result.reason, model
        current.result = {name: getattr(result, name) for name in ("status", "kind", "label", "probabilities", "refer")}
        current.result["window"] = list(result.window)
        current.result["measures"] = asdict(result.measures) if result.measures else None
        current.result["notes"] = [*result.notes, *{c.reason for c in comparisons.values() if not seen.verdicts}]
        if spot := _spot(result):
            sighting = current.sightings.first() or Sighting(mole=mole, photo=current)
            record_sighting(
                sighting, spot, [(o, seen.verdicts[o.photo_id]) for o in others if o.photo_id in seen.verdicts]
            )
            if others and not seen.verdicts:
                sighting.size = None
                sighting.save()
        judge(mole, current, seen, {other.photo_id: other.photo for other in others})
        pending = mole.findings.filter(kind="looks", state="pending").exclude(photo=current)
        # That it looked harmless once says nothing of how it looked later.
        for finding in pending if result.refer else pending.filter(photo__taken__lte=current.taken):
            alerts.settle(finding, "confirmed" if result.refer else "dismissed")
        if result.refer and not mole.checked and not mole.removed:
            alerts.note(mole, "looks", result.reason, photo=current, model=model)
        if last := mole.closeups.filter(state="ok", taken__gt=current.taken).order_by("taken").last():
            photos.analyse_again(last)

    return save


def _to_compare_with(photo: Photo, mole: Mole) -> list[Sighting]:
    before = mole.sightings.filter(photo__kind="closeup", photo__taken__lte=photo.taken).exclude(photo=photo)
    before = before.order_by("photo__taken").select_related("photo")
    checked = before.filter(photo__taken__lte=mole.checked).last() if mole.checked else None
    awaited = before.filter(photo__in=mole.findings.filter(state="pending").values("against")).first()
    return list(before.filter(pk__in=[one.pk for one in (before.first(), checked, awaited, before.last()) if one]))


def _spot(result: Analysis) -> Spot | None:
    if not (result.outline and result.measures):
        return None
    outline = result.outline.polygon[:: 1 + len(result.outline.polygon) // 120]
    return Spot(0, *result.outline.box.centre, result.measures.diameter_px, result.measures.diameter_mm, 0, outline)
