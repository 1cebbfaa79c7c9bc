import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools import mask as coco

from cutis import InputError
from cutis.jobs.datasets import Selection, load_data
from cutis.learn.data.checks import fingerprints_of, overlap_warnings
from cutis.learn.data.layouts import read_dataset
from cutis.learn.data.masks import read_coco, read_mask
from cutis.learn.splits import assign_folds

SQUARE = np.pad(np.ones((20, 30), bool), ((10, 10), (15, 15)))
CORNERS = [[15, 10], [44, 10], [44, 29], [15, 29]]


@pytest.fixture
def folder(drawn_set, tmp_path):
    return shutil.copytree(drawn_set, tmp_path / "set")


def add_row(folder, row):
    with (folder / "labels.csv").open("a") as file:
        file.write(f"\n{row}")


def test_a_folder_per_class(drawn_set, tmp_path):
    for index, name in enumerate(
        ["train/Nevus/a.png", "train/nevus 2/x/a.png", "test/nevus/b.PNG", "train/nevus/c.png"]
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(drawn_set / f"images/{index}.png", tmp_path / name)
    (tmp_path / "train/nevus/._c.png").write_text("a macOS twin")
    dataset = read_dataset(tmp_path)
    assert sorted(case.label.lower() for case in dataset.split(training=True)) == ["nevus", "nevus", "nevus 2"]
    assert len({case.label for case in dataset.cases}) == 2
    assert [case.image for case in dataset.split(training=False)] == ["test/nevus/b.PNG"]


@pytest.mark.parametrize(
    ("truth", "expected"),
    [
        ("image,MEL,NV,BKL\nISIC_0,1.0,0.0,0.0\nISIC_1,0.0,0.0,1.0", ["melanoma", "benign_keratosis"]),
        ("image_id,melanoma,seborrheic_keratosis\nISIC_0,0,0\nISIC_1,0,1", ["nevus", "seborrhoeic_keratosis"]),
    ],
)
def test_isic_tables(drawn_set, tmp_path, truth, expected):
    (tmp_path / "Input").mkdir()
    for index in range(2):
        shutil.copy(drawn_set / f"images/{index}.png", tmp_path / f"Input/ISIC_{index}.png")
        shutil.copy(drawn_set / f"masks/{index}.png", tmp_path / f"ISIC_{index}_segmentation.png")
    (tmp_path / "ISIC_2019_Training_GroundTruth.csv").write_text(truth)
    (tmp_path / "ISIC_2019_Training_Metadata.csv").write_text("image,age_approx,lesion_id\nISIC_1,55,L7\nISIC_0,,")
    cases = load_data(tmp_path, needs_masks=True).cases
    assert [case.label for case in cases] == expected
    assert (cases[1].group, cases[1].columns["age_approx"]) == ("l7", "55")


@pytest.mark.parametrize(
    ("values", "name"),
    [
        (SQUARE, "m.png"),
        (SQUARE.astype(np.uint8), "m.png"),
        (SQUARE.astype(np.uint16) * 65535, "m.png"),
        (np.where(SQUARE, 200, 40).astype(np.uint8), "m.png"),
        (SQUARE.astype(np.uint8) * 255, "m.jpg"),
        (SQUARE[..., None] * np.array([128, 0, 0], np.uint8), "m.png"),
        (SQUARE[..., None] * np.array([0, 0, 0, 255], np.uint8), "m.png"),
    ],
)
def test_mask_images(tmp_path, values, name):
    Image.fromarray(values).save(tmp_path / name)
    assert np.array_equal(read_mask(tmp_path / name, 60, 40), SQUARE)


@pytest.mark.parametrize("shape", [{"points": CORNERS}, {"points": CORNERS[::2], "shape_type": "rectangle"}])
def test_labelme(tmp_path, shape):
    (tmp_path / "m.json").write_text(json.dumps({"imageWidth": 60, "imageHeight": 40, "shapes": [shape]}))
    assert np.array_equal(read_mask(tmp_path / "m.json", 60, 40), SQUARE)


@given(st.integers(0, 1000))
def test_coco_runs_as_its_own_tools_pack_them(tmp_path_factory, seed):
    rng = np.random.default_rng(seed)
    mask = np.kron(rng.random((4, 6)) < rng.random(), np.ones((10, 10), bool))
    runs = {"counts": coco.encode(np.asfortranarray(mask))["counts"].decode(), "size": [40, 60]}
    annotations = [{"image_id": 1, "segmentation": part} for part in (runs, [np.ravel(CORNERS).tolist()])]
    images = [{"id": 1, "file_name": "a.jpg", "width": 60, "height": 40}]
    path = tmp_path_factory.mktemp("coco") / "annotations.json"
    path.write_text(json.dumps({"images": images, "annotations": annotations}))
    assert np.array_equal(read_coco(path)["a.jpg"](60, 40), mask | SQUARE)


def test_every_fault_is_reported_before_training(folder):
    (folder / "images/1.png").unlink()
    (folder / "images/2.png").write_bytes(b"")
    Image.new("L", (160, 192)).save(folder / "masks/3.png")
    with pytest.raises(InputError) as raised:
        load_data(folder, needs_masks=True)
    for expected in ('row 3: photo "images/1.png" is missing', "2.png: the file is empty", "160×192 but", "rotation"):
        assert expected in str(raised.value)
    assert len(load_data(folder, needs_masks=True, selection=Selection(skip_bad=True)).cases) == 21


def test_a_turned_recompressed_copy_joins_its_original(folder):
    Image.open(folder / "images/2.png").rotate(90, expand=True).resize((240, 288)).save(folder / "copy.jpg", quality=90)
    add_row(folder, "copy.jpg,melanoma,,light")
    dataset = load_data(folder)
    assert dataset.cases[-1].group == dataset.cases[2].group == dataset.cases[3].group
    assert len({case.group for case in dataset.cases}) == 12
    assert "no person id" in dataset.warnings[0]
    assert "near-duplicate" in dataset.warnings[1]
    assert (
        "trained on 1 of these" in overlap_warnings(dataset.cases[2:9], {"M": fingerprints_of(dataset.cases[-1:])})[0]
    )


def test_a_person_on_both_sides_is_not_tested(folder):
    rows = ["image,label,patient id,split", "0,a,P1,train", "1,a,p1,val", "2,b,p2,Validation"]
    (folder / "labels.csv").write_text("\n".join(rows))
    assert [case.image for case in load_data(folder).split(training=False)] == ["images/2.png"]


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 30)), min_size=1), st.integers(2, 6))
def test_folds_keep_people_whole_and_none_is_empty(rows, count):
    labels, groups = zip(*rows, *(("a", person) for person in range(count)), strict=True)
    folds = assign_folds(labels, groups, count, seed=0)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert set(folds) == set(range(count))
