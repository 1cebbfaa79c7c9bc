"""The rows of an xlsx file, as Excel shows them."""

import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import openpyxl

from cutis.errors import InputError
from cutis.tables.containers import unzip

_FORMULA = re.compile(rb"[<:]f[ >/]")
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")


def sheet_rows(content: bytes, most_bytes: int, top: int, is_known: Callable[[str], bool]) -> Iterator[list[str]]:
    """Of the visible sheet whose `top` rows hold a known heading, or else of the only one that holds anything."""
    parts, checked = unzip(content, most_bytes), io.BytesIO()
    if any(b"<!ENTITY" in part for part in parts.values()):
        raise InputError("it defines XML entities, which no spreadsheet does")
    with zipfile.ZipFile(checked, "w") as archive:  # so that openpyxl inflates nothing by itself
        for name, part in parts.items():
            archive.writestr(name, part)
    tops = {
        sheet: [str(value) for row in islice(sheet.values, top) for value in row if value is not None]
        for sheet in _visible_sheets(checked, formulas=False).values()
    }
    filled = [sheet for sheet in tops if any(map(is_known, tops[sheet]))] or [sheet for sheet in tops if tops[sheet]]
    if len(filled) > 1:
        names = ", ".join(sheet.title for sheet in filled)
        raise InputError(f"several sheets hold data ({names}). Save the one to use alone")
    for sheet in filled:
        xml = parts[sheet._worksheet_path]
        rows = sheet.values
        if _FORMULA.search(xml):
            rows = _computed(sheet, _visible_sheets(checked, formulas=True)[sheet.title])
        merged = [openpyxl.utils.range_boundaries(cells.decode()) for cells in _MERGED.findall(xml)]
        yield from _unmerged(rows, merged)


def _visible_sheets(file: io.BytesIO, formulas: bool) -> dict[str, Any]:
    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which are not read
    book = openpyxl.load_workbook(file, read_only=True, data_only=not formulas)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some writers state a wrong size, which would cut rows off
    return {sheet.title: sheet for sheet in book.worksheets if sheet.sheet_state == "visible"}


def _computed(results: Any, formulas: Any) -> Iterator[list[Any]]:
    """A program other than a spreadsheet saves a formula with no result, which would read as a blank."""
    for row, written in zip(results.rows, formulas.rows, strict=True):
        for cell, source in zip(row, written, strict=True):
            if source.data_type == "f" and cell.value is None and cell.data_type != "str":
                raise InputError(
                    f"the formula in {source.coordinate} has no result. Open the file in a spreadsheet and save it"
                )
        yield [cell.value for cell in row]


def _unmerged(rows: Iterator[Any], merged: list[tuple[int, int, int, int]]) -> Iterator[list[str]]:
    """A cell merged downward, such as one patient's id beside three photos, holds for each of its rows.

    Rows are padded, since a cell's place is certain here and blank cells at the end are not saved.
    """
    ends = {(top, left - 1): bottom for left, top, _, bottom in merged if bottom > top}
    carried, width = dict[int, tuple[str, int]](), 0
    for number, values in enumerate(rows, 1):
        cells = ["" if value is None else str(value) for value in values]
        width = max(width, len(cells))
        cells += [""] * (width - len(cells))
        if ends and any(cells):
            for column, cell in enumerate(cells):
                if (number, column) in ends:
                    carried[column] = cell, ends[number, column]
                elif column in carried and number <= carried[column][1]:
                    cells[column] = carried[column][0]
        yield cells
