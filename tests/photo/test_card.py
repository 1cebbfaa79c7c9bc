import re

import numpy as np
import pytest

import cutis
from cutis.photo.card import save_card
from cutis.photo.card_finder import find_card
from cutis.photo.colour import rebalance
from cutis.synthetic.lesions import draw_lesion


@pytest.mark.parametrize(("seed", "tilt", "at"), [(0, 0, (0, 0)), (1, 15, (4, -3)), (2, 25, (0, 0)), (3, 25, (0, 38))])
def test_diameter_from_a_tilted_card(seed, tilt, at):
    sample = draw_lesion(seed, (2000, 2000), 130, 8, at_mm=at, with_card=True, tilt_degrees=tilt)
    result = cutis.analyze(cutis.Photo.from_pixels(sample.pixels))
    assert result.scale_source == "card"
    assert result.measures.diameter_mm == pytest.approx(8, rel=0.03)


def test_the_card_takes_out_a_colour_cast():
    pixels = draw_lesion(0, (1200, 900), 100, with_card=True).pixels
    photo = cutis.Photo.from_pixels(rebalance(pixels, np.array([1.0, 0.8, 0.55])))
    skin = find_card(photo).corrected(photo).pixels[:100].mean(axis=(0, 1))
    assert skin / skin.sum() == pytest.approx(pixels[:100].mean(axis=(0, 1)) / pixels[:100].mean() / 3, abs=0.005)


def test_half_a_card_gives_no_millimetres():
    pixels = draw_lesion(0, (1600, 1200), 100, with_card=True).pixels[:, :1080]
    result = cutis.analyze(cutis.Photo.from_pixels(pixels))
    assert result.measures.diameter_mm is None
    assert "Too little of the card" in " ".join(result.notes)


def test_skin_alone_has_no_card(mole):
    assert find_card(cutis.Photo.from_pixels(mole.pixels)) is None


def test_the_printed_page_has_its_true_size(tmp_path):
    save_card(tmp_path / "card.pdf")
    points = re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+)", (tmp_path / "card.pdf").read_bytes()).groups()
    assert [float(side) / 72 * 25.4 for side in points] == pytest.approx([210, 279])
