"""The max-tree with its attributes, on one core, and training `maxtree-gbm`."""

from functools import cache

import cv2
import numpy as np

import cutis
from benchmarks.cases import COMMAND, LIBRARY, OUT, Call, Peer, Trial, case, cutis_command
from benchmarks.inputs import decoding, megapixels, real_skin


def _each(function, greys):
    for grey in greys:
        function(grey)


def _mmcfilters(grey):
    import mmcfilters

    # It knows uint8 by identity, which an unpickled array's dtype lacks.
    return mmcfilters.MorphologicalTreeFactory.create_max_tree(grey.view(np.uint8), 1.0)


def _higra(grey):
    import higra as hg

    tree, levels = hg.component_tree_max_tree(hg.get_4_adjacency_graph(grey.shape), grey)
    attributes = (hg.attribute_area, hg.attribute_contour_length, hg.attribute_moment_of_inertia)
    return [*(attribute(tree) for attribute in attributes), hg.attribute_height(tree, levels)]


def _trees(size, greys):
    rivals = [
        Peer(name, Call(_each, build, greys), goal, warm_up=Call(build, greys[0][:80, :80].copy()))
        for name, build, goal in [("mmcfilters, the tree alone", _mmcfilters, 4), ("Higra, 4 attributes", _higra, 20)]
    ]
    return Trial(size, Call(_each, cutis.features.max_tree_attributes, greys), rivals)


@cache
def _patches(given):
    """1,460 patches of 80×80, as in the paper, from the viral and bacterial photos."""
    photos = given.labelled("infections", ("viral", "bacterial"), given.count(1460, 40))
    squares = [cv2.resize(cv2.imread(str(path)), (160, 160), interpolation=cv2.INTER_AREA) for path, *_ in photos]
    folder, rows = given.new_folder(), []
    for top, left in np.ndindex(3, 3):
        for square, (_, *about) in zip(squares, photos, strict=True):
            cv2.imwrite(str(path := folder / f"{len(rows)}.png"), square[40 * top :, 40 * left :][:80, :80])
            rows.append((path, *about))
    return rows[:1460]


@case("14 attributes, patches", LIBRARY)
def patches(given):
    greys = [cv2.imread(str(path))[..., 1].copy() for path, *_ in _patches(given.usual)[: given.count(100)]]
    return _trees(f"{len(greys):,} of 80×80", greys)


@case("14 attributes, a photo", LIBRARY, cold=False)
def photo(given):
    grey = np.tile(real_skin(given.usual, *given.size(1600, 1250))[..., 1], (given.times, 1))
    return _trees(f"{megapixels(grey)} of skin", [grey])


def _fit(method, rows):
    from cutis.learn.data.case import Case
    from cutis.methods import make_method

    make_method(method).fit([Case(path.name, path, *about) for path, *about in rows])


@case("read, describe and train", LIBRARY, grows=False, inline=True)
def training(given):
    rows = _patches(given)[: given.count(1460, 40)]
    some = rows[: max(len(rows) // 5, 20)]
    peer = Peer("`vgg16`", Call(_fit, "vgg16", some), 10, len(some) / len(rows), warm_up=Call(_fit, "vgg16", some[:12]))
    return Trial(f"{len(rows):,} patches", Call(_fit, "maxtree-gbm", rows), [peer])


@case("train `maxtree-gbm`", COMMAND)
def training_command(given):
    rows = _patches(given.usual)[: given.count(146, 40)]
    job = cutis_command("train", "maxtree-gbm", given.data_set(rows), "--out", OUT / "model.cutis")
    return Trial(f"{len(rows):,} patches", job, [decoding([path for path, *_ in rows])])
