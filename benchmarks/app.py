"""The app's pages with 500 and with 50,000 photos stored, in a household of four."""

import statistics
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from cutis.records import site
from cutis.web.settings import for_serving


def grow(people, rounds):
    """Rounds of ten poses, going back in time, with eight moles in each photo. No files: no page reads them."""
    for person in people:
        moles = list(person.moles.all()) or Mole.objects.bulk_create(
            Mole(person=person, number=number, pose=list(POSES)[number % 10]) for number in range(80)
        )
        for back in range(person.rounds.count(), rounds):
            taken = timezone.now() - timedelta(7 * back)
            round = Round.objects.create(person=person, day=taken.date(), finished=True)
            shared = {"person": person, "round": round, "kind": "wide", "state": "ok", "width": 4000, "height": 3000}
            photos = {
                pose: Photo(pose=pose, digest=f"{back}{pose}", taken=taken, **shared) for pose in list(POSES)[:10]
            }
            Photo.objects.bulk_create(photos.values())
            place = {"person": person, "x": 9, "y": 9, "diameter_px": 30, "size": 1}
            Sighting.objects.bulk_create(Sighting(mole=mole, photo=photos[mole.pose], **place) for mole in moles)


def measure(client, path):
    times = []
    for _ in range(15):
        with CaptureQueriesContext(connection) as queries:
            start = time.process_time()
            assert client.get(path).status_code == 200
            times.append(time.process_time() - start)
    return 1000 * statistics.median(times), len(queries)


with tempfile.TemporaryDirectory() as folder:
    site.open_data(Path(folder), own_stores=True, **for_serving(Path(folder)))
    from django.db import connection, transaction
    from django.test import Client
    from django.test.utils import CaptureQueriesContext
    from django.utils import timezone

    from cutis.records.models import Account, Mole, Photo, Round, Sighting
    from cutis.records.poses import POSES
    from cutis.web.routing import url

    client, account = Client(headers={"host": "localhost"}), Account.objects.create(name="a")
    client.force_login(account)
    people, found = [account.people.create(name=str(number)) for number in range(4)], {}
    for rounds in (13, 1250):
        with transaction.atomic():
            grow(people, rounds)
        person, round = people[0], people[0].rounds.latest("day")
        pages = {"start": [], "inbox": [], "person": [person], "all_photos": [person], "report": [person]}
        pages |= {"round": [round], "round_pose": [round, "chest"], "photo": [round.photos.first()]}
        for name, about in (pages | {"mole": [person.moles.first()]}).items():
            found.setdefault(name, []).append(measure(client, url(name, *about)))
    for name, ((few, queries), (many, more)) in found.items():
        print(f"{name:12}{few:7.1f} ms{many:7.1f} ms of processor time{many / few:6.2f}×   queries {queries}, {more}")
