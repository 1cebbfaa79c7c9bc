"""What a hub holds, and what it should."""

import hashlib
import time

import httpx

from cutis.records import loops, outbox, schema
from cutis.records.models import Camera, Person, Photo


def until(condition):
    for _ in range(2400):
        if found := condition():
            return found
        time.sleep(0.2)
    raise TimeoutError(loops.troubles(), list(Camera.objects.values_list("status")))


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
