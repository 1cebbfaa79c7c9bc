import csv

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image

import cutis
from cutis.learn.evaluation.metrics import mask_scores
from cutis.photo.colour import rebalance
from cutis.skin.quality import Flaw
from cutis.synthetic.lesions import draw_lesion
from cutis.synthetic.objects import draw_object

pillow_heif.register_heif_opener()


def analyze(pixels, **options):
    return cutis.analyze(cutis.Photo.from_pixels(np.ascontiguousarray(pixels)), **options)


def validation_photos(datasets, name, step):
    with (datasets / name / "labels.csv").open() as file:
        return [datasets / name / row["image"] for row in csv.DictReader(file) if row.get("split") != "train"][::step]


@pytest.mark.parametrize("tone", ["light", "medium", "dark"])
def test_a_drawn_lesion_measures_true_on_any_skin(tone):
    sample = draw_lesion(7, tone=tone)
    result = analyze(sample.pixels, mm_per_px=24 / 640)
    assert mask_scores(result.outline.mask, sample.mask)["dice"] > 0.96
    assert result.measures.area_px == result.outline.mask.sum()
    assert result.measures.area_mm2 == pytest.approx(result.measures.area_px * (24 / 640) ** 2)
    assert result.measures.diameter_mm == pytest.approx(7, rel=0.03)
    assert (
        result.measures.skin_tone
        in {"light": ("very light", "light"), "medium": ("tan", "intermediate"), "dark": ("dark",)}[tone]
    )
    assert "black" not in result.measures.colours
    assert sum(result.probabilities.values()) == pytest.approx(1)
    assert result._repr_png_().startswith(b"\x89PNG")


def test_no_scale_no_millimetres(mole):
    measures = analyze(mole.pixels).measures
    assert (measures.area_mm2, measures.diameter_mm) == (None, None)


def test_a_ragged_lesion_scores_higher():
    even, ragged = (analyze(draw_lesion(1, diameter_mm=10, irregularity=i).pixels).measures for i in (0, 1))
    assert ragged.asymmetry > even.asymmetry + 0.04
    assert ragged.border > even.border + 0.1
    assert "black" in set(ragged.colours) - set(even.colours)


def test_turned_and_re_exposed_it_measures_the_same(mole):
    plain = analyze(mole.pixels).measures
    for pixels in (np.rot90(mole.pixels), rebalance(mole.pixels, np.full(3, 0.6))):
        assert analyze(pixels).measures.area_px == pytest.approx(plain.area_px, rel=0.03)


@pytest.mark.parametrize(("diameter", "at"), [(4, (45, -30)), (130, (0, 0))])
def test_a_tiny_or_a_frame_filling_lesion_at_12_mp(diameter, at):
    sample = draw_lesion(3, (4000, 3000), 200, diameter, at_mm=at)
    assert mask_scores(analyze(sample.pixels).outline.mask, sample.mask)["dice"] > 0.93


def with_glare(pixels):
    return cv2.GaussianBlur(cv2.circle(pixels.copy(), (240, 180), 42, (255, 255, 255), -1), (0, 0), 0.6)


@pytest.mark.parametrize(
    ("spoil", "flaw"),
    [
        (lambda pixels: pixels[::6, ::6], Flaw.SMALL),
        (lambda pixels: pixels // 8, Flaw.DARK),
        (lambda pixels: pixels[..., [1, 1, 1]], Flaw.COLOURLESS),
        (lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 8), Flaw.BLURRED),
        (lambda pixels: cv2.blur(pixels, (41, 1)), Flaw.BLURRED),
        (with_glare, Flaw.GLARE),
        (lambda _: draw_lesion(diameter_mm=0).pixels, Flaw.NO_LESION),
        (lambda _: draw_lesion(diameter_mm=0.45).pixels, Flaw.FAR),
        (lambda _: draw_object(0), Flaw.NO_SKIN),
    ],
)
def test_a_bad_photo_gets_advice_and_no_class(mole, spoil, flaw):
    result = analyze(spoil(mole.pixels))
    assert (result.status, result.reason) == ("retake", flaw.advice)
    assert (result.label, result.probabilities, result.refer) == (None, {}, None)


def test_a_red_flag_is_heard_even_on_a_bad_photo(mole):
    result = analyze(mole.pixels // 8, history=cutis.History(symptoms={"bleed": True}))
    assert result.reason.startswith("It has bled")
    assert "doctor" in result.next_step


@pytest.mark.parametrize("site", ["left thumbnail", "Palm of hand", "sole", "tongue", "wound", "rash"])
def test_sites_outside_the_models_get_advice_and_no_class(mole, site):
    result = analyze(mole.pixels, history=cutis.History(site=site))
    assert (result.status, result.refer, result.label, result.probabilities) == ("unsure", True, None, {})


def test_no_ordinary_photo_gets_a_class(datasets):
    paths = [path for path in (datasets / "photo-formats").iterdir() if path.suffix != ".md"]
    assert {path.name: result.status for path in paths if (result := cutis.analyze(path)).status != "retake"} == {}


@pytest.mark.parametrize(("name", "kind", "dice"), [("ham10000", "dermoscopy", 0.9), ("pad-ufes-20", "closeup", 0.65)])
def test_real_photos(datasets, name, kind, dice):
    results = {path: cutis.analyze(path) for path in validation_photos(datasets, name, 16)}
    assert np.mean([result.kind == kind for result in results.values()]) > 0.9
    masks = {path: datasets / name / f"masks/{path.stem}.png" for path, result in results.items() if result.outline}
    scores = [mask_scores(results[p].outline.mask, np.array(Image.open(m)) > 0) for p, m in masks.items() if m.exists()]
    assert np.mean([one["dice"] for one in scores]) > dice


def test_formats_agree(datasets, tmp_path):
    path = validation_photos(datasets, "isic2017-val512", 1)[0]
    expected = cutis.analyze(path)
    for suffix in ("png", "tiff", "bmp", "jpg", "webp", "avif", "heic"):
        Image.open(path).save(tmp_path / f"a.{suffix}", **({} if suffix == "tiff" else {"quality": 92}))
        result = cutis.analyze(tmp_path / f"a.{suffix}")
        assert result.label == expected.label
        assert result.measures.area_px == pytest.approx(expected.measures.area_px, rel=0.03)
