"""Real raters' masks merged. The peers make the masks and the pairwise Dice, with no ICC, intervals or report."""

import shutil
from collections import defaultdict
from functools import cache
from itertools import combinations

import cv2
import numpy as np

import cutis
from benchmarks.cases import COMMAND, LIBRARY, OUT, Call, Peer, Trial, case, cutis_command, on_all_cores
from benchmarks.inputs import decoding, files_in


@cache
def _masks(given, usual):
    by_case, folder = defaultdict(list), given.new_folder()
    for path in given.real("rater-masks/masks/*"):
        by_case[path.stem.split("__")[0]].append(path)
    cases = [by_case[name] for name in given.shuffled(sorted(by_case))[: given.count(usual, 3)]]
    for paths in cases:
        for path in paths:
            shutil.copy(path, folder)
    return f"{len(cases)} cases, {sum(map(len, cases)):,} masks", folder, cases


def _merged(merge, cases, out):
    def one(paths):
        masks = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) > 127 for path in paths]
        cv2.imwrite(str(out / paths[0].name), merge(masks) * np.uint8(255))
        sized = [(mask, np.count_nonzero(mask)) for mask in masks]
        return [2 * np.count_nonzero(a & b) / max(m + n, 1) for (a, m), (b, n) in combinations(sized, 2)]

    out.mkdir()
    return on_all_cores(one, cases)


def _vote(masks):
    return 2 * np.sum(masks, axis=0, dtype=np.uint8) >= len(masks)


def _staple(masks):
    import SimpleITK

    images = [SimpleITK.GetImageFromArray(mask.astype(np.uint8)) for mask in masks]
    return SimpleITK.GetArrayFromImage(SimpleITK.STAPLE(images, 1.0, 1.0, 100)) > 0.5


@case("by vote", LIBRARY, is_batch=True)
def by_vote(given):
    size, folder, cases = _masks(given, 18)
    peer = Peer("OpenCV and NumPy, masks and Dice only", Call(_merged, _vote, cases, OUT))
    return Trial(size, Call(cutis.consensus_files, folder, OUT), [peer])


@case("by STAPLE", LIBRARY, is_batch=True, cold=False)
def by_staple(given):
    size, folder, cases = _masks(given, 8)
    peer = Peer("SimpleITK", Call(_merged, _staple, cases, OUT), warm_up=Call(_merged, _staple, cases[:1], OUT))
    return Trial(size, Call(cutis.consensus_files, folder, OUT, use_staple=True), [peer])


@case("by vote", COMMAND, is_batch=True)
def command(given):
    size, folder, _ = _masks(given, 18)
    return Trial(size, cutis_command("consensus", folder, "--out", OUT), [decoding(files_in(folder))])
