"""One lesion photo, end to end."""

import math
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Literal, get_args

import numpy as np

from cutis.arrays import Array, Pixels
from cutis.cores import serial_blas
from cutis.errors import UsageError
from cutis.learn import backbone
from cutis.learn.embedding_cache import VIEW_PX
from cutis.learn.model import Prediction
from cutis.learn.odds import expit, logit
from cutis.learn.outline import Outline
from cutis.lesions import bundled
from cutis.lesions.classes import p_malignant
from cutis.lesions.classifier import LesionClassifier
from cutis.lesions.history import OUTSIDE_SITES, History
from cutis.lesions.measures import Measures, measure
from cutis.lesions.subject import recognise
from cutis.photo.box import Box
from cutis.photo.card_finder import FoundCard, find_card
from cutis.photo.drawing import encode, overlay
from cutis.photo.model import Photo
from cutis.photo.reader import read_photo
from cutis.photo.resample import shrink
from cutis.skin.quality import Flaw, lesion_flaw, photo_flaw

Kind = Literal["auto", "dermoscopy", "closeup"]
Status = Literal["ok", "unsure", "retake"]

OUTSIDE_ADVICE = (
    "Cutis names no class for a nail, palm, sole, mucosa, wound or rash. Show a doctor any new or changing mark "
    "there, a dark streak in a nail, or a sore that has not healed in three weeks. Seek care today for a rash "
    "that spreads fast, blisters, does not fade under pressure or comes with fever."
)
_FAINT = "The lesion's edge is hard to make out, so the outline and the classes may be wrong."
_EITHER_KIND = "This could be dermoscopy or a close-up, which have different models. Say which with --kind."
_LEAST_CONFIDENCE = 0.6


@dataclass(frozen=True, eq=False)
class Analysis:
    """What `analyze` found. In a notebook it draws itself."""

    photo: Photo = field(repr=False)
    status: Status
    reason: str = ""
    """Why the photo needs a retake, the result is unsure, or the lesion is referred."""
    kind: str | None = None
    label: str | None = None
    probabilities: dict[str, float] = field(default_factory=dict)
    refer: bool | None = None
    """None for a retake, unless the history alone refers: the photo then says nothing either way."""
    outline: Outline | None = field(default=None, repr=False)
    measures: Measures | None = None
    scale_source: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def p_malignant(self) -> float | None:
        return p_malignant(self.probabilities) if self.probabilities else None

    @property
    def next_step(self) -> str:
        if self.refer:
            return "Show this to a doctor."
        if self.status == "retake":
            return "Take the photo again."
        return "Keep watching it. See a doctor if it changes, grows, bleeds, itches, does not heal or worries you."

    @property
    def window(self) -> Box:
        """The part of the photo that the classifier saw."""
        return _framing(self.photo.frame, self.outline)

    def overlay(self, longest: int = 640) -> Pixels:
        """The lesion and its surroundings, with the outline drawn on."""
        if self.outline is None:
            return self.photo.view(longest=longest)
        return overlay(self.photo, self.window, self.outline.polygon, longest)

    def _repr_png_(self) -> bytes:
        return encode(self.overlay(), ".png")


@serial_blas
def analyze(
    photo: Photo | str | PathLike[str],
    kind: Kind = "auto",
    mm_per_px: float | None = None,
    history: History | None = None,
    closeup_model: LesionClassifier | None = None,
) -> Analysis:
    """Outline, measure and classify the lesion in a photo, and say whether to refer it.

    Millimetres come from `mm_per_px`, else from the printed card, else from DICOM.
    `closeup_model` takes the place of the bundled classifier for close-ups.
    """
    check_options(kind, mm_per_px)
    photo = photo if isinstance(photo, Photo) else read_photo(photo)
    history = history or History()
    result = _examine(photo, kind, mm_per_px, history, closeup_model)
    if history.region in OUTSIDE_SITES and result.status == "retake":
        result = replace(result, status="unsure", reason=OUTSIDE_ADVICE, refer=True)
    if history.red_flags:
        result = replace(result, reason=f"{history.red_flag_advice} {result.reason}".strip(), refer=True)
    return result


def check_options(kind: str, mm_per_px: float | None) -> None:
    if kind not in get_args(Kind):
        raise UsageError(f'The kind "{kind}" is not one of {", ".join(get_args(Kind))}.')
    if mm_per_px is not None and not 0 < mm_per_px < math.inf:
        raise UsageError(f"The scale must be a positive number of millimetres per pixel, not {mm_per_px}.")


def _examine(
    original: Photo, kind: str, mm_per_px: float | None, history: History, closeup_model: LesionClassifier | None
) -> Analysis:
    def retake(flaw: Flaw) -> Analysis:
        return Analysis(original, "retake", flaw.advice, notes=original.notes)

    if flaw := photo_flaw(original.frame, original.view(longest=320)):
        return retake(flaw)
    card = find_card(original)
    photo = card.corrected(original) if card else original
    outline = bundled.outliner().outline(photo, near=card.window_centre if card else None)
    window = _framing(photo.frame, outline)
    pixels = photo.view(window, longest=VIEW_PX)
    summary = backbone.summarise(pixels)
    subject = recognise(summary)
    if subject.not_skin:
        return retake(Flaw.NO_SKIN)
    if flaw := _lesion_flaw(pixels, window, outline):
        advice = f"{flaw.advice} {OUTSIDE_ADVICE}" if subject.outside else flaw.advice
        return replace(retake(flaw), reason=advice)
    assert outline is not None
    if subject.outside or history.region in OUTSIDE_SITES:
        seen = "This does not look like a single lesion on ordinary skin. " * subject.outside
        return Analysis(original, "unsure", seen + OUTSIDE_ADVICE, refer=True, outline=outline, notes=original.notes)
    doubt = _FAINT if outline.confidence < _LEAST_CONFIDENCE else ""
    if kind == "auto":
        chance = 0.0 if card else _chance_of_dermoscopy(photo, outline, window, subject.dermoscopy)
        kind = "dermoscopy" if chance > 0.5 else "closeup"
        doubt = _EITHER_KIND if 0.25 < chance < 0.75 else doubt
    classifier = closeup_model if closeup_model and kind == "closeup" else bundled.classifier(kind)
    prediction = classifier.photos.classify(summary, lambda: pixels)
    prediction = classifier.referral.apply(replace(prediction, unsure=prediction.unsure or doubt), history)
    to_mm, scale_source, scale_flaw = _scale(original, mm_per_px, card, outline)
    measures = measure(photo, outline, to_mm)
    return Analysis(
        photo=original,
        status="unsure" if prediction.unsure else "ok",
        reason=_reason(prediction, history),
        kind=kind,
        label=prediction.label,
        probabilities=prediction.probabilities,
        refer=prediction.refer,
        outline=outline,
        # A dermoscope's own light says nothing of the skin's tone.
        measures=replace(measures, skin_ita_degrees=None) if kind == "dermoscopy" else measures,
        scale_source=scale_source,
        notes=(*original.notes, *filter(None, [scale_flaw]), *_outline_notes(outline)),
    )


def _chance_of_dermoscopy(photo: Photo, outline: Outline, window: Box, in_window: float) -> float:
    if outline.box.extent < photo.frame.extent / 20:  # no dermoscope's field is that wide
        return 0.0
    if window == photo.frame or not 0.01 < in_window < 0.99:
        return in_window
    # Zooming in cut off the rim, the ruler and the gel, which tell most.
    whole = recognise(backbone.summarise(photo.view(longest=VIEW_PX))).dermoscopy
    return float(expit((logit(in_window) + 2 * logit(whole)) / 3))


def _framing(frame: Box, outline: Outline | None) -> Box:
    """What the classifiers see: the whole photo, or a part that frames the lesion as theirs did."""
    if outline is None:
        return frame
    window = outline.box.window(max(3 * outline.box.extent, backbone.SIZE), frame)
    oblong = frame.extent > 1.6 * min(frame.width, frame.height)
    if oblong:
        return outline.box.window(max(min(window.width, window.height), 1.2 * outline.box.extent), frame)
    return window if window.extent < 0.55 * frame.extent else frame


def _lesion_flaw(pixels: Pixels, window: Box, outline: Outline | None) -> Flaw | None:
    if outline is None:
        return Flaw.NO_LESION
    # A small lesion on a large photo is a wide shot, whose pixels carry less than a close-up's.
    if outline.box.extent < np.clip(outline.frame.extent / 32, 14, 36):
        return Flaw.FAR
    judged = shrink(pixels, backbone.SIZE)
    return lesion_flaw(judged, outline.within(window, judged.shape))


def _scale(
    photo: Photo, mm_per_px: float | None, card: FoundCard | None, outline: Outline
) -> tuple[Array | None, str | None, str]:
    """The homography to millimetres, where it came from, and why a card was not used."""
    flaw = card.flaw_at(outline.polygon) if card and not mm_per_px else ""
    if card and not mm_per_px and not flaw:
        return card.to_mm, "card", ""
    if scale := mm_per_px or photo.mm_per_px:
        return np.diag([scale, scale, 1]), "given" if mm_per_px else "dicom", flaw
    return None, None, flaw


def _reason(prediction: Prediction, history: History) -> str:
    if prediction.unsure or not prediction.refer or history.red_flags:
        return prediction.unsure
    return "It resembles malignant or premalignant lesions enough to be checked."


def _outline_notes(outline: Outline) -> list[str]:
    notes = []
    if outline.touches_edge:
        notes.append("The lesion runs off the photo, so it is larger than measured.")
    if outline.others:
        notes.append("The photo shows other spots too. Only the outlined one was analysed.")
    return notes
