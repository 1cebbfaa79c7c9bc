"""Train the bundled classifier for close-ups. Its sets have no split, so its figures come from folds."""

import numpy as np
from sets import bundle, load

from cutis.jobs.datasets import visible_columns
from cutis.jobs.evaluate import question_for
from cutis.learn.evaluation.breakdown import divide
from cutis.learn.evaluation.protocol import repeated_folds, run_model
from cutis.learn.evaluation.scores import score
from cutis.lesions.classifier import PhotoHead

LIMITS = [
    "It learned from 1,416 small clinic photos, few of them of dark skin and none a nevus on dark skin.",
    "It has no class for haemangioma, and often confuses the cancers with one another.",
]

if __name__ == "__main__":
    method, cases = PhotoHead(views=3), load("pad-ufes-20", "atlas-lesions").cases
    (folds,) = repeated_folds(cases, folds=5, repeats=1, seed=0)
    results = {False: {}, True: {}}
    for fold in range(5):
        model, held = method.fit(list(np.array(cases)[folds != fold])), list(np.array(cases)[folds == fold])
        for history, found in results.items():
            found.update(zip(held, run_model(model, [visible_columns(c, history) for c in held], False), strict=True))

    def figures(indices, history=False):
        part = [cases[index] for index in indices]
        return score(part, [[results[history][case] for case in part]], question_for(cases, (), None)).figures

    sources = divide(cases, "source")
    tests = {f"{name}, five folds": figures(indices) for name, indices in sources.items()}
    tests["pad-ufes-20 with age, site and symptoms, five folds"] = figures(sources["pad-ufes-20"], history=True)
    for skin_type, indices in divide(cases, "fitzpatrick").items():
        print("Skin type", skin_type, len(indices), {name: str(figure) for name, figure in figures(indices).items()})
    bundle("closeup", "photo-head", method, method.fit(cases), cases, "close-ups", tests, LIMITS)
