"""`cutis predict`: run one model over photos."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from cutis.batch import Batch, Item, Outcome, find_items, joining, run_batch
from cutis.errors import UsageError
from cutis.jobs.analyze import metadata_rows
from cutis.jobs.differential import differential_file
from cutis.jobs.portable import PortableModel
from cutis.learn.model import Prediction
from cutis.lesions.classes import p_malignant
from cutis.lesions.history import History
from cutis.methods import read_model_file
from cutis.photo.drawing import encode
from cutis.photo.model import Photo
from cutis.places import folder_for, on_disk, place
from cutis.tables.writer import write_table


def predict_files(
    model: str | Path,
    inputs: Iterable[str | Path],
    out: str | Path,
    metadata: str | Path | None = None,
    cluster: str | None = None,
) -> Batch:
    """Write `results.csv` into `out`, and `masks/` or `overlays/` if the model gives them. There is no quality gate.

    Inputs and `out` may be `s3://` addresses. `cluster` is the address of a Dask scheduler.
    """
    target, file = place(out), read_model_file(model)
    if file.card.kind == "table":
        table, *others = inputs
        if others:
            raise UsageError(f"{model} reads one table at a time.")
        if cluster is not None:
            raise UsageError(f"{model} reads a table, which takes no cluster.")
        with on_disk(place(table)) as path, folder_for(target) as folder:
            return replace(differential_file(path, folder, model), out=target)
    loaded = PortableModel(file)
    items = find_items(inputs, target)
    rows = metadata_rows(Path(metadata), items) if metadata else {}
    for row in rows.values():
        History.from_columns(row.cells, row.origin)
    items = [replace(item, given=rows[item.image].cells) if item.image in rows else item for item in items]

    def work(item: Item, photo: Photo) -> Outcome:
        prediction = loaded.model.predict(photo, item.given)
        outlines = {"masks": prediction.outline, "skin_masks": prediction.skin}
        masks = {folder: encode(outline.image(), ".png") for folder, outline in outlines.items() if outline}
        overlays = {} if prediction.overlay is None else {"overlays": encode(prediction.overlay, ".jpg")}
        return Outcome(prediction_row(prediction), pictures=masks | overlays)

    with joining(cluster) as workers:
        batch = run_batch(items, target, work, lambda item: (file.digest, item.given), workers)
    first = ["image", "status", "reason", "label", *(f"p_{name}" for name in loaded.model.classes)]
    columns = dict.fromkeys(first) | dict.fromkeys(column for row in batch.rows for column in row)
    write_table(target / "results.csv", list(columns), batch.rows)
    return batch


def prediction_row(prediction: Prediction) -> dict[str, Any]:
    row: dict[str, Any] = {
        "status": "unsure" if prediction.unsure else "ok",
        "reason": prediction.unsure,
        "label": prediction.label or None,
    }
    if prediction.refer is not None:
        row |= {"p_malignant": p_malignant(prediction.probabilities), "refer": prediction.refer}
    if prediction.outline:
        row["area_px"] = prediction.outline.area_px
        if prediction.skin and prediction.skin.area_px:
            row["affected_percent"] = 100 * prediction.outline.area_px / prediction.skin.area_px
    if prediction.neighbours:
        nearest = "; ".join(f"{n.image} ({n.label}, {n.distance:.2f})" for n in prediction.neighbours)
        row["reason"] = f"{prediction.unsure} Nearest training cases: {nearest}.".strip()
    return row | {f"p_{name}": p for name, p in prediction.probabilities.items()}
