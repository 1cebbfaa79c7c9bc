import numpy as np
import pytest
from scipy import ndimage

from cutis import InputError
from cutis.eczema.grades import read_grades
from cutis.eczema.hand import BODY, FINGERS, FINGERTIPS, WRIST, divide_hand
from cutis.eczema.hecsi import AREAS, SIGNS, Grades, View, band_of, extent_of, score_visit
from cutis.learn.outline import Outline
from cutis.synthetic.hands import draw_hand

SKIN = draw_hand().skin


def views(**percents):
    shown = {"fingertips": 0, "fingers": 0, "hand": 0, "wrist": 0}
    return [
        View(hand, side, shown | percents.get(f"{hand}_{side}", {}))
        for hand in ("left", "right")
        for side in ("palm", "back")
    ]


def graded(*signs, extent=None):
    return Grades(dict(zip(SIGNS, signs, strict=False)), extent)


def test_the_published_steps():
    assert [extent_of(p) for p in (0, 0.01, 1, 25, 25.1, 50, 75, 75.1, 100)] == [0, 0, 1, 1, 2, 2, 3, 4, 4]
    assert [band_of(total) for total in (0, 16, 17, 37, 38, 116, 117)] == [
        "clear", "almost clear", "moderate", "moderate", "severe", "severe", "very severe",
    ]  # fmt: skip
    assert score_visit([], dict.fromkeys(AREAS, graded(*[3] * 6, extent=4))).total == 360


def test_a_visit_worked_by_hand():
    seen = views(left_palm={"hand": 80, "fingers": 40}, right_palm={"hand": 30})
    grades = dict.fromkeys(AREAS, graded(*[0] * 6)) | {
        "palms": graded(2, 1, 0, 1, 2, 0),
        "fingers": graded(1, 1, 0, 0, 0, 0, extent=2),
        "wrists": graded(1, 0, 0, 0, 0, 0),
    }
    score = score_visit(seen, grades, earlier=70)
    assert (score.areas["palms"].affected_percent, score.areas["fingers"].proposed_extent) == (55, 1)
    assert (score.total, score.band, score.change) == (6 * 3 + 2 * 2, "moderate", -48)
    assert "The fingers have the extent given, 2; the photos suggest 1." in score.flags
    assert any("wrists have graded signs but an extent of 0" in flag for flag in score.flags)


def test_no_grades_no_total():
    score = score_visit(views())
    assert (score.total, [area.extent for area in score.areas.values()]) == (None, [0] * 5)


def test_an_area_not_photographed_is_missing():
    score = score_visit(views()[:3], dict.fromkeys(AREAS, graded(*[1] * 6)))
    assert {name: area.extent for name, area in score.areas.items() if area.extent is not None} == {"palms": 0}
    assert (score.total, score.areas["backs"].missing_views) == (None, ["right back"])


def test_grades_as_typed(tmp_path):
    header = "Area;Erythema;Infiltration/papulation;Edema;proposed extent;Extent\n"
    (tmp_path / "g.csv").write_text(header + "Finger tips;Mild;2.0;;3;\nBack of hands;0;absent;3;1;4")
    assert read_grades(tmp_path / "g.csv") == {
        "fingertips": Grades({"erythema": 1, "infiltration": 2}),
        "backs": Grades({"erythema": 0, "infiltration": 0, "oedema": 3}, 4),
    }
    for row, cause in [("palms;4", "row 2, column erythema"), ("elbow;1", "elbow"), ("palm;1\npalms;1", "once")]:
        (tmp_path / "g.csv").write_text(header + row)
        with pytest.raises(InputError, match=cause):
            read_grades(tmp_path / "g.csv")


def test_the_areas_of_a_drawn_hand():
    hand = divide_hand(Outline.from_mask(SKIN))
    places = {(12, -120): FINGERTIPS, (80, -24): FINGERTIPS, (10, -75): FINGERS, (0, 0): BODY, (0, 66): WRIST}
    for (x, y), code in places.items():
        assert hand.areas[round(396 + y * 720 / 260), round(270 + x * 720 / 260)] == code
    assert hand.which("palm") == "right"
    assert divide_hand(Outline.from_mask(SKIN[:, ::-1])).which("palm") == "left"


@pytest.mark.parametrize("degrees", [30, 90, 200])
def test_a_turned_hand_divides_the_same(degrees):
    def shares(mask):
        counts = np.bincount(divide_hand(Outline.from_mask(mask)).areas.ravel())[1:4]
        return counts / counts.sum()

    assert shares(ndimage.rotate(SKIN, degrees, order=0)) == pytest.approx(shares(SKIN), abs=0.015)


@pytest.mark.parametrize(
    "mask", [SKIN & (np.arange(720) > 290)[:, None], SKIN[:400], np.hstack([SKIN, SKIN]), SKIN * False]
)
def test_other_poses_give_a_reason(mask):
    hand = divide_hand(Outline.from_mask(mask))
    assert (bool(hand.reason), hand.areas) == (True, None)
