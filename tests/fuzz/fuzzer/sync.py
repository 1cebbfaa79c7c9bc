"""What a home sends to a hub. A batch is stored as it was sent, or refused whole."""

import json
from functools import partial
from pathlib import Path
from uuid import UUID

import damage
from django.test import Client

from cutis.errors import InputError
from cutis.records import site
from cutis.web.settings import for_serving

site.open_data(folder := Path("data").resolve(), **for_serving(folder, is_hub=True))

from cutis.home import hub  # noqa: E402
from cutis.records.models import Copy, Home  # noqa: E402

IDS = [str(UUID(int=number)) for number in range(3)]
ROW = {"table": "person", "id": IDS[2], "values": {"name": "Ada", "born": 1980, "more": {"a": [1.5]}}, "digest": None}
BATCH = {"installation": IDS[0], "id": IDS[1], "follows": 0, "step": "start", "rows": [ROW]}


def batch(client, rng):
    Copy.objects.all().delete()
    Home.objects.update(batches=0)
    change = rng.choice([damage.in_json, damage.in_text, damage.in_bytes, None, None])
    body = json.dumps(BATCH if change else BATCH | {"rows": [damage.in_value(rng, ROW)]}).encode()
    Path("batch.json").write_bytes(body := change(rng, body) if change else body)
    reply = client.post("/api/hub/batch", body, content_type="application/json")
    if reply.status_code in (400, 422):
        assert not Copy.objects.exists()
        raise InputError(reply.json()["detail"])
    assert reply.json() == {"missing": []}
    sent = {(row["table"], UUID(row["id"])): row["values"] for row in json.loads(body)["rows"]}
    kept = [row["values"] for row in client.get("/api/hub/rows?table=person").json()]
    assert kept == [values for (table, _), values in sorted(sent.items()) if table == "person" and values is not None]


def cases():
    client = Client(headers={"host": "localhost", "authorization": f"Bearer {hub.add_home('home')}"})
    yield "batches", 250, partial(batch, client)
