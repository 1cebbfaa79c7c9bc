"""A home and a real hub, over loopback.

The hub uses BENCHMARK_HUB_DATABASE_URL and BENCHMARK_HUB_S3_BUCKET if they are set. They must be empty.
"""

import hashlib
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from uuid import uuid4

from benchmarks import app
from benchmarks.cases import COMMAND, LIBRARY, WEB, Call, Took, Trial, case, cutis_command, timed
from benchmarks.features.backup import add_photos
from benchmarks.inputs import real_skin

_ADD_HOMES = """import sys, uuid
from cutis.records import site
site.open_data(sys.argv[1])
from cutis.home import hub
print(*(hub.add_home(uuid.uuid4().hex) for _ in range(int(sys.argv[2]))))"""


def _hub_stores():
    names = ("DATABASE_URL", "S3_BUCKET")
    return {f"CUTIS_{name}": value for name in names if (value := os.environ.get(f"BENCHMARK_HUB_{name}"))}


def _tokens(given, count):
    command = [sys.executable, "-c", _ADD_HOMES, given.folder / "hub", str(count)]
    return subprocess.check_output(command, text=True, env=os.environ | _hub_stores()).split()


@cache
def _connected(given):
    """The home's data folder, and the hub's address."""
    folder, (token,) = app.data_folder(given), _tokens(given, 1)
    from cutis.home import sync

    url = given.stack.enter_context(app.served(given.folder / "hub", "--hub", **_hub_stores()))
    sync.connect(url, token)
    return folder, url


@cache
def _in_step(given):
    """Every row reaches the hub by a real sync. They share one file, and a person holds a file only once."""
    folder, count = _connected(given.usual)[0], given.count(100)
    from django.utils import timezone

    from cutis.home import sync
    from cutis.records import storage
    from cutis.records.models import Person, Photo, Unsent

    storage.keep_for_now("photos/00/00", lambda: b"photo")
    shared = {"file": "photos/00/00", "digest": hashlib.sha256(b"photo").hexdigest(), "taken": timezone.now()}
    people = [Person(name="P", backed_up=True) for _ in range(count - Photo.objects.count())]
    photos = [Photo(person=person, kind="wide", width=1, height=1, **shared) for person in people]
    for table, rows in {Person: people, Photo: photos}.items():
        table.objects.bulk_create(rows, 2000)
        Unsent.objects.bulk_create([Unsent(table=table.__name__.lower(), row=row.pk) for row in rows], 2000)
    sync.sync()
    return f"{Photo.objects.count():,} photos", folder


def _idle():
    from cutis.home import sync

    assert sync.sync() == {"rows": 0, "photos": 0, "model": None}


@case("nothing new", LIBRARY, inline=True, growth_goal=1.5, outgrows_its_data=True, far=500, rounds=9)
def idle(given):
    return Trial(_in_step(given)[0], Call(app.counting_queries, _idle))


@case("nothing new", COMMAND, growth_goal=1.5, outgrows_its_data=True)
def idle_command(given):
    size, folder = _in_step(given)
    return Trial(size, cutis_command("sync", "--data", folder))


def _send_new(folder, pixels, count):
    person = app.new_person(folder, backed_up=True)
    from cutis.home import sync

    add_photos(person, pixels, count)
    took = timed(sync.sync)
    person.delete()
    sync.sync()
    return took


@case("new photos", LIBRARY, is_batch=True, cold=False)
def new_photos(given):
    pixels, count = real_skin(given.usual, *given.size(1600, 1250)), given.count(8)
    return Trial(f"{count} photos", Call(_send_new, _connected(given.usual)[0], pixels, count))


def _live(url, token):
    """Five photos of 200 kB, sent as a home sends them and then read back. Returns the count of requests."""
    import httpx

    files = {hashlib.sha256(content := os.urandom(200_000)).hexdigest(): content for _ in range(5)}
    rows = [{"table": "photo", "id": str(uuid4()), "values": {"of": name}, "digest": name} for name in files]
    batch = {"installation": str(uuid4()), "id": str(uuid4()), "follows": 0, "step": "start", "rows": rows}
    options = {"headers": {"Authorization": f"Bearer {token}"}, "timeout": 120, "verify": False, "trust_env": False}
    with httpx.Client(base_url=f"{url}/api/hub", **options) as client:
        replies = [client.get("state"), client.post("batch", json=batch)]
        replies += [client.put(f"files/{name}", content=files[name]) for name in replies[1].json()["missing"]]
        replies += [client.post("batch", json=batch)]
        replies += [client.post("batch", json=batch | {"follows": 1, "step": "finish", "rows": []})]
        replies += [client.get("rows", params={"table": "photo"}), client.get(f"files/{rows[0]['digest']}")]
    assert all(reply.is_success for reply in replies), [reply.status_code for reply in replies]
    assert replies[-2].json() == sorted(rows, key=lambda row: row["id"])
    assert replies[-1].content == files[rows[0]["digest"]]
    return len(replies)


def _homes_at_once(given, count):
    url, tokens, requests = _connected(given.usual)[1], _tokens(given, count), []
    with ThreadPoolExecutor(count) as pool:
        took = timed(lambda: requests.extend(pool.map(lambda token: _live(url, token), tokens)))
    return Took(took.seconds, f"{sum(requests):,} requests, no error")


@case("homes at once", WEB, inline=True)
def homes(given):
    return Trial(f"{given.count(10)} homes", Call(_homes_at_once, given, given.count(10)))
