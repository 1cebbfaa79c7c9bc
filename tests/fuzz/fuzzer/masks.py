"""Masks as images, LabelMe and COCO."""

import io
import json
import warnings
from functools import partial
from pathlib import Path

import damage
import numpy as np
from PIL import Image

from cutis.learn.data.masks import read_coco, read_mask

WIDTH, HEIGHT = 40, 30
MASK = np.hypot(*np.mgrid[-12:18, -15:25]) < 9
SHAPES = [
    {"label": "a", "points": [[2, 3], [30.5, 4], [12, 25]], "shape_type": "polygon"},
    {"label": "a", "points": [[20, 20], [35, 28]], "shape_type": "rectangle"},
    {"label": "_background_", "points": [[12, 10], [14, 10]], "shape_type": "circle"},
]
LABELME = {"imageWidth": WIDTH, "imageHeight": HEIGHT, "shapes": SHAPES}
OUTLINES = [
    [[2, 3, 30.5, 4, 12, 25]],
    {"size": [30, 40], "counts": [100, 5, 1095]},
    {"size": [30, 40], "counts": "T35WR1"},
]
COCO = {
    "images": [{"id": 1, "file_name": "a.png", "width": WIDTH, "height": HEIGHT}],
    "annotations": [{"image_id": 1, "segmentation": outline} for outline in OUTLINES],
}


def checked(mask):
    assert mask.shape == (HEIGHT, WIDTH) and mask.dtype == bool
    return mask


def image(pictures, rng):
    suffix, content = rng.choice(pictures)
    (path := Path(f"mask.{suffix}")).write_bytes(damage.in_bytes(rng, content))
    mask = checked(read_mask(path, WIDTH, HEIGHT))
    assert suffix != "png" or (mask == MASK).all()  # the others have no checksum


def damaged_json(rng, value):
    change = rng.choice([damage.in_json, damage.in_json, damage.in_text, damage.in_bytes])
    (path := Path("mask.json")).write_bytes(change(rng, json.dumps(value).encode()))
    return path


def labelme(rng):
    checked(read_mask(damaged_json(rng, LABELME), WIDTH, HEIGHT))


def coco(rng):
    for name, read in read_coco(damaged_json(rng, COCO)).items():
        assert isinstance(name, str)
        checked(read(WIDTH, HEIGHT))


def cases():
    warnings.filterwarnings("ignore", module="PIL")
    pictures = []
    kinds = {
        "png": "1 L P LA RGB RGBA I;16",
        "tiff": "L F CMYK",
        "jpeg": "L CMYK",
        "bmp": "P",
        "gif": "P",
        "webp": "RGB",
    }
    for suffix, modes in kinds.items():
        for mode in modes.split():
            Image.fromarray(MASK * np.uint8(255)).convert(mode).save(file := io.BytesIO(), suffix)
            pictures.append((suffix, file.getvalue()))
    yield "images", 1500, partial(image, pictures)
    yield "LabelMe", 1000, labelme
    yield "COCO", 1000, coco
