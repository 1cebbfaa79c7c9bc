import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image
from pycocotools import mask as coco_tools

from cutis import InputError
from cutis.learn.data.masks import read_coco, read_mask

MASKS = arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=40))
TRIANGLE = [[2, 3], [30, 4], [12, 25]]


def coco(folder, outline, size=(40, 30), image_id=1, more=()):
    images = [{"id": 1, "file_name": "a.png", "width": size[0], "height": size[1]}, *more]
    content = {"images": images, "annotations": [{"image_id": image_id, "segmentation": outline}]}
    (folder / "coco.json").write_text(json.dumps(content))
    return read_coco(folder / "coco.json")["a.png"](*size)


def labelme(folder, shapes):
    (folder / "a.json").write_text(json.dumps({"shapes": shapes}))
    return read_mask(folder / "a.json", 40, 30)


@given(MASKS)
def test_runs_from_pycocotools_are_read_back(tmp_path_factory, mask):
    packed = coco_tools.encode(np.asfortranarray(mask, np.uint8))
    outline = {"size": packed["size"], "counts": packed["counts"].decode()}
    assert np.array_equal(coco(tmp_path_factory.mktemp("coco"), outline, mask.shape[::-1]), mask)


@given(MASKS, st.sampled_from(["1", "L", "P", "LA", "RGB", "RGBA", "CMYK", "I;16", "F"]))
def test_images_of_any_mode_are_read_back(tmp_path_factory, mask, mode):
    path = tmp_path_factory.mktemp("mask") / ("a.tiff" if mode in ("CMYK", "F") else "a.png")
    Image.fromarray(mask * np.uint8(255)).convert(mode).save(path)
    assert np.array_equal(read_mask(path, *mask.shape[::-1]), mask)


def test_a_png_with_a_wrong_checksum_is_refused(tmp_path):
    Image.new("L", (40, 30)).save(path := tmp_path / "a.png")
    content = bytearray(path.read_bytes())
    content[content.index(b"IEND") - 5] ^= 1
    path.write_bytes(content)
    with pytest.raises(InputError, match="checksum"):
        read_mask(path, 40, 30)


def test_labelmes_background_cuts_a_hole(tmp_path):
    boxes = {"rash": [[0, 0], [9, 9]], "_background_": [[3, 3], [5, 5]]}
    shapes = [{"label": label, "points": points, "shape_type": "rectangle"} for label, points in boxes.items()]
    assert labelme(tmp_path, shapes).sum() == 10 * 10 - 3 * 3


@pytest.mark.parametrize(
    ("shapes", "cause"),
    [
        ({}, "a list is expected"),
        ([{"points": [[2, 3, 0], [30, 4, 0], [12, 25, 0], [5, 9, 0]]}], "not a list of points"),
        ([{"points": TRIANGLE[:2]}], "three corners"),
        ([{"points": [[0.1, 0.1], [0.9, 0.2], [0.5, 0.8]]}], "in pixels"),
        ([{"points": [[x + 50, y] for x, y in TRIANGLE]}], "outside its photo"),
        ([{"points": TRIANGLE * 1100}], "2,000 times as long"),
    ],
)
def test_labelme_shapes_that_are_no_area(tmp_path, shapes, cause):
    with pytest.raises(InputError, match=cause):
        labelme(tmp_path, shapes)


@pytest.mark.parametrize(
    ("outline", "options", "cause"),
    [
        ({"size": [40, 30], "counts": [100, 5, 1095]}, {}, "30×40 but its photo is 40×30"),
        ({"counts": [100.5, 5.5, 1095.5]}, {}, "not a list of numbers"),
        ({"counts": "T3uWR1"}, {}, "does not cover"),
        ("an outline", {}, "a list is expected"),
        ([[2, 3, 30, 25]], {}, "three corners"),
        ({"counts": [1200]}, {"image_id": 2}, "image 2, which is not listed"),
        ({"counts": [1200]}, {"more": [{"id": 1, "file_name": "b.png"}]}, "an id of its own"),
    ],
)
def test_coco_outlines_that_would_be_misread(tmp_path, outline, options, cause):
    with pytest.raises(InputError, match=cause):
        coco(tmp_path, outline, **options)


def test_a_coco_id_may_be_written_as_text(tmp_path):
    assert coco(tmp_path, {"counts": [100, 5, 1095]}, image_id="1").sum() == 5
