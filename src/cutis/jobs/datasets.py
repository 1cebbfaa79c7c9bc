"""Load and check the data that `train` and `evaluate` are given."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cutis.learn.data.case import Case
from cutis.learn.data.checks import checked
from cutis.learn.data.layouts import Dataset, joined, read_dataset
from cutis.lesions.classes import merged
from cutis.lesions.history import FACT_OF_COLUMN

Paths = str | Path | Sequence[str | Path]


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | Path) else list(map(Path, paths))


def load_data(paths: Paths, needs_masks: bool = False, skip_bad: bool = False) -> Dataset:
    """One or more data sets as checked cases. Where their classes differ in width, the wider is used."""
    sets = [read_dataset(path) for path in as_paths(paths)]
    dataset = checked(joined(sets), needs_masks, skip_bad)
    if len(sets) == 1:
        return dataset
    wider = merged({case.label for case in dataset.cases})
    renamed = [f"{narrow} counts as {wide}." for narrow, wide in sorted(wider.items()) if narrow != wide]
    cases = [case.changed(label=wider[case.label]) for case in dataset.cases]
    return replace(dataset, cases=cases, warnings=dataset.warnings + renamed)


def visible_columns(case: Case, history: bool) -> Case:
    """The case as a method may see it: with its source, and its age, site and symptoms if asked."""
    visible = {"source", *(FACT_OF_COLUMN if history else ())}
    return case.changed(columns={name: text for name, text in case.columns.items() if name in visible})
