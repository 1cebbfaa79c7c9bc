import hashlib
import io
import os
import random
import socket
import ssl
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date, timedelta

import httpx
import numpy as np
import pytest
from django.db import connection
from django.utils import timezone
from PIL import Image

from cutis.photo.drawing import encode
from cutis.records import accounts, backup, moles, people, photos, schema, site, storage, worker
from cutis.records.models import Finding, Leftover, Mole, Person, Photo, Setting
from cutis.synthetic.camera import rephotograph
from cutis.synthetic.lesions import draw_lesion
from cutis.synthetic.moles import draw_back, plant
from cutis.web.routing import url


def jpeg(seed):
    return encode(draw_lesion(seed, (320, 240)).pixels, ".jpg")


def until(condition):
    for _ in range(1500):
        if condition():
            return
        time.sleep(0.2)
    raise TimeoutError


@pytest.fixture
def owner(member):
    client = member("owner", "admin")
    client.person = people.save_person(Person(name="Zyxwv"), client.account)
    client.bearer = {"Authorization": f"Bearer {accounts.make_token(client.account, 'test')}"}
    return client


def upload(server, owner, content, **form):
    address = f"{server.url}/api/people/{owner.person.pk}/photos"
    return httpx.post(address, files={"file": content}, data=form, headers=owner.bearer, timeout=120, verify=False)


def test_kills_lose_no_acknowledged_photo_and_repeat_no_analysis(serve, owner):
    rng, acknowledged, seeds = random.Random(0), {}, iter(range(10_000))
    marks = [moles.add_mark(owner.person, kind, "") for kind in ["wound"] * 15 + ["mole"]]

    def keep_sending(server):
        for seed in seeds:
            try:
                reply = upload(server, owner, content := jpeg(seed), mole=str(marks[seed % 16].pk))
            except httpx.HTTPError:
                return
            acknowledged[reply.json()["id"]] = content
            time.sleep(0.15)

    for kill in range(50 if connection.vendor == "sqlite" else 10):
        server, done = serve(), Photo.objects.filter(analyses=1).count()
        sent = len(acknowledged)
        (sender := threading.Thread(target=keep_sending, args=[server])).start()
        until(lambda sent=sent: len(acknowledged) > sent)
        if kill % 10 == 0:  # some kills must come after the libraries have loaded
            until(lambda done=done: Photo.objects.filter(analyses=1).count() > done)
        time.sleep(rng.uniform(0, 0.4))
        server.kill()
        sender.join()
    worker.analyse_waiting()
    assert set(Photo.objects.filter(revision=0).values_list("analyses", flat=True)) == {1}
    # A mole's latest close-up is asked for again, by design, when an older one finishes after it.
    for photo in Photo.objects.exclude(revision=0):
        assert photo.mole.kind == "mole" and 1 <= photo.analyses <= 1 + photo.revision
    assert all(storage.read(Photo.objects.get(pk=key).file) == content for key, content in acknowledged.items())


def test_twenty_uploads_at_once(serve, owner):
    server, mark = serve(), moles.add_mark(owner.person, "rash", "")
    with ThreadPoolExecutor(20) as pool:
        replies = list(
            pool.map(
                lambda content: upload(server, owner, content, mole=str(mark.pk)), [jpeg(s % 18) for s in range(20)]
            )
        )
    assert [reply.status_code for reply in replies] == [201] * 20 and Photo.objects.count() == 18


def test_a_full_disk_says_so_and_loses_nothing(owner, monkeypatch, data):
    address = url("add_closeup", moles.add_mark(owner.person, "nail", ""))
    with monkeypatch.context() as full:
        full.setattr(storage, "RESERVE_BYTES", 10**18)
        reply = owner.post(address, {"file": io.BytesIO(jpeg(0))})
    assert reply.status_code == 507 and "disk" in reply.json()["detail"] and not Photo.objects.exists()
    assert "not an image" in owner.post(address, {"file": io.BytesIO(b"text")}).json()["detail"]
    assert owner.post(address, {"file": io.BytesIO(jpeg(0))}).status_code == 200
    worker.analyse_waiting()
    assert (Photo.objects.get().state, Photo.objects.get().result) == ("ok", {})


def test_a_restored_backup_equals_the_original(owner, serve, cli, database, tmp_path):
    photos.add_photo(owner.person, "a.jpg", jpeg(0), kind="closeup", mole=moles.add_mark(owner.person, "mole", "é"))
    worker.analyse_waiting()
    serve()
    cli("backup", tmp_path / "a.zip")
    there = ["--data", tmp_path / "new"], {"env": os.environ | database()}
    (tmp_path / "cut.zip").write_bytes((tmp_path / "a.zip").read_bytes()[:-99])
    assert "Nothing was changed" in cli("restore", tmp_path / "cut.zip", *there[0], status=1, **there[1]).stderr
    cli("restore", tmp_path / "a.zip", *there[0], **there[1])
    assert "--replace" in cli("restore", tmp_path / "a.zip", *there[0], status=2, **there[1]).stderr
    assert "before-restore" in cli("restore", tmp_path / "a.zip", "--replace", *there[0], **there[1]).stdout
    cli("backup", tmp_path / "b.zip", *there[0], **there[1])
    first, second = ({n: z.read(n) for n in z.namelist()} for z in map(zipfile.ZipFile, sorted(tmp_path.glob("?.zip"))))
    assert first == second and first[f"files/{Photo.objects.get().file}"] == jpeg(0)
    assert os.name != "posix" or (tmp_path / "new").stat().st_mode & 0o77 == 0


def test_deleting_a_person_leaves_no_trace(owner, data):
    photo = photos.add_photo(owner.person, "a.jpg", jpeg(0), kind="wide", pose="chest")
    assert owner.get(url("picture", photo, "small")).status_code == 200
    backup.keep_up()
    assert owner.post(url("delete_person", owner.person), {"name": "zyxwv"}).status_code == 200
    backup.keep_up()
    connection.close()  # closing any other handle on SQLite's file would drop this process's locks
    (kept,) = (data / "backups").iterdir()
    contents = [path.read_bytes() for path in data.rglob("*") if path.is_file() and not path.name.endswith("-shm")]
    contents += map(zipfile.ZipFile(kept).read, zipfile.ZipFile(kept).namelist())
    assert not any(b"Zyxwv" in content or content.startswith(b"\xff\xd8") for content in contents)
    assert not Leftover.objects.exists()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_location_goes_and_pixels_stay(owner, kind):
    import pillow_heif

    pillow_heif.register_heif_opener()
    exif = Image.Exif()
    exif[0x8825], exif[0x8769] = {1: "N", 2: (48.0, 51.0, 29.0), 27: b"Secretville"}, {0x9003: "2024:03:05 10:00:00"}
    xmp = b'<x:xmpmeta><rdf:RDF><rdf:Description photoshop:City="Secretville"/></rdf:RDF></x:xmpmeta>'
    Image.fromarray(draw_lesion(0, (160, 120)).pixels).save(file := io.BytesIO(), kind, exif=exif.tobytes(), xmp=xmp)
    photo = photos.add_photo(owner.person, "a", file.getvalue(), kind="wide", source="import")
    stored = storage.read(photo.file)
    assert b"Secretville" in file.getvalue() and b"Secretville" not in stored
    assert not Image.open(io.BytesIO(stored)).getexif().get_ifd(0x8825)
    assert np.array_equal(Image.open(io.BytesIO(stored)), Image.open(file))
    assert photo.round.day == date(2024, 3, 5) and photo.digest == hashlib.sha256(stored).hexdigest()


def test_a_series_with_slow_growth_a_false_start_and_a_doctors_word(owner):
    rng, (skin, planted), days = np.random.default_rng(2), draw_back(2), iter(range(400, 0, -30))
    grows, comes = sorted(planted, key=lambda mole: np.hypot(mole.x - 600, mole.y - 450))[:2]

    def month(growth, with_new=False, pose="chest", on=skin):
        now = [
            replace(m, diameter_px=m.diameter_px * growth) if m is grows else m
            for m in planted
            if with_new or m is not comes
        ]
        content = encode(rephotograph(plant(on, now if on is skin else []), rng, 0.3).pixels, ".jpg", quality=92)
        photo = photos.add_photo(
            owner.person, "a.jpg", content, kind="wide", pose=pose, taken=timezone.now() - timedelta(next(days))
        )
        worker.analyse_waiting()
        photo.refresh_from_db()
        return photo, sorted(Finding.objects.exclude(kind="gone").values_list("kind", "state"))

    assert month(1)[1] == [] and month(1.05, with_new=True)[1] == [("new", "pending")]
    photo, found = month(1.08, pose="")
    assert (photo.pose, found) == ("chest", [("new", "dismissed")])
    assert month(1, on=draw_back(7)[0])[0].state == "retake"
    for growth in (1.17, 1.26, 1.35):
        photo, found = month(growth)
    assert found == [("changed", "confirmed"), ("new", "dismissed")]
    mole = (finding := Finding.objects.get(kind="changed")).mole
    assert "body@" in finding.model and mole.sightings.get(photo=photo).size == pytest.approx(1.35, abs=0.06)
    moles.set_status(mole, "checked")
    Mole.objects.filter(pk=mole.pk).update(checked=photo.taken + timedelta(1))
    assert month(1.35)[1] == [("changed", "closed"), ("new", "dismissed")]
    photo, found = month(1.8)
    assert ("changed", "pending") in found
    other = photo.sightings.exclude(mole=mole).first()
    moles.set_match(mole.sightings.get(photo=photo), other.mole.number)
    assert mole.sightings.get(photo=photo).x == other.x and not Finding.objects.filter(state="pending").exists()


def test_a_phone_gets_https_only_once_that_is_chosen(serve, owner, data):
    server = serve(env={"CUTIS_PHONE_ADDRESS": "127.0.0.1"})
    port = int(server.url.rsplit(":", 1)[1]) + 1

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    assert not listens()
    Setting.write("phone", True)
    until(listens)
    trust = ssl.create_default_context(cafile=data / "certificates/127.0.0.1.pem")
    assert "Secure" in httpx.get(f"https://127.0.0.1:{port}/login", verify=trust, timeout=60).headers["set-cookie"]
    Setting.write("phone", False)
    until(lambda: not listens())


def test_an_upgrade_is_preceded_by_a_backup(owner, data, monkeypatch):
    monkeypatch.setattr(schema, "latest", lambda: "9999_later")
    site.migrate()
    (made,) = (data / "backups").glob("before-upgrade-0001*")
    assert b"Zyxwv" in zipfile.ZipFile(made).read("rows/records_person.jsonl")
