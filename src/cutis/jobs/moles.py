"""`cutis moles find` and `cutis moles compare`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from cutis.batch import Batch, Item, Outcome, find_items, run_batch
from cutis.errors import UsageError
from cutis.files import write_json
from cutis.learn.bundled import model_file
from cutis.learn.model import Model
from cutis.lesions.analysis import check_options
from cutis.methods import load_model, read_model_file
from cutis.moles.change import MEASURES
from cutis.moles.closeups import compare_closeups
from cutis.moles.comparison import Comparison, Pair, compare_moles
from cutis.moles.keypoints import find_clusters
from cutis.moles.pictures import numbered_map
from cutis.moles.survey import find_moles
from cutis.photo.drawing import encode
from cutis.photo.model import Photo
from cutis.photo.reader import read_photo
from cutis.reports.moles import write_comparison_report
from cutis.tables.writer import write_table

CLOSEUP = "Take a close-up; a wide photo gets no class."
_COLUMNS = "image mole x y diameter_px diameter_mm contrast least_like_the_others label advice".split()
_FEWEST_PX_TO_CLASSIFY = 64


def find_moles_in_files(
    inputs: Iterable[str | Path],
    out: str | Path,
    mm_per_px: float | None = None,
    method: Literal["default", "sift"] = "default",
    empty_room: Sequence[str | Path] = (),
    model: str | Path | None = None,
) -> Batch:
    """Write `moles.csv`, `results.csv` and `overlays/` into `out`. `empty_room` and `model` are for `sift`."""
    check_options("auto", mm_per_px)
    if method != "sift" and (empty_room or model):
        raise UsageError("An empty room and a model are used only by --method sift.")
    out, rooms, file = Path(out), [read_photo(path) for path in empty_room], read_model_file(model) if model else None
    classifier = load_model(file) if file else None

    def work(_: Item, photo: Photo) -> Outcome:
        reason, moles = ("", _clusters(photo, rooms, classifier)) if method == "sift" else _moles(photo, mm_per_px)
        marks = [(m["mole"], m["x"], m["y"], m["diameter_px"], "odd" * m.get(_COLUMNS[7], False)) for m in moles]
        row = {"status": "retake" if reason else "ok", "reason": reason, "moles": None if reason else len(moles)}
        return Outcome(row, {"moles": moles}, {"overlays": encode(numbered_map(photo, marks), ".jpg")})

    options = model_file("body").digest, mm_per_px, method, file and file.digest, [hash(r.pixels.sum()) for r in rooms]
    batch = run_batch(find_items(inputs, out), out, work, lambda _: options)
    write_table(out / "results.csv", ["image", "status", "reason", "moles"], batch.rows)
    write_table(out / "moles.csv", _COLUMNS, (mole | row for row in batch.rows for mole in moles_of(batch, row)))
    return batch


def moles_of(batch: Batch, row: dict[str, Any]) -> list[dict[str, Any]]:
    return list(batch.details(row).get("moles", []))


def _moles(photo: Photo, mm_per_px: float | None) -> tuple[str, list[dict[str, Any]]]:
    survey = find_moles(photo, mm_per_px)
    return survey.reason, [
        {"mole": mole.number, "advice": CLOSEUP * mole.needs_closeup} | {n: getattr(mole, n) for n in _COLUMNS[2:8]}
        for mole in (() if survey.reason else survey.moles)
    ]


def _clusters(photo: Photo, rooms: Sequence[Photo], classifier: Model | None) -> list[dict[str, Any]]:
    rows = []
    for number, cluster in enumerate(find_clusters(photo, rooms), 1):
        row: dict[str, Any] = {"mole": number, "x": cluster.x, "y": cluster.y, "diameter_px": cluster.diameter_px}
        if classifier and cluster.diameter_px >= _FEWEST_PX_TO_CLASSIFY:
            window = cluster.box.window(1.5 * cluster.diameter_px, photo.frame)
            row["label"] = classifier.predict(Photo.from_pixels(photo.view(window))).label
        rows.append(row | {"advice": CLOSEUP * ("label" not in row)})
    return rows


def compare_files(
    before: str | Path, after: str | Path, out: str | Path, mm_per_px: float | None = None, same_lesion: bool = False
) -> Comparison:
    """Write `comparison.json` and `report.html` into `out`."""
    check_options("auto", mm_per_px)
    first, second = read_photo(before), read_photo(after)
    if first.taken and second.taken and first.taken.date() > second.taken.date():
        raise UsageError(f"{first.name} is from {first.taken.date()}, after {second.name}. Give the earlier first.")
    first = replace(first, mm_per_px=mm_per_px or first.mm_per_px)
    comparison = compare_closeups(first, second) if same_lesion else compare_moles(first, second, mm_per_px)
    write_json(Path(out, "comparison.json"), as_json(comparison))
    write_comparison_report(Path(out, "report.html"), comparison, same_lesion)
    return comparison


def as_json(comparison: Comparison) -> dict[str, Any]:
    moles = [{"mole": number} | _pair_as_json(pair) for number, pair in enumerate(comparison.moles, 1)]
    return {"aligned": comparison.aligned, "reason": comparison.reason, "moles": moles}


def _pair_as_json(pair: Pair) -> dict[str, Any]:
    found: dict[str, Any] = {"status": pair.status}
    for side, mole in (("before", pair.before), ("after", pair.after)):
        found |= {side: mole and [round(mole.x, 1), round(mole.y, 1)], f"{side}_diameter_mm": mole and mole.diameter_mm}
    estimates = {name: getattr(pair.change, name, None) for name in MEASURES}
    found["changed"] = list(pair.change.beyond_error) if pair.change else []
    return found | {name: estimate and estimate._asdict() for name, estimate in estimates.items()}
