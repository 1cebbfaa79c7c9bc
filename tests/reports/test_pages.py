import re
import shutil
import sys

import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

import cutis
from cutis.synthetic.lesions import draw_lesion

MARKUP = "a&amp;b" if sys.platform == "win32" else "<img src=x onerror=alert(1)>$a^$"


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium or Chrome on the PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        troubles = []
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: troubles.append(what))
        page.on("request", lambda request: request.url.endswith("report.html") or troubles.append(request))
        yield page
        assert troubles == []


def test_the_lesion_report(page, tmp_path):
    for name, diameter in [(MARKUP, 9), ("b", 11), ("c", 5), ("bare", 0)]:
        Image.fromarray(draw_lesion(diameter_mm=diameter).pixels).save(tmp_path / f"{name}.jpg")
    cutis.analyze_files([tmp_path], tmp_path / "out", mm_per_px=24 / 640)
    page.goto((tmp_path / "out/report.html").as_uri())
    text = page.inner_text("main")
    assert (
        text.index("What to do next") < text.index("Measures") < text.index("What it resembles") < text.index("Limits")
    )
    assert "cannot be named" in text
    assert not re.search(r"\b(clear|safe|healthy)\b(?!-)", text, re.IGNORECASE)
    names = page.locator("main > .scroll tbody td:nth-child(2)")
    for expected in (["c", MARKUP, "b", "bare"], ["b", MARKUP, "c", "bare"]):
        page.get_by_role("button", name="Diameter").click()
        assert names.all_inner_texts() == [f"{name}.jpg" for name in expected]
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_evaluation_report(page, drawn_set, tmp_path):
    folder = shutil.copytree(drawn_set, tmp_path / "set")
    (folder / "labels.csv").write_text((folder / "labels.csv").read_text().replace("nevus", MARKUP))
    (tmp_path / "p.csv").write_text("image,label,p_melanoma\n" + "\n".join(f"{i},melanoma,1" for i in range(24)))
    cutis.evaluate(str(tmp_path / "p.csv"), folder, tmp_path / "out")
    page.goto((tmp_path / "out/report.html").as_uri())
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 3 + 12
    assert f"{MARKUP}, named melanoma" in page.inner_text(".gallery")
