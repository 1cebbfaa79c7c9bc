"""Finding and comparing at 12 MP, on a mosaic of real skin, against OpenCV's SIFT. Needs the data sets."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
from timing import DATASETS, peak_megabytes, race

import cutis
from cutis.synthetic.camera import rephotograph
from cutis.synthetic.moles import drawn_patterns, plant, scatter


def mosaic(rng):
    names = ("0009", "0186", "0222", "0231", "0240", "0102")
    tiles = [cutis.read_photo(DATASETS / f"skin-tiles/images/image_{n}.jpg").pixels[130:750, 60:860] for n in names]
    turned = [tile[::down, ::across] for down in (1, -1) for across in (1, -1) for tile in tiles]
    turned = [cv2.resize(tile[i : 620 - i, i : 800 - i], (800, 600)) for i, tile in enumerate([*turned, tiles[0]])]
    skin = np.vstack([np.hstack(turned[row : row + 5]) for row in range(0, 25, 5)])
    return plant(skin, scatter(rng, np.ones(skin.shape[:2], bool), 80, (24, 72), drawn_patterns()))


def sift_comparison(first, second):
    greys = (cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) for pixels in (first, second))
    (here, ours), (there, theirs) = (cv2.SIFT.create().detectAndCompute(grey, None) for grey in greys)
    matches = [a for a, b in cv2.FlannBasedMatcher().knnMatch(ours, theirs, 2) if a.distance < 0.75 * b.distance]
    pairs = np.float32([(here[match.queryIdx].pt, there[match.trainIdx].pt) for match in matches])
    return cv2.findHomography(pairs[:, 0], pairs[:, 1], cv2.RANSAC, 5)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    first = mosaic(rng)
    second, grey = rephotograph(first, rng, 0.6).pixels, cv2.cvtColor(first, cv2.COLOR_RGB2GRAY)
    photos = [cutis.Photo.from_pixels(pixels) for pixels in (first, second)]
    assert cutis.compare_moles(*photos).aligned
    race("Finding", {"cutis": lambda: cutis.find_moles(photos[0]), "SIFT": lambda: cv2.SIFT.create().detect(grey)}, 3)
    peer = {"SIFT, FLANN and RANSAC": lambda: sift_comparison(first, second)}
    race("Comparing", {"cutis": lambda: cutis.compare_moles(*photos)} | peer, 3)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{name}.jpg") for name in "ab"]
        for path, pixels in zip(paths, (first, second), strict=True):
            cv2.imwrite(str(path), pixels[..., ::-1])
        print(f"`cutis moles compare` peaks at {peak_megabytes('moles compare', paths, Path(folder, 'out')):.0f} MB")
