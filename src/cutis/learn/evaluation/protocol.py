"""Run a method or a model over cases, so that nothing is ever tested on a person it has seen."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from cutis import cores
from cutis.arrays import Array
from cutis.learn.data.case import Case, Cases
from cutis.learn.evaluation.metrics import area_scores, mask_scores
from cutis.learn.model import Method, Model, Prediction
from cutis.learn.splits import assign_folds
from cutis.photo.drawing import encode
from cutis.photo.resample import shrink
from cutis.progress import track

RunFolds = Callable[[Callable[[Array], list["Result"]], Sequence[Array]], Iterable[list["Result"]]]


@dataclass(frozen=True)
class Result:
    prediction: Prediction
    mask_scores: dict[str, float] = field(default_factory=dict)
    mask_png: bytes = b""
    """A small copy for the report, kept in place of the outline."""


@dataclass(frozen=True)
class Trial:
    name: str
    results: Sequence[Sequence[Result]]
    """By repeat, then by case."""
    seconds: float
    """For all of its training and testing."""


def repeated_folds(cases: Cases, folds: int, repeats: int, seed: int) -> Array:
    """(repeats, cases) fold numbers."""
    labels, groups = [case.label for case in cases], [case.group for case in cases]
    return np.array([assign_folds(labels, groups, folds, seed + repeat) for repeat in range(repeats)])


def set_aside_for_tuning(cases: Cases, seed: int) -> tuple[Cases, Cases]:
    """The protocol of Schnürle et al.: the quarter with the fewest raters only ever tunes settings."""
    raters = {case.group: len(case.raters) for case in sorted(cases, key=lambda case: len(case.raters))}
    shuffled = np.random.default_rng(seed).permutation(sorted(raters)).tolist()
    aside = set(sorted(shuffled, key=raters.__getitem__)[: max(1, len(raters) // 4)])
    return [case for case in cases if case.group not in aside], [case for case in cases if case.group in aside]


def one_by_one(run_fold: Callable[[Array], list[Result]], held_out: Sequence[Array]) -> Iterable[list[Result]]:
    return map(run_fold, track(held_out, "Folds"))


def cross_validate(
    method: Method, cases: Cases, folds: Array, seed: int, extra: Cases = (), run_folds: RunFolds = one_by_one
) -> list[list[Result]]:
    """Fit afresh for each fold, on its training cases and the `extra` ones, which are never tested."""

    def run_fold(held: Array) -> list[Result]:
        model = method.fit([*(case for case, aside in zip(cases, held, strict=True) if not aside), *extra], seed)
        return run_model(model, [cases[index] for index in np.flatnonzero(held).tolist()], method.outlines)

    plan = [(repeat, row == fold) for repeat, row in enumerate(folds) for fold in np.unique(row)]
    results: list[dict[int, Result]] = [{} for _ in folds]
    for (repeat, held), scored in zip(plan, run_folds(run_fold, [held for _, held in plan]), strict=True):
        results[repeat].update(zip(np.flatnonzero(held).tolist(), scored, strict=True))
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
        found = outline.mask if outline else np.zeros_like(truth)
        if prediction.skin:
            skin = case.read_skin(*case.look[:2]) if case.read_skin else prediction.skin.mask | truth
            return Result(replace(prediction, outline=None, skin=None), area_scores(found, truth, skin), _small(found))
        return Result(replace(prediction, outline=None), mask_scores(found, truth), _small(found))

    workers = None if model.thread_safe else 1
    return list(track(cores.map_ordered(result, cases, workers), "Testing", len(cases)))


def _small(mask: Array) -> bytes:
    return encode(shrink(mask.astype(np.uint8) * 255, 256), ".png")
