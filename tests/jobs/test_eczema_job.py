import csv
import json

import cv2
import numpy as np
import pytest
from PIL import Image

import cutis
from cutis.learn.evaluation.metrics import mask_scores
from cutis.synthetic.hands import PLACES, draw_hand
from cutis.synthetic.objects import draw_object

SORE = draw_hand(patches=[(PLACES["palm"], 28)])


def measured(pixels):
    return cutis.measure_eczema(cutis.Photo.from_pixels(np.ascontiguousarray(pixels)))


@pytest.mark.parametrize("backdrop", [(245, 245, 245), (15, 15, 20), (60, 130, 70)])
@pytest.mark.parametrize("tone", ["light", "dark"])
def test_skin_of_any_tone_on_any_backdrop(tone, backdrop):
    sample = draw_hand(tone=tone, backdrop=backdrop)
    result = measured(sample.pixels)
    assert mask_scores(result.skin.outline.mask, sample.skin)["dice"] > 0.95
    assert result.affected_percent < 2


def test_no_skin_is_no_zero():
    result = measured(draw_object(2))
    assert (result.status, result.affected_percent, result.areas) == ("retake", None, {})


def test_real_healthy_hands_and_their_nails(datasets):
    results = [cutis.measure_eczema(path) for path in sorted((datasets / "healthy-hands/full").iterdir())]
    assert max(result.affected_percent for result in results) < 2


def test_strokes_spread_to_skin_that_looks_alike(cli, tmp_path):
    sample = draw_hand(patches=[((-18, 0), 14), (PLACES["wrist"], 18)])
    Image.fromarray(sample.pixels).save(tmp_path / "hand.png")
    painted = cv2.line(sample.pixels.copy(), (200, 396), (240, 396), (255, 0, 0), 5)
    cv2.line(painted, (340, 430), (300, 150), (0, 200, 0), 5)
    cv2.line(painted, (250, 600), (290, 600), (0, 0, 255), 5)
    Image.fromarray(painted).save(tmp_path / "marks.png")
    cli("eczema", tmp_path / "hand.png", "--strokes", tmp_path / "marks.png", "--out", tmp_path / "out")
    found = np.asarray(Image.open(tmp_path / "out/masks/hand.png")) > 0
    assert mask_scores(found[:520], sample.eczema[:520])["dice"] > 0.7
    assert found[520:].sum() < 0.2 * sample.eczema[520:].sum()
    done = cli(
        "eczema", tmp_path / "hand.png", "--strokes", tmp_path / "out/masks/hand.png", "--out", tmp_path / "o", status=1
    )
    assert "no strokes were found" in done.stderr


def test_a_visit_from_photos_to_a_total(cli, tmp_path):
    bare = draw_hand(1).pixels
    visit = {"palm 1": SORE.pixels, "palm 2": SORE.pixels[:, ::-1], "back 1": bare, "back 2": bare[:, ::-1]}
    for name, pixels in visit.items():
        Image.fromarray(pixels).save(tmp_path / f"{name}.jpg", quality=95)
    out = tmp_path / "out"
    first = json.loads(cli("hecsi", tmp_path, "--out", out, "--json").stdout)
    assert first["total"] is None
    assert {name: area["extent"] for name, area in first["areas"].items() if area["extent"] != 0} == {"palms": 2}
    row = first["photos"][2]
    masks = [np.asarray(Image.open(out / folder / "palm 1.png")) > 0 for folder in ("masks", "skin_masks")]
    assert row["affected_percent"] == pytest.approx(100 * masks[0].sum() / masks[1].sum())
    assert not (masks[0] & ~masks[1]).any()
    with (out / "grades.csv").open() as file:
        header, *rows = csv.reader(file)
    with (out / "grades.csv").open("w", newline="") as file:
        csv.writer(file).writerows([header, *([*r[:2], *[int(r[0] == "palms")] * 6] for r in rows)])
    assert (
        "HECSI 12: almost clear. Change: -48."
        in cli("hecsi", tmp_path, "--out", out, "--grades", out / "grades.csv", "--earlier", 60).stdout
    )
    assert "model-labelled" in (out / "report.html").read_text(encoding="utf-8")
