"""`cutis evaluate`: cross-validate methods or test models, side by side."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from cutis.arrays import Array
from cutis.batch import joining
from cutis.errors import CutisError, InputError, UsageError
from cutis.files import write_json
from cutis.jobs.datasets import Paths, Selection, load_data, load_table, visible_columns
from cutis.jobs.predict import prediction_row
from cutis.learn.bundled import model_file
from cutis.learn.data.case import Cases
from cutis.learn.data.checks import fingerprints_of, overlap_warnings
from cutis.learn.data.layouts import Dataset
from cutis.learn.evaluation.breakdown import MOST_VALUES, divide
from cutis.learn.evaluation.guests import PredictionTable
from cutis.learn.evaluation.protocol import (
    Result,
    RunFolds,
    Trial,
    cross_validate,
    one_by_one,
    repeated_folds,
    run_model,
    set_aside_for_tuning,
)
from cutis.learn.evaluation.scores import Question, score
from cutis.learn.evaluation.shortcuts import find_shortcuts
from cutis.learn.evaluation.summary import Evaluation, Standing
from cutis.learn.model import Method, Model
from cutis.learn.model_file import Figure, ModelFile
from cutis.lesions.classes import as_known_to, can_refer, is_malignant
from cutis.methods import BUNDLED, METHODS, is_method, load_model, make_method, parse_settings, read_model_file
from cutis.places import folder_for, on_disk, place
from cutis.reports.evaluation import write_evaluation_report
from cutis.tables.reader import TABLE_SUFFIXES
from cutis.tables.writer import write_table

Entrant = Method | ModelFile | Path


@dataclass(frozen=True)
class Protocol:
    """How `evaluate` splits and selects the cases."""

    folds: int = 5
    repeats: int = 1
    seed: int = 0
    history: bool = False
    """Let methods and models see age, site and symptoms."""
    test: Paths | None = None
    """Other data to test on, after training once on the first."""
    tuning_quarter: bool = False
    """Never test the quarter of people with the fewest raters; a method may tune its settings on them."""
    selection: Selection | None = None


def evaluate(
    subjects: str | Sequence[str],
    data: Paths,
    out: str | Path,
    protocol: Protocol | None = None,
    settings: Mapping[str, Any] | None = None,
    by: Sequence[str] = (),
    positive: str | None = None,
    warn: Callable[[str], None] = lambda _: None,
    cluster: str | None = None,
) -> Evaluation:
    """Write `metrics.json`, `report.html`, `predictions.csv` and `folds.csv` into `out`.

    A subject is a method (`photo-head`, `photo-head,views=4`, `module:Class`), a model, or a table
    of predictions. The first gets `settings`, and is the one that the others are compared with.
    Data and `out` may be `s3://` addresses. `cluster` is the address of a Dask scheduler, for the folds.
    """
    protocol = protocol or Protocol()
    if protocol.folds < 2 or protocol.repeats < 1:
        raise UsageError("It takes at least 2 folds and 1 repeat.")
    names = list(dict.fromkeys([subjects] if isinstance(subjects, str) else subjects))
    entrants = {name: _entrant(name, settings if name == names[0] else None) for name in names}
    if len({_outlines(entrant) for entrant in entrants.values()}) > 1:
        raise UsageError("Methods that outline cannot be compared with methods that name classes.")
    with ExitStack() as stack:

        def fetched(paths: Paths) -> list[Path]:
            listed = [paths] if isinstance(paths, str | Path) else paths
            return [stack.enter_context(on_disk(place(path))) for path in listed]

        run_folds: RunFolds = one_by_one
        if workers := stack.enter_context(joining(cluster)):
            # Alone, since methods seed generators that a whole process shares.
            run_folds = partial(workers.map, what="Folds", deadly=_deadly_fold, alone=True)
        folder = stack.enter_context(folder_for(place(out)))
        protocol = replace(protocol, test=protocol.test and fetched(protocol.test))
        evaluation = _compare(entrants, fetched(data), protocol, by, positive, warn, run_folds)
        _write(evaluation, folder)
    return evaluation


def _deadly_fold(_: Array) -> NoReturn:
    raise CutisError("Every worker that tried one of the folds died, perhaps for lack of memory.")


def _compare(
    entrants: Mapping[str, Entrant],
    data: Paths,
    protocol: Protocol,
    by: Sequence[str],
    positive: str | None,
    warn: Callable[[str], None],
    run_folds: RunFolds,
) -> Evaluation:
    outlines = any(map(_outlines, entrants.values()))
    dataset, training, cases, warnings = _sides(entrants, data, protocol, outlines)
    crossed = not training and any(isinstance(entrant, Method) for entrant in entrants.values())
    cases, tuning = set_aside_for_tuning(cases, protocol.seed) if crossed and protocol.tuning_quarter else (cases, [])
    known = [e.card.classes for e in entrants.values() if isinstance(e, ModelFile)]
    known += [sorted({case.label for case in training})] if training else []
    if known and not outlines:
        cases = _in_words_of(known[0], cases, warnings)
    if 1 < len({case.columns.get("source") for case in cases}) <= MOST_VALUES:
        by = [*by, "source"]
    divisions = {column: divide(cases, column) for column in by}
    question = question_for(cases, [name for classes in known for name in classes], positive)
    warnings += _overlap(entrants, training, cases)
    shortcuts = [] if outlines or cases[0].is_row else find_shortcuts(cases)
    warnings += [shortcut.warning for shortcut in shortcuts if shortcut.telling]
    for warning in warnings:
        warn(warning)
    if not crossed and run_folds is not one_by_one:
        warn("Only folds run on a cluster. This test has none, so it runs on this machine.")
    folds = repeated_folds(cases, protocol.folds, protocol.repeats, protocol.seed) if crossed else None
    standings = []
    for name, entrant in entrants.items():
        start = time.perf_counter()
        results = _results(entrant, dataset, training or tuning, cases, folds, protocol, run_folds)
        standings.append(Standing.of(Trial(name, results, time.perf_counter() - start), cases, question, divisions))
    how = f"{protocol.repeats} × {protocol.folds} folds by person" if crossed else "one test"
    how += f", after training on {len(training)} cases" * bool(training)
    how += f", tuned on {len(tuning)} other photos" * bool(tuning)
    if not cases[0].is_row:
        how += ", with age, site and symptoms" if protocol.history else ", from the photo alone"
    return Evaluation(dataset.name, how, cases, folds, question, standings, warnings, shortcuts)


def figures_of(model: Model, cases: Cases, history: bool = False) -> dict[str, Figure]:
    """A model's figures on cases, for its card."""
    cases = _in_words_of(model.classes, cases, [])
    results = run_model(model, cases, not model.classes, partial(visible_columns, history=history))
    scores = score(cases, [results], question_for(cases, model.classes, None))
    melanoma = scores.by_class.get("melanoma", {})
    return scores.figures | ({"melanoma_auc": melanoma["auc"]} if "auc" in melanoma else {})


def bundled_overlap(cases: Cases) -> list[str]:
    seen = {f'The bundled model "{name}"': model_file(name).fingerprints for name in BUNDLED}
    return overlap_warnings(cases, seen)


def _entrant(spec: str, settings: Mapping[str, Any] | None) -> Entrant:
    name, *pairs = spec.split(",")
    if is_method(name):
        return make_method(name, parse_settings(pairs) | dict(settings or {}))
    if settings:
        raise UsageError(f"--set applies to methods, and {spec} is not one.")
    if Path(spec).suffix.lower() in TABLE_SUFFIXES:
        return Path(spec)
    if spec not in BUNDLED and not Path(spec).exists() and not Path(spec).suffix:
        raise UsageError(f'"{spec}" is no method or model. There are: {", ".join([*METHODS, *BUNDLED])}.')
    return read_model_file(spec)


def _outlines(entrant: Entrant) -> bool:
    return (
        entrant.outlines if isinstance(entrant, Method) else isinstance(entrant, ModelFile) and not entrant.card.classes
    )


def _reads_tables(entrant: Method | ModelFile) -> bool:
    return entrant.reads_tables if isinstance(entrant, Method) else entrant.card.kind == "table"


def _sides(
    entrants: Mapping[str, Entrant], data: Paths, protocol: Protocol, outlines: bool
) -> tuple[Dataset, Cases, Cases, list[str]]:
    """The tested set, the cases to train on once (none for folds), the cases to test, and warnings."""
    tables = {_reads_tables(entrant) for entrant in entrants.values() if not isinstance(entrant, Path)}
    if len(tables) > 1:
        raise UsageError("Methods for tables cannot be compared with methods for photos.")
    load = load_table if any(tables) else partial(load_data, needs_masks=outlines)
    dataset = load(data, selection=protocol.selection)
    methods = [isinstance(entrant, Method) for entrant in entrants.values()]
    training: Cases = dataset.split(training=True) if any(methods) else []
    if protocol.test:
        other = load(protocol.test, selection=protocol.selection)
        cases, warnings, dataset = other.split(training=False), dataset.warnings + other.warnings, other
    elif all(methods) or not any("split" in case.columns for case in dataset.cases):
        training, cases, warnings = [], dataset.split(training=True), list(dataset.warnings)
    else:
        cases, warnings = dataset.split(training=False), list(dataset.warnings)
    if not cases:
        raise InputError(f"{dataset.name}: its `split` column leaves no row to test.")
    return dataset, training, cases, warnings


def _in_words_of(classes: Sequence[str], cases: Cases, warnings: list[str]) -> Cases:
    words = {label: as_known_to(classes, label) for label in sorted({case.label for case in cases})}
    warnings += [f"{label} counts as {word}." for label, word in words.items() if label != word]
    if foreign := [word for word in words.values() if word not in classes]:
        warnings.append(f"The model cannot name {', '.join(foreign)}; those photos count as wrong.")
    return [case.changed(label=words[case.label]) for case in cases]


def question_for(cases: Cases, model_classes: Sequence[str], positive: str | None) -> Question:
    labels = sorted({case.label for case in cases})
    if positive is not None and (positive := as_known_to(labels, positive)) not in labels:
        raise UsageError(f'--positive is "{positive}", but the classes are {", ".join(labels)}.')
    if positive is None and len(labels) == 2:
        positive = max(labels, key=lambda label: (is_malignant(label), label))
    lesions = can_refer({*labels, *model_classes})
    return Question(positive, set(filter(is_malignant, [*labels, *model_classes])) if lesions else ())


def _overlap(entrants: Mapping[str, Entrant], training: Cases, cases: Cases) -> list[str]:
    seen = {name: entrant.fingerprints for name, entrant in entrants.items() if isinstance(entrant, ModelFile)}
    if cases[0].is_row:  # rows leave no fingerprint
        untold = [] if "split" in cases[0].columns else seen
        return [f"If {name} was trained on these rows, its figures here are too good." for name in untold]
    if training:
        seen["Each method"] = fingerprints_of(training)
    trains = any(isinstance(entrant, Method) for entrant in entrants.values())
    return overlap_warnings(cases, seen) + (bundled_overlap(cases) if trains else [])


def _results(
    entrant: Entrant,
    dataset: Dataset,
    training: Cases,
    cases: Cases,
    folds: Array | None,
    protocol: Protocol,
    run_folds: RunFolds,
) -> Sequence[Sequence[Result]]:
    blind = partial(visible_columns, history=protocol.history)
    # No entrant's time may gain from what another has computed.
    training, cases = (
        [case.changed(memo={k: v for k, v in case.memo.items() if k == "look"}) for case in some]
        for some in (training, cases)
    )
    if isinstance(entrant, Path):
        model: Model = PredictionTable.read(entrant, cases, [case.image for case in dataset.cases])
    elif isinstance(entrant, ModelFile):
        model = load_model(entrant)
    elif folds is None:
        model = entrant.fit(list(map(blind, training)), protocol.seed)
    else:
        tuning = [case.changed(columns={**case.columns, "tuning": "yes"}) for case in map(blind, training)]
        return cross_validate(entrant, list(map(blind, cases)), folds, protocol.seed, tuning, run_folds)
    labels = sorted({case.label for case in cases})
    return [[_respelled(result, labels) for result in run_model(model, cases, _outlines(entrant), blind)]]


def _respelled(result: Result, labels: Sequence[str]) -> Result:
    """A model's classes in the data's words; two that fall under one label add up."""
    chances: dict[str, float] = {}
    for name, p in result.prediction.probabilities.items():
        word = as_known_to(labels, name)
        chances[word] = chances.get(word, 0) + p
    label = as_known_to(labels, result.prediction.label)
    return replace(result, prediction=replace(result.prediction, label=label, probabilities=chances))


def _write(evaluation: Evaluation, out: Path) -> None:
    cases, folds = evaluation.cases, evaluation.folds
    places = [
        [
            {
                "image": case.image,
                "group": case.group,
                "repeat": repeat + 1,
                "fold": "test" if fold is None else fold + 1,
            }
            for case, fold in zip(cases, row, strict=True)
        ]
        for repeat, row in enumerate([[None] * len(cases)] if folds is None else folds.tolist())
    ]
    write_table(out / "folds.csv", list(places[0][0]), (place for repeat in places for place in repeat))
    rows = [
        {
            "method": standing.trial.name,
            **place,
            "truth": case.label,
            **prediction_row(result.prediction),
            **result.mask_scores,
        }
        for standing in evaluation.standings
        for repeat, results in zip(places, standing.trial.results, strict=False)
        for place, case, result in zip(repeat, cases, results, strict=True)
    ]
    write_table(out / "predictions.csv", list(dict.fromkeys(column for row in rows for column in row)), rows)
    write_json(out / "metrics.json", evaluation.as_json())
    write_evaluation_report(evaluation, out / "report.html")
