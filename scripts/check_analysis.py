"""Measure what `cutis analyze` promises: few retakes, one answer in every format, true millimetres.

Usage: python scripts/check_analysis.py OUT. The runs over the data sets resume from that folder.
"""

import csv
import os
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image

import cutis
from cutis import cores
from cutis.photo.colour import rebalance
from cutis.skin.quality import Flaw
from cutis.synthetic.lesions import SKIN_TONES, draw_lesion

DATASETS = Path(os.environ.get("CUTIS_DATASETS", Path(__file__).parents[2] / "shared/data"))
# What must be stored for each EXIF orientation to show the photo upright.
STORED = {2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}
pillow_heif.register_heif_opener()


def listed(name):
    with (DATASETS / name / "labels.csv").open() as file:
        return [row for row in csv.DictReader(file) if row.get("split") != "train"]


def outcomes(rows):
    kinds = Counter(row["status"] + " with no class" * (row["status"] == "unsure" and not row["label"]) for row in rows)
    return f"{len(rows)} photos: {dict(kinds)}; {dict(Counter(row['kind'] for row in rows))}"


def gate(out):
    for name in ("ham10000", "isic2017", "pad-ufes-20", "atlas-lesions"):
        truth = listed(name)
        rows = cutis.analyze_files([DATASETS / name / row["image"] for row in truth], out / name).rows
        print(name, outcomes(rows), Counter(row["reason"][:24] for row in rows if row["status"] == "retake"))
    large = [(row, known) for row, known in zip(rows, truth, strict=True) if row["reason"] != Flaw.SMALL.advice]
    for skin_type in sorted({known["fitzpatrick"] for known in truth}):
        print("  skin type", skin_type, outcomes([row for row, known in large if known["fitzpatrick"] == skin_type]))

    def darkened(row):
        pixels = cutis.read_photo(DATASETS / "pad-ufes-20" / row["image"]).pixels
        return cutis.analyze(cutis.Photo.from_pixels(rebalance(pixels, np.array([0.22, 0.14, 0.1])))).status

    print("pad-ufes-20, darkened (simulated)", Counter(cores.map_ordered(darkened, listed("pad-ufes-20")[::7])))


def formats(out):
    def saved_eight_ways(path):
        first, image = cutis.analyze(path), Image.open(path)
        for orientation, suffix in enumerate(["bmp", "png", "tiff", "jpg", "webp", "avif", "heic", "jpg"], 1):
            exif = Image.Exif()
            exif[ExifTags.Base.Orientation] = orientation
            options = {"exif": exif.tobytes()} | ({} if suffix == "tiff" else {"quality": 92})
            stored = image.transpose(Image.Transpose(STORED[orientation])) if orientation > 1 else image
            stored.save(copy := out / f"{path.stem}.{suffix}", **options)
            if first.measures:
                again = cutis.analyze(copy)
                gap = abs(again.measures.area_px / first.measures.area_px - 1) if again.measures else 1
                yield orientation > 3, again.label == first.label, gap < 0.03

    paths = [
        DATASETS / n / row["image"]
        for n, step in [("isic2017-val512", 10), ("pad-ufes-20", 46)]
        for row in listed(n)[::step]
    ]
    found = np.vstack([rows for rows in cores.map_ordered(lambda path: list(saved_eight_ways(path)), paths) if rows])
    for name, rows in [("lossless", found[~found[:, 0]]), ("lossy", found[found[:, 0]])]:
        print(f"{len(rows)} {name} copies: same class {rows[:, 1].sum()}, area within 3% {rows[:, 2].sum()}")


def cards():
    def error(seed):
        diameter, tone = 4 + seed % 9, list(SKIN_TONES)[seed % 3]
        at = (0, 38) if seed % 4 == 0 else (2, -3)
        sample = draw_lesion(
            seed, (1800, 1800), 130, diameter, tone, at_mm=at, with_card=True, tilt_degrees=seed % 6 * 5
        )
        measures = cutis.analyze(cutis.Photo.from_pixels(sample.pixels)).measures
        return abs(measures.diameter_mm / diameter - 1) if measures and measures.diameter_mm else np.inf

    errors = list(cores.map_ordered(error, range(500, 524)))
    print(f"{len(errors)} drawn cards: median error {np.median(errors):.1%}, worst {max(errors):.1%}")


if __name__ == "__main__":
    gate(Path(sys.argv[1]))
    formats(Path(sys.argv[1]))
    cards()
