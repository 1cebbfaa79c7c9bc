"""The report of `cutis evaluate`."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from cutis.arrays import Array
from cutis.learn.data.case import Case, Cases
from cutis.learn.evaluation.protocol import Result, Trial
from cutis.learn.evaluation.scores import Answers
from cutis.learn.evaluation.summary import Evaluation
from cutis.lesions.classes import is_malignant
from cutis.photo.drawing import CYAN, YELLOW, draw_mask
from cutis.photo.resample import resize_mask
from cutis.reports import plots
from cutis.reports.pages import in_words, percent, picture_url, write_page

_MISTAKES = 12


@dataclass(frozen=True)
class Mistake:
    image: str
    picture: str
    caption: str


def write_evaluation_report(evaluation: Evaluation, path: Path) -> None:
    trials = [standing.trial for standing in evaluation.standings]
    write_page(
        path,
        "evaluation.html",
        evaluation=evaluation,
        metrics=dict.fromkeys(name for standing in evaluation.standings for name in standing.scores.figures),
        plots={trial.name: _plots(evaluation.cases, trial) for trial in trials},
        shared_plots=_area_plots(evaluation),
        mistakes={trial.name: _mistakes(evaluation.cases, trial) for trial in trials},
    )


def _plots(cases: Cases, trial: Trial) -> dict[str, str]:
    if trial.results[0][0].mask_scores:
        return {}
    answers = Answers.of(cases, trial.results[0])
    drawn = {
        "Confusion": plots.confusion_plot(answers),
        "ROC, each class against the rest": plots.roc_plot(answers),
        "Calibration; a dot's area shows its photos": plots.calibration_plot(answers),
    }
    return {title: url for title, url in drawn.items() if url}


def _area_plots(evaluation: Evaluation) -> dict[str, str]:
    if "tp" not in evaluation.standings[0].trial.results[0][0].mask_scores:
        return {}
    figures = {standing.trial.name: standing.scores.figures for standing in evaluation.standings}
    counts = {s.trial.name: [result.mask_scores for result in s.trial.results[0]] for s in evaluation.standings}
    skin = np.array([c["tp"] + c["fp"] + c["fn"] + c["tn"] for c in next(iter(counts.values()))]).clip(1)
    truth = np.array([c["tp"] + c["fn"] for c in next(iter(counts.values()))]) / skin
    errors = {name: np.array([c["fp"] - c["fn"] for c in own]) / skin for name, own in counts.items()}
    raters = [
        _rater_areas(case) / area - share for case, area, share in zip(evaluation.cases, skin, truth, strict=True)
    ]
    return {
        "Precision and recall, with lines of equal F1": plots.precision_recall_plot(figures),
        "Area error by photo; grey bars span the raters, where there are several": plots.area_error_plot(
            truth, errors, raters
        ),
    }


def _rater_areas(case: Case) -> Array:
    skin = case.read_skin(*case.look[:2]) if case.read_skin and case.raters else True
    return np.array([np.count_nonzero(read(*case.look[:2]) & skin) for read in case.raters])


def _mistakes(cases: Cases, trial: Trial) -> list[Mistake]:
    """The worst outlines; or cancers taken for benign, then the most confident errors."""

    def badness(pair: tuple[Case, Result]) -> tuple[bool, float]:
        case, result = pair
        if result.mask_scores:
            return False, -result.mask_scores["dice"]
        named = result.prediction
        return is_malignant(case.label) and not is_malignant(named.label), named.probabilities.get(named.label, 0)

    wrong = [
        (c, r) for c, r in zip(cases, trial.results[0], strict=True) if r.mask_scores or r.prediction.label != c.label
    ]
    return [_mistake(case, result) for case, result in sorted(wrong, key=badness, reverse=True)[:_MISTAKES]]


def _mistake(case: Case, result: Result) -> Mistake:
    named = result.prediction
    if result.mask_scores:
        pixels = case.photo().view(longest=256)
        found = np.asarray(Image.open(io.BytesIO(result.mask_png))) > 127
        truth = resize_mask(case.mask(), found.shape[1], found.shape[0])
        for part, colour in [(found & truth, CYAN), (found & ~truth, (255, 0, 255)), (truth & ~found, YELLOW)]:
            draw_mask(pixels, part, colour, fill=0.3)
        caption = f"Dice {result.mask_scores['dice']:.2f}. Cyan is right, magenta too much, yellow missed."
        return Mistake(case.image, picture_url(pixels), caption)
    caption = f"{in_words(case.label)}, named {in_words(named.label) or 'nothing'}"
    if named.label in named.probabilities:
        caption += f" ({percent(named.probabilities[named.label])})"
    if named.refer is not None:
        caption += "; referred" if named.refer else "; not referred"
    if named.neighbours:
        caption += "; nearest: " + ", ".join(f"{n.image} ({in_words(n.label)})" for n in named.neighbours[:2])
    return Mistake(case.image, "" if case.is_row else picture_url(case.photo().view(longest=256)), caption)
