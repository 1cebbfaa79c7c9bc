"""`cutis analyze`: photos in; results, masks and a report out."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cutis.batch import Batch, Item, Outcome, find_items, joining, run_batch
from cutis.errors import InputError
from cutis.learn.bundled import model_file
from cutis.learn.data.isic import IMAGE_COLUMNS
from cutis.lesions import bundled
from cutis.lesions.analysis import Analysis, Kind, analyze, check_options
from cutis.lesions.history import History, check_columns
from cutis.photo.colour import to_lab
from cutis.photo.drawing import encode
from cutis.photo.folders import NameIndex
from cutis.photo.model import Photo
from cutis.places import in_full, place
from cutis.reports.lesions import report_details, write_lesion_report
from cutis.tables.reader import Row, read_table
from cutis.tables.writer import write_table

_COLUMNS = (
    "image status reason label kind p_malignant refer area_px area_mm2 diameter_mm asymmetry border colours "
    "colour_names skin_ita_degrees scale_source taken notes"
).split()


def analyze_files(
    inputs: Iterable[str | Path],
    out: str | Path,
    kind: Kind = "auto",
    mm_per_px: float | None = None,
    metadata: str | Path | None = None,
    cluster: str | None = None,
) -> Batch:
    """Analyse files and folders into `out`: `results.csv`, `masks/` and `report.html`.

    Inputs and `out` may be `s3://` addresses. `cluster` is the address of a Dask scheduler.
    """
    check_options(kind, mm_per_px)
    # OpenCV builds a table for the first conversion, which can happen while the models load.
    threading.Thread(target=to_lab, args=[np.zeros((1, 1, 3), np.uint8)]).start()
    target = place(out)
    items = find_items(inputs, target)
    rows = metadata_rows(Path(metadata), items) if metadata else {}
    histories = {image: History.from_columns(row.cells, row.origin) for image, row in rows.items()}
    items = [replace(item, given=histories.get(item.image)) for item in items]
    models, has_table = [model_file(name).digest for name in bundled.NAMES], bool(rows)

    def work(item: Item, photo: Photo) -> Outcome:
        history = item.given
        result = analyze(photo, kind, mm_per_px, history)
        notes = [*result.notes, *["The metadata table has no row for this photo."] * (has_table and not history)]
        masks = {"masks": encode(result.outline.image(), ".png")} if result.outline else {}
        return Outcome(_row(result) | {"notes": " ".join(notes)}, report_details(result, history), masks)

    with joining(cluster) as workers:
        batch = run_batch(items, target, work, lambda item: (models, kind, mm_per_px, has_table, item.given), workers)
    for row in batch.rows:
        if row["status"] == "error" and (history := histories.get(row["image"])) and history.red_flags:
            row |= {"refer": True, "reason": f"{row['reason']} {history.red_flag_advice}"}
    classes = {name for model in ("dermoscopy", "closeup") for name in model_file(model).card.classes}
    write_table(target / "results.csv", [*_COLUMNS, *(f"p_{name}" for name in sorted(classes))], batch.rows)
    write_lesion_report(batch)
    return batch


def metadata_rows(path: Path, items: Sequence[Item]) -> dict[str, Row]:
    """Each photo's row. The table may list other photos too, but must list one of these."""
    table = read_table(path, IMAGE_COLUMNS)
    check_columns(table.columns, path.name)
    by_path = {in_full(item.path).as_posix(): item.image for item in items}
    by_name, by_ending = NameIndex(item.image for item in items), NameIndex(by_path)
    rows: dict[str, Row] = {}
    column = table.find(IMAGE_COLUMNS) or ""
    # A row that gives a photo's real folder outranks one that only shares its file name.
    for find in (lambda written: by_path.get(by_ending.find(written) or ""), by_name.find):
        matched: dict[str, Row] = {}
        for row in table.rows:
            try:
                image = find(row.cells[column])
                if image and image not in rows and matched.setdefault(image, row) is not row:
                    raise InputError(f"{image} has a row already, {matched[image].origin}")
            except InputError as error:
                raise InputError(f"{row.origin}: {error}.") from None
        rows |= matched
    if not rows:
        raise InputError(f'{path.name}: no row names one of the photos; the first has "{table.rows[0].cells[column]}".')
    return rows


def _row(result: Analysis) -> dict[str, Any]:
    row: dict[str, Any] = {
        name: getattr(result, name)
        for name in ("status", "reason", "label", "kind", "p_malignant", "refer", "scale_source")
    }
    row["taken"] = result.photo.taken.isoformat() if result.photo.taken else None
    if measures := result.measures:
        row |= {name: getattr(measures, name) for name in _COLUMNS if hasattr(measures, name)}
        row |= {"colours": len(measures.colours), "colour_names": "; ".join(measures.colours)}
    return row | {f"p_{name}": p for name, p in result.probabilities.items()}
