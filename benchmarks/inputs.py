"""Photos and tables for the cases: real ones drawn by the seed, and synthetic ones."""

import csv
import os
import shutil
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import cutis
from benchmarks.cases import ROOT, Call, Floor, on_all_cores

DATASETS = Path(os.environ.get("CUTIS_DATASETS", ROOT.parent / "shared/data")).resolve()
UCI = DATASETS / "uci-dermatology/dermatology.data"


@dataclass(frozen=True)
class Inputs:
    folder: Path
    """Lasts as long as the feature's process."""
    seed: int
    smoke: bool
    times: int
    stack: ExitStack
    """Closes when the feature ends."""

    @property
    def usual(self):
        return replace(self, times=1)

    def rng(self):
        return np.random.default_rng(self.seed)

    def count(self, usual, smoke=2):
        return (min(smoke, usual) if self.smoke else usual) * self.times

    def size(self, width, height):
        """The usual size of a picture. `enlarged` makes the larger one from it."""
        return (width // 3, height // 3) if self.smoke else (width, height)

    def enlarged(self, pixels, interpolation=cv2.INTER_LINEAR):
        return cv2.resize(pixels, None, fx=self.times**0.5, fy=self.times**0.5, interpolation=interpolation)

    def new_folder(self):
        return Path(tempfile.mkdtemp(dir=self.folder))

    def jpeg(self, pixels):
        Image.fromarray(pixels).save(path := self.new_folder() / "photo.jpg", quality=92)
        return path

    def copies(self, paths, count=None):
        """A folder of `count` files, which repeat if `paths` are too few."""
        folder = self.new_folder()
        for index in range(count or len(paths)):
            path = paths[index % len(paths)]
            shutil.copy(path, folder / f"{index}{path.suffix}")
        return folder

    def shuffled(self, items):
        return [items[index] for index in self.rng().permutation(len(items))]

    def real(self, pattern):
        if not (paths := sorted(DATASETS.glob(pattern))):
            raise FileNotFoundError(f"{DATASETS} has no {pattern}. Set CUTIS_DATASETS.")
        return self.shuffled(paths)

    def labelled(self, name, labels, count):
        """(path, label, person) for `count` photos of a data set, taking the labels in turn."""
        with (DATASETS / name / "labels.csv").open(encoding="utf-8") as file:
            rows = self.shuffled(list(csv.DictReader(file)))
        by_label = [[row for row in rows if row["label"] == label] for label in labels]
        turns = [row for turn in range(count) for own in by_label for row in own[turn : turn + 1]]
        return [(DATASETS / name / row["image"], row["label"], row["group"]) for row in turns[:count]]

    def data_set(self, rows):
        """A folder that `cutis train` takes, from rows like `labelled`'s."""
        folder = self.new_folder()
        self.copies([path for path, *_ in rows]).rename(folder / "images")
        lines = [(f"images/{index}{path.suffix}", *about) for index, (path, *about) in enumerate(rows)]
        with (folder / "labels.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("image", "label", "group"), *lines])
        return folder


def megapixels(pixels):
    return f"{pixels.shape[0] * pixels.shape[1] / 1e6:.3g} MP"


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _decode(path):
    Image.MAX_IMAGE_PIXELS = None
    Image.open(path).load()


def decoding(paths, goal=None):
    return Floor("Pillow's full decode", Call(on_all_cores, _decode, paths), goal)


@cache
def drawn_hand(given, variant=1):
    """2 MP, with three patches of eczema."""
    from cutis.synthetic.hands import draw_hand

    patches = [((8 * variant - 8, 0), 24), ((10, -72), 14), ((0, 75), 12)]
    return draw_hand(given.seed + variant, given.size(1250, 1600), patches=patches)


@cache
def real_skin(given, width, height):
    """A mosaic of real skin at its own resolution. Each tile is turned and zoomed, so that none repeats."""
    names = given.shuffled(["0009", "0186", "0222", "0231", "0240", "0102"])  # those with no edge of the body
    tiles = [cutis.read_photo(DATASETS / f"skin-tiles/images/image_{n}.jpg").pixels[130:750, 60:860] for n in names]
    turned = [tile[::down, ::across] for down in (1, -1) for across in (1, -1) for tile in tiles]
    across, down = -(-width // 800), -(-height // 600)
    laid = [cv2.resize(turned[i % len(turned)][i : 620 - i, i : 800 - i], (800, 600)) for i in range(across * down)]
    mosaic = np.vstack([np.hstack(laid[row * across : (row + 1) * across]) for row in range(down)])
    return np.ascontiguousarray(mosaic[:height, :width])


def distinct_jpegs(pixels, count):
    """The app and the hub keep a file only once, so each gets a mark of its own."""
    for _ in range(count):
        marked = pixels.copy()
        marked[:8, :8] = np.random.default_rng().integers(0, 256, (8, 8, 3))
        yield cv2.imencode(".jpg", marked[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 92])[1].tobytes()
