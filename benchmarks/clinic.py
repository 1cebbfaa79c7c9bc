"""A stroke against the first analysis of a 2 MP photo, and a study's pages as it grows.

Everything goes through the app's own routes, on SQLite in a temporary folder.
"""

import io
import statistics
import tempfile
import time
from datetime import date
from pathlib import Path
from uuid import uuid4

from cutis.photo.drawing import encode
from cutis.records import site
from cutis.synthetic.hands import PLACES, draw_hand
from cutis.web.settings import for_serving

SCRATCH = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
site.open_data(Path(SCRATCH.name), own_stores=True, **for_serving(Path(SCRATCH.name)))

# Models cannot be imported before the site is open.
from django.db import connection, transaction  # noqa: E402
from django.test import Client  # noqa: E402
from django.test.utils import CaptureQueriesContext  # noqa: E402

from cutis.eczema.hecsi import AREAS, SIGNS  # noqa: E402
from cutis.records import models, worker  # noqa: E402
from cutis.records.clinic import studies, visits  # noqa: E402
from cutis.web.routing import url  # noqa: E402

GRADES = {area: dict.fromkeys(SIGNS, 1) for area in AREAS}
ROUNDS = 7


def timed(run, *arguments, **options):
    start = time.perf_counter()
    answer = run(*arguments, **options)
    assert answer is None or answer.status_code == 200
    return time.perf_counter() - start


def stroke(tool, x=0.35):
    return {"id": uuid4().hex, "tool": tool, "radius": 0.03, "points": [[x + n / 400, 0.55] for n in range(30)]}


def strokes_against_analysis(client):
    """A new photo each round; the first round warms the networks and is left out."""
    times = {}
    for seed in range(ROUNDS + 1):
        person = models.Person.objects.create(name="drawn")
        person.members.add(client.account)
        visit = visits.add_visit(client.account, person, date(2024, 1, 1))
        pixels = draw_hand(seed, (1300, 1560), patches=[(PLACES["palm"], 24)]).pixels
        client.post(url("add_hand", visit, "right", "palm"), {"file": io.BytesIO(encode(pixels, ".jpg", quality=92))})
        times.setdefault("first analysis", []).append(timed(worker.analyse_waiting))
        address = url("correct_hand", view := visit.views.get())
        for name, tool in {
            "brush": "paint",
            "stroke that spreads": "other",
            "the same, after a restart": "eczema",
        }.items():
            if "restart" in name:
                visits._unaided.cache_clear()
            body = {"edits": [stroke(tool, 0.2 if tool == "eczema" else 0.35)]}
            times.setdefault(name, []).append(timed(client.post, address, body, content_type="application/json"))
    print(f"A 1300 × 1560 photo: median of {ROUNDS}, and range")
    for name, (_, *taken) in times.items():
        low, middle, high = (1000 * pick(taken) for pick in (min, statistics.median, max))
        print(f"  {name:28}{middle:7.0f} ms  ({low:.0f} to {high:.0f})", flush=True)
    return view


def add_patient(study, raters, sample):
    """Four visits of four photos, each painted and graded by every rater. The photos are copies of one analysis."""
    person = models.Person.objects.create(name="copy")
    study.subjects.create(person=person, code=person.pk.hex[:12], consented=date(2024, 1, 1))
    photo = {
        name: getattr(sample.photo, name) for name in ("kind", "file", "width", "height", "taken", "state", "result")
    }
    view = {name: getattr(sample, name) for name in ("file", "percent", "areas", "layers")}
    for day in study.schedule:
        visit = study.visits.create(person=person, planned_day=day, model=study.model, grades=GRADES)
        ratings = [study.ratings.create(visit=visit, rater=rater, grades=GRADES, done=True) for rater in raters]
        for hand, side in visits.VIEWS:
            own = person.photos.create(digest=uuid4().hex, **photo)
            own = visit.views.create(person=person, photo=own, hand=hand, side=side, **view)
            own.paintings.bulk_create(
                models.Painting(rating=rating, view=own, done=True, strokes=[stroke("paint", 0.3 + n / 50)])
                for n, rating in enumerate(ratings)
            )


def pages_as_the_study_grows(client, sample):
    study = studies.add_study(client.account, "Benchmark", [], [0, 28, 56, 84])
    study.raters.add(*(raters := [models.Account.objects.create(name=f"r{n}", role="rater") for n in range(3)]))
    for patients in (4, 40, 400):
        with transaction.atomic():
            for _ in range(patients - study.subjects.count()):
                add_patient(study, raters, sample)
        pages = {name: url(name, study) for name in ("study", "team", "study_data", "agreement")}
        pages |= {"visit": url("visit", study.visits.first()), "scores.csv": url("export_study", study, "scores.csv")}
        print(f"{patients} patients: one request each")
        for name, address in pages.items():
            connection.queries_log.clear()
            with CaptureQueriesContext(connection) as queries:
                used, seconds = time.process_time(), timed(client.get, address)
            used = time.process_time() - used
            print(f"  {name:14}{len(queries):4} queries{seconds:9.2f} s{used:9.2f} s of CPU", flush=True)


if __name__ == "__main__":
    doctor = Client(headers={"host": "localhost", "accept": "application/json"})
    doctor.account = models.Account.objects.create(name="doctor", role="admin")
    doctor.force_login(doctor.account)
    pages_as_the_study_grows(doctor, strokes_against_analysis(doctor))
