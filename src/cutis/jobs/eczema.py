"""`cutis eczema` and `cutis hecsi`: photos in; masks, areas and a report out."""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from cutis.batch import Batch, Item, Outcome, find_items, joining, run_batch
from cutis.eczema.analysis import EczemaResult, measure_eczema
from cutis.eczema.area_model import AreaModel, side_named
from cutis.eczema.grades import read_grades
from cutis.eczema.hand import NAMED
from cutis.eczema.hecsi import SIGNS, Hecsi, View, score_visit
from cutis.eczema.strokes import Strokes
from cutis.errors import InputError, UsageError
from cutis.files import write_json
from cutis.jobs.portable import PortableModel
from cutis.learn import bundled
from cutis.learn.model_file import Card
from cutis.methods import read_model_file
from cutis.photo.drawing import encode
from cutis.photo.model import Photo
from cutis.places import Place, place
from cutis.reports.eczema import write_eczema_report
from cutis.reports.pages import pictures_of
from cutis.tables.writer import write_table

AREAS = tuple(NAMED)
_COLUMNS = [
    *"image status reason label affected_percent affected_px skin_px side hand".split(),
    *(f"{area}_{measure}" for measure in ("affected_percent", "percent_of_hand") for area in AREAS),
    "notes",
]


def eczema_files(
    inputs: Iterable[str | Path],
    out: str | Path,
    side: str | None = None,
    model: str | Path = "eczema",
    strokes: str | Path | None = None,
    exact: bool = False,
    cluster: str | None = None,
) -> Batch:
    """Measure eczema into `out`: `results.csv`, `masks/`, `skin_masks/` and `report.html`.

    `strokes` is a PNG for a lone photo, or a folder of `STEM.png`. `exact` is for `eczema-svm`.
    Inputs and `out` may be `s3://` addresses. `cluster` is the address of a Dask scheduler.
    """
    batch, card = _measure(inputs, place(out), side, model, strokes, exact, cluster)
    write_eczema_report(batch, card)
    return batch


def hecsi_visit(
    inputs: Iterable[str | Path],
    out: str | Path,
    grades: str | Path | None = None,
    earlier: str | Path | int | None = None,
    model: str | Path = "eczema",
    strokes: str | Path | None = None,
) -> tuple[Batch, Hecsi]:
    """Score one visit from its photos of both hands. `earlier` is a total, or a `hecsi.json`."""
    out, graded, before = Path(out), read_grades(Path(grades)) if grades else None, _earlier_total(earlier)
    batch, card = _measure(inputs, out, None, model, strokes, exact=False)
    views = [
        View(row["hand"], row["side"], {a: p for a in AREAS if (p := row.get(f"{a}_affected_percent")) is not None})
        for row in batch.rows
        if row["status"] == "ok" and row["hand"]
    ]
    score = score_visit(views, graded, before)
    write_json(out / "hecsi.json", asdict(score))
    if not (out / "grades.csv").exists():  # once it is there, it is the clinician's
        blank = [{"area": area, "extent": scored.proposed_extent} for area, scored in score.areas.items()]
        write_table(out / "grades.csv", ["area", "extent", *SIGNS], blank)
    write_eczema_report(batch, card, score)
    return batch, score


def _measure(
    inputs: Iterable[str | Path],
    out: Place,
    side: str | None,
    model: str | Path,
    strokes: str | Path | None,
    exact: bool,
    cluster: str | None = None,
) -> tuple[Batch, Card]:
    file = read_model_file(model)
    loaded = PortableModel(file)
    if not isinstance(loaded.model, AreaModel):
        raise UsageError(f"{model} is a {file.card.method} model; eczema needs patch-head or eczema-svm.")
    items = find_items(inputs, out)
    if strokes:
        items = [item for item in items if not _is_strokes(item.path, Path(strokes))]
        painted = _stroke_files(Path(strokes).absolute(), items)
        items = [replace(item, given=painted.get(item.image)) for item in items]

    def work(item: Item, photo: Photo) -> Outcome:
        words = re.findall("[a-z]+", item.path.stem.casefold())
        area_model: Any = loaded.model
        if exact and hasattr(area_model, "exact"):
            area_model = replace(area_model, exact=True)
        result = measure_eczema(photo, area_model, side or _only({side_named(word) for word in words}))
        if item.given:
            result = result.with_strokes(Strokes.read(item.given, photo))
        outlines = {"masks": result.eczema, "skin_masks": result.skin.outline if result.skin else None}
        masks = {folder: encode(outline.image(), ".png") for folder, outline in outlines.items() if outline}
        return Outcome(_row(result, _only({"left", "right"} & set(words))), pictures_of(result.overlay()), masks)

    def options(item: Item) -> object:
        marks = hashlib.sha256(item.given.read_bytes()).hexdigest() if item.given else None
        return file.digest, bundled.model_file("skin").digest, side, exact, marks

    with joining(cluster) as workers:
        batch = run_batch(items, out, work, options, workers)
    write_table(out / "results.csv", _COLUMNS, batch.rows)
    return batch, file.card


def _is_strokes(path: Place, strokes: Path) -> bool:
    return isinstance(path, Path) and strokes.resolve() in (path.resolve(), path.resolve().parent)


def _only(words: Iterable[str | None]) -> str | None:
    found = list(filter(None, words))
    return found[0] if len(found) == 1 else None


def _stroke_files(strokes: Path, items: list[Item]) -> dict[str, Path]:
    if not strokes.exists():
        raise InputError(f"{strokes}: no such file or folder.")
    if strokes.is_file():
        if len(items) != 1:
            raise UsageError("One strokes file goes with one photo. For several, give a folder of STEM.png files.")
        return {items[0].image: strokes}
    found = {item.image: path for item in items if (path := strokes / f"{item.stem}.png").is_file()}
    if not found:
        raise InputError(f"{strokes}: no file is named after one of the photos, as STEM.png.")
    return found


def _row(result: EczemaResult, named_hand: str | None) -> dict[str, Any]:
    row: dict[str, Any] = {"status": result.status, "reason": result.reason, "side": result.side, "hand": None}
    notes = list(result.photo.notes)
    if result.eczema and result.skin and result.hand:
        row |= {"affected_percent": result.affected_percent, "affected_px": result.eczema.area_px}
        row["skin_px"] = result.skin.outline.area_px
        row |= {f"{area}_{name}": float(v) for area, share in result.areas.items() for name, v in asdict(share).items()}
        if result.hand.reason:
            notes.append(f"No HECSI areas. {result.hand.reason}")
        elif result.side:
            row["hand"] = named_hand or result.hand.which(result.side)
        else:
            notes.append('Palm and back could not be told apart; put "palm" or "back" in the file name.')
    return row | {"notes": " ".join(notes)}


def _earlier_total(earlier: str | Path | int | None) -> int | None:
    if earlier is None:
        return None
    try:
        total = int(str(earlier)) if str(earlier).isdigit() else json.loads(Path(str(earlier)).read_bytes())["total"]
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{earlier}: an earlier visit is its total, or its hecsi.json.") from None
    if not isinstance(total, int) or not 0 <= total <= 360:
        raise InputError(f"{earlier}: that visit has no total from 0 to 360.")
    return total
