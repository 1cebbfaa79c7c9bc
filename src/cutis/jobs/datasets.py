"""Load and check the data that `train` and `evaluate` are given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from cutis.differential.tables import CLASS_COLUMNS, NOT_INPUTS, label_of, read_cases
from cutis.errors import InputError, UsageError
from cutis.learn.data.case import Case
from cutis.learn.data.checks import checked
from cutis.learn.data.layouts import Dataset, joined, person_of, read_dataset, split_of
from cutis.lesions.classes import merged
from cutis.lesions.history import FACT_OF_COLUMN
from cutis.tables.reader import TABLE_SUFFIXES, column_key
from cutis.tables.values import commonest_spellings, is_unknown, word_key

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
    dataset = checked(_where(joined(sets), selection), needs_masks, selection.skip_bad)
    if len(sets) == 1:
        return dataset
    wider = merged({case.label for case in dataset.cases})
    renamed = [f"{narrow} counts as {wide}." for narrow, wide in sorted(wider.items()) if narrow != wide]
    cases = [case.changed(label=wider[case.label]) for case in dataset.cases]
    return replace(dataset, cases=cases, warnings=dataset.warnings + renamed)


def load_table(paths: Paths, selection: Selection | None = None) -> Dataset:
    """A labelled table as cases. With no column of person ids, each row is its own person."""
    path, *others = as_paths(paths)
    if path.is_dir():
        found = [file for file in sorted(path.iterdir()) if file.suffix.lower() in (*TABLE_SUFFIXES, ".data")]
        found = [file for file in found if file.suffix == ".data" or file.stem.casefold() == "labels"] or found
        path, *others = [*found, *others] or [path]
    if others:
        raise UsageError(f"Methods for tables take one table, but there are {path.name} and {others[0].name}.")
    source = read_cases(path)
    written = [label_of(row.cells, source) for row in source.table.rows]
    labels, cases = commonest_spellings(written), []
    for number, (row, label) in enumerate(zip(source.table.rows, written, strict=True), 1):
        try:
            columns, person = row.cells | split_of(row), person_of(row) or f"row {number}"
        except InputError as error:
            raise InputError(f"{row.origin}: {error}.") from None
        if not is_unknown(label):
            cases.append(Case(str(number), path, labels[label], person, columns, origin=row.origin, is_row=True))
    if not cases:
        raise InputError(f"{path.name}: no row has a label. Cutis looks for a column named {', '.join(CLASS_COLUMNS)}.")
    warnings = [f"Left out {len(written) - len(cases)} rows with no label."] * (len(cases) < len(written))
    return _where(Dataset(path.name, cases, warnings=warnings), selection or Selection())


def _where(dataset: Dataset, selection: Selection) -> Dataset:
    for column, value in selection.where.items():
        kept = [case for case in dataset.cases if word_key(case.columns.get(column_key(column), "")) == word_key(value)]
        if not kept:
            raise UsageError(f'No row of {dataset.name} has "{value}" in a column "{column}".')
        dataset = replace(dataset, cases=kept)
    return dataset


def visible_columns(case: Case, history: bool) -> Case:
    """The case as a method may see it: with its source and side, and its age, site and symptoms if asked."""
    if case.is_row:
        return case.changed(columns={name: text for name, text in case.columns.items() if name not in NOT_INPUTS})
    visible = {"source", "side", *(FACT_OF_COLUMN if history else ())}
    return case.changed(columns={name: text for name, text in case.columns.items() if name in visible})
