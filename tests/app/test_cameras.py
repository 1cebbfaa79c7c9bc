"""Sources, motion, and what is kept of a frame. All the skin is drawn."""

import json
import threading
from dataclasses import replace
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import cv2
import numpy as np
import pytest
from django.utils import timezone

from cutis.errors import InputError
from cutis.home import capture, mqtt
from cutis.home.motion import BURSTS_A_VISIT, Watcher
from cutis.home.sources import Source
from cutis.photo.drawing import encode
from cutis.records import people, photos, worker
from cutis.records.models import Camera, Finding, Person, Photo
from cutis.synthetic.camera import rephotograph
from cutis.synthetic.moles import draw_back, plant
from cutis.web.routing import url

WALL = (60, 110, 170)


@pytest.fixture(scope="module")
def back():
    return draw_back(0)


def enrol(pixels):
    person = people.save_person(Person(name="Ann", watched=True))
    taken = timezone.now() - timedelta(30)
    photos.add_photo(person, "a.jpg", encode(pixels, ".jpg", quality=92), kind="wide", pose="upper-back", taken=taken)
    worker.analyse_waiting()
    return person


def test_motion_in_a_video_file_leads_to_one_alert_unless_paused(back, cli, data, tmp_path):
    rng, (skin, planted) = np.random.default_rng(1), back
    enrol(plant(skin, planted))
    grows = min(planted, key=lambda mole: np.hypot(mole.x - 600, mole.y - 450))
    grown = plant(skin, [replace(m, diameter_px=1.4 * m.diameter_px) if m is grows else m for m in planted])
    video = cv2.VideoWriter(str(path := tmp_path / "hall.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 4, (1200, 900))
    for scene in [np.full_like(skin, WALL)] * 3 + [rephotograph(grown, rng, 0.3).pixels for _ in range(3)]:
        for _ in range(11):
            video.write(scene[..., ::-1].copy())
    video.release()

    def watch(*options):
        return json.loads(cli("watch", *options, "--data", data, "--json").stdout)

    assert watch("--pause") == {"paused": True}
    assert watch(path) == {"kept": 0, "alerts": 0, "paused": True}
    capture.set_paused(False)
    seen = watch(path)
    assert seen["kept"] >= 2 and seen["alerts"] == 1


def test_only_the_recognised_skin_is_kept_and_only_for_a_time(back):
    person = enrol(skin := plant(*back))
    frame = np.full((1080, 1920, 3), WALL, np.uint8)
    frame[90:990, :1200], frame[90:990, 1320:] = skin, plant(*draw_back(1))[:, 300:900]
    assert capture.consider(frame) == capture.KEPT
    kept = photos.picture_of(photo := Photo.objects.get(source="camera")).pixels
    assert 600 < photo.width <= 1230 and (kept[..., 2] > kept[..., 0] + 50.0).mean() < 0.02

    def left_after(days):
        Photo.objects.update(added=timezone.now() - timedelta(days))
        capture.enforce_retention()
        return sorted(Photo.objects.values_list("source", flat=True))

    assert left_after(13) == ["camera", "upload"]
    alert = Finding.objects.create(person=person, kind="changed", state="confirmed", photo=photo)
    assert left_after(15) == ["camera", "upload"]
    alert.delete()
    assert left_after(15) == ["upload"]
    person.watched = False
    people.save_person(person)
    assert capture.consider(frame) == capture.STRANGER and Photo.objects.count() == 1


def test_a_camera_that_resolves_too_little_says_so_once():
    enrol(skin := plant(*draw_back(0, count=40)))
    small = cv2.resize(skin, None, fx=0.35, fy=0.35, interpolation=cv2.INTER_AREA)
    assert [capture.consider(small), capture.consider(small)] == [capture.TOO_FAR] * 2
    assert Finding.objects.get(state="confirmed").kind == "too_far" and Photo.objects.count() == 1


def test_a_burst_gives_its_sharpest_frame_and_a_still_room_gives_none(back):
    sharp, watcher = plant(*back), Watcher()
    room, blurred = np.full_like(sharp, WALL), cv2.GaussianBlur(sharp, (0, 0), 3)
    watcher.learn_room(room)

    def show(start, frames):
        return [f for at, frame in enumerate(frames) if (f := watcher.look(start + at / 4, frame)) is not None]

    assert show(0, [room] * 60) == []
    picked = show(15, [blurred, blurred, sharp] + [blurred] * 60)
    assert picked[0] is sharp and len(picked) == BURSTS_A_VISIT


def test_a_watched_folder_gives_new_photos_once_and_survives_a_broken_one(tmp_path):
    (tmp_path / "old.png").write_bytes(encode(np.full((80, 80, 3), 1, np.uint8), ".png"))
    next(frames := Source(str(tmp_path)).frames())
    (tmp_path / "broken.jpg").write_bytes(b"not a photo")
    (tmp_path / "new.png").write_bytes(encode(np.full((80, 80, 3), WALL, np.uint8), ".png"))
    stills = [frame for frame in [next(frames) for _ in range(4)] if frame.is_still]
    assert [tuple(frame.bgr()[0, 0]) for frame in stills] == [WALL[::-1]]


def test_a_snapshot_url_is_polled_and_its_errors_hide_the_password():
    class Snapshots(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.headers["Authorization"] == "Basic bWU6c2VzYW1l" else 401)
            self.send_header("Content-Type", "image/png")
            self.end_headers()
            self.wfile.write(encode(np.full((80, 80, 3), WALL, np.uint8), ".png"))

    with HTTPServer(("127.0.0.1", 0), Snapshots) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        frames = Source(f"http://me:sesame@127.0.0.1:{server.server_port}/now").frames()
        assert [tuple(next(frames).bgr()[0, 0]) for _ in range(2)] == [WALL[::-1]] * 2
        with pytest.raises(InputError, match="401") as refused:
            next(Source(f"http://me:barley@127.0.0.1:{server.server_port}/now?key=barley").frames())
        server.shutdown()
    assert "barley" not in str(refused.value)


def test_the_sensors_of_home_assistant_zigbee2mqtt_and_frigate_are_understood():
    event = b'{"type": "%s", "after": {"label": "%s"}}'
    motion = [b"on", b"ON", b"2", b'{"occupancy": true, "battery": 9}', event % (b"new", b"person")]
    none = [b"off", b"0", b"", b"\xff", b'{"occupancy": false}', event % (b"new", b"cat"), event % (b"end", b"person")]
    assert [payload for payload in motion + none if mqtt.says_motion(payload)] == motion


def test_the_camera_page_adds_pauses_and_shows_no_password(member):
    admin, other = member("admin", "admin"), member("other")
    camera = {"name": "Hall", "source": "rtsp://me:sesame@camera.invalid/live"}
    for wrong in ({"source": "no such thing"}, {"topic": "a/#/b"}):
        assert admin.post(url("add_camera"), camera | wrong).status_code >= 400
    assert other.post(url("add_camera"), camera).status_code >= 400 and not Camera.objects.exists()
    admin.post(url("add_camera"), camera)
    page = admin.get(url("cameras")).content.decode()
    assert "rtsp://camera.invalid/live" in page and "sesame" not in page
    other.post(url("pause_cameras"), {"paused": "on"})
    assert capture.is_paused()
