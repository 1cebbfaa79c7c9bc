"""The cost of watching and of sync, in CPU time and counts. All the data is simulated. For Linux.

python benchmarks/home.py [watching] [memory] [idle] [homes]
The hub uses CUTIS_DATABASE_URL and CUTIS_S3_BUCKET if they are set. They must name an empty database and bucket.
"""

import hashlib
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import cv2
import httpx
import numpy as np
import psutil

from cutis.records import site

SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)
site.open_data(FOLDER / "home", own_stores=True)

from django.db import connection  # noqa: E402
from django.test.utils import CaptureQueriesContext  # noqa: E402
from django.utils import timezone  # noqa: E402

from cutis.home import cameras, sync  # noqa: E402
from cutis.home.sources import Source  # noqa: E402
from cutis.records import storage  # noqa: E402
from cutis.records.models import Person, Photo, Unsent  # noqa: E402


def film(frames, moving):
    """A blue room in 1080p at 25 frames a second, with sensor noise. A dark shape may cross it."""
    rng, path = np.random.default_rng(0), str(FOLDER / f"{moving}.mp4")
    room = cv2.resize(rng.integers((130, 80, 30), (200, 130, 70), (54, 96, 3), np.uint8), (1920, 1080))
    noisy = [cv2.add(room, rng.integers(0, 6, room.shape, np.uint8)) for _ in range(5)]
    video = cv2.VideoWriter(path, cv2.VideoWriter.fourcc(*"mp4v"), 25, (1920, 1080))
    for at in range(frames):
        frame = noisy[at % 5].copy()
        if moving and at < 40:
            frame[200:, 40 * at : 40 * at + 400] = (60, 20, 10)
        video.write(frame)
    video.release()
    return path


class Repeated:
    """A file as an endless stream. `mark` is called before each pass."""

    def __init__(self, path, passes, mark):
        self.path, self.passes, self.mark = path, passes, mark

    def frames(self):
        count = itertools.count()
        for _ in range(self.passes):
            self.mark()
            yield from (frame._replace(seconds=next(count) / 25) for frame in Source(self.path).frames())
        self.mark()


def watching():
    path, marks, times = film(200, moving=False), [], {"decoding to pixels": [], "decoding alone": []}

    def between_passes():
        ended = time.process_time()
        for name, step in zip(times, (lambda video: video.read()[0], cv2.VideoCapture.grab), strict=True):
            start, video = time.process_time(), cv2.VideoCapture(path)
            while step(video):
                pass
            video.release()
            times[name].append(time.process_time() - start)
        marks.append((ended, time.process_time()))

    cameras.watch(Repeated(path, 6, between_passes), report=bool)
    first, *rest = (after[0] - before[1] for before, after in itertools.pairwise(marks))
    cost = statistics.median(rest)
    print(f"Watching: {cost / 200 * 1000:.2f} ms a frame; learning the room took {first - cost:.1f} s once")
    for name, taken in times.items():
        print(f"  {cost / statistics.median(taken):.2f} times {name} ({statistics.median(taken) / 200 * 1000:.2f} ms)")


def memory():
    sizes, said = [], []
    source = Repeated(film(250, moving=True), 40, lambda: sizes.append(psutil.Process().memory_info().rss / 1e6))
    cameras.watch(source, said.append)
    print("MB at every 1,000th frame:", [round(size) for size in sizes[4::4]], dict(Counter(said)))


@contextmanager
def hub(names):
    """Gives its address, and a token for each name."""
    code = "import sys; from cutis.records import site; site.open_data(sys.argv[1]); from cutis.home import hub; "
    code += "print(*map(hub.add_home, sys.argv[2:]))"
    tokens = subprocess.check_output([sys.executable, "-c", code, FOLDER / "hub", *names], text=True).split()
    command = [sys.executable, "-m", "cutis", "serve", "--hub", "--json", "--port", "0", "--data", FOLDER / "hub"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield json.loads(process.stdout.readline())["url"], tokens, psutil.Process(process.pid)
        finally:
            process.kill()


def idle():
    """Every row reaches the hub by a real sync. They share one file, so that this takes minutes and not hours."""
    storage.keep_for_now("photos/00/00", lambda: b"photo")
    with hub(["idle"]) as (url, (token,), process):
        shared = {"file": "photos/00/00", "digest": hashlib.sha256(b"photo").hexdigest(), "taken": timezone.now()}
        sync.connect(url, token)
        for count in (100, 50_000):
            # A person holds a file only once, so each photo has a person of its own.
            added = [Person(name="P", backed_up=True) for _ in range(count - Photo.objects.count())]
            Person.objects.bulk_create(added, 2000)
            rows = [Photo(person=person, kind="wide", width=1, height=1, **shared) for person in added]
            Photo.objects.bulk_create(rows, 2000)
            for name, new in {"person": added, "photo": rows}.items():
                Unsent.objects.bulk_create([Unsent(table=name, row=row.pk) for row in new], 2000)
            sync.sync()
            connection.queries_log.clear()
            start, hub_start = time.process_time(), sum(process.cpu_times()[:2])
            with CaptureQueriesContext(connection) as queries:
                assert all(sync.sync() == {"rows": 0, "photos": 0, "model": None} for _ in range(100))
            here, there = time.process_time() - start, sum(process.cpu_times()[:2]) - hub_start
            print(
                f"Idle sync, {count} photos: {len(queries) / 100} queries, {10 * here:.1f} ms, hub {10 * there:.1f} ms"
            )


def homes():
    def live(token):
        """Five photos of 200 kB, sent as a home sends them and then read back."""
        files = {hashlib.sha256(content := os.urandom(200_000)).hexdigest(): content for _ in range(5)}
        rows = [{"table": "photo", "id": str(uuid4()), "values": {"of": name}, "digest": name} for name in files]
        batch = {"installation": str(uuid4()), "id": str(uuid4()), "follows": 0, "step": "start", "rows": rows}
        options = {"headers": {"Authorization": f"Bearer {token}"}, "timeout": 120, "verify": False}
        with httpx.Client(base_url=f"{url}/api/hub", **options) as client:
            replies = [client.get("state"), client.post("batch", json=batch)]
            replies += [client.put(f"files/{name}", content=files[name]) for name in replies[1].json()["missing"]]
            replies += [client.post("batch", json=batch)]
            replies += [client.post("batch", json=batch | {"follows": 1, "step": "finish", "rows": []})]
            replies += [client.get("rows", params={"table": "photo"}), client.get(f"files/{rows[0]['digest']}")]
        assert replies[-2].json() == sorted(rows, key=lambda row: row["id"])
        assert replies[-1].content == files[rows[0]["digest"]]
        return [reply.status_code for reply in replies]

    with hub([f"home {number}" for number in range(100)]) as (url, tokens, process), ThreadPoolExecutor(100) as pool:
        statuses = Counter(itertools.chain.from_iterable(pool.map(live, tokens)))
        print(f"100 homes at once: statuses {dict(statuses)}, {sum(process.cpu_times()[:2]):.0f} s of the hub's CPU")


for part in (watching, memory, idle, homes):
    if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
        part()
