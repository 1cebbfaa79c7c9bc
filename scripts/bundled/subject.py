"""Train the bundled model that tells what a photo shows."""

import tomllib
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import skimage.data
from PIL import Image
from sets import bundle, load, set_aside

from cutis.files import cache_folder, replacing
from cutis.jobs.evaluate import figures_of
from cutis.learn import augment, backbone
from cutis.learn.data.case import Case
from cutis.learn.embedding_cache import summaries
from cutis.learn.heads import Novelty
from cutis.learn.splits import assign_folds
from cutis.lesions.classifier import PhotoHead
from cutis.synthetic.lesions import SKIN_TONES, draw_lesion
from cutis.synthetic.objects import draw_object

LIMITS = [
    "Its examples of nails, palms, soles, mucosa, wounds and rashes are few and model-labelled.",
    "It misses many of them, above all when the photo shows little around the lesion: give the site too.",
]
OUTSIDE = tuple(" ".join(tomllib.loads(Path(__file__).with_name("outside_sites.toml").read_text()).values()).split())


def saved(pixels, name, label, group, source):
    path = cache_folder() / "subject-samples" / f"{name}.png"
    with replacing(path) as temporary:
        Image.fromarray(pixels).save(temporary)
    return Case(name, path, label, group, {"source": source})


def object_crops(rng):
    for name in (
        "coffee",
        "rocket",
        "chelsea",
        "hubble_deep_field",
        "brick",
        "grass",
        "gravel",
        "coins",
        "text",
        "moon",
    ):
        photo = getattr(skimage.data, name)()
        for index in range(30 if photo.ndim == 3 else 8):
            tint = np.array([1.2, 0.9, 0.7]) ** rng.uniform(0.3, 1.5)
            coloured = photo if photo.ndim == 3 else (photo[..., None] * tint).clip(0, 255).astype(np.uint8)
            framing = augment.random_framing(
                rng, photo.shape, 224, np.exp(rng.uniform(0, 1.3)), rng.uniform(0.3, 0.7, 2)
            )
            yield saved(augment.warp(coloured, framing, 224), f"{name}-{index}", "not_skin", name, "scikit-image")


def drawings(rng):
    """Drawn lesions count as close-ups, so that the demo and users' own test targets are measured."""
    for seed in range(100, 220):
        yield saved(draw_object(seed), f"object-{seed}", "not_skin", f"object-{seed}", "drawn")
    for seed in range(100, 160):
        tone = list(SKIN_TONES)[seed % 3]
        sample = draw_lesion(
            seed, (256, 256), diameter_mm=rng.uniform(5, 11), tone=tone, irregularity=rng.random() ** 3
        )
        flat = np.where(sample.mask[..., None], np.median(sample.pixels[sample.mask], axis=0), SKIN_TONES[tone])
        flat = cv2.GaussianBlur(flat, (0, 0), rng.uniform(0.5, 2)) + rng.normal(0, rng.uniform(0, 4), flat.shape)
        pixels = sample.pixels if seed % 2 else flat.clip(0, 255).astype(np.uint8)
        yield saved(pixels, f"lesion-{seed}", "closeup", f"lesion-{seed}", "drawn")


def labelled(cases, label):
    return [case.changed(label="outside" if case.path.stem.startswith(OUTSIDE) else label) for case in cases]


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    dermoscopy = load("ham10000", "isic2017")
    pad, pad_aside = set_aside(load("pad-ufes-20").cases, one_in=3)
    palms = [case for case in load("healthy-hands").cases if case.columns["side"] == "palm"][::5]
    cases = [
        *labelled(dermoscopy.split(training=True)[::10], "dermoscopy"),
        *labelled(pad + load("atlas-lesions").cases, "closeup"),
        *labelled(load("eczema-outlines").cases + palms, "outside"),
        *object_crops(rng),
        *drawings(rng),
    ]
    method = PhotoHead(views=3, prior=1.0)
    model = method.fit([case.changed(columns={}) for case in cases])  # here a source is meant to be a clue
    # Novelty is the distance from skin, so the objects stay out of it.
    skin = [case for case in cases if case.label != "not_skin"]
    folds = assign_folds([c.label for c in skin], [c.group for c in skin], 5, seed=0)
    model = replace(model, novelty=Novelty.fit(summaries(skin, method.views)[..., : backbone.WIDTH], folds))
    tested = labelled(dermoscopy.split(training=False), "dermoscopy") + labelled(pad_aside, "closeup")
    accuracy = {"accuracy": figures_of(model, tested)["accuracy"]}
    figures = {"the validation dermoscopy and a third of pad-ufes-20": accuracy}
    bundle("subject", "photo-head", method, model, cases, "any", figures, LIMITS)
