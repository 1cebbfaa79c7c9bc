import queue
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from cutis.photo.drawing import encode
from cutis.records.models import Mole, Photo
from cutis.synthetic.camera import rephotograph
from cutis.synthetic.lesions import draw_lesion
from cutis.synthetic.moles import draw_back, plant

NAME = "<img src=x onerror=alert(1)>Sample"


@pytest.fixture
def messages():
    """An alert service that fails its second call."""
    heard, calls = queue.Queue(), iter(range(99))

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            works = next(calls) != 1
            self.send_response(200 if works else 503)
            self.end_headers()
            if works:
                heard.put(body)

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    heard.url = f"json://127.0.0.1:{server.server_port}"
    yield heard
    server.shutdown()


@pytest.mark.parametrize("size", ["phone", "desktop"])
def test_first_start_two_rounds_an_alert_and_the_report(serve, browser, messages, size):
    server, page, rng, (skin, moles) = serve(), browser(size), np.random.default_rng(1), draw_back(1)
    grows = min(moles, key=lambda mole: np.hypot(mole.x - 600, mole.y - 450))
    later = [replace(mole, diameter_px=1.4 * mole.diameter_px) if mole is grows else mole for mole in moles]

    def press(name, then, role="button"):
        page.get_by_role(role, name=name).first.click()
        see(then)

    def see(text):
        page.get_by_text(text).first.wait_for()
        page.check()

    def take(pixels, then):
        file = {"name": "a.jpg", "mimeType": "image/jpeg", "buffer": encode(pixels, ".jpg", quality=92)}
        page.set_input_files("[type=file]", file)
        see(then)

    def draw(points):
        page.locator("details[open] .stage, .narrow .stage").scroll_into_view_if_needed()
        box = page.locator("details[open] .stage, .narrow .stage").bounding_box()
        for index, (x, y) in enumerate(points):
            page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["width"])
            if index == 0:
                page.mouse.down()
        page.mouse.up()

    page.goto(server.link)
    page.check()
    page.get_by_label("Name").fill("Owner")
    page.get_by_label("Password").fill("correct horse battery")
    press("Save", "Add a person")
    page.get_by_label("Name").fill(NAME)
    press("Add", "Start a round")
    person = page.url
    press("Settings", "Alerts on your phone", "link")
    page.get_by_label("Addresses").fill(messages.url)
    press("Save and send", "Saved and tested")
    assert "test" in messages.get(timeout=60)

    page.goto(person)
    press("Start a round", "Finish the round")
    press("Upper back", "Use even light", "link")
    take(skin // 12, "too dark")
    take(rephotograph(plant(skin, moles), rng, 0.2).pixels, "Moles numbered: 16")
    page.goto(person)
    press("Go on with the round", "Finish the round")
    page.get_by_label("Date of this").fill("2025-01-05")
    press("Finish the round", "Moles, by pose")

    press("Start a round", "Finish the round")
    press("Upper back", "The guide, from 2025-01-05", "link")
    take(rephotograph(plant(skin, later), rng, 0.4).pixels, "Take a second photo.")
    assert messages.empty()
    take(rephotograph(plant(skin, later), rng, 0.4).pixels, "Show this to a doctor.")
    message = messages.get(timeout=90)
    assert "Open its inbox" in message and "Sample" not in message and "larger" not in message
    assert Mole.objects.count() == 16

    press("Inbox", "show this to a doctor", "link")
    assert page.locator(".step").count() == 1 and NAME in page.inner_text(".step")
    press("show this to a doctor", "In the rounds", "link")
    assert "larger" in page.inner_text(".step") and page.locator(".chart circle").count() == 3
    page.get_by_label("Move through time").fill("1")
    assert "2025-01-05" in page.inner_text(".slider a:visible")
    take(draw_lesion(0, irregularity=0.1).pixels, "Show what it resembles")
    assert page.inner_text(".step").startswith("Show this to a doctor") and "nevus" not in page.inner_text("main")
    mole = page.url
    press("correct or edit", "Correct the outline", "link")
    draw(0.5 + 0.2 * np.array([(np.cos(turn), np.sin(turn)) for turn in np.linspace(0, 6, 20)]))
    press("Save the outline", "In the rounds")

    page.goto(person)
    press("Report for the doctor", "Not photographed", "link")
    report = page.inner_text("main")
    assert "larger" in report and "lower back" in report and "scalp" in report and NAME in report
    assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
    page.goto(mole)
    press("A doctor checked it", "A doctor checked it on")
    press("Inbox", "No open alerts", "link")
    assert messages.empty()

    page.goto(person)
    press("Upper back", "Change the date", "link")
    page.get_by_text("Give it a scale").click()
    page.wait_for_function("() => document.querySelector('details[open] img').naturalWidth")
    draw([(0.02, 0.05)])
    draw([(0.12, 0.05)])
    page.get_by_label("The coin's width").fill("24")
    press("Save the scale", "Give it a scale with a coin (done)")
    assert Photo.objects.exclude(coin=None).get().mm_per_px == pytest.approx(0.2, rel=0.04)
    for path in ("/", "/phone", "/cameras", "/settings", "/audit", "/login", "/photos"):
        page.goto(server.url + path if path != "/photos" else person + path)
        page.check()
    page.goto(person + "/settings")
    page.check()
