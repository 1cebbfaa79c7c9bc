"""Load and check the data that `train` and `evaluate` are given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from cutis.errors import UsageError
from cutis.learn.data.case import Case
from cutis.learn.data.checks import checked
from cutis.learn.data.layouts import Dataset, joined, read_dataset
from cutis.lesions.classes import merged
from cutis.lesions.history import FACT_OF_COLUMN
from cutis.tables.reader import column_key
from cutis.tables.values import word_key

Paths = str | Path | Sequence[str | Path]


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | Path) else list(map(Path, paths))


@dataclass(frozen=True)
class Selection:
    """Which of a data set's rows and masks to use."""

    where: Mapping[str, str] = field(default_factory=dict)
    """Only rows with these values in these columns."""
    share: float = 0.5
    """Where several raters drew a photo, the share of them that must have marked a pixel."""
    skip_bad: bool = False


def load_data(paths: Paths, needs_masks: bool = False, selection: Selection | None = None) -> Dataset:
    """One or more data sets as checked cases. Where their classes differ in width, the wider is used."""
    selection = selection or Selection()
    sets = [read_dataset(path, selection.share) for path in as_paths(paths)]
    dataset = joined(sets)
    for column, value in selection.where.items():
        kept = [case for case in dataset.cases if word_key(case.columns.get(column_key(column), "")) == word_key(value)]
        if not kept:
            raise UsageError(f'No row of {dataset.name} has "{value}" in a column "{column}".')
        dataset = replace(dataset, cases=kept)
    dataset = checked(dataset, needs_masks, selection.skip_bad)
    if len(sets) == 1:
        return dataset
    wider = merged({case.label for case in dataset.cases})
    renamed = [f"{narrow} counts as {wide}." for narrow, wide in sorted(wider.items()) if narrow != wide]
    cases = [case.changed(label=wider[case.label]) for case in dataset.cases]
    return replace(dataset, cases=cases, warnings=dataset.warnings + renamed)


def visible_columns(case: Case, history: bool) -> Case:
    """The case as a method may see it: with its source and side, and its age, site and symptoms if asked."""
    visible = {"source", "side", *(FACT_OF_COLUMN if history else ())}
    return case.changed(columns={name: text for name, text in case.columns.items() if name in visible})
