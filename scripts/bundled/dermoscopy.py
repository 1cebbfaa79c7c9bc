"""Train the bundled classifier for dermoscopy."""

from sets import DATASETS, bundle, load

from cutis.jobs.datasets import load_data
from cutis.jobs.evaluate import figures_of
from cutis.lesions.classifier import PhotoBlend

LIMITS = [
    "It learned from dermoscopy of mostly light skin, and does worse on another clinic's dermoscope.",
    "It has no class for invasive squamous cell carcinoma.",
]

if __name__ == "__main__":
    method = PhotoBlend()
    cases = load_data([DATASETS / "ham10000", DATASETS / "isic2017"]).split(training=True)
    model = method.fit(cases)
    figures = {f"{name} validation": figures_of(model, load(name).split(False)) for name in ("ham10000", "isic2017")}
    bundle("dermoscopy", "photo-blend", method, model, cases, "dermoscopy", figures, LIMITS)
