import csv
import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import cdist

import cutis
from cutis.moles.comparison import DIFFERENT_SKIN
from cutis.synthetic.camera import rephotograph
from cutis.synthetic.moles import Planted, draw_back, draw_wide_skin, drawn_patterns, plant

MM_PER_PX = 0.2


def photo(pixels):
    return cutis.Photo.from_pixels(np.ascontiguousarray(pixels))


def places(moles):
    return np.array([(mole.x, mole.y) for mole in moles]).reshape(-1, 2)


def again(pixels, seed, strength=0.6):
    return rephotograph(pixels, np.random.default_rng(seed), strength)


def grown(mole, times):
    return replace(mole, diameter_px=times * mole.diameter_px)


def rows_of(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def back():
    skin, moles = draw_back(1)
    return skin, sorted(moles, key=lambda mole: np.hypot(mole.x - 600, mole.y - 450))


@pytest.fixture(scope="module")
def survey(back):
    return cutis.find_moles(photo(plant(*back)))


@pytest.mark.parametrize("tone", ["light", "medium", "dark"])
def test_planted_moles_are_found_at_their_size(tone):
    skin, planted = draw_back(2, tone=tone)
    found = cutis.find_moles(photo(plant(skin, planted)), MM_PER_PX).moles
    apart = cdist(places(planted), places(found))
    assert len(found) == len(planted) == 16 and apart.min(axis=1).max() < 4
    for mole, nearest in zip(planted, (found[index] for index in apart.argmin(axis=1)), strict=True):
        area = cv2.contourArea(nearest.outline.astype(np.float32))
        assert np.sqrt(4 * area / np.pi) == pytest.approx(mole.diameter_px, rel=0.15)
        assert nearest.diameter_mm == pytest.approx(MM_PER_PX * nearest.diameter_px, rel=1e-3)


def test_turning_and_exposure_change_no_mole(back, survey):
    turned = cutis.find_moles(photo((0.7 * np.rot90(plant(*back))).astype(np.uint8))).moles
    apart = cdist([(mole.y, 1200 - mole.x) for mole in survey.moles], places(turned))
    assert len(turned) == len(survey.moles) == 16 and apart.min(axis=1).max() < 1
    sizes = [turned[index].diameter_px for index in apart.argmin(axis=1)]
    np.testing.assert_allclose(sizes, [mole.diameter_px for mole in survey.moles], rtol=0.05)


def test_the_mole_least_like_the_others_asks_for_a_closeup(back):
    skin, (first, *others) = back
    alike = [replace(mole, diameter_px=18, pattern=others[0].pattern) for mole in others]
    found = cutis.find_moles(photo(plant(skin, [replace(first, diameter_px=40, darkness=2), *alike]))).moles
    (odd,) = [mole for mole in found if mole.needs_closeup]
    assert odd.least_like_the_others and cdist(places([odd]), places([first])) < 5


@pytest.mark.parametrize("seed", range(3))
def test_an_unchanged_back_raises_nothing(back, survey, seed):
    shot = again(plant(*back), seed, strength=1)
    comparison = cutis.compare_moles(survey, photo(shot.pixels))
    stable = [pair for pair in comparison.moles if pair.status == "stable"]
    assert comparison.aligned and not comparison.findings and len(stable) >= 12
    expected = shot.place(places(pair.before for pair in stable))
    np.testing.assert_allclose(places(pair.after for pair in stable), expected, atol=3)


@pytest.fixture(scope="module")
def changed(back):
    """Of the five moles nearest the middle: one new, one gone, one grown, one darker, and one under a strap."""
    skin, (new, gone, larger, darker, covered, *rest) = back
    before = plant(skin, [gone, larger, darker, covered, *rest])
    after = plant(skin, [new, grown(larger, 1.35), replace(darker, darkness=2), covered, *rest])
    after[int(covered.y) - 30 : int(covered.y) + 30, int(covered.x) - 30 :] = (40, 70, 160)
    return before, again(after, 4)


def test_each_kind_of_change_is_told_apart(back, changed):
    comparison = cutis.compare_moles(photo(changed[0]), photo(changed[1].pixels))
    earlier = [pair for pair in comparison.moles if pair.before]
    nearest = cdist(places(back[1][1:5]), places(pair.before for pair in earlier)).argmin(axis=1)
    gone, larger, darker, covered = (earlier[index] for index in nearest)
    assert [pair.status for pair in (gone, larger, darker, covered)] == ["gone", "changed", "changed", "unseen"]
    assert larger.change.beyond_error == ("size",) and larger.change.size.value == pytest.approx(0.35, abs=0.08)
    assert "darker" in str(darker.change) and "size" not in darker.change.beyond_error
    assert [pair.status for pair in comparison.findings] == ["changed", "changed", "new", "gone"]
    assert cdist(places([comparison.moles[2].after]), changed[1].place(places(back[1][:1]))) < 4


def test_other_skin_and_a_mirror_image_do_not_align(back, survey):
    for other in (plant(*draw_back(3)), plant(*back)[:, ::-1]):
        comparison = cutis.compare_moles(survey, photo(other))
        assert (comparison.aligned, comparison.reason, comparison.moles) == (False, DIFFERENT_SKIN, ())


@pytest.mark.parametrize(
    "pixels",
    [
        np.full((1, 1, 3), 180, np.uint8),
        np.full((3, 900, 3), (220, 170, 150), np.uint8),
        np.full((400, 500, 3), 255, np.uint8),
        cv2.resize(np.random.default_rng(0).integers(0, (60, 200, 255), (30, 40, 3), np.uint8), (640, 480)),
    ],
    ids=["one pixel", "a strip", "blank", "no skin"],
)
def test_an_unusable_photo_asks_for_a_retake(survey, pixels):
    found = cutis.find_moles(photo(pixels))
    assert (found.status, found.moles) == ("retake", ())
    assert cutis.compare_moles(survey, found).reason == f"The later photo cannot be used. {found.reason}"
    assert not cutis.compare_closeups(found, survey).aligned


def test_the_first_mole_on_clear_skin_is_new(back):
    skin, moles = back
    clear = cutis.find_moles(photo(again(skin, 1, 0.3).pixels))
    assert (clear.status, clear.moles) == ("ok", ())
    unchanged = cutis.compare_moles(clear, photo(again(skin, 0).pixels))
    assert unchanged.aligned and not unchanged.moles
    later = cutis.compare_moles(clear, photo(again(plant(skin, moles[:1]), 0).pixels))
    assert [pair.status for pair in later.moles] == ["new"]


def test_slow_growth_shows_against_the_first_photo_and_is_confirmed(back):
    skin, (first, *others) = back
    series = [again(plant(skin, [grown(first, 1.07**month), *others]), month, 0.3).pixels for month in range(6)]
    series.insert(2, plant(*draw_back(3)))
    rounds = list(cutis.follow_moles(map(photo, series)))
    assert [one.aligned for one in rounds] == [True, True, False, True, True, True, True]
    findings = [finding for one in rounds for finding in one.findings]
    ((number, against),) = {(finding.number, finding.against) for finding in findings}
    assert against == 0 and not findings[0].confirmed and findings[-1].confirmed
    assert cdist(places([rounds[0].moles[number]]), again(skin, 0, 0.3).place(places([first]))) < 4
    assert rounds[0].moles.keys() == rounds[-1].moles.keys()


def closeup(diameter_px, skin=0):
    return plant(draw_wide_skin(skin, (800, 640), 16), [Planted(400, 320, diameter_px, drawn_patterns()[3])])


@pytest.mark.parametrize(("times", "status"), [(1, "stable"), (1.3, "changed")])
def test_two_closeups_of_one_lesion(times, status):
    (pair,) = cutis.compare_closeups(photo(closeup(110)), photo(again(closeup(110 * times), 1).pixels)).moles
    assert pair.status == status and pair.change.size.value == pytest.approx(times - 1, abs=0.06)


def test_closeups_that_share_no_landmarks_need_a_scale_for_size():
    photos = photo(closeup(110)), photo(closeup(150, skin=1))
    (unscaled,) = cutis.compare_closeups(*photos).moles
    assert unscaled.status == "stable" and unscaled.change.size is None
    (scaled,) = cutis.compare_closeups(*(replace(one, mm_per_px=1 / 16) for one in photos)).moles
    assert scaled.change.beyond_error == ("size",)


def test_the_find_command(cli, back, tmp_path):
    Image.fromarray(plant(*back)).save(tmp_path / "back.png")
    Image.new("RGB", (400, 300), "white").save(tmp_path / "wall.png")
    out = tmp_path / "out"
    cli("moles", "find", tmp_path / "back.png", tmp_path / "wall.png", "--out", out, "--mm-per-px", MM_PER_PX)
    assert [(row["status"], row["moles"]) for row in rows_of(out / "results.csv")] == [("ok", "16"), ("retake", "")]
    moles = rows_of(out / "moles.csv")
    assert [row["mole"] for row in moles] == [str(number) for number in range(1, 17)]
    assert all(2.5 < float(row["diameter_mm"]) < 10 and not row["label"] for row in moles)
    assert Image.open(out / "overlays/back.jpg").size == (1200, 900)


def test_the_papers_pipeline_drops_what_the_empty_room_shows(cli, back, tmp_path):
    skin, moles = back
    Image.fromarray(plant(skin, moles)).save(tmp_path / "back.png")
    Image.fromarray(plant(skin, moles[:8])).save(tmp_path / "room.png")
    command = "moles", "find", tmp_path / "back.png", "--out", tmp_path / "out", "--room", tmp_path / "room.png"
    (row,) = json.loads(cli(*command, "--method", "sift", "--json").stdout)
    hit = cdist(places(moles), [(mole["x"], mole["y"]) for mole in row["moles"]]).min(axis=1) < 10
    assert not hit[:8].any() and hit[8:].sum() >= 7
    assert "--method sift" in cli(*command, status=2).stderr


def test_the_compare_command(cli, changed, tmp_path):
    for name, pixels in {"a": changed[0], "b": changed[1].pixels, "c": plant(*draw_back(3))}.items():
        Image.fromarray(pixels).save(tmp_path / f"{name}.png")
    assert "larger" in cli("moles", "compare", tmp_path / "a.png", tmp_path / "b.png", "--out", tmp_path).stdout
    found = json.loads((tmp_path / "comparison.json").read_text(encoding="utf-8"))
    sides = [(mole["status"], len(mole["before"] or ()), len(mole["after"] or ())) for mole in found["moles"]]
    assert found["aligned"] and sides[:4] == [("changed", 2, 2), ("changed", 2, 2), ("new", 0, 2), ("gone", 2, 0)]
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert report.index("2 changed, 1 new, 1 gone") < report.index("Mole 3: new") < report.index("Maps")
    other = cli("moles", "compare", tmp_path / "a.png", tmp_path / "c.png", "--out", tmp_path, "--json")
    assert json.loads(other.stdout) == {"aligned": False, "reason": DIFFERENT_SKIN, "moles": []}
    assert "Nothing was compared" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_report_on_closeups_adds_abcd(cli, tmp_path):
    Image.fromarray(closeup(110)).save(tmp_path / "a.png")
    Image.fromarray(again(closeup(143), 1).pixels).save(tmp_path / "b.png")
    cli("moles", "compare", tmp_path / "a.png", tmp_path / "b.png", "--out", tmp_path, "--same-lesion")
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Mole 1: larger" in report and "Asymmetry" in report


@pytest.mark.usefixtures("torch")
def test_nevus_cnn_learns_and_names_only_large_clusters(cli, tmp_path):
    def lesion(seed, label):
        mole = Planted(48, 48, 50 + seed % 9, drawn_patterns()[seed % 6], {"nevus": 0.5, "melanoma": 3}[label])
        return plant(draw_wide_skin(seed, (96, 96), 8), [mole])

    for seed, label in enumerate(["nevus", "melanoma"] * 12):
        (tmp_path / "set" / label).mkdir(parents=True, exist_ok=True)
        Image.fromarray(lesion(seed, label)).save(tmp_path / f"set/{label}/{seed}.png")
    cutis.train("nevus-cnn", tmp_path / "set", tmp_path / "m.cutis", {"two_classes": True, "epochs": 40})
    model = cutis.load_model(tmp_path / "m.cutis")
    named = [model.predict(photo(lesion(99, label))).label for label in ("nevus", "melanoma")]
    assert named == ["benign", "malignant"]
    moles = [Planted(x, 600, size, drawn_patterns()[0], 3) for x, size in ((400, 20), (1000, 90))]
    Image.fromarray(plant(draw_wide_skin(0, (1600, 1200), 6), moles)).save(tmp_path / "back.png")
    options = "--method", "sift", "--model", tmp_path / "m.cutis", "--json"
    (row,) = json.loads(cli("moles", "find", tmp_path / "back.png", "--out", tmp_path / "out", *options).stdout)
    assert {(mole["diameter_px"] >= 64, "label" in mole) for mole in row["moles"]} == {(True, True), (False, False)}


def test_a_real_back_in_two_poses(datasets):
    marked = {}
    for row in rows_of(datasets / "back-moles/points.csv"):
        marked.setdefault(row["image"], {})[row["mole_id"]] = float(row["x"]), float(row["y"])
    (first, old), (second, new) = sorted(marked.items())
    comparison = cutis.compare_moles(datasets / "back-moles" / first, datasets / "back-moles" / second)
    for found, points in ((comparison.before, old), (comparison.after, new)):
        assert cdist(list(points.values()), places(found.moles)).min(axis=1).max() < 8
    matched = [[*places([p.before, p.after]).ravel()] for p in comparison.moles if p.status == "stable"]
    pairs = [old[name] + new[name] for name in old.keys() & new.keys()]
    assert len(pairs) == 4 and cdist(pairs, matched).min(axis=1).max() < 10
    (only_later,) = new.keys() - old.keys()
    assert cdist([new[only_later]], places(p.after for p in comparison.findings if p.status == "new")).min() < 8
