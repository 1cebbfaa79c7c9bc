"""ReliefF against fast-select and skrebate, its memory, and `cutis differential` on long tables."""

import subprocess
import sys
import tempfile
from pathlib import Path

import fast_select
import numpy as np
import skrebate
from sklearn.datasets import make_classification
from timing import DATASETS, PEAK, race

import cutis
from cutis.learn import ReliefF

UCI = DATASETS / "uci-dermatology/dermatology.data"
LARGE = "import numpy as np, cutis; x = np.random.default_rng(0).random((50_000, 200)); "
LARGE += "cutis.learn.ReliefF().fit(x, x[:, 0] > 0.5)"


def selectors():
    matrix, labels = make_classification(5000, 200, n_informative=20, n_classes=3, random_state=0)
    contestants = {
        "cutis": lambda: ReliefF(7).fit(matrix, labels),
        "fast-select": lambda: fast_select.ReliefF(n_neighbors=7, backend="cpu").fit(matrix, labels),
    }
    race("ReliefF on 5,000×200", contestants, rounds=3)
    table = np.nan_to_num(np.genfromtxt(UCI, delimiter=","), nan=36)
    contestants = {
        "cutis": lambda: ReliefF(7).fit(table[:, :34], table[:, 34]),
        "skrebate": lambda: skrebate.ReliefF(n_neighbors=7).fit(table[:, :34], table[:, 34]),
    }
    race("ReliefF on the UCI table", contestants, rounds=3)


def long_tables(folder):
    rng, lines = np.random.default_rng(0), [line.split(",") for line in UCI.read_text().split()]
    for rows in (10_000, 100_000):
        cells = np.array(lines)[rng.integers(len(lines), size=rows), :34]
        cells[rng.random(cells.shape) < 0.3] = "?"
        np.savetxt(folder / f"{rows}.csv", cells, "%s", ",")
    run = {f"{n:,} rows": lambda n=n: cutis.differential_file(folder / f"{n}.csv", folder) for n in (10_000, 100_000)}
    race("The differential, with 30% of findings blank", run, rounds=1)


if __name__ == "__main__":
    selectors()
    peak = int(subprocess.check_output([sys.executable, "-c", PEAK, sys.executable, "-c", LARGE]))
    print(f"ReliefF on 50,000×200 peaks at {peak / (1e6 if sys.platform == 'darwin' else 1e3):.0f} MB")
    with tempfile.TemporaryDirectory() as temporary:
        long_tables(Path(temporary))
