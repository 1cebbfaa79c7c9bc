"""Make every picture in the manual, from drawn samples. Needs the extra `test`, and Chromium on the PATH."""

import io
import json
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir, contextmanager
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import cutis

DOCS = Path(__file__).resolve().parents[1] / "docs"
GAP_PX = 16


@contextmanager
def demo_app():
    """Runs the demo into `cutis-demo`, and yields the link that logs in to its app."""
    command = [sys.executable, "-m", "cutis", "demo", "--app", "--no-open", "--json", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield json.loads(server.stdout.readline())["link"]
        finally:
            server.kill()


def shot(target):
    return Image.open(io.BytesIO(target.screenshot())).convert("RGB")


def save(name, *shots):
    """Side by side, each in the size of the first."""
    step = shots[0].width + GAP_PX
    picture = Image.new("RGB", (GAP_PX + len(shots) * step, shots[0].height + 2 * GAP_PX), "white")
    for index, one in enumerate(shots):
        picture.paste(one, (GAP_PX + index * step, GAP_PX))
    picture.thumbnail((1400, 1400))
    (picture.quantize(64) if name.endswith(".png") else picture).save(DOCS / "pictures" / name, optimize=True)


def follow(page, link):
    page.get_by_role("link", name=link).first.click()
    page.wait_for_load_state("networkidle")
    return shot(page)


def open_report(page, folder, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.goto(Path(folder, "report.html").resolve().as_uri())


def reports(page):
    sheets = []
    for folder, name in {"analysis": "tilted-card", "visit": "right-palm"}.items():
        open_report(page, f"cutis-demo/{folder}", 860, 900)
        sheets.append(shot(page.locator(".sheet", has_text=name)))
    save("reports.jpg", *sheets)


def home(page, start):
    page.set_viewport_size({"width": 390, "height": 760})
    page.goto(start)
    person = follow(page, "Sample with moles")
    follow(page, re.compile(r"^\d{4}-\d\d-\d\d$"))
    pose = follow(page, "Upper back")
    save("round.jpg", person, pose)
    page.set_viewport_size({"width": 860, "height": 760})
    save("mole.jpg", follow(page, "Show this to a doctor"))


def clinic(page, start):
    page.set_viewport_size({"width": 860, "height": 900})
    page.goto(start)
    follow(page, "Sample with eczema")
    save("visit.jpg", follow(page, re.compile(r"\d{4}-\d\d-\d\d")))
    save("mask.jpg", follow(page, "check the right palm"))


def research(page):
    guide = (DOCS / "guide-research.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", guide, re.DOTALL)[1], {})
    cutis.evaluate(["photo-head", "lesion-knn,neighbours=3"], "drawn", "check", cutis.Protocol(folds=3), by=["tone"])
    open_report(page, "check", 860, 900)
    save("evaluation.png", shot(page))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch), sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page = chromium.new_page()
        page.set_default_timeout(120_000)
        with demo_app() as link:
            page.goto(link)
            start = page.url
            home(page, start)
            clinic(page, start)
        reports(page)
        research(page)
