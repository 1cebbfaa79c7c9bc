"""Read a table of cases: the findings of the six diseases, or any other labelled table."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from cutis.differential.findings import FINDINGS, disease_named, finding_named, read_value
from cutis.errors import InputError
from cutis.learn.data.layouts import LABEL_COLUMNS, PERSON_COLUMNS
from cutis.tables.reader import HEADER_WITHIN_ROWS, Line, Table, column_key, find_header, read_lines, table_under
from cutis.tables.values import as_number

CLASS_COLUMNS = (*LABEL_COLUMNS, "classification", "disease", "target", "class_code", "outcome")
_IDS = "id case case_id case_no record record_id row no number name mrn patient_no patient_name patient_number"
ID_COLUMNS = (*_IDS.split(), "sample", "sample_id", *PERSON_COLUMNS)
NOT_INPUTS = {*CLASS_COLUMNS, *ID_COLUMNS, *"split source note notes remark remarks comment comments".split()}
_FINDINGS_AT_LEAST = 8
_SURE_DECIMAL = re.compile(r"[+-]?\d+(?:\.\d{3})*([.,])(\d\d?|\d{4,})")


@dataclass(frozen=True)
class CaseTable:
    table: Table
    of_findings: bool
    """Whether its columns are findings, which then have their standard names."""

    @property
    def id_columns(self) -> list[str]:
        return [name for name in self.table.columns if name in ID_COLUMNS]


def read_findings(path: Path) -> CaseTable:
    """The UCI file as published, or a table whose columns name findings in any order."""
    lines = read_lines(path, _is_finding)
    return _as_findings(path, lines, find_header(lines, _is_finding))


def read_cases(path: Path, columns: Collection[str] = CLASS_COLUMNS) -> CaseTable:
    """A table of findings if it is one, or else any table whose header names one of `columns`."""
    lines = read_lines(path, lambda key: key in columns or _is_finding(key))
    header = find_header(lines, lambda key: key in columns or _is_finding(key))
    if header is None:
        if _published_from(lines) is None:
            raise InputError(f'{path.name}: no column is named "{next(iter(columns))}".')
        return _as_findings(path, lines, None)
    names = [name for name in map(column_key, lines[header].cells) if name and name not in NOT_INPUTS]
    if sum(map(_is_finding, names)) >= min(_FINDINGS_AT_LEAST, max(len(names), 1)):
        return _as_findings(path, lines, header)
    _check_one_decimal_mark(path, lines[header + 1 :])
    return CaseTable(table_under(path, lines[header].cells, lines[header + 1 :]), False)


def _check_one_decimal_mark(path: Path, lines: Sequence[Line]) -> None:
    """Where 12,5 has a decimal comma, 1.200 is probably not 1.2."""
    cells_seen = {cell for line in lines for cell in line.cells}
    if {sure[1] for cell in cells_seen if (sure := _SURE_DECIMAL.fullmatch(cell))} == {","}:
        for number, cells in lines:
            if grouped := [cell for cell in cells if re.fullmatch(r"[+-]?[1-9]\d{0,2}\.\d{3}", cell)]:
                raise InputError(
                    f'{path.name}, row {number}: "{grouped[0]}" could be thousands or a decimal, since other numbers '
                    "have a decimal comma. Write numbers without separators for thousands."
                )


def label_of(cells: dict[str, str], cases: CaseTable) -> str:
    label = cells.get(cases.table.find(CLASS_COLUMNS) or "", "")
    return disease_named(label) if cases.of_findings else label


def _is_finding(heading: str) -> bool:
    return finding_named(heading) is not None


def _as_findings(path: Path, lines: Sequence[Line], header: int | None) -> CaseTable:
    if header is None:
        if (first := _published_from(lines)) is None:
            raise InputError(
                f"{path.name}: no column names a finding, such as erythema. With no header, each row needs "
                f"the UCI file's 34 values and may end in the class; row {lines[0].number} has {len(lines[0].cells)}."
            )
        names, body = [*FINDINGS, "class"][: _width(lines[first:])], lines[first:]
        _check_published(path, body, len(names))
    else:
        number, headings = lines[header]
        names, body = [finding_named(heading) or heading for heading in headings], lines[header + 1 :]
        for place, (heading, name) in enumerate(zip(headings, names, strict=True)):
            unnamed = not column_key(heading) and place and any(any(line.cells[place : place + 1]) for line in body)
            if unnamed or (column_key(heading) and name not in FINDINGS and column_key(name) not in NOT_INPUTS):
                raise InputError(
                    f'{path.name}, row {number}, column {place + 1}: "{heading}" matches no finding. '
                    f"Rename it or take it out. The findings are: {', '.join(FINDINGS)}."
                )
        if not column_key(names[0]) and "id" not in map(column_key, names):  # as R and pandas write row names
            names[0] = "id" if any(line.cells[0] for line in body) else ""
    if short := next((line for line in body if header is not None and _is_cut(line, names)), None):
        raise InputError(
            f"{path.name}, row {short.number}: {len(short.cells)} values under {len(names)} columns, so they may "
            "have shifted. Leave an unknown finding blank, and keep its separator."
        )
    return CaseTable(table_under(path, names, [line for line in body if _is_a_case(line, names)]), True)


def _is_a_case(line: Line, names: Sequence[str]) -> bool:
    """Not a rule of dashes under the header, nor a spreadsheet's totals. "Sum" with grades could be a name."""
    graded = any(cell for name, cell in zip(names, line.cells, strict=False) if name in FINDINGS[:-1])
    first = column_key(line.cells[0])
    is_total = first in ("total", "totals", "average") or (first in ("sum", "mean") and not graded)
    return bool("".join(line.cells).strip("-–_=")) and not is_total


def _is_cut(line: Line, names: Sequence[str]) -> bool:
    return any(name in FINDINGS for name in names[len(line.cells) :])


def _width(lines: Sequence[Line]) -> int:
    return len(FINDINGS) + any(any(line.cells[len(FINDINGS) :]) for line in lines)


def _published_from(lines: Sequence[Line]) -> int | None:
    """The first row of values in a file with no header, below any title."""
    for index, (_, cells) in enumerate(lines[:HEADER_WITHIN_ROWS]):
        if len(cells) >= len(FINDINGS) and sum(_is_value(text) for text in cells if text) > 2:
            return index
        if sum(map(_is_value, filter(None, cells))) > 2:
            break
    return None


def _is_value(text: str) -> bool:
    try:
        read_value("age", text)
    except ValueError:
        return column_key(text) in ("absent", "mild", "moderate", "severe")
    return True


def _check_published(path: Path, lines: Sequence[Line], width: int) -> None:
    """With no header, a value out of place shifts every finding after it."""
    for number, cells in lines:
        if len(cells) < width or any(cells[width:]):
            raise InputError(f"{path.name}, row {number}: {len(cells)} values, where {width} are expected.")
        if width > len(FINDINGS) and _is_past_six(cells[width - 1]):
            raise InputError(
                f'{path.name}, row {number}, column {width}: "{cells[width - 1]}" is no class from 1 to 6. '
                "If the first column is an id, add a header row."
            )


def _is_past_six(label: str) -> bool:
    try:
        return (as_number(label) or 0) > 6
    except ValueError:
        return False
