"""Homes and a hub as separate processes, with PostgreSQL and S3 on loopback."""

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
from urllib.parse import urlsplit
from uuid import uuid4

import numpy as np
import pytest

from cutis.errors import CutisError, UsageError
from cutis.home import sync
from cutis.photo.drawing import encode
from cutis.records import alerts, moles, people, photos, storage
from cutis.records.models import Mole, Note, Person, Photo, Round, Sighting, Unsent
from cutis.web import phone

from .hubs import backed_up_here, call, digests_here, in_bucket, on_hub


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


def test_long_rows_are_sent_in_batches_that_the_hub_takes(new_hub):
    hub, ann = new_hub(), people.save_person(Person(name="Ann", backed_up=True))
    mole = moles.add_mark(ann, "mole", "")
    for _ in range(400):
        Note.objects.create(person=ann, mole=mole, text="é" * 30_000)
    sync.connect(hub.url, token := hub.add_home("first"))
    sync.sync()
    assert on_hub(hub, token) == backed_up_here()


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
