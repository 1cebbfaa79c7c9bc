"""Model-labelled outlines for close-ups, which have no masks that may train a bundled model.

A logistic teacher learns on dermoscopy how a patch's DINOv2 features differ from those at the
photo's rim. That carries over to close-ups; each photo's own colours then sharpen the edge.
"""

from functools import partial

import cv2
import numpy as np
from PIL import Image
from scipy.ndimage import binary_fill_holes
from scipy.special import expit
from scipy.stats import multivariate_normal
from sklearn.linear_model import LogisticRegression

from cutis import cores
from cutis.files import cache_folder, replacing
from cutis.learn.backbone import embed
from cutis.learn.data.masks import read_mask
from cutis.photo.colour import to_lab
from cutis.photo.resample import resize, resize_mask

GRID, FINE = 16, 112
RADIUS = np.hypot(*(np.mgrid[:GRID, :GRID] - 7.5)) / 8
RIM = RADIUS > 0.9


def model_labelled(closeups, dermoscopy):
    """The close-ups that the teacher can outline, with its outlines as their masks."""
    paths = {case: cache_folder() / "model-labelled" / f"{case.digest}.png" for case in closeups}
    if missing := [case for case, path in paths.items() if not path.exists()]:
        masks = cores.map_ordered(partial(outline, teacher(dermoscopy)), missing)
        for case, mask in zip(missing, masks, strict=True):
            with replacing(paths[case]) as temporary:
                Image.fromarray(mask).save(temporary)
    labelled = [case.changed(read_mask=partial(read_mask, path)) for case, path in paths.items()]
    return [case for case in labelled if case.mask().any()]


def patch_features(case):
    patches = embed(resize(case.photo().pixels, 224, 224)).patches
    unit = patches / np.linalg.norm(patches, axis=2, keepdims=True)
    rim = unit[RIM].mean(axis=0)
    nearest = np.sort(unit @ unit[RIM].T, axis=2)[..., -12:-2].mean(axis=2)
    likeness = [5 * (nearest - nearest[RIM].mean()), 5 * (unit - rim) @ rim]
    return np.dstack([8 * (unit - rim), *likeness, RADIUS, RADIUS**2]).reshape(GRID**2, -1)


def teacher(dermoscopy):
    rng = np.random.default_rng(0)
    # Close-ups are mostly not melanocytic, and have skin at their rim.
    chances = np.array([1 if c.label in ("nevus", "melanoma") else 3 for c in dermoscopy])
    drawn = rng.choice(dermoscopy, 1600, replace=False, p=chances / chances.sum())
    cases = [case for case in drawn if case.mask().mean() < 0.4]
    rows, labels = [], []
    for case, features in zip(cases, cores.map_ordered(patch_features, cases), strict=True):
        kept = rng.choice(GRID**2, 48, replace=False)
        rows.append(features[kept])
        labels.append(resize_mask(case.mask(), GRID, GRID).ravel()[kept])
    return LogisticRegression(C=0.02).fit(np.vstack(rows), np.hstack(labels))


def outline(model, case):
    """One compact region, or an empty mask where the teacher is in doubt."""
    logits = resize(model.decision_function(patch_features(case)).reshape(GRID, GRID), FINE, FINE)
    logits += max(0, 1.5 - logits.max())
    chance = expit(logits)
    lab = cv2.GaussianBlur(to_lab(resize(case.photo().pixels, FINE, FINE)), (0, 0), 0.8).reshape(-1, 3)

    def likelihood(weights):
        mean, spread = np.average(lab, 0, weights.ravel()), np.cov(lab.T, aweights=weights.ravel())
        return multivariate_normal(mean, spread + np.eye(3) / 2).logpdf(lab).reshape(FINE, FINE)

    nearby_skin = (1 - chance) ** 2 * cv2.GaussianBlur(chance, (0, 0), 14)
    colour = np.clip(likelihood(chance**2) - likelihood(nearby_skin), -4, 4)
    found = resize(cv2.GaussianBlur(logits + 0.7 * colour, (0, 0), 1.8), *case.look[:2]) > 0
    count, regions, statistics, _ = cv2.connectedComponentsWithStats(found.astype(np.uint8))
    if count == 1:
        return found
    largest = binary_fill_holes(regions == 1 + statistics[1:, cv2.CC_STAT_AREA].argmax())
    hull = cv2.contourArea(cv2.convexHull(cv2.findNonZero(largest.astype(np.uint8))))
    return largest & (largest.sum() > 0.75 * max(found.sum(), hull * 1.05))
