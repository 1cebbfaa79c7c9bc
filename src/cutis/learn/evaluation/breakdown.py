"""Divide the tested cases by a column, to see for whom a method works."""

from collections import defaultdict

import numpy as np

from cutis.errors import UsageError
from cutis.learn.data.case import Cases
from cutis.tables.reader import column_key
from cutis.tables.values import as_number, commonest_spellings, is_unknown

MOST_VALUES = 50
_MOST_NUMBERS = 10


def divide(cases: Cases, column: str) -> dict[str, list[int]]:
    """The cases' indices by value. Numbers with many values fall into quarters."""
    key = column_key(column)
    if not any(key in case.columns for case in cases):
        known = dict.fromkeys(name for case in cases for name in case.columns)
        raise UsageError(f'There is no column "{column}" to break down by. There are: {", ".join(known)}.')
    written = {index: case.columns.get(key, "") for index, case in enumerate(cases)}
    known_values = {index: text for index, text in written.items() if not is_unknown(text)}
    try:
        names = _number_names({index: as_number(text) or 0.0 for index, text in known_values.items()})
    except ValueError:
        spellings = commonest_spellings(known_values.values())
        names = dict(sorted(((i, spellings[text]) for i, text in known_values.items()), key=lambda pair: pair[1]))
    parts = defaultdict(list)
    for index, name in (names | {index: "unknown" for index in written if index not in names}).items():
        parts[name].append(index)
    if len(parts) > MOST_VALUES:
        raise UsageError(f'Column "{column}" has {len(parts)} values; a breakdown takes {MOST_VALUES} at most.')
    return parts


def _number_names(numbers: dict[int, float]) -> dict[int, str]:
    ordered = sorted(numbers, key=numbers.__getitem__)
    if len(set(numbers.values())) <= _MOST_NUMBERS:
        return {index: f"{numbers[index]:g}" for index in ordered}
    values = np.array([numbers[index] for index in ordered])
    quarters = np.searchsorted(np.quantile(values, [0.25, 0.5, 0.75]), values)
    spans = {q: f"{values[quarters == q].min():g} to {values[quarters == q].max():g}" for q in set(quarters)}
    return {index: spans[quarter] for index, quarter in zip(ordered, quarters, strict=True)}
