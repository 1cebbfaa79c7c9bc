"""The one reader for CSV, TSV and xlsx."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from cutis.errors import InputError, naming_faults

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
MAX_BYTES = 500_000_000
MAX_CELLS, MAX_ROWS, MAX_COLUMNS = 50_000_000, 2_000_000, 20_000
HEADER_WITHIN_ROWS = 50


class Line(NamedTuple):
    number: int
    cells: list[str]


@dataclass(frozen=True)
class Row:
    origin: str
    """Such as `labels.csv, row 14`, for messages."""
    cells: dict[str, str]


@dataclass(frozen=True)
class Table:
    columns: tuple[str, ...]
    """Names as `column_key` spells them."""
    rows: list[Row]

    def find(self, names: Sequence[str]) -> str | None:
        """The first of `names` that is a column."""
        return next((name for name in names if name in self.columns), None)


def column_key(name: str) -> str:
    """`Patient ID`, `patient-id` and `patient_id ` are one name."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", name).casefold()).strip("_")


def read_table(path: Path, key_columns: Sequence[str]) -> Table:
    """Read the table under the row that names one of `key_columns`, whatever stands above it."""
    lines = read_lines(path, key_columns.__contains__)
    header = find_header(lines, key_columns.__contains__)
    if header is None:
        raise InputError(
            f'{path.name}: no column is named "{key_columns[0]}". '
            f"The first row holds: {', '.join(lines[0].cells)[:200]}."
        )
    return table_under(path, lines[header].cells, lines[header + 1 :])


def find_header(lines: Sequence[Line], is_known: Callable[[str], bool]) -> int | None:
    """The fullest of the top lines that name a known column: a title may name one too."""
    named = [
        index
        for index, line in enumerate(lines[:HEADER_WITHIN_ROWS])
        if any(is_known(column_key(cell)) for cell in line.cells)
    ]
    return max(named, key=lambda index: sum(map(bool, lines[index].cells)), default=None)


def table_under(path: Path, header: Sequence[str], lines: Sequence[Line]) -> Table:
    keys = [column_key(name) for name in header]
    if twice := [key for key, count in Counter(keys).items() if key and count > 1]:
        raise InputError(f'{path.name}: two columns are named "{twice[0]}".')
    if not lines:
        raise InputError(f"{path.name}: the table has a header and no rows.")
    with naming_faults(path.name):
        _check_size(len(lines), len(keys), len(lines) * len(keys))
    rows = []
    for number, cells in lines:
        origin = f"{path.name}, row {number}"
        if any(cells[len(keys) :]):
            raise InputError(
                f"{origin}: {len(cells)} values under {len(keys)} columns. "
                "A value that holds the separator needs quotes around it."
            )
        padded = cells + [""] * (len(keys) - len(cells))
        rows.append(Row(origin, {key: cell for key, cell in zip(keys, padded, strict=False) if key}))
    return Table(tuple(filter(None, keys)), rows)


def read_lines(path: Path, is_known: Callable[[str], bool]) -> list[Line]:
    """Every row that holds something, numbered as a spreadsheet shows it, with cells trimmed.

    Of a workbook's sheets, the one that names a known column is read.
    """
    lines, cells_read = [], 0
    is_workbook = path.suffix.lower() == ".xlsx"
    with naming_faults(
        path.name if path.exists() else path, f"not a readable {'xlsx file' if is_workbook else 'table'}"
    ):
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"a table may have {MAX_BYTES // 10**6} MB at most")
        for number, cells in enumerate(_sheet_rows(path, is_known) if is_workbook else _text_rows(path), 1):
            _check_size(number, len(cells), cells_read := cells_read + len(cells))
            if any(trimmed := [unicodedata.normalize("NFC", cell).strip().strip("\0") for cell in cells]):
                lines.append(Line(number, trimmed))
        if not lines:
            raise InputError("the file is empty")
    return lines


def _check_size(rows: int, columns: int, cells: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or cells > MAX_CELLS:
        raise InputError(f"a table may have {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells at most")


def _text_rows(path: Path) -> Iterator[list[str]]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError('not UTF-8 text. Save it as "CSV UTF-8" or as xlsx') from None

    def regularity(separator: str) -> tuple[int, int]:
        top = csv.reader(io.StringIO(text[:100_000]), delimiter=separator, skipinitialspace=True)
        widths = Counter(len(cells) for cells in islice(top, 200) if len(cells) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    separator = max(",;\t|", key=regularity)
    _check_size(text.count("\n"), 0, text.count(separator))  # before any memory is spent on the cells
    # Strict, because an unclosed quote would otherwise swallow the rows below it.
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        yield from reader
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: check the quotes ({error})") from None


def _sheet_rows(path: Path, is_known: Callable[[str], bool]) -> Iterator[list[str]]:
    from cutis.tables.workbook import sheet_rows

    return sheet_rows(path.read_bytes(), MAX_BYTES, HEADER_WITHIN_ROWS, lambda cell: is_known(column_key(cell)))
