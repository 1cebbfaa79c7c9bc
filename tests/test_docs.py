import re
import shutil
from pathlib import Path

import pytest
from PIL import Image

import cutis

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_python_examples_run(page, tmp_path, monkeypatch, capsys, mole, drawn_set, drawn_hands):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(mole.pixels).save("mole.jpg")
    shutil.copy(drawn_hands / "images/0.png", "hand.png")
    shutil.copytree(drawn_set, "my-data")
    exec("\n".join(examples(page)), {})
    assert re.search(r"nevus|, 5\)|, 14\)|larger .* confirmed", capsys.readouterr().out)


def test_the_example_of_ones_own_method(tmp_path, monkeypatch, drawn_set):
    monkeypatch.chdir(tmp_path)
    Path("from_the_docs.py").write_text(examples(ROOT / "docs/training.md")[0])
    assert cutis.evaluate("from_the_docs:MeanColour", drawn_set, "out").standings[0].scores.figures["auc"].value > 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
