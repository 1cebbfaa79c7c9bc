"""The default eczema model, and the strokes that correct it."""

from datetime import date
from functools import cache
from uuid import uuid4

import cv2
import numpy as np

import cutis
from benchmarks import app
from benchmarks.cases import COMMAND, LIBRARY, OUT, WEB, Call, Trial, Yardstick, case, cutis_command, timed
from benchmarks.features.dense import three_hundred_windows
from benchmarks.inputs import decoding, drawn_hand, files_in, megapixels


def measured(photo, model=None):
    result = cutis.measure_eczema(photo, model)
    assert result.affected_percent is not None, result.reason
    return result


@case("one photo", LIBRARY)
def one_photo(given):
    pixels = given.enlarged(cutis.read_photo(given.real("healthy-hands/full/*")[0]).pixels)
    rivals = [decoding([path := given.jpeg(pixels)]), three_hundred_windows(given)]
    return Trial(f"{megapixels(pixels)}, a real hand", Call(measured, path), rivals)


@case("a batch of real photos", COMMAND, is_batch=True)
def batch(given):
    paths = files_in(folder := given.copies(given.real("eczema-outlines/images/*"), given.count(2)))
    return Trial(f"{len(paths)} photos", cutis_command("eczema", folder, "--out", OUT), [decoding(paths)])


def _strokes(shape):
    """One over the patch on the palm that says it is none, and one beside it that says it is."""
    height, width = shape[:2]
    ends = [[(int(x * width), int(0.55 * height)) for x in pair] for pair in [(0.3, 0.36), (0.45, 0.55)]]
    return [cv2.line(np.zeros((height, width), np.uint8), *pair, 1, width // 30) > 0 for pair in ends]


@case("a large photo with strokes", COMMAND, grows=False, cold=False)
def large_with_strokes(given):
    pixels = cv2.resize(drawn_hand(given).pixels, given.size(3060, 3920))
    eczema, healthy = _strokes(drawn_hand(given).pixels.shape)
    layers = np.dstack([np.zeros_like(eczema), healthy, eczema])
    cv2.imwrite(str(strokes := given.new_folder() / "strokes.png"), np.uint8(255) * layers)
    job = cutis_command("eczema", path := given.jpeg(pixels), "--strokes", strokes, "--out", OUT)
    return Trial(f"{megapixels(pixels)}, drawn", job, [decoding([path])])


@case("strokes", LIBRARY, inline=True)
def strokes(given):
    path = given.jpeg(pixels := given.enlarged(drawn_hand(given.usual).pixels))
    result, painted = measured(path), cutis.Strokes(*_strokes(pixels.shape))
    job = Call(lambda: result.with_strokes(painted).affected_percent)
    return Trial(f"{megapixels(pixels)}, drawn", job, [Yardstick("the first analysis", Call(measured, path), 1)])


def uploaded_hand(folder, path):
    person = app.new_person(folder)
    from cutis.records.clinic import visits

    visit = visits.add_visit(app.opened(folder).account, person, date(2024, 1, 1))
    app.upload_to_result(folder, person, app.url("add_hand", visit, "right", "palm"), path)
    return visit.views.get()


@cache
def _hand_in_the_app(given):
    pixels = given.enlarged(drawn_hand(given.usual).pixels)
    return f"{megapixels(pixels)}, drawn", app.data_folder(given), given.jpeg(pixels)


@case("upload to result", WEB)
def upload(given):
    size, folder, path = _hand_in_the_app(given)
    return Trial(size, Call(uploaded_hand, folder, path), [decoding([path])])


def stroke(tool, x=0.35):
    return {"id": uuid4().hex, "tool": tool, "radius": 0.03, "points": [[x + n / 400, 0.55] for n in range(30)]}


def _stroke_in_the_app(given, tool, x=0.35, before=lambda: None):
    size, folder, path = _hand_in_the_app(given)
    address = app.url("correct_hand", uploaded_hand(folder, path))

    def send(edit):
        app.post(folder, address, {"edits": [edit]}, content_type="application/json")

    def paint():
        before()
        took = timed(send, edit := stroke(tool, x))
        send({"id": edit["id"], "tool": "undo"})
        return took

    return Trial(size, Call(paint), [Yardstick("upload to result", Call(uploaded_hand, folder, path), 1)])


@case("a brush stroke", WEB, inline=True, grows=False)
def brush(given):
    return _stroke_in_the_app(given, "paint")


@case("a stroke that spreads", WEB, inline=True)
def spreading(given):
    return _stroke_in_the_app(given, "other")


@case("a stroke that spreads, read from disk", WEB, inline=True, grows=False)
def after_a_restart(given):
    app.data_folder(given)
    from cutis.records.clinic import visits

    return _stroke_in_the_app(given, "eczema", 0.2, visits._unaided.cache_clear)
