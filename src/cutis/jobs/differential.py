"""`cutis differential`, and `cutis predict` for models that read tables."""

from collections import Counter
from datetime import date
from pathlib import Path
from typing import Any

from cutis.batch import Batch
from cutis.differential.findings import CLINICAL, FINDINGS, in_words
from cutis.differential.model import TableModel
from cutis.differential.ranking import Differential, differentials
from cutis.differential.tables import read_cases, read_findings
from cutis.errors import InputError, UsageError
from cutis.methods import load_model, read_model_file
from cutis.reports.pages import MOST_SHEETS, write_page
from cutis.tables.writer import write_table

_REASONS = ("findings_for", "findings_against", "next_finding")


def differential_file(table: str | Path, out: str | Path, model: str | Path = "differential") -> Batch:
    """Rank each row's classes; write `results.csv` and `report.html` into `out`."""
    path, out, file = Path(table), Path(out), read_model_file(model)
    if not isinstance(loaded := load_model(file), TableModel):
        raise UsageError(f"{model} is a model for photos, not for tables.")
    if path.resolve() == (out / "results.csv").resolve():
        raise UsageError(f"The results would overwrite {path}. Choose another --out.")
    inputs = loaded.inputs
    cases = read_findings(path) if inputs.are_findings else read_cases(path, inputs.columns)
    if not inputs.are_findings and (absent := [name for name in inputs.columns if name not in cases.table.columns]):
        raise InputError(f'{path.name}: the model needs a column "{absent[0]}". Its cells may be blank.')
    matrix, faults = inputs.encode([row.cells for row in cases.table.rows])
    rows, sheets, ids = [], [], cases.id_columns
    for index, (source, result) in enumerate(zip(cases.table.rows, differentials(loaded, matrix), strict=True)):
        row: dict[str, Any] = {"row": index + 1} | {_kept_as(name): source.cells[name] for name in ids}
        row |= {"status": "error", "reason": f"{source.origin}, {faults[index]}"} if index in faults else _row(result)
        rows.append(row)
        if index < MOST_SHEETS:
            title = ", ".join([f"Case {index + 1}", *filter(None, (source.cells[name] for name in ids))])
            sheets.append((title, row, None if index in faults else result))
    columns = ["row", *map(_kept_as, ids), "status", "reason", "label", *(f"p_{c}" for c in loaded.classes), *_REASONS]
    write_table(out / "results.csv", columns, rows)
    write_page(
        out / "report.html",
        "differential.html",
        sheets=sheets,
        counts=Counter(row["status"] for row in rows),
        card=file.card,
        finding=in_words,
        needs_biopsy=set(FINDINGS) - set(CLINICAL),
        today=date.today(),
    )
    return Batch(out, rows)


def _kept_as(id_column: str) -> str:
    return "input_row" if id_column == "row" else id_column


def _row(result: Differential) -> dict[str, Any]:
    reasons = "; ".join(result.findings_for), "; ".join(result.findings_against), "".join(result.next_findings[:1])
    row = {"status": result.status, "reason": result.unsure, "label": result.label}
    return (
        row | {f"p_{name}": p for name, p in result.probabilities.items()} | dict(zip(_REASONS, reasons, strict=True))
    )
