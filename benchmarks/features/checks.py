"""The checks of a data set before training: every photo is read, and near-duplicates are found."""

import numpy as np
from PIL import Image

from benchmarks.cases import LIBRARY, Call, Peer, Trial, case, on_all_cores
from benchmarks.inputs import decoding


def _near_pairs(hashes, turned):
    """`hashes` is (photos, words) and `turned` is (photos, 8, words), as uint64."""

    def near(views):
        return np.flatnonzero(
            (np.bitwise_count(views[:, None] ^ hashes).sum(axis=2, dtype=np.uint16) <= 40).any(axis=0)
        )

    return on_all_cores(near, turned)


def _with_imagehash(paths):
    """Like Cutis, it knows a picture that was turned or flipped."""
    import imagehash

    def hashed(path):
        small = Image.open(path).convert("L").resize((64, 64), Image.Resampling.BOX)
        views = [small, *map(small.transpose, Image.Transpose)]
        return [np.packbits(imagehash.phash(view, 16).hash).view(np.uint64) for view in views]

    turned = np.array(on_all_cores(hashed, paths))
    return _near_pairs(turned[:, 0], turned)


@case("read and find near-duplicates", LIBRARY)
def check(given):
    from cutis.jobs.datasets import load_data

    rows = given.labelled("ham10000", ("nevus", "melanoma", "benign_keratosis"), given.count(250, 10))
    paths = [path for path, *_ in rows]
    rivals = [Peer("ImageHash and NumPy", Call(_with_imagehash, paths)), decoding(paths)]
    return Trial(f"{len(rows):,} photos", Call(load_data, given.data_set(rows)), rivals)


@case("the search for pairs alone", LIBRARY, inline=True)
def search(given):
    """It is too small a part of the case above for that to show how it grows."""
    from cutis.learn.data.duplicates import matching_pairs

    prints = given.rng().integers(0, 256, (given.count(2000, 20), 72), np.uint8)
    return Trial(f"{len(prints):,} random fingerprints", Call(lambda: list(matching_pairs(prints, prints))))
