"""Compare the eczema paper's feature sets and comparators with the default, by person. Usage: check_eczema.py OUT"""

import sys

from bundled.sets import DATASETS

import cutis
from cutis.eczema.pixel_features import FEATURE_SETS

METHODS = [
    *(f"eczema-svm,features={name}" for name in FEATURE_SETS),
    "eczema-svm,features=CM3/GLCM3/TL/S,relative=no",
    "colour-kmeans",
    "texton-knn",
    "texton-knn,patches=yes",
    "all-eczema",
    "coin-flip",
    "patch-head",
]

if __name__ == "__main__":
    for standing in cutis.evaluate(METHODS, DATASETS / "eczema-outlines", sys.argv[1], warn=print).standings:
        figures = (standing.scores.figures[name] for name in ("f1", "precision", "sensitivity", "area_error"))
        print(f"{standing.trial.name:48}", *figures, sep="  ")
