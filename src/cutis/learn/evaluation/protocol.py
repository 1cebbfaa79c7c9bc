"""Run a method or a model over cases, so that nothing is ever tested on a person it has seen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from cutis import cores
from cutis.arrays import Array
from cutis.learn.data.case import Case, Cases
from cutis.learn.evaluation.metrics import mask_scores
from cutis.learn.model import Method, Model, Prediction
from cutis.learn.splits import assign_folds
from cutis.progress import track


@dataclass(frozen=True)
class Result:
    prediction: Prediction
    mask_scores: dict[str, float] = field(default_factory=dict)
    polygon: Array | None = None
    """Kept in place of the outline, whose mask may be large."""


@dataclass(frozen=True)
class Trial:
    name: str
    results: Sequence[Sequence[Result]]
    """By repeat, then by case."""


def repeated_folds(cases: Cases, folds: int, repeats: int, seed: int) -> Array:
    """(repeats, cases) fold numbers."""
    labels, groups = [case.label for case in cases], [case.group for case in cases]
    return np.array([assign_folds(labels, groups, folds, seed + repeat) for repeat in range(repeats)])


def cross_validate(method: Method, cases: Cases, folds: Array, seed: int) -> list[list[Result]]:
    """Fit afresh for each fold. The method gets the fold's training cases and nothing else."""
    results: list[dict[int, Result]] = [{} for _ in folds]
    for repeat, fold in track([(r, f) for r, row in enumerate(folds) for f in np.unique(row)], "Folds"):
        held = folds[repeat] == fold
        model = method.fit([case for case, aside in zip(cases, held, strict=True) if not aside], seed)
        tested = np.flatnonzero(held).tolist()
        scored = run_model(model, [cases[index] for index in tested], method.outlines)
        results[repeat].update(zip(tested, scored, strict=True))
    return [[by_case[index] for index in range(len(cases))] for by_case in results]


def run_model(
    model: Model, cases: Cases, outlines: bool, blind: Callable[[Case], Case] = lambda case: case
) -> list[Result]:
    """`blind` takes from a case what the model must not see; the label is always taken."""

    def result(case: Case) -> Result:
        prediction = model.predict_case(blind(case).changed(label=""))
        if not outlines:
            return Result(prediction)
        outline, truth = prediction.outline, case.mask()
        scores = mask_scores(outline.mask if outline else np.zeros_like(truth), truth)
        polygon = outline.polygon[::4].astype(np.float32) if outline and outline.area_px else None
        return Result(replace(prediction, outline=None), scores, polygon)

    workers = None if model.thread_safe else 1
    return list(track(cores.map_ordered(result, cases, workers), "Testing", len(cases)))
