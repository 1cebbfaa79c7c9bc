"""The max-tree against mmcfilters and Higra, and `maxtree-gbm` against `vgg16`. Needs the data sets."""

import sys
import tempfile
from collections import deque
from pathlib import Path

import cv2
import higra as hg
import mmcfilters
import numpy as np
from timing import DATASETS, race

import cutis
from cutis.features import max_tree_attributes
from cutis.jobs.datasets import load_data
from cutis.learn.data.case import Case
from cutis.methods import make_method


def with_higra(gray):
    tree, levels = hg.component_tree_max_tree(hg.get_4_adjacency_graph(gray.shape), gray)
    attributes = (hg.attribute_area, hg.attribute_contour_length, hg.attribute_moment_of_inertia)
    return [*(attribute(tree) for attribute in attributes), hg.attribute_height(tree, levels)]


def trees(title, grays):
    contestants = {
        "cutis, 14 attributes, one core": max_tree_attributes,
        "mmcfilters, the tree alone": lambda gray: mmcfilters.MorphologicalTreeFactory.create_max_tree(gray, 1.0),
        "Higra, 4 attributes": with_higra,
    }
    race(title, {name: lambda run=run: deque(map(run, grays), 0) for name, run in contestants.items()}, rounds=5)


def training(patches):
    with tempfile.TemporaryDirectory() as folder:
        for index, (pixels, _) in enumerate(patches):
            cv2.imwrite(f"{folder}/{index}.png", pixels[..., ::-1])

        def fit(name):
            cases = [Case(str(i), Path(folder, f"{i}.png"), *about) for i, (_, about) in enumerate(patches)]
            make_method(name).fit(cases)

        contestants = {name: lambda name=name: fit(name) for name in ("maxtree-gbm", "vgg16")}
        race(f"Read, describe and train on {len(patches)} patches", contestants, rounds=1)


if __name__ == "__main__":
    cases = load_data(DATASETS / "infections").cases if "trees" not in sys.argv else []
    photos = [cutis.read_photo(path).pixels for path in sorted((DATASETS / "infections/images").iterdir())]
    trees("100 patches of 80×80", [cv2.resize(p[..., 1], (80, 80), interpolation=cv2.INTER_AREA) for p in photos[:100]])
    tiles = [cutis.read_photo(path).pixels[:890, :1090, 1] for path in sorted(DATASETS.glob("skin-tiles/images/*"))]
    trees("2 MP of skin", [np.hstack(tiles[:2])])
    patches = [
        (cv2.resize(case.photo().pixels, (160, 160))[top : top + 80, left : left + 80], (case.label, case.group))
        for top in (0, 40, 80)
        for left in (0, 40, 80)
        for case in cases
        if case.label != "fungal"
    ]
    if patches:
        training(patches[:1460])
