"""Homes and a hub as separate processes, with PostgreSQL, S3, Mosquitto and a video stream on loopback."""

import hashlib
import itertools
import json
import os
import random
import select
import socket
import socketserver
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import urlsplit
from uuid import UUID, uuid4

import httpx
import numpy as np
import pytest
from django.utils import timezone
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from cutis.errors import CutisError, UsageError
from cutis.home import capture, sync
from cutis.photo.drawing import encode
from cutis.records import alerts, moles, outbox, people, photos, schema, storage, versions, worker
from cutis.records.models import Camera, Delivery, Finding, Mole, Note, Person, Photo, Round, Sighting, Unsent
from cutis.synthetic.camera import rephotograph
from cutis.synthetic.lesions import draw_lesion
from cutis.synthetic.moles import draw_back, plant
from cutis.web import phone
from cutis.web.routing import url

EVALUATOR = """
import json, sys
from cutis.records import site
site.open_data(sys.argv[1])
from datetime import timedelta
from django.utils import timezone
from cutis.home import background, hub, sync
from cutis.records import outbox, people, schema, storage, versions
from cutis.records.models import *
for line in sys.stdin:
    print(json.dumps(eval(line), default=str), flush=True)
"""


def until(condition):
    for _ in range(2400):
        if found := condition():
            return found
        time.sleep(0.2)
    raise TimeoutError(worker.troubles(), list(Camera.objects.values_list("status")))


@pytest.fixture
def inside():
    """Opens another data folder in another process. Gives a function that evaluates an expression there."""
    started = []

    def start(folder, env):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        started.append(process := subprocess.Popen([sys.executable, "-c", EVALUATOR, folder], env=env, **pipes))

        def ask(expression):
            print(expression, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        return ask

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def new_hub(serve, service, database, inside, tmp_path):
    s3 = {"AWS_ENDPOINT_URL": service("S3"), "AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"}
    s3 |= {"AWS_DEFAULT_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true"}
    boto3 = pytest.importorskip("boto3", reason="needs the extra `hub`")
    store = boto3.Session("test", "test", region_name="us-east-1").resource("s3", endpoint_url=service("S3"))
    buckets = []

    def make():
        service("POSTGRES")
        buckets.append(bucket := store.create_bucket(Bucket=f"cutis-{uuid4().hex}"))
        hub = SimpleNamespace(bucket=bucket)
        env = os.environ | database(True) | s3 | {"CUTIS_S3_BUCKET": bucket.name}

        def start():
            hub.process = serve("--hub", folder=tmp_path / bucket.name, env=env)
            hub.url = hub.process.url

        hub.start, hub.ask = start, inside(tmp_path / bucket.name, env)
        hub.add_home = lambda name: hub.ask(f"hub.add_home({name!r})")
        start()
        return hub

    yield make
    for bucket in buckets:
        bucket.objects.all().delete()
        bucket.delete()


@pytest.fixture
def other_home(cli, inside, tmp_path):
    """Runs `cutis sync` on a new folder."""

    def make(hub, token, *options):
        folder, env = tmp_path / uuid4().hex, os.environ | {"CUTIS_DATABASE_URL": ""}
        done = cli("sync", "--data", folder, "--hub", hub.url, f"--token={token}", "--json", *options, env=env)
        return json.loads(done.stdout), inside(folder, env)

    return make


def call(hub, token, path, method="GET", **options):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.request(method, f"{hub.url}/api/hub/{path}", headers=headers, timeout=120, verify=False, **options)


def on_hub(hub, token, tables=outbox.TABLES):
    rows = [row for table in tables for row in call(hub, token, "rows", params={"table": table}).json()]
    assert len({(row["table"], row["id"]) for row in rows}) == len(rows)
    return {row["id"]: row["values"] for row in rows}


def backed_up_here():
    agreed = set(Person.objects.filter(backed_up=True).values_list("pk", flat=True))
    rows = (row for table in outbox.TABLES.values() for row in table.objects.all())
    return {str(row.pk): schema.as_row(row) for row in rows if getattr(row, "person_id", row.pk) in agreed}


def in_bucket(hub):
    return sorted(hashlib.sha256(file.get()["Body"].read()).hexdigest() for file in hub.bucket.objects.all())


def digests_here():
    return sorted(Photo.objects.filter(person__backed_up=True).values_list("digest", flat=True))


def add_records(person, rng):
    """A row in every table."""
    pixels = np.random.default_rng(rng.getrandbits(64)).integers(0, 255, (120, 160, 3), np.uint8)
    mole, round = moles.add_mark(person, "mole", "Ünder the arm"), Round.objects.create(person=person)
    photo = photos.add_photo(person, "a.jpg", encode(pixels, ".jpg"), kind="closeup", mole=mole, round=round)
    Sighting.objects.create(person=person, mole=mole, photo=photo, x=rng.random(), y=2, diameter_px=9)
    Note.objects.create(person=person, mole=mole, text=str(rng.random()))
    alerts.note(mole, "symptom", "It itches.")


class Line(socketserver.ThreadingTCPServer):
    """Relays to the hub. At the chosen turn of the conversation it calls `fault` and hangs up."""

    daemon_threads, turns_left = True, -1

    def finish_request(self, home, address):
        with suppress(OSError), socket.create_connection(("127.0.0.1", urlsplit(self.hub.url).port)) as hub:
            speaker = None
            while chunk := (ready := select.select([home, hub], [], [])[0][0]).recv(1 << 20):
                self.turns_left -= ready is not speaker
                speaker, listener = ready, hub if ready is home else home
                if self.turns_left == 0:
                    self.turns_left = -1
                    listener.sendall(chunk[: int(self.share * len(chunk))])
                    time.sleep(self.delay)
                    return self.fault()
                listener.sendall(chunk)


def test_sync_converges_through_50_kills_and_cuts_and_both_restores_give_equal_data(new_hub, other_home, data):
    rng, hub, line = random.Random(0), new_hub(), Line(("127.0.0.1", 0), None)
    line.hub, token = hub, hub.add_home("first")
    threading.Thread(target=line.serve_forever, daemon=True).start()
    sync.connect(f"http://127.0.0.1:{line.server_address[1]}", token)
    stays, private = (people.save_person(Person(name=name, backed_up=name == "Ann")) for name in ("Ann", "Private"))
    add_records(private, rng)
    fickle, seen, dropped = people.save_person(Person(name="Bo", backed_up=True)), set(), set()

    def change_things():
        nonlocal fickle
        add_records(stays, rng)
        add_records(fickle, rng)
        if (choice := rng.randrange(8)) == 0:
            people.delete_person(fickle)
            fickle = people.save_person(Person(name="Bo", backed_up=True))
        elif choice == 1:
            fickle.backed_up = not fickle.backed_up
            people.save_person(fickle)
        elif choice < 5:
            rng.choice(stays.moles.order_by("number")).delete()
        else:
            photos.set_diagnosis(rng.choice(stays.photos.order_by("added")), "nevus", f"Dr {rng.random()}")

    def interrupted(kind):
        line.turns_left = rng.randint(1, 10 if kind == "home" else 12)
        line.share, line.delay = rng.choice([0, 0.5, 1, 1, 1]), rng.random() / 25
        if kind == "home":
            home = subprocess.Popen([sys.executable, "-m", "cutis", "sync", "--data", data], stdout=subprocess.DEVNULL)
            line.fault = home.kill
            assert home.wait() in (0, -9)
            return home.returncode != 0
        line.fault = hub.process.kill if kind == "hub" else bool
        try:
            sync.sync()
        except CutisError as error:
            assert "cannot be reached" in str(error) or "out of step" in str(error)
            return "cannot be reached" in str(error)
        return False

    for kind in rng.sample(["home", "hub", "cut"], 50, counts=[5, 5, 40]):
        while True:
            change_things()
            was_interrupted = interrupted(kind)
            if kind == "hub" and was_interrupted:
                hub.process.wait()
                hub.start()
            if rng.random() < 0.4:  # or the backlog of photos would draw every fault away from the commits
                line.turns_left = -1
                with suppress(CutisError):  # a batch that was cut off may land in between
                    sync.sync()
            held = on_hub(hub, token, ["mole"]).keys()
            assert not held & dropped
            exist = {str(key) for key in Mole.objects.values_list("pk", flat=True)}
            seen |= held
            dropped |= seen - held - exist
            if was_interrupted:
                break
    line.turns_left = -1
    sync.sync()
    line.shutdown()
    assert on_hub(hub, token) == (expected := backed_up_here())
    assert dropped and len(digests_here()) > 10 and not Unsent.objects.exists()
    hub.ask("[CopiedFile.objects.update(added=(t := timezone.now() - timedelta(2))), Leftover.objects.update(after=t)]")
    hub.ask("background.tidy(is_hub=True)")
    assert in_bucket(hub) == digests_here()

    hub.process.kill()  # and its database and bucket are never seen again
    hub = new_hub()
    sync.connect(hub.url, token := hub.add_home("first"))
    sync.sync()
    assert on_hub(hub, token) == expected and in_bucket(hub) == digests_here()
    assert sync.sync() == {"rows": 0, "photos": 0, "model": None}

    done, restored = other_home(hub, token, "--restore")
    assert done["photos"] == len(digests_here())
    assert (
        restored("{str(r.pk): schema.as_row(r) for t in outbox.TABLES.values() for r in t.objects.all()}") == expected
    )
    assert restored("{p.file: storage.read(p.file).hex() for p in Photo.objects.all()}") == {
        photo.file: storage.read(photo.file).hex() for photo in Photo.objects.filter(person__backed_up=True)
    }
    assert restored("sync.sync()")["photos"] == 0 and on_hub(hub, token) == expected
    with pytest.raises(CutisError, match="holds data"):
        sync.sync()


def test_homes_are_kept_apart_and_an_empty_folder_wipes_nothing(new_hub, cli, tmp_path):
    hub, ann = new_hub(), people.save_person(Person(name="Ann", backed_up=True))
    mine, theirs = hub.add_home("first"), hub.add_home("second")
    add_records(ann, random.Random(0))
    with pytest.raises(UsageError, match="Sync is off"):
        sync.sync()
    with pytest.raises(CutisError, match="does not know this token"):
        sync.connect(hub.url, "mistyped")
    sync.connect(hub.url, mine)
    sync.sync()
    photo, before = Photo.objects.get(), on_hub(hub, mine)

    def send(follows, step, *rows):
        batch = {"installation": sync.installation(), "id": str(uuid4()), "follows": follows, "step": step}
        return call(hub, theirs, "batch", "POST", json=batch | {"rows": rows})

    assert len(before) == 7 and on_hub(hub, theirs) == {}
    assert call(hub, theirs, f"files/{photo.digest}").status_code == 404
    row = {"table": "photo", "id": str(photo.pk), "values": {}, "digest": photo.digest}
    assert send(0, "start", row).json() == {"missing": [photo.digest]}
    assert call(hub, theirs, f"files/{photo.digest}", "PUT", content=b"other bytes").is_client_error
    renamed = {"table": "person", "id": str(ann.pk), "values": {"name": "Other"}}
    assert send(0, "start", renamed, row | {"values": None}).json() == {"missing": []}
    assert send(0, "start", renamed).is_client_error
    assert send(1, "finish").is_success
    assert on_hub(hub, theirs) == {str(ann.pk): {"name": "Other"}}

    options = "--data", tmp_path / "empty", "--hub", hub.url, f"--token={mine}"
    assert "--restore" in cli("sync", *options, status=1, env=os.environ | {"CUTIS_DATABASE_URL": ""}).stderr
    assert on_hub(hub, mine) == before and call(hub, mine, f"files/{photo.digest}").content == storage.read(photo.file)
    renewed = hub.add_home("first")
    assert call(hub, mine, "state").status_code == 401 and on_hub(hub, renewed) == before

    sync.connect(hub.url, renewed)
    ann.backed_up = False
    people.save_person(ann)
    sync.sync()
    assert on_hub(hub, renewed) == {} and in_bucket(hub) == []


def test_a_hub_beyond_loopback_needs_https(monkeypatch):
    monkeypatch.setattr(sync, "_talking", lambda connection: pytest.fail("It would have connected."))
    for address in ("http://hub.invalid", "http://192.0.2.1:8570", "hub.invalid", "ftp://localhost"):
        with pytest.raises(UsageError, match="HTTPS"):
            sync.connect(address, "token")


def test_a_hub_on_sqlite_with_its_own_certificate_is_trusted_only_by_that(serve, inside, tmp_path):
    env, (key, _) = os.environ | {"CUTIS_DATABASE_URL": ""}, phone.certificate_for("127.0.0.1")
    hub = serve("--hub", "--certificate", key, folder=tmp_path / "hub", env=env)
    token = inside(tmp_path / "hub", env)("hub.add_home('first')")
    add_records(people.save_person(Person(name="Ann", backed_up=True)), random.Random(0))
    with pytest.raises(CutisError, match="CERTIFICATE_VERIFY_FAILED"):
        sync.connect(hub.url, token)
    sync.connect(hub.url, token, key.with_name("127.0.0.1.pem").read_text())
    assert sync.sync()["photos"] == 1 and on_hub(hub, token) == backed_up_here()


def test_a_retrained_model_reaches_the_second_home_and_a_worse_one_is_not_published(new_hub, other_home):
    hub = new_hub()
    sync.connect(hub.url, token := hub.add_home("first"))
    _, second = other_home(hub, hub.add_home("second"))
    learnt_from = []

    def retrain():
        sync.sync()
        key = hub.ask("Training.objects.create().pk")
        return until(lambda: hub.ask(f"Training.objects.exclude(state='waiting').filter(pk={key!r}).values().first()"))

    def add_closeup(person, seed, diagnosis):
        drawn = draw_lesion(seed, (320, 240), diameter_mm=9, irregularity=1.0 if diagnosis == "melanoma" else 0.1)
        mole = moles.add_mark(person, "mole", "")
        photo = photos.add_photo(person, "a.jpg", encode(drawn.pixels, ".jpg"), kind="closeup", mole=mole)
        photos.set_diagnosis(photo, diagnosis, "Dr Drawn")
        return photo

    def ids(held_out):
        keys = (UUID(int=number) for number in itertools.count(1))
        return (key for key in keys if (hashlib.sha256(key.bytes).digest()[0] % 3 == 0) == held_out)

    training_set = list(zip(["melanoma"] * 34 + ["nevus"] * 16, ids(held_out=False), strict=False))
    held_set = list(zip(["melanoma", "nevus"] * 11, ids(held_out=True), strict=False))
    for seed, (diagnosis, key) in enumerate(training_set + held_set):
        person = people.save_person(Person(id=key, name=f"P{seed}", contributes=True))
        photo = add_closeup(person, seed, diagnosis)
        if seed == 0:  # the rest are spared the analysis, and take its window
            worker.analyse_waiting()
            result = Photo.objects.get().result
            assert "Too few" in retrain()["message"]
        photo.state, photo.result = "ok", result
        photo.save()
        learnt_from += [photo] * (seed < len(training_set))
    for seed, (owner, diagnosis) in enumerate([(person, ""), (people.save_person(Person(name="No")), "nevus")], 100):
        photo = add_closeup(owner, seed, diagnosis)
        photo.state, photo.result = "ok", result
        photo.save()

    training = retrain()
    assert training["message"] == "Published."
    assert len(on_hub(hub, token, ["contribution"])) == 72 and on_hub(hub, token) == {}
    published = call(hub, token, "state").json()["model"]
    assert second("sync.sync()")["model"] and second("versions.adopted('closeup').digest") == published
    assert other_home(hub, hub.add_home("new"))[0]["model"] == sync.sync()["model"] == f"photo-head@{published[:12]}"
    file = versions.file_of(stored := versions.adopted("closeup"))
    assert not file.card.holds_cases and len(file.fingerprints) == 0
    photo = add_closeup(person, 200, "")
    worker.analyse_waiting()
    assert stored.version in Photo.objects.get(pk=photo.pk).model

    for photo in learnt_from:
        photos.set_diagnosis(photo, "nevus" if photo.diagnosis == "melanoma" else "melanoma", "Dr Wrong")
    training = retrain()
    assert training["message"].startswith("Not published") and training["model_id"] is None
    assert second("sync.sync()")["model"] is None and second("versions.adopted('closeup').digest") == published

    versions.set_adopted(stored, False)
    assert sync.sync()["model"] is None and versions.adopted("closeup") is None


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
                frame = (scene := self.server.scene)[count % len(scene)]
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
