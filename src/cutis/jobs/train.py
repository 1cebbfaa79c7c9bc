"""`cutis train`: a data set in, a model file out."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from cutis.errors import InputError, UsageError
from cutis.jobs.datasets import Paths, Selection, as_paths, load_data, load_table, visible_columns
from cutis.jobs.evaluate import bundled_overlap, figures_of
from cutis.learn.data.case import Cases
from cutis.learn.data.checks import fingerprints_of
from cutis.learn.model import Method, Model
from cutis.learn.model_file import Card, ModelFile, Source, pack
from cutis.methods import METHODS, make_method, settings_of


def train(
    method: str,
    data: Paths,
    out: str | Path,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    history: bool = False,
    selection: Selection | None = None,
    kind: str = "not stated",
    warn: Callable[[str], None] = lambda _: None,
) -> Card:
    """Train on the `train` rows, or on all, and put the other rows' figures on the card.

    `warn` hears what the checks found, before training starts.
    """
    out = Path(out)
    if method not in METHODS:
        raise UsageError(f'There is no method "{method}" to train. There are: {", ".join(METHODS)}.')
    if out.is_dir() or (out.exists() and out.suffix != ".cutis"):
        raise UsageError(f"{out} exists and is not a model. Name a file such as my-model.cutis.")
    out.parent.mkdir(parents=True, exist_ok=True)
    trainer = make_method(method, settings)
    if not trainer.makes_a_file:
        raise UsageError(f"{method} is only a comparator for `cutis evaluate`; it makes no model file.")
    dataset = load_table(data, selection) if trainer.reads_tables else load_data(data, trainer.outlines, selection)
    kind = "table" if trainer.reads_tables else kind
    cases = dataset.split(training=True)
    if not cases:
        raise InputError(f"{dataset.name}: no row's split is `train`.")
    for warning in dataset.warnings + bundled_overlap(cases):
        warn(warning)
    model = trainer.fit([visible_columns(case, history) for case in cases], seed)
    options = [f"--set={key}={value}" for key, value in (settings or {}).items()] + ["--history"] * history
    if selection:
        options += [f"--where={column}={value}" for column, value in selection.where.items()]
        options += [f"--share={selection.share}"] * (selection.share != Selection.share)
    names = [path.resolve().name for path in as_paths(data)]  # a model may be shared, so no private paths
    command = shlex.join(["cutis", "train", method, *names, f"--out={out.name}", f"--seed={seed}", *options])
    file = model_file(method, trainer, model, cases, dataset.name, command, seed, kind)
    file.save(out)  # before testing, so that a fault there cannot cost the training
    tested = [case for case in dataset.split(training=False) if "split" in case.columns]
    figures = {f"{dataset.name}, {len(tested)} cases held out": figures_of(model, tested, history)} if tested else {}
    limits = [] if tested else ["Not tested yet: run `cutis evaluate` on other people's cases."]
    file = replace(file, card=replace(file.card, figures=figures, limits=limits))
    file.save(out)
    return file.card


def model_file(
    name: str, method: Method, model: Model, cases: Cases, data_name: str, command: str, seed: int, kind: str
) -> ModelFile:
    by_source = defaultdict(list)
    for case in cases:
        by_source[case.columns.get("source", data_name)].append(case.group)
    sources = [Source(source, len(groups), len(set(groups))) for source, groups in by_source.items()]
    card = Card(name, list(model.classes), kind, sources, command, seed, settings_of(method), model.holds_cases)
    return ModelFile(card, model.parts() | {"fingerprints.npz": pack(fingerprints=fingerprints_of(cases))})
