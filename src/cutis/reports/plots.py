"""Plots of an evaluation, as data URLs."""

import io
from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from cutis.arrays import Array
from cutis.learn.evaluation import metrics
from cutis.learn.evaluation.scores import Answers
from cutis.learn.model_file import Figure as Measured
from cutis.reports.pages import data_url, in_words

_MARKERS = "os^"  # with ten colours, thirty methods look different


def confusion_plot(answers: Answers) -> str:
    count = len(answers.classes)
    table = metrics.confusion(answers.truth, answers.named, count, np.ones((1, len(answers.truth))))[0]
    shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1)
    axes = _axes("Named as", "Truth", side=3.8 + min(count, 30) * 0.25)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(table):
        colour = "white" if shares[row, column] > 0.55 else "black"
        axes.text(column, row, f"{table[row, column]:.0f}", ha="center", va="center", color=colour, size=8)
    names = list(map(_name, answers.classes))
    axes.set_xticks(range(count), names, rotation=40, ha="right", size=8)
    axes.set_yticks(range(count), names, size=8)
    return _url(axes)


def roc_plot(answers: Answers) -> str | None:
    if answers.probabilities is None or len(np.unique(answers.truth)) < 2:
        return None
    axes = _axes("1 − specificity", "Sensitivity")
    for code in np.unique(answers.truth):
        axes.plot(
            *roc_curve(answers.truth == code, answers.probabilities[:, code])[:2], label=_name(answers.classes[code])
        )
    axes.plot([0, 1], [0, 1], ":", color="grey")
    axes.legend(fontsize=7, loc="lower right")
    return _url(axes)


def calibration_plot(answers: Answers) -> str | None:
    if answers.probabilities is None:
        return None
    confidence = answers.probabilities[np.arange(len(answers.named)), answers.named]
    bins, right = metrics.confidence_bins(confidence), answers.named == answers.truth
    x, y, photos = np.array(
        [(confidence[bins == b].mean(), right[bins == b].mean(), (bins == b).sum()) for b in np.unique(bins)]
    ).T
    axes = _axes("Probability given to the named class", "Share named rightly")
    axes.plot([0, 1], [0, 1], ":", color="grey")
    axes.plot(x, y)
    axes.scatter(x, y, s=10 + 400 * photos / photos.sum())
    return _url(axes)


def precision_recall_plot(figures: Mapping[str, Mapping[str, Measured]]) -> str:
    axes = _axes("Recall", "Precision", side=4.6)
    recall, precision = np.meshgrid(*[np.linspace(0.005, 1, 120)] * 2)
    lines = axes.contour(recall, precision, 2 / (1 / recall + 1 / precision), np.arange(1, 10) / 10, colors="lightgrey")
    axes.clabel(lines, fontsize=7, colors="grey")
    for (name, own), marker in zip(figures.items(), cycle(_MARKERS)):
        axes.plot(
            own["sensitivity"].value or 0, own["precision"].value or 0, marker, label=_name(name, 45), clip_on=False
        )
    axes.figure.legend(fontsize=6, loc="outside lower center", ncols=2)
    return _url(axes)


def area_error_plot(truth: Array, errors: Mapping[str, Array], raters: Sequence[Array]) -> str:
    """All as shares of each photo's skin."""
    axes = _axes("True area, % of the skin", "Area found minus true area, points", side=4.6)
    for share, own in zip(truth, raters, strict=True):
        if len(own) > 1:
            axes.vlines(100 * share, 100 * own.min(), 100 * own.max(), color="lightgrey", linewidth=4)
    for (name, own), marker in zip(errors.items(), cycle(_MARKERS)):
        axes.plot(100 * truth, 100 * own, marker, markersize=3, label=_name(name, 45))
    axes.axhline(0, linestyle=":", color="grey")
    axes.figure.legend(fontsize=6, loc="outside lower center", ncols=2)
    return _url(axes)


def _name(label: str, longest: int = 28) -> str:
    return in_words(label)[:longest].replace("$", r"\$") or "(no class)"  # Matplotlib reads $...$ as a formula


def _axes(x_label: str, y_label: str, side: float = 4.0) -> Axes:
    return Figure((side, side), layout="constrained").add_subplot(xlabel=x_label, ylabel=y_label)


def _url(axes: Axes) -> str:
    file = io.BytesIO()
    axes.figure.figure.savefig(file, format="png", dpi=130)
    return data_url(file.getvalue(), "image/png")
