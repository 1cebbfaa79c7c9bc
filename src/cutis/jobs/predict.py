"""`cutis predict`: run one model over photos."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from cutis.batch import Batch, Item, Outcome, find_items, run_batch
from cutis.errors import UsageError
from cutis.jobs.analyze import metadata_rows
from cutis.jobs.differential import differential_file
from cutis.learn.model import Prediction
from cutis.lesions.classes import p_malignant
from cutis.lesions.history import History
from cutis.methods import load_model, read_model_file
from cutis.photo.drawing import encode
from cutis.photo.model import Photo
from cutis.tables.writer import write_table


def predict_files(
    model: str | Path, inputs: Iterable[str | Path], out: str | Path, metadata: str | Path | None = None
) -> Batch:
    """Write `results.csv` into `out`, and `masks/` or `overlays/` if the model gives them. There is no quality gate."""
    out, file = Path(out), read_model_file(model)
    if file.card.kind == "table":
        table, *others = inputs
        if others:
            raise UsageError(f"{model} reads one table at a time.")
        return differential_file(table, out, model)
    loaded = load_model(file)
    items = find_items(inputs, out)
    rows = metadata_rows(Path(metadata), items) if metadata else {}
    for row in rows.values():
        History.from_columns(row.cells, row.origin)
    columns = {image: row.cells for image, row in rows.items()}

    def work(item: Item, photo: Photo) -> Outcome:
        prediction = loaded.predict(photo, columns.get(item.image))
        outlines = {"masks": prediction.outline, "skin_masks": prediction.skin}
        masks = {folder: encode(outline.image(), ".png") for folder, outline in outlines.items() if outline}
        overlays = {} if prediction.overlay is None else {"overlays": encode(prediction.overlay, ".jpg")}
        return Outcome(prediction_row(prediction), pictures=masks | overlays)

    batch = run_batch(items, out, work, lambda item: (file.digest, columns.get(item.image)))
    first = ["image", "status", "reason", "label", *(f"p_{name}" for name in loaded.classes)]
    write_table(out / "results.csv", list(dict.fromkeys(first + [c for row in batch.rows for c in row])), batch.rows)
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
