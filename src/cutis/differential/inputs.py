"""Turn a table's cells into numbers, the same way in training and in use."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cutis.arrays import Array
from cutis.differential.findings import CLINICAL, FINDINGS, read_value
from cutis.differential.tables import NOT_INPUTS
from cutis.errors import InputError, UsageError
from cutis.learn.data.case import Cases
from cutis.tables.reader import column_key
from cutis.tables.values import as_grade, as_number, as_yes_no, is_unknown, word_key

MAX_WORDS = 50
_GROUPED_NUMBER = re.compile(r"[+-]?\d{1,3}([\s.,'’]\d{3})+([.,]\d+)?")


@dataclass(frozen=True)
class Inputs:
    columns: Sequence[str]
    words: Mapping[str, Sequence[str]]
    """For each nominal column, its words. A word's number is its place."""

    def __post_init__(self) -> None:
        """A model file gives these too."""
        for names in (self.columns, *self.words.values()):
            if isinstance(names, str) or len({name for name in names if isinstance(name, str)}) < max(len(names), 1):
                raise InputError("the names of its columns or words are damaged")

    @classmethod
    def of(cls, cases: Cases, chosen: str) -> "Inputs":
        """`chosen` is `all`, `clinical`, or names joined by `+`."""
        columns = [name for name in cases[0].columns if name not in NOT_INPUTS]
        if chosen != "all":
            wanted = [c for c in CLINICAL if c in columns] if chosen == "clinical" else chosen.split("+")
            if missing := [name for name in wanted if column_key(name) not in columns]:
                raise UsageError(f'There is no column "{missing[0]}". There are: {", ".join(columns)}.')
            columns = list(dict.fromkeys(map(column_key, wanted)))
        if not columns:
            raise InputError(f"{cases[0].path.name}: no column is left to learn from.")
        if set(columns) <= set(FINDINGS):
            return cls(columns, {})
        return cls(columns, {name: words for name in columns if (words := _words_of(cases, name))})

    @property
    def are_findings(self) -> bool:
        return set(self.columns) <= set(FINDINGS) and not self.words

    def encode(self, rows: Sequence[Mapping[str, str]]) -> tuple[Array, dict[int, str]]:
        """(rows, columns) with NaN for what is unknown, and the first fault of each row that has one."""
        matrix, faults, findings = np.empty((len(rows), len(self.columns))), dict[int, str](), self.are_findings
        for place, column in enumerate(self.columns):
            texts = [row.get(column, "") for row in rows]
            values = dict.fromkeys(texts, np.nan)
            wrong = {}
            for text in values:
                try:
                    value = read_value(column, text) if findings else self._read(column, text)
                    values[text] = np.nan if value is None else value
                except ValueError as error:
                    wrong[text] = f"column {column}: {error}."
            matrix[:, place] = [values[text] for text in texts]
            faults = {index: wrong[text] for index, text in enumerate(texts if wrong else ()) if text in wrong} | faults
        return matrix, faults

    def matrix_of(self, cases: Cases) -> Array:
        matrix, faults = self.encode([case.columns for case in cases])
        if faults:
            raise InputError("\n".join(f"{cases[index].origin}, {faults[index]}" for index in sorted(faults)[:20]))
        return matrix

    def _read(self, column: str, text: str) -> float | None:
        if column not in self.words:
            return _as_quantity(text)
        if is_unknown(text):
            return None
        words = self.words[column]
        return words.index(word_key(text)) if word_key(text) in words else len(words)


@lru_cache(maxsize=4096)
def _as_quantity(text: str) -> float | None:
    for read in (as_grade, as_yes_no):
        with suppress(ValueError):
            return None if (value := read(text)) is None else float(value)
    return as_number(text)


def _words_of(cases: Cases, column: str) -> list[str]:
    """Empty for a column of numbers. One that is mostly numbers has slips in it, which `encode` then names."""
    texts, numbers = Counter(case.columns[column] for case in cases), 0
    known = {text: count for text, count in texts.items() if not is_unknown(text)}
    for text, count in known.items():
        try:
            numbers += count * (_as_quantity(text) is not None and word_key(text) != "none")
        except ValueError:  # "1 200" is a number to mend, and must not become a word
            numbers += count * bool(_GROUPED_NUMBER.fullmatch(text))
    if numbers >= 0.8 * sum(count for text, count in known.items() if word_key(text) != "none"):
        return []
    if len(words := sorted(set(map(word_key, known)))) > MAX_WORDS:
        raise InputError(
            f'{cases[0].path.name}: column "{column}" has {len(words)} different words, and the limit is '
            f"{MAX_WORDS}. If it names cases, call it `id`; if it is free text, take it out."
        )
    return words
