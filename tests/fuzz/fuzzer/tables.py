"""Every reader of tables, as CSV, TSV and xlsx."""

import csv
import io
from functools import partial
from pathlib import Path

import damage
import numpy as np
import openpyxl

from cutis.differential.ranking import bundled_model, differentials
from cutis.differential.tables import read_findings
from cutis.eczema.grades import read_grades
from cutis.eczema.hecsi import score_visit
from cutis.learn.data.case import Case
from cutis.learn.data.layouts import read_dataset
from cutis.learn.evaluation.guests import PredictionTable
from cutis.lesions.history import History
from cutis.tables.reader import read_table

PHOTOS = ["a.png", "b.png"]


def labels(path):
    dataset = read_dataset(path)
    assert {case.image for case in dataset.cases} <= set(PHOTOS)
    return [(case.image, case.label, case.group) for case in dataset.cases], dataset.faults


def findings(path):
    matrix, faults = bundled_model().inputs.encode([row.cells for row in read_findings(path).table.rows])
    ranked = [result.probabilities for result in differentials(bundled_model(), matrix)]
    assert all(np.isclose(sum(chances.values()), 1) for chances in ranked)
    return ranked, faults


def hecsi(path):
    scored = score_visit([], read_grades(path))
    assert 0 <= (scored.total or 0) <= 360
    return scored


def metadata(path):
    return [History.from_columns(row.cells, row.origin) for row in read_table(path, ["image"]).rows]


def predictions(path):
    cases = [Case(name, Path(name), label) for name, label in zip(PHOTOS, "xy", strict=True)]
    found = PredictionTable.read(path, cases, PHOTOS).predictions
    assert all(
        (one.label or one.unsure) and all(0 <= p <= 1 for p in one.probabilities.values()) for one in found.values()
    )
    return found


SAMPLES = [
    (labels, "image,label,patient id,split\na.png,nevus,7,train\nb.png,melanoma,8,test"),
    (labels, "image,MEL,NV\na,0,1\nb,1.0,0"),
    (findings, "id,erythema,scaling,itching,family history,age\n1,2,mild,0,no,55\n2,3,1,,yes,8"),
    (findings, "\n".join(["1,0," * 16 + "2,40,3"] * 2)),
    (hecsi, "area,erythema,infiltration,vesicles,fissures,scaling,oedema,extent\npalms,1,2,0,3,1,0,4\nwrists,0,0,1"),
    (metadata, 'image,age,site,bleed\na.png,34,"back, upper",no\nb.png,61.5,nose,yes'),
    (predictions, "image,label,p_x,p_y,refer\na.png,x,0.75,0.25,false\nb.png,y,0,1,true"),
]


def workbook(text):
    book = openpyxl.Workbook()
    for row in csv.reader(io.StringIO(text)):
        book.active.append([int(cell) if cell.isdigit() else cell or None for cell in row])
    book.active.merge_cells("A9:A10")
    book.save(file := io.BytesIO())
    return damage.timeless(file.getvalue())


def written(name, content):
    (path := Path(name)).write_bytes(content)
    return path


def as_text(rng):
    read, text = rng.choice(SAMPLES)
    separator, suffix = rng.choice([(",", "csv"), (";", "csv"), ("\t", "tsv")])
    change = rng.choice([damage.in_bytes, damage.in_text, damage.in_text])
    read(written(f"t.{suffix}", change(rng, text.replace(",", separator).encode())))


def inside_workbook(books, rng):
    read, book, _ = rng.choice(books)
    read(written("t.xlsx", damage.in_archive(rng, book, rng.choice(["", "sheet1", "sheet1", "Strings|workbook"]))))


def outside_workbook(books, rng):
    read, book, expected = rng.choice(books)
    assert read(written("t.xlsx", damage.in_bytes(rng, book))) == expected


def cases():
    for name in PHOTOS:
        written(name, b"")
    books = [(read, workbook(text)) for read, text in SAMPLES]
    books = [(read, book, read(written("t.xlsx", book))) for read, book in books]
    yield "text", 1000, as_text
    yield "inside a workbook", 120, partial(inside_workbook, books)
    yield "a workbook's bytes", 200, partial(outside_workbook, books)
