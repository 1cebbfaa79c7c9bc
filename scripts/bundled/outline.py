"""Train the bundled outline model."""

import numpy as np
from model_labels import model_labelled
from sets import bundle, load, set_aside

from cutis.jobs.evaluate import figures_of
from cutis.learn.outliner import OutlineNet

LIMITS = [
    "It outlines one lesion a photo, and smooths fine notches.",
    "Its close-up outlines were model-labelled, and it often misplaces the edge of pale or scaly lesions.",
]


def training_cases():
    dermoscopy, _ = set_aside(load("ham10000", "isic2017").split(training=True), one_in=20)
    closeups = set_aside(load("pad-ufes-20").cases, one_in=3)[0] + load("atlas-lesions").cases
    hands = load("healthy-hands").cases + load("hand-skin").cases
    bare = [hand.changed(read_mask=lambda width, height: np.zeros((height, width), bool)) for hand in hands]
    return dermoscopy + model_labelled(closeups, dermoscopy) + bare


if __name__ == "__main__":
    method, cases = OutlineNet(), training_cases()
    model = method.fit(cases)
    tests = {
        "isic2017 validation": load("isic2017").split(training=False),
        "ham10000 validation": load("ham10000").split(training=False),
        "pad-ufes-20, a third of the people": [c for c in set_aside(load("pad-ufes-20").cases, 3)[1] if c.read_mask],
    }
    figures = {name: figures_of(model, tested) for name, tested in tests.items()}
    bundle("outline", "outline-net", method, model, cases, "dermoscopy and close-ups", figures, LIMITS)
