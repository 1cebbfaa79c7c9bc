"""Train `nevus-cnn` on the dermoscopy sets, and test it beside the default classifier with the paper's metrics."""

import numpy as np
from bundled.sets import load

from cutis import cores, load_model
from cutis.lesions.classes import is_malignant
from cutis.methods import make_method


def papers_metrics(truth, called):
    hit, alarm, miss, clear = (np.sum((truth == t) & (called == c)) for t, c in [(1, 1), (0, 1), (1, 0), (0, 0)])
    return {
        "accuracy": (hit + clear) / len(truth),
        "precision": hit / (hit + alarm),
        "sensitivity": hit / (hit + miss),
        "specificity": clear / (clear + alarm),
        "fall-out": alarm / (clear + alarm),
        "false negative rate": miss / (hit + miss),
        "NPV": clear / (clear + miss),
        "false discovery rate": alarm / (hit + alarm),
        "F-measure": 2 * hit / (2 * hit + alarm + miss),
    }


if __name__ == "__main__":
    cases = load("ham10000", "isic2017").cases
    trained, tested = ([c for c in cases if (c.columns["split"] == "train") == wanted] for wanted in (True, False))
    truth = np.array([is_malignant(case.label) for case in tested])
    models = {"nevus-cnn": make_method("nevus-cnn", {"two_classes": True}).fit(trained)}
    for name, model in (models | {"the default": load_model("dermoscopy")}).items():
        called = np.array([is_malignant(p.label) for p in cores.map_ordered(model.predict_case, tested)])
        figures = papers_metrics(truth, called)
        print(f"{name}, {len(tested)} photos:", ", ".join(f"{metric} {value:.3f}" for metric, value in figures.items()))
