"""What a hub answers to a home. A restore is whole or absent, and no answer keeps a home asking for ever."""

import hashlib
import json
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit
from uuid import UUID

import damage

from cutis.errors import CutisError
from cutis.records import site

site.open_data(Path("data").resolve())

from cutis.home import sync  # noqa: E402
from cutis.records.models import Person, Photo, Setting  # noqa: E402

PERSON, PHOTO, WHEN = str(UUID(int=1)), str(UUID(int=2)), "2024-05-06 07:08:09+00:00"
DIGEST = hashlib.sha256(b"a photo").hexdigest()
VALUES = {"id": PHOTO, "person_id": PERSON, "file": "photos/ab/abcd.png", "taken": WHEN, "width": 4, "height": 3}
SOUND = {
    "state": {"installation": None, "batches": 0, "last_batch": None, "model": None},
    "person": [{"table": "person", "id": PERSON, "values": {"id": PERSON, "name": "Ada", "backed_up": True}}],
    "photo": [{"table": "photo", "id": PHOTO, "values": VALUES | {"digest": DIGEST}, "digest": DIGEST}],
    "batch": {"missing": []},
}
answers, asked = {}, []


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        asked.append(url := urlsplit(self.path))
        query, name = parse_qs(url.query), url.path.split("/")[3]
        name = "" if "after" in query and "repeats" not in answers else query.get("table", [name])[0]
        self.send_response(200 if len(asked) < 100 else 500)
        self.end_headers()
        self.wfile.write(b"a photo" if name == "files" else json.dumps(answers.get(name, [])).encode())

    do_POST = do_PUT = do_GET

    def log_message(self, *_):
        pass


def restore_and_sync(url, rng):
    Person.objects.all().delete()
    Setting.write("hub", {"url": url, "token": "token"})
    name = rng.choice([*SOUND, "photo", "photo"])
    endless = [{"repeats": True}, {"batch": {"missing": [DIGEST]}}]
    answers.clear()
    answers.update(SOUND | (rng.choice(endless) if rng.random() < 0.1 else {name: damage.in_value(rng, SOUND[name])}))
    asked.clear()
    try:
        try:
            sync.restore()
        except CutisError:
            assert not Person.objects.exists() and not Photo.objects.exists()
            raise
        sync.sync()
    finally:
        assert len(asked) < 100, "the home would have gone on asking"


def cases():
    server = HTTPServer(("127.0.0.1", 0), Hub)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield "answers", 30, partial(restore_and_sync, f"http://127.0.0.1:{server.server_port}")
