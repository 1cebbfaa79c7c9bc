"""Photograph the demo's reports for the README. Needs the extra `test`, and Chromium on the PATH."""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from cutis.jobs.demo import run_demo

with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    page.set_viewport_size({"width": 860, "height": 900})
    sheets = []
    for batch, name in zip(run_demo(Path(scratch)), ["tilted-card", "right-palm"], strict=True):
        page.goto((batch.out / "report.html").as_uri())
        sheets.append(Image.open(io.BytesIO(page.locator(".sheet", has_text=name).screenshot())))
    picture = Image.new("RGB", (sum(sheet.width + 30 for sheet in sheets), sheets[0].height + 30), "white")
    for index, sheet in enumerate(sheets):
        picture.paste(sheet, (15 + index * (sheets[0].width + 30), 15))
    picture.save(Path(__file__).parents[1] / "docs/report.jpg", quality=88)
