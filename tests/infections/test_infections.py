import csv
import json

import cv2
import numpy as np
import pytest
from PIL import Image

import cutis
from cutis.features import max_tree, pattern_spectrum
from cutis.infections import vgg16
from cutis.infections.patches import PatchSet, cut
from cutis.infections.vectors import spectra_vector, stacked_vector
from cutis.learn.backbone import IMAGENET_MEAN, IMAGENET_STD
from cutis.learn.data.case import Case
from cutis.synthetic.hands import draw_hand
from cutis.synthetic.lesions import draw_lesion


def draw_rash(kind, seed):
    """Skin with dots, streaks or one blotch in its left half, and where they are."""
    rng = np.random.default_rng(seed)
    marks = np.zeros((80, 80), np.uint8)
    for x, y in rng.integers((8, 8), (32, 72), (1 if kind == "blotch" else 7, 2)).tolist():
        axes = {"dots": (3, 3), "streaks": (9, 0), "blotch": (11, 17)}[kind]
        cv2.ellipse(marks, (x, y), axes, rng.uniform(60, 120), 0, 360, 1, -1)
    skin = draw_lesion(seed, (80, 80), diameter_mm=0).pixels
    return (skin * (1 - marks[..., None] * (0.1, 0.4, 0.35))).astype(np.uint8), marks > 0


@pytest.fixture(scope="module")
def rashes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rashes")
    for index, kind in enumerate(["dots", "streaks", "blotch"] * 20):
        (folder / kind).mkdir(exist_ok=True)
        Image.fromarray(draw_rash(kind, index)[0]).save(folder / kind / f"{index}.png")
    return folder


def test_a_spectrum_worked_by_hand():
    gray = np.zeros((10, 10), np.uint8)
    gray[1:4, 1:4] = 10  # round, and of the second size
    gray[7, :5] = 4  # thin, and of the second size
    spectrum = pattern_spectrum(max_tree(gray))
    assert {bin: volume for bin, volume in enumerate(spectrum[:24]) if volume} == {4: 0.9, 7: 0.2}
    assert (spectrum[24 + 1], spectrum[30 + 1]) == (0.14, 10)


def test_only_the_stacked_vector_depends_on_the_order_of_nodes():
    patch = draw_rash("dots", 0)[0]
    turned = np.ascontiguousarray(np.rot90(patch))
    np.testing.assert_allclose(spectra_vector(patch, 4), spectra_vector(turned, 4), atol=1e-3)
    stacked = stacked_vector(patch, 4).reshape(80 * 80, 14)
    assert stacked[0, 0] == 6400 and not stacked[-1].any()
    assert not np.allclose(stacked.ravel(), stacked_vector(turned, 4))


@pytest.mark.parametrize(
    ("method", "settings", "least"),
    [
        ("maxtree-gbm", {}, 11),
        ("maxtree-gbm", {"vector": "stacked", "connectivity": 8, "trees": 40}, 6),
        ("vgg16", {"views": 1}, 11),
        ("small-cnn", {"epochs": 80}, 10),
    ],
)
def test_a_saved_model_names_new_patches(request, rashes, tmp_path, method, settings, least):
    if method == "small-cnn":
        request.getfixturevalue("torch")
    cutis.train(method, rashes, tmp_path / "m.cutis", settings)
    model = cutis.load_model(tmp_path / "m.cutis")
    kinds = ["dots", "streaks", "blotch"] * 4
    named = [model.predict(cutis.Photo.from_pixels(draw_rash(kind, 100 + i)[0])) for i, kind in enumerate(kinds)]
    assert sum(one.label == kind for one, kind in zip(named, kinds, strict=True)) >= least
    assert sum(named[0].probabilities.values()) == pytest.approx(1)


def test_the_overlay_marks_what_gave_the_class(cli, rashes, tmp_path):
    cli("train", "maxtree-gbm", rashes, "--out", tmp_path / "m.cutis")
    pixels, marks = draw_rash("dots", 200)
    Image.fromarray(pixels).save(tmp_path / "new.png")
    cli("predict", tmp_path / "m.cutis", tmp_path / "new.png", "--out", tmp_path / "out")
    with (tmp_path / "out/results.csv").open() as file:
        assert next(csv.DictReader(file))["label"] == "dots"
    overlay = np.asarray(Image.open(tmp_path / "out/overlays/new.jpg")).astype(int)
    y, x = np.nonzero(overlay[..., 2] > overlay[..., 0])
    assert cv2.dilate(marks.astype(np.uint8), np.ones((5, 5)))[y // 6, x // 6].mean() > 0.8


def test_patches_lie_on_the_skin():
    sample = draw_hand(0, (400, 480))
    pixels = np.hstack([sample.pixels[150:400, 90:330], np.full((250, 400, 3), (40, 70, 120), np.uint8)])
    whole, *squares = cut(cutis.Photo.from_pixels(pixels), 5).boxes
    assert whole == (0, 0, 640, 250)
    assert squares and all(square.centre[0] < 240 for square in squares)


def test_a_persons_patches_share_a_fold(drawn_hands):
    paths = enumerate(sorted(drawn_hands.glob("images/*")))
    cases = [Case(path.name, path, "ab"[index // 4], f"p{index // 2}") for index, path in paths]
    data = PatchSet.of(cases, 3, seed=0)
    assert len(data.folds) > 2 * len(cases)
    assert len({(cases[photo].group, fold) for photo, fold in zip(data.photo_of, data.folds, strict=True)}) == 4


def test_vgg16_equals_timms(torch):
    import timm

    patch = draw_rash("dots", 0)[0][None]
    scaled = torch.from_numpy((patch - IMAGENET_MEAN) / IMAGENET_STD).permute(0, 3, 1, 2)
    expected = timm.create_model("vgg16.tv_in1k", pretrained=True).features(scaled).flatten(1)
    np.testing.assert_allclose(vgg16._features(patch), expected.detach(), atol=1e-3)


def test_a_size_or_a_column_that_gives_the_label_away_is_named(cli, tmp_path):
    rows = ["image,label,clinic,ward,note"]
    for index in range(60):
        kind = ("dots", "blotch")[index % 2]
        Image.fromarray(draw_rash(kind, index)[0][: 80 - 4 * (index % 2)]).save(tmp_path / f"{index}.png")
        rows.append(f"{index}.png,{kind},{'ab'[index % 2]},{index // 2 % 3},{'' if index % 2 else index}")
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    found = json.loads(cli("evaluate", "maxtree-gbm,trees=20", tmp_path, "--out", tmp_path / "out", "--json").stdout)
    assert [found["shortcuts"][clue] for clue in ("image size", "clinic", "note")] == [1, 1, 1]
    warned = " ".join(found["warnings"])
    assert "image size alone" in warned and '"clinic" alone' in warned and "ward" not in warned
    assert found["seconds"] > 0
