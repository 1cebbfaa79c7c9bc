"""Train the clinic's own eczema model from its raters' consensus, and test it beside the current one."""

import zipfile
from dataclasses import asdict
from pathlib import Path

from cutis.errors import InputError
from cutis.jobs.evaluate import evaluate
from cutis.jobs.train import train
from cutis.records import storage, versions
from cutis.records.clinic.exports import data_set
from cutis.records.models import Training
from cutis.tables.reader import read_table


def train_eczema(training: Training, folder: Path) -> None:
    assert training.study
    with data_set(training.study, training.share) as file:
        zipfile.ZipFile(file).extractall(data := folder / "study")
    labels = (data / "labels.csv").read_text(encoding="utf-8")
    if labels.count("\n") < 3 or {row.cells["split"] for row in read_table(data / "labels.csv", ["image"]).rows} != {
        "train",
        "val",
    }:
        raise InputError(
            "Too few patients are rated. Every third subject is kept for testing, and both parts need photos."
        )
    new, current = folder / "new.cutis", folder / "current.cutis"
    current.write_bytes(storage.read(versions.eczema_model().file))
    train("patch-head", data, new, kind="hands")
    found = evaluate([str(new), str(current)], data, folder / "out")
    training.figures = {
        name: {metric: asdict(standing.scores.figures[metric]) for metric in ("f1", "area_error")}
        for name, standing in zip(("New", "Current"), found.standings, strict=True)
    }
    training.message = f"Tested on {len(found.cases)} photos of {found.people} patients that the new model never saw."
    training.message += " That is too few to be sure." * (found.people < 20)
    training.model = versions.store_model(f"From {training.study.name}, {training.added:%Y-%m-%d}", new.read_bytes())
