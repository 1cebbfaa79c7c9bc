"""The report of `cutis evaluate`."""

from dataclasses import dataclass
from pathlib import Path

from cutis.learn.data.case import Case, Cases
from cutis.learn.evaluation.protocol import Result, Trial
from cutis.learn.evaluation.scores import Answers
from cutis.learn.evaluation.summary import Evaluation
from cutis.learn.outline import Outline
from cutis.lesions.classes import is_malignant
from cutis.photo.drawing import CYAN, YELLOW, draw_outline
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
    photo, named = case.photo(), result.prediction
    pixels = photo.view(longest=256)
    if result.mask_scores:
        if (truth := case.mask()).any():
            draw_outline(pixels, photo.frame, Outline.from_mask(truth).polygon, YELLOW)
        if result.polygon is not None:
            draw_outline(pixels, photo.frame, result.polygon, CYAN)
        return Mistake(case.image, picture_url(pixels), f"Dice {result.mask_scores['dice']:.2f}; truth in yellow")
    caption = f"{in_words(case.label)}, named {in_words(named.label) or 'nothing'}"
    if named.label in named.probabilities:
        caption += f" ({percent(named.probabilities[named.label])})"
    if named.refer is not None:
        caption += "; referred" if named.refer else "; not referred"
    if named.neighbours:
        caption += "; nearest: " + ", ".join(f"{n.image} ({in_words(n.label)})" for n in named.neighbours[:2])
    return Mistake(case.image, picture_url(pixels), caption)
