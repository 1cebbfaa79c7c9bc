import json
import subprocess
import sys

import pytest

from cutis.methods import BUNDLED


def test_help_loads_no_heavy_library():
    code = "import sys, cutis.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "PIL", "cv2", "onnxruntime", "rich"} & set(loaded)


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("analyze a.jpg", 2, "--out"),
        ("analyze a.jpg --out o --mm-per-px 0", 2, "positive"),
        ("analyze a.jpg --out o", 1, "a.jpg: No such file"),
        ("analyze . --out o", 1, "no photos"),
        ("train photo-hed . --out m.cutis", 2, "photo-head"),
        ("train photo-head . --out m.cutis --set view=2", 2, "views"),
        ("train photo-head . --out m.cutis --set views=2.5", 2, "2.5"),
        ("evaluate photo-head nowhere --out o", 1, "nowhere"),
        ("predict missing.cutis a.jpg --out o", 1, "missing.cutis"),
        ("card --out card.gif", 2, ".pdf"),
    ],
)
def test_mistakes_get_a_message_and_a_status(cli, tmp_path, arguments, status, cause):
    assert cause in cli(*arguments.split(), status=status, cwd=tmp_path).stderr


def test_bundled_models_carry_their_cards(cli):
    cards = {card["name"]: card for card in json.loads(cli("models", "--json").stdout)}
    assert (len(cards["dermoscopy"]["classes"]), len(cards["closeup"]["classes"])) == (7, 9)
    for card in cards.values():
        assert card["figures"]
        assert not card["holds_cases"]
        assert all(source["credit"] and source["terms"] for source in card["data"])
    assert sum(path.stat().st_size for path in BUNDLED.values()) < 40e6


def test_the_demo(cli, tmp_path):
    rows = {row["image"]: row for row in json.loads(cli("demo", "--json", cwd=tmp_path).stdout)}
    assert rows["synthetic-7-mm-mole-with-tilted-card.jpg"]["diameter_mm"] == pytest.approx(7, rel=0.03)
    assert [row["status"] == "retake" for row in rows.values()] == [False] * 4 + [True] * 2 + [False] * 4
    assert (tmp_path / "cutis-demo/analysis/report.html").exists()
