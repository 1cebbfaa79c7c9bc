"""The public data sets that train the bundled models, with their credit and terms."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

from cutis.jobs.train import model_file
from cutis.learn.bundled import FOLDER
from cutis.learn.data.checks import checked
from cutis.learn.data.layouts import joined, read_dataset
from cutis.learn.splits import assign_folds

DATASETS = Path(os.environ.get("CUTIS_DATASETS", Path(__file__).parents[3] / "shared/data"))
_ATLASES = ("Fitzpatrick17k, Groh et al., CVPRW 2021; the photos are the atlases'.", "CC BY-NC-SA 3.0")
CREDITS = {
    "isic2017": ("Codella et al., arXiv:1710.05006.", "CC0"),
    "ham10000": ("Tschandl et al., Sci Data 5:180161; Nat Med 26:1229.", "CC BY-NC 4.0"),
    "pad-ufes-20": ("Pacheco et al., Data in Brief 32:106221.", "CC BY 4.0"),
    "atlas-lesions": _ATLASES,
    "eczema-outlines": _ATLASES,
    "healthy-hands": ("11K Hands, Afifi, 2019.", "academic use, non-commercial"),
    "hand-skin": ("HGR1, Kawulok et al., 2014.", "research use, non-commercial"),
    "uci-dermatology": ("Ilter and Güvenir, UCI Machine Learning Repository.", "CC BY 4.0"),
    "scikit-image": ("Crops of scikit-image's sample photos.", "CC0 or public domain"),
    "drawn": ("Synthetic, drawn by Cutis.", "Apache-2.0"),
}


@cache
def load(*names):
    """Checked and grouped, with a `source` column."""
    dataset = checked(joined([read_dataset(DATASETS / name) for name in names]), needs_masks=False)
    dataset.cases[:] = [c.changed(columns={"source": names[0], **c.columns}) for c in dataset.cases]
    return dataset


def set_aside(cases, one_in):
    """The cases to train on, and those of one person in `one_in` to keep back."""
    folds = assign_folds([c.label for c in cases], [c.group for c in cases], one_in, seed=0)
    return [[c for c, fold in zip(cases, folds, strict=True) if (fold == 0) == aside] for aside in (False, True)]


def bundle(name, method_name, method, model, cases, kind, figures, limits):
    """Write a trained model into the package, with its card."""
    command = f"python scripts/bundled/{name}.py"
    file = model_file(method_name, method, model, cases, name, command, 0, kind)
    data = [replace(source, credit=CREDITS[source.name][0], terms=CREDITS[source.name][1]) for source in file.card.data]
    if any("NC" in source.terms or "non-commercial" in source.terms for source in data):
        limits = [*limits, "For non-commercial use only, by the terms of its training data."]
    replace(file, card=replace(file.card, data=data, figures=figures, limits=limits)).save(FOLDER / f"{name}.cutis")
    for test, measured in figures.items():
        print(test, *(f"{metric} {figure}" for metric, figure in measured.items()), sep="\n  ")
