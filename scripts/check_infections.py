"""Compare the infection methods on the public sets, by person. Usage: check_infections.py OUT"""

import sys
from pathlib import Path

from bundled.sets import DATASETS

import cutis
from cutis.lesions.classes import is_malignant
from cutis.tables.reader import read_table
from cutis.tables.writer import write_table

METHODS = [
    "maxtree-gbm,patches=0",
    "vgg16,patches=0",
    "maxtree-gbm,patches=0,vector=stacked",
    "small-cnn,patches=0",
    "maxtree-gbm",
    "photo-head",
]


def rows_of(name):
    rows = read_table(DATASETS / name / "labels.csv", ["image"]).rows
    return [row.cells | {"image": str((DATASETS / name / row.cells["image"]).resolve())} for row in rows]


if __name__ == "__main__":
    infections = rows_of("infections")
    tasks = {
        "viral-against-bacterial": [row for row in infections if row["label"] != "fungal"],
        "three-classes": infections,
        "one-source": [row for row in infections if row["source"] == "skin-infections-kaggle"],
        "malignant-against-benign": [
            row | {"label": "malignant" if is_malignant(row["label"]) else "benign"} for row in rows_of("pad-ufes-20")
        ],
    }
    for task, rows in tasks.items():
        out = Path(sys.argv[1], task)
        write_table(out / "labels.csv", [c for c in ("image", "label", "group", "source") if c in rows[0]], rows)
        found = cutis.evaluate(METHODS, out / "labels.csv", out, warn=print)
        print(task, len(rows))
        for standing in found.standings:
            figures = (standing.scores.figures[name] for name in ("balanced_accuracy", "accuracy", "auc"))
            print(f"  {standing.trial.name:40}", *figures, f"{standing.trial.seconds:.0f} s", sep="  ", flush=True)
