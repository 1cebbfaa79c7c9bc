"""Backups and sync messages that only a database can find fault with. `tests/fuzz` damages both at random."""

import hashlib
import json
import zipfile
from uuid import uuid4

import pytest
from django.test import Client, override_settings

from cutis.errors import InputError
from cutis.home import hub
from cutis.records import backup, storage
from cutis.records.models import Copy, Person, Photo

FILE = "photos/ab/abcd.png"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda row: row | {"person_id": str(uuid4())}, "foreign key.*Nothing was changed"),
        (lambda row: row | {"width": 2.5}, "width is 2.5"),
        (lambda row: row | {"reason": ["a"]}, "reason is"),
        (lambda row: row | {"taken": "2024-05-06 07:08:09"}, "taken is"),
        (lambda row: {name: value for name, value in row.items() if name != "id"}, "wrong columns"),
        (lambda row: row | {"result": json.loads("[" * 60 + "]" * 60)}, "50 deep"),
    ],
)
def test_a_refused_backup_changes_no_row_and_no_file(tmp_path, data, change, cause):
    person = Person.objects.create(name="Ada")
    with storage.storing(FILE, b"mine"):
        Photo.objects.create(person=person, file=FILE, taken=person.added, width=4, height=3)
    backup.write(tmp_path / "good.zip")
    with zipfile.ZipFile(tmp_path / "good.zip") as good, zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad:
        parts, rows = {name: good.read(name) for name in good.namelist()}, "rows/records_photo.jsonl"
        files = dict.fromkeys([FILE, "photos/cd/cdef.png"], hashlib.sha256(b"other").hexdigest())
        parts |= {f"files/{name}": b"other" for name in files}
        parts["backup.json"] = json.dumps(json.loads(parts["backup.json"]) | {"files": files})
        parts[rows] = json.dumps(change(json.loads(parts[rows]))) + "\n"
        for name, content in parts.items():
            bad.writestr(name, content)
    with pytest.raises(InputError, match=cause):
        backup.restore(tmp_path / "bad.zip", replace=True)
    assert [path.read_bytes() for path in (data / "files").rglob("*.png")] == [b"mine"]
    assert Photo.objects.get().person == person


@pytest.mark.parametrize(
    ("value", "stored"),
    [
        ("\\u0000", True),
        ("\\\0", False),
        ("\ud800", False),
        (float("nan"), False),
        (json.loads("[" * 60 + "]" * 60), False),
    ],
    ids=["backslash", "NUL", "half a character", "NaN", "deep"],
)
@override_settings(IS_HUB=True)
def test_a_hub_stores_a_value_as_it_is_or_refuses_it(value, stored):
    client = Client(headers={"host": "localhost", "authorization": f"Bearer {hub.add_home('home')}"})
    row = {"table": "note", "id": uuid4().hex, "values": {"text": value}}
    batch = {"installation": uuid4().hex, "id": uuid4().hex, "follows": 0, "step": "start", "rows": [row]}
    reply = client.post("/api/hub/batch", json.dumps(batch), content_type="application/json")
    assert reply.status_code == (200 if stored else 400)
    assert [copy.values for copy in Copy.objects.all()] == [{"text": value}] * stored
