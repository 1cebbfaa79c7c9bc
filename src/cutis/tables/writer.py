"""Write CSV in which no text can become a spreadsheet formula."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import TextIO

from cutis.files import replacing
from cutis.places import Place

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_table(path: Place, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    """A missing or None value is an empty cell, and booleans are `true` and `false`."""
    with (
        replacing(path) as temporary,
        temporary.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        _write(file, columns, rows)


def table_text(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    _write(file := io.StringIO(), columns, rows)
    return file.getvalue()


def _write(file: TextIO, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    writer = csv.writer(file)
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)


def _cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return f"'{value}" if value.lstrip(" ").startswith(_FORMULA_STARTS) else value
    return f"{value:.6g}" if isinstance(value, float) else str(value)
