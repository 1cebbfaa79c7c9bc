"""Measure finding, matching and change on real skin with real lesions planted. All change is simulated.

Usage: check_moles.py [tuning] [PAIRS]. Settings were chosen on the tuning tiles, with lesions from training rows.
"""

import sys
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import permutations

import cv2
import numpy as np
from bundled.sets import DATASETS
from scipy.spatial.distance import cdist

import cutis
from cutis import Photo, cores
from cutis.moles.comparison import compare_moles
from cutis.moles.keypoints import find_clusters
from cutis.moles.survey import find_moles
from cutis.synthetic.camera import rephotograph
from cutis.synthetic.moles import Planted, pattern_of, plant, scatter
from cutis.tables.reader import read_table

TUNING = "tuning" in sys.argv
TILES = ("0009", "0096", "0186", "0231") if TUNING else ("0102", "0158", "0222", "0240")
PX_PER_MM = 12
DIAMETERS = (2 * PX_PER_MM, 6 * PX_PER_MM)


@cache
def patterns():
    """Nevi and melanomas that lie whole in their photo, however faint."""
    found = []
    for row in read_table(DATASETS / "ham10000/labels.csv", ["image"]).rows[::3]:
        if row.cells["label"] in ("nevus", "melanoma") and (row.cells["split"] == "train") == TUNING:
            path = DATASETS / "ham10000" / row.cells["image"]
            mask = cv2.imread(str(path.parents[1] / f"masks/{path.stem}.png"), 0) > 0
            if len(found) < 150 and mask[8:-8, 8:-8].sum() == mask.sum() > 1500:
                found.append(pattern_of(cutis.read_photo(path).pixels, mask))
    return found


@cache
def tile(name):
    """The pixels, the skin, and the tile's own marks. The last two come from plain rules, not from the finder."""
    pixels = cutis.read_photo(DATASETS / f"skin-tiles/images/image_{name}.jpg").pixels
    red, green, _ = cv2.GaussianBlur(pixels, (0, 0), 6).astype(float).transpose(2, 0, 1)
    textured = cv2.blur(np.abs(cv2.Laplacian(pixels[..., 1], cv2.CV_32F)), (15, 15)) > 0.8
    skin = cv2.erode(((red > 1.15 * green) & (red > 70) & textured).astype(np.uint8), np.ones((15, 15))) > 0
    hairless = cv2.medianBlur(pixels[..., 1], 9)
    own = hairless < 0.88 * cv2.medianBlur(hairless, 91)
    own = cv2.morphologyEx(own.astype(np.uint8), cv2.MORPH_OPEN, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7)))
    return pixels, skin, cv2.dilate(own, np.ones((15, 15))) > 0


def scene(name, seed, count=12):
    rng, (pixels, skin, own) = np.random.default_rng([int(name), seed]), tile(name)
    return rng, pixels, scatter(rng, skin & ~own, count, DIAMETERS, patterns())


def places(moles):
    return np.array([(mole.x, mole.y) for mole in moles]).reshape(-1, 2)


def finding(job, find):
    _, pixels, moles = scene(*job)
    found = places(find(Photo.from_pixels(plant(pixels, moles))))
    hits = cdist(found, places(moles)) < [0.5 * mole.diameter_px for mole in moles]
    own = tile(job[0])[2][found[:, 1].astype(int), found[:, 0].astype(int)]
    return Counter(planted=len(moles), found=hits.any(axis=0).sum(), claimed=(hits.any(axis=1) | ~own).sum())


def shown(shot, moles):
    """Whether each mole lies whole in the shot."""
    at, margin = shot.place(places(moles)), np.c_[[mole.diameter_px for mole in moles]]
    return ((at > margin) & (at < np.array(shot.pixels.shape[1::-1]) - margin)).all(axis=1)


def comparing(job):
    """One unchanged pair, and one with two moles new, two grown by a quarter and two half as dark again."""
    rng, pixels, moles = scene(*job)
    edits = {
        "grown": lambda m: replace(m, diameter_px=1.25 * m.diameter_px),
        "darker": lambda m: replace(m, darkness=1.5),
    }
    fates = (["new", "grown", "darker"] * 2 + ["same"] * len(moles))[: len(moles)]
    old = [mole for mole, fate in zip(moles, fates, strict=True) if fate != "new"]
    first = rephotograph(plant(pixels, old), rng, 0.3, stray_hairs=20)
    survey, counts = find_moles(Photo.from_pixels(first.pixels)), Counter(pairs=1)
    again = compare_moles(survey, Photo.from_pixels(rephotograph(plant(pixels, old), rng, stray_hairs=20).pixels))
    counts.update(aligned=again.aligned, false_alert=bool(again.findings))
    later = [edits.get(fate, lambda m: m)(mole) for mole, fate in zip(moles, fates, strict=True)]
    second = rephotograph(plant(pixels, later), rng, stray_hairs=20)
    pairs = compare_moles(survey, Photo.from_pixels(second.pixels)).moles
    for mole, fate, seen in zip(later, fates, shown(first, later) & shown(second, later), strict=True):
        if seen:
            here, there = (shot.place([mole.x, mole.y])[0] for shot in (first, second))
            own = [p for p in pairs if p.after and np.hypot(*(places([p.after])[0] - there)) < 0.6 * mole.diameter_px]
            counts.update([fate, *[f"{fate} reported"] * any(p.status in ("new", "changed") for p in own)])
            if fate != "new" and (cdist([here], places(survey.moles)) < 0.6 * mole.diameter_px).any():
                right = [p for p in own if p.before and np.hypot(*(places([p.before])[0] - here)) < mole.diameter_px]
                counts.update(to_match=1, matched=bool(right))
    return counts


def unrelated(job):
    shots = [rephotograph(plant(pixels, moles), rng) for rng, pixels, moles in (scene(n, job[2]) for n in job[:2])]
    return Counter(pairs=1, aligned=compare_moles(*(Photo.from_pixels(shot.pixels) for shot in shots)).aligned)


def close_up(seed):
    """A lesion that spans a fifth of a 3 cm crop, unchanged and grown by a quarter."""
    rng, (pixels, skin, _) = np.random.default_rng(seed), tile(TILES[seed % 2 * 2])
    y, x = rng.permutation(np.argwhere(cv2.erode(np.pad(skin, 1).astype(np.uint8), np.ones((230, 230)))[::9, ::9]))[0]
    near = cv2.getRectSubPix(pixels, (340, 280), (9.0 * x, 9.0 * y))
    near, mole = cv2.resize(near, None, fx=3, fy=3), Planted(510, 420, 200, patterns()[seed])
    first, counts = Photo.from_pixels(rephotograph(plant(near, [mole]), rng, 0.3).pixels), Counter()
    for fate, diameter in (("same", 200), ("grown", 250)):
        second = rephotograph(plant(near, [replace(mole, diameter_px=diameter)]), rng)
        found = cutis.compare_closeups(first, Photo.from_pixels(second.pixels))
        counts.update([fate, f"{fate} {found.moles[0].status if found.aligned else 'not compared'}"])
    return counts


def year(person):
    """80 moles on five poses, twelve monthly rounds, and a second photo whenever one raises something."""
    counts = Counter(people=1)
    for pose in range(5):
        rng, pixels, moles = scene(TILES[pose % 4], 1000 + 5 * person + pose, 16)
        skin, left, raised = plant(pixels, moles), 13, set()
        shots = (Photo.from_pixels(rephotograph(skin, rng, 1 if n else 0.3, stray_hairs=20).pixels) for n in range(40))
        for found in cutis.follow_moles(shots):
            raised |= {finding.number for finding in found.findings if finding.confirmed}
            retake = any(not finding.confirmed for finding in found.findings)
            counts.update(retakes=retake)
            if not (left := left - (not retake)):
                break
        counts.update(moles=len(moles), false_alerts=len(raised))
    return counts


def total(work, jobs):
    return {name: int(count) for name, count in sorted(sum(cores.map_ordered(work, jobs), Counter()).items())}


if __name__ == "__main__":
    repeats = next((int(word) for word in sys.argv if word.isdigit()), 100) // len(TILES)
    jobs = [(name, seed) for name in TILES for seed in range(repeats)]
    print("Finding", total(lambda job: finding(job, lambda photo: find_moles(photo).moles), jobs))
    print("The same by the paper's pipeline", total(lambda job: finding(job, find_clusters), jobs))
    print("Comparing", total(comparing, jobs))
    print("Unrelated", total(unrelated, [(*names, seed) for names in permutations(TILES, 2) for seed in range(8)]))
    print("Close-ups", total(close_up, range(repeats * 2)))
    print("A year of rounds", total(year, range(max(1, repeats // 6))))
