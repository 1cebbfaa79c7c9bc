"""A ranked differential for each case, with its reasons."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import cast

import numpy as np

from cutis.arrays import Array
from cutis.differential.bayes import BayesModel, TableBayes
from cutis.differential.findings import finding_named, in_words
from cutis.differential.model import TableModel
from cutis.errors import InputError
from cutis.learn import bundled

_LISTED = 3
_LEAST_SUPPORT = np.log(1.5)
_LEAST_GAIN_BITS = 0.01


@dataclass(frozen=True)
class Differential:
    """The ranked diseases for one case, with the findings behind them."""

    label: str
    probabilities: dict[str, float]
    """The likeliest first."""
    unsure: str
    """Why the ranking should not be relied on, if it should not."""
    findings_for: tuple[str, ...] = ()
    findings_against: tuple[str, ...] = ()
    next_findings: tuple[str, ...] = ()
    """The unknown findings that would settle most, best first."""

    @property
    def status(self) -> str:
        return "unsure" if self.unsure else "ok"


def bundled_model() -> BayesModel:
    return cast(BayesModel, bundled.model("differential", TableBayes))


def rank_diseases(findings: Mapping[str, float | str | None]) -> Differential:
    """Rank the six erythemato-squamous diseases. A finding that is left out is unknown, never absent."""
    cells: dict[str, str] = {}
    for name, value in findings.items():
        if (finding := finding_named(name)) is None or finding in cells:
            raise InputError(f'"{name}" matches no finding.' if finding is None else f"{finding} is given twice.")
        cells[finding] = "" if value is None else str(value)
    matrix, faults = bundled_model().inputs.encode([cells])
    if faults:
        raise InputError(faults[0].removeprefix("column "))
    return next(differentials(bundled_model(), matrix))


def differentials(model: TableModel, matrix: Array) -> Iterator[Differential]:
    probabilities, doubts = model.rank(matrix)
    reasons: list[list[list[int]]] = [[[]] * len(matrix)] * 3
    if isinstance(model, BayesModel):
        evidence = model.evidence(matrix)
        reasons = [_top(sign * evidence.support, _LEAST_SUPPORT) for sign in (1, -1)]
        reasons.append(_top(evidence.gains, _LEAST_GAIN_BITS))
    names, order = model.inputs.columns, np.argsort(-probabilities, axis=1, kind="stable").tolist()
    for values, chances, ranks, doubt, *listed in zip(
        matrix, probabilities.tolist(), order, doubts, *reasons, strict=True
    ):
        told = [tuple(_told(model, names[c], float(values[c])) for c in columns) for columns in listed[:2]]
        ranked = {model.classes[code]: chances[code] for code in ranks}
        yield Differential(next(iter(ranked)), ranked, doubt, told[0], told[1], tuple(names[c] for c in listed[2]))


def _top(scores: Array, least: float) -> list[list[int]]:
    order = np.argsort(-scores, axis=1)[:, :_LISTED]
    counts = (np.take_along_axis(scores, order, axis=1) >= least).sum(axis=1)
    return [columns[:count] for columns, count in zip(order.tolist(), counts.tolist(), strict=True)]


def _told(model: TableModel, column: str, value: float) -> str:
    if column in model.inputs.words:
        return f"{column}: {[*model.inputs.words[column], 'a new word'][int(value)]}"
    return in_words(column, value) if model.inputs.are_findings else f"{column} {value:g}"
