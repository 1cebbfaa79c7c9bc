"""A video stream, Mosquitto, the app and a hub, together on loopback."""

import itertools
import json
import threading
import time
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import numpy as np
from django.utils import timezone
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from cutis.home import capture, sync
from cutis.photo.drawing import encode
from cutis.records import alerts, people, photos, worker
from cutis.records.models import Camera, Delivery, Finding, Person, Photo, Round
from cutis.synthetic.camera import rephotograph
from cutis.synthetic.moles import draw_back, plant
from cutis.web.routing import url

from .hubs import backed_up_here, digests_here, in_bucket, on_hub, until


class Room(BaseHTTPRequestHandler):
    """A camera that streams MJPEG, and a phone that takes alerts."""

    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        self.server.viewers.add(self)
        self.server.visits += 1
        with suppress(OSError):
            for count in itertools.takewhile(lambda _: self in self.server.viewers, itertools.count()):
                # Each shot outlasts a burst. If they alternated, the same sharpest one would win every time.
                frame = (scene := self.server.scene)[count // 30 % len(scene)]
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(frame)}\r\n\r\n"
                self.wfile.write(head.encode() + frame + b"\r\n")
                time.sleep(0.1)
        self.server.viewers.discard(self)

    def do_POST(self):
        self.server.alerts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


def test_a_whole_smart_home_gives_one_alert_for_a_mole_that_grows(new_hub, other_home, serve, service, member, data):
    rng, owner, backs = np.random.default_rng(0), member("owner", "admin"), [draw_back(seed) for seed in range(3)]

    def shots(back, count=1, grows=None):
        planted = [replace(m, diameter_px=1.4 * m.diameter_px) if m is grows else m for m in back[1]]
        return [
            encode(rephotograph(plant(back[0], planted), rng, 0.3).pixels, ".jpg", quality=92) for _ in range(count)
        ]

    ann, bo = (people.save_person(Person(name=n, watched=True, backed_up=True), owner.account) for n in ("Ann", "Bo"))
    for person, back in zip((ann, bo), backs, strict=False):
        round = Round.objects.create(person=person, day=timezone.localdate() - timedelta(20), finished=True)
        photos.add_photo(person, "a.jpg", shots(back)[0], kind="wide", pose="upper-back", round=round, taken=round.day)
    worker.analyse_waiting()
    grows = min(backs[0][1], key=lambda mole: np.hypot(mole.x - 600, mole.y - 450))

    room = ThreadingHTTPServer(("127.0.0.1", 0), Room)
    room.viewers, room.visits, room.alerts = set(), 0, []
    room.scene = [encode(np.full((900, 1200, 3), (90, 110, 130), np.uint8), ".jpg")]
    threading.Thread(target=room.serve_forever, daemon=True).start()
    alerts.set_urls(owner.account, f"json://127.0.0.1:{room.server_port}/")
    name, broker, heard = f"cutis_{sync.installation()[:8]}", urlsplit(service("MQTT")), {}
    assistant = Client(CallbackAPIVersion.VERSION2)
    assistant.on_message = lambda _, __, message: heard.update({message.topic: message.payload.decode()})
    assistant.connect(broker.hostname, broker.port)
    assistant.subscribe([(f"{name}/#", 1), (f"homeassistant/+/{name}/#", 1)])
    assistant.loop_start()
    camera = {"name": "Hall", "source": f"http://127.0.0.1:{room.server_port}/", "topic": f"{name}-hall/motion"}
    assert owner.post(url("add_camera"), camera).status_code < 400
    assert owner.post(url("set_broker"), {"broker": service("MQTT")}).status_code < 400
    home = serve()

    def move_until(condition):
        until(lambda: assistant.publish(camera["topic"], '{"occupancy": true}') and condition())

    def says(status):
        return lambda: status in Camera.objects.get().status

    def stored():
        return Photo.objects.count(), sum(path.is_file() for path in (data / "files").rglob("*"))

    def analysed(person, count):
        return lambda: person.photos.filter(source="camera", state="ok").count() >= count

    def pause(word):
        assistant.publish(switch["command_topic"], word, qos=1)
        until(lambda: heard[switch["state_topic"]] == word)

    move_until(says(capture.EMPTY))
    room.scene = shots(backs[2], 2)
    room.viewers.clear()  # the camera drops the connection
    move_until(says(capture.STRANGER))
    assert stored() == (2, 2) and room.visits > 2

    switch = json.loads(until(lambda: heard.get(f"homeassistant/switch/{name}/pause/config")))
    until(lambda: heard.get(f"{name}/next_check") == str(round.day + timedelta(30)))
    pause("ON")
    until(lambda: not room.viewers)
    room.scene, visits = (grown := shots(backs[0], 7, grows)), room.visits
    home.kill()
    until(lambda: heard[f"{name}/status"] == "offline")
    Camera.objects.update(status="")
    serve()
    move_until(lambda: says("Paused")() and heard[f"{name}/status"] == "online")
    assert stored() == (2, 2) and room.visits == visits

    room.scene = shots(backs[1], 7)
    pause("OFF")
    move_until(analysed(bo, 2))
    assert not Finding.objects.filter(state="confirmed").exists() and not ann.photos.filter(source="camera").exists()
    room.scene = grown
    move_until(analysed(ann, 3))
    pause("ON")
    until(lambda: not Photo.objects.filter(state="waiting").exists() and not Delivery.objects.exists())
    finding = Finding.objects.get(state="confirmed")
    sighting = finding.mole.sightings.get(photo__source="upload")
    assert (finding.person, finding.kind) == (ann, "changed") and np.hypot(
        sighting.x - grows.x, sighting.y - grows.y
    ) < 60
    assert [alert["message"] for alert in room.alerts] == [alerts.MESSAGE]
    until(lambda: heard[f"{name}/open_alerts"] == "1")
    assert "Ann" not in str(heard)

    hub = new_hub()
    first, second = hub.add_home("first"), hub.add_home("second")
    assert owner.post(url("connect_hub"), {"url": hub.url, "token": first}).status_code < 400
    assert owner.post(url("sync_now")).status_code < 400
    _, neighbour = other_home(hub, second)
    key = neighbour("people.save_person(Person(name='Cy', backed_up=True)).pk")
    neighbour("sync.sync()")
    assert list(on_hub(hub, second)) == [key] and neighbour("Photo.objects.count()") == 0
    assert on_hub(hub, first) == backed_up_here() and in_bucket(hub) == digests_here()
    assistant.disconnect()
    room.shutdown()
