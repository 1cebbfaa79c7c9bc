"""The differential, on rows of the UCI table with 30% of the findings blank."""

import csv

import numpy as np

import cutis
from benchmarks import app
from benchmarks.cases import COMMAND, LIBRARY, OUT, WEB, Call, Floor, Trial, case, cutis_command
from benchmarks.inputs import UCI


def _rows(given, count):
    rng, lines = given.rng(), np.array([line.split(",") for line in UCI.read_text().split()])
    cells = lines[rng.integers(len(lines), size=count), :34]
    cells[rng.random(cells.shape) < 0.3] = "?"
    return cells


def _copy(path, out):
    with path.open(newline="") as source, out.open("w", newline="") as target:
        csv.writer(target).writerows(csv.reader(source))


def _table(given, usual, job_for):
    np.savetxt(path := given.new_folder() / "table.csv", cells := _rows(given, given.count(usual, 50)), "%s", ",")
    return Trial(f"{len(cells):,} rows", job_for(path), [Floor("reading and writing the CSV", Call(_copy, path, OUT))])


@case("a table", LIBRARY)
def table(given):
    return _table(given, 10_000, lambda path: Call(cutis.differential_file, path, OUT))


@case("a table", COMMAND)
def command(given):
    return _table(given, 1000, lambda path: cutis_command("differential", path, "--out", OUT))


def _fill_in(folder, forms):
    app.opened(folder)
    for form in forms:
        app.post(folder, app.url("rank"), form)


@case("the form", WEB)
def form(given):
    from cutis.differential.findings import FINDINGS

    rows = _rows(given, given.count(10)).tolist()
    forms = [{name: cell for name, cell in zip(FINDINGS, row, strict=True) if cell != "?"} for row in rows]
    return Trial(f"{len(forms)} cases", Call(_fill_in, app.data_folder(given), forms))
