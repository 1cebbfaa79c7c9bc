import csv
import io
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from cutis.photo.drawing import encode
from cutis.records.models import HandView, Painting
from cutis.synthetic.hands import PLACES, draw_hand

VIEWS = ("left palm", "left back", "right palm", "right back")
# Strokes in millimetres from the middle of the palm, and the brush's radius.
DAB = [(0, -3), (0, 3)], 12
ALL_OVER = [(x, y) for y in range(-60, 70, 20) for x in (-65, 65)], 20
# For each rater: what they paint on the first visit's palms, and the extent that makes.
PAINTS = {
    "R1": ({"left palm": DAB, "right palm": DAB}, 1),
    "R2": ({"left palm": ALL_OVER}, 2),
    "R3": ({"left palm": ALL_OVER, "right palm": ALL_OVER}, 4),
}


def hand_file(seed, view, sore):
    pixels = draw_hand(seed, patches=[(PLACES["palm"], 24)] * (sore and "palm" in view)).pixels
    pixels = np.ascontiguousarray(pixels[:, :: 1 if view in ("right palm", "left back") else -1])
    return {"name": "Ada Quill.jpg", "mimeType": "image/jpeg", "buffer": encode(pixels, ".jpg", quality=92)}


def see(page, text):
    page.get_by_text(text).first.wait_for()
    page.wait_for_load_state()


def press(page, name, role="button"):
    """For what leads to a new page."""
    with page.expect_navigation():
        target = page.get_by_role(role, name=name).first
        target.tap() if is_phone(page) else target.click()


def is_phone(page):
    return page.viewport_size["width"] < 500


def join(page, link, name):
    page.goto(link)
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill("correct horse battery")
    press(page, "Save")


def drag(page, *fingers):
    """Each finger's places, on the screen."""
    if is_phone(page):
        touch = page.context.new_cdp_session(page)
        for step, places in enumerate(zip(*fingers, strict=True)):
            points = [{"x": x, "y": y, "id": number} for number, (x, y) in enumerate(places)]
            touch.send(
                "Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": points}
            )
            page.evaluate("new Promise(requestAnimationFrame)")
        page.wait_for_timeout(150)  # lifting in mid-swipe is a fling, and Chromium spends the next tap on stopping it
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        return
    page.mouse.move(*fingers[0][0])
    page.mouse.down()
    for place in fingers[0][1:]:
        page.mouse.move(*place)
    page.mouse.up()


def photo_box(page):
    page.locator(".sheet img").first.evaluate("image => image.decode()")
    page.locator(".stage").evaluate("stage => stage.scrollIntoView({block: 'center'})")
    return page.locator(".sheet img").first.bounding_box()


def paint(page, view, places, radius_mm):
    px_per_mm = photo_box(page)["height"] / 260
    page.get_by_role("slider").fill(str(round(radius_mm * px_per_mm)))
    box, middle = photo_box(page), 0.45 if view == "right palm" else 0.55
    x, y = box["x"] + middle * box["width"], box["y"] + 0.55 * box["height"]
    drag(page, [(x + dx * px_per_mm, y + dy * px_per_mm) for dx, dy in places])


def saved(page):
    expect(page.locator(".painter [role=status]")).to_contain_text("Saved.", timeout=120_000)


def grade(page, **grades):
    for name, value in grades.items():
        page.locator(f"[name={name}]").select_option(str(value))
    page.get_by_role("button", name="Set blank signs to 0").click()


def zoom_undo_and_reload(page):
    """Leaves the photo as it found it."""

    def stored():
        saved(page)
        return [s for s in Painting.objects.get(pk=page.url.split("/")[-1]).strokes if s["points"]]

    box = photo_box(page)
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    if is_phone(page):
        drag(page, *([(x + way * apart, y) for apart in (30, 60, 90)] for way in (-1, 1)))
    else:
        page.mouse.move(x, y)
        page.mouse.wheel(0, -100)
    page.wait_for_function(
        "width => document.querySelector('.sheet').getBoundingClientRect().width > width + 9", arg=box["width"]
    )
    assert stored() == []  # a pinch paints nothing
    zoomed = photo_box(page)
    drag(page, [(x, y), (x + 40, y + 20)])
    ends = (np.array([(x, y), (x + 40, y + 20)]) - (zoomed["x"], zoomed["y"])) / zoomed["height"]
    assert np.array(stored()[0]["points"])[[0, -1]] == pytest.approx(ends, abs=0.003)

    page.evaluate("() => { window.fetch = () => Promise.reject(new TypeError()) }")  # the Wi-Fi drops
    drag(page, [(x, y + 50), (x - 40, y + 50)])
    see(page, "not saved yet")
    page.reload()
    assert len(stored()) == 2
    page.check()
    assert page.locator("canvas").evaluate(
        "c => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.some(v => v)"
    )
    for left in (1, 0):
        page.get_by_role("button", name="Undo").click()
        assert len(stored()) == left


@pytest.mark.parametrize("size", ["phone", "desktop"])
def test_a_study_from_set_up_to_export(serve, browser, size):
    server, page = serve(), browser(size)
    join(page, server.link, "doctor")
    press(page, "Clinic", "link")
    page.check()
    for label, value in {"Name": "Cream trial", "Arms": "cream, placebo", "Visits": "0, 28"}.items():
        page.get_by_label(label).fill(value)
    press(page, "Start it")
    for label, value in {"Code": "S01", "Name": "Ada Quill", "Date of consent": "2024-03-01"}.items():
        page.get_by_label(label).fill(value)
    press(page, "Enrol")

    for number, day in enumerate(("2024-03-01", "2024-03-30")):
        page.get_by_label("Date", exact=True).fill(day)
        press(page, "Start the visit")
        for seed, view in enumerate(VIEWS, 4 * number):
            page.get_by_label(f"Add the {view}").set_input_files(hand_file(seed, view, sore=not number))
            see(page, f"check the {view}")
        if not number:
            press(page, "check the right palm", "link")
            saved(page)
            page.get_by_role("button", name="Brush").click()
            paint(page, "right palm", *ALL_OVER)
            see(page, "Palm 100%")
            page.check()
            press(page, "Done")
            assert HandView.objects.get(hand="right", side="palm").areas["hand"] > 99
            grade(page, palms_erythema=3, palms_scaling=2, fingers_fissures=1, fingers_extent=2)
        else:
            grade(page, palms_erythema=1, palms_extent=1)
        press(page, "Save the grades")
        see(page, "HECSI 1:" if number else "HECSI 17:")  # one palm and a part of the other make an extent of 3
        page.check()
        press(page, "Ada Quill", "link")
    page.check()
    press(page, "Cream trial", "link")
    press(page, "Raters", "link")

    raters = {code: browser(size) for code in PAINTS}
    for code, own in raters.items():
        page.get_by_role("button", name="Make a link").click()
        join(own, re.search(r"http\S+", page.get_by_text("This link works once").inner_text())[0], f"rater{code}")
        page.reload()
    press(page, "Give it")
    see(page, "raterR3 (R3): 0 of 8 photos done")
    page.check()

    expected = {("0", "clinician"): 5 * 3 + 1 * 2, ("28", "clinician"): 1}
    for erythema, (code, own) in enumerate(raters.items(), 1):
        own.reload()
        for left in (2, 1):
            see(own, f"{left} left to do")
            first_look = (code, left) == ("R1", 2)
            if first_look:
                own.check()
            press(own, "Case", "link")
            press(own, "Paint the", "link")
            if first_look:
                zoom_undo_and_reload(own)
            for _ in VIEWS:
                assert not re.search("Quill|S01|2024-|Cream", own.content())
                view = Painting.objects.get(pk=own.url.split("/")[-1]).view
                if view.visit.planned_day == 0 and (name := f"{view.hand} {view.side}") in PAINTS[code][0]:
                    paint(own, name, *PAINTS[code][0][name])
                press(own, "This photo is finished")
            if view.visit.planned_day == 0:
                grade(own, palms_erythema=erythema, palms_vesicles=2)
                expected["0", code] = (erythema + 2) * PAINTS[code][1]
            else:
                grade(own, wrists_oedema=2, wrists_extent=1)
                expected["28", code] = 2
            if first_look:
                own.check()
            press(own, "Finish this case")
        see(own, "0 left to do")

    press(page, "Agreement", "link")
    see(page, "model")
    page.check()
    press(page, "Subjects", "link")
    press(page, "Lock the study")
    page.check()
    press(page, "Export and train", "link")
    see(page, "can still identify a person")
    page.check()

    def download(name):
        with page.expect_download() as started:
            page.get_by_role("link", name=name).click()
        return Path(started.value.path()).read_bytes()

    rows = list(csv.DictReader(io.StringIO(download("Scores").decode("utf-8-sig"))))
    assert len(rows) == 2 * 4 * 5
    assert {(row["planned_day"], row["rater"]): int(row["hecsi"]) for row in rows} == expected
    responded = {row["rater"]: row["hecsi_75"] for row in rows if row["study_day"] == "29"}
    assert {rater for rater, value in responded.items() if value == "true"} == {"clinician", "R2", "R3"}
    names = zipfile.ZipFile(io.BytesIO(download("Photos and masks"))).namelist()
    assert sum(name.startswith("rater_masks/") for name in names) == 24


def test_the_differential_follows_the_findings(serve, browser):
    server, page = serve(), browser("phone")
    join(page, server.link, "doctor")
    press(page, "Clinic", "link")
    press(page, "Differential", "link")
    for findings, disease in (
        ({"polygonal_papules": "3", "oral_mucosal_involvement": "2"}, "Lichen planus"),
        ({"polygonal_papules": "0", "oral_mucosal_involvement": "0", "follicular_papules": "3"}, "Pityriasis rubra"),
    ):
        for name, grade_given in findings.items():
            page.locator(f"[name={name}]").select_option(grade_given)
        expect(page.locator(".live th").first).to_contain_text(disease, timeout=120_000)
    page.check()
    press(page, "Clinic", "link")
    press(page, "models", "link")
    page.check()
