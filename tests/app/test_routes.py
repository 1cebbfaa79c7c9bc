import io
import re
import zipfile
from datetime import date

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from cutis.photo.drawing import encode
from cutis.records import accounts, models, moles, people, photos
from cutis.records.clinic import studies, visits
from cutis.synthetic.lesions import draw_lesion
from cutis.web.api import api
from cutis.web.routing import url
from cutis.web.urls import ROUTES

TEXT = '=1+1<script>alert("x")</script>'
WORDS = {"pose": "chest", "size": "small", "hand": "left", "side": "palm", "name": "scores.csv", "secret": "guess"}
WORDS["digest"] = "0" * 64


def jpeg(seed):
    return encode(draw_lesion(seed, (160, 120)).pixels, ".jpg")


@pytest.fixture
def world(member):
    """One row of every kind, all the owner's."""
    owner = member("owner", "admin")
    account, rater = owner.account, member("rater", "rater").account
    person = people.save_person(models.Person(name=TEXT), account)
    round, mole = person.rounds.create(), moles.add_mark(person, "mole", TEXT, "chest")
    photo = photos.add_photo(person, "a.jpg", jpeg(0), kind="wide", pose="chest", round=round, state="ok")
    sighting = models.Sighting(person=person, mole=mole, photo=photo, size=1)
    moles.set_outline(sighting, [(60, 40), (90, 40), (100, 60), (90, 80), (60, 80)])
    moles.add_note(mole, TEXT)
    moles.set_symptoms(mole, ["bleed"])
    study = studies.add_study(account, TEXT, [TEXT], [0])
    study.raters.add(rater)
    subject = studies.save_subject(account, models.Subject(study=study, code="=1", consented=date(2024, 1, 1)), TEXT)
    visit = visits.add_visit(account, subject.person, date(2024, 1, 1), 0)
    view = visits.add_view(account, visit, "left", "palm", "a.jpg", jpeg(1)).view
    rating = study.ratings.create(visit=visit, rater=rater)
    accounts.make_token(account, TEXT)
    rows = {"person": person, "round": round, "mole": mole, "photo": photo, "sighting": sighting, "study": study}
    rows |= {"subject": subject, "visit": visit, "view": view, "rating": rating, "other": account}
    rows |= {"painting": rating.paintings.create(view=view), "training": study.trainings.create(), "model": study.model}
    rows |= {"finding": mole.findings.get(), "token": account.tokens.get()}
    rows |= {"camera": models.Camera.objects.create(name="c"), "home": models.Home.objects.create(name="h")}
    return owner, {name: str(row.pk) for name, row in rows.items()}


def every_route(ids):
    """Each as its method, its path and the names in that path."""
    patterns = [(method, "/" + str(route.pattern)) for route in ROUTES for method in ("get", "post")]
    patterns += [(method, path) for path, known in api.get_openapi_schema()["paths"].items() for method in known]
    for method, pattern in patterns:
        names = re.findall(r"(\w+)[>}]", pattern)
        yield method, re.sub(r"[<{](?:\w+:)?(\w+)[>}]", lambda found: (WORDS | ids)[found[1]], pattern), names


def call(client, method, path, **headers):
    if not path.startswith("/api/"):
        return getattr(client, method)(path)
    if method == "post" and path.endswith("/photos"):
        form = {"file": io.BytesIO(jpeg(9)), "hand": "left", "side": "back"}
        return client.post(path, form, headers=headers)
    body = {"name": "n", "code": "c", "day": "2024-01-01", "grades": {}}
    return getattr(client, method)(
        path, body if method != "get" else None, content_type="application/json", headers=headers
    )


@pytest.mark.parametrize("who", ["stranger", "member", "admin"])
def test_nobody_reaches_what_is_not_theirs(world, member, who):
    _, ids = world
    client = Client(headers={"host": "localhost"}) if who == "stranger" else member("intruder", who)
    token = "guess" if who == "stranger" else accounts.make_token(client.account, "t")
    common = {"model"} | ({"other", "camera", "home"} if who == "admin" else set())
    before = [list(table.objects.values()) for table in (models.Photo, models.Mole, models.Visit, models.Finding)]
    routes = [route for route in every_route(ids) if route[1] != "/logout" and not set(route[2]) & common]
    assert len(routes) > 150
    for method, path, names in routes:
        reply = call(client, method, path, authorization=f"Bearer {token}")
        if who == "stranger" and not path.startswith("/login"):
            assert reply.status_code in (401, 404, 405) or reply.url == "/login", path
        elif names:
            assert reply.status_code in (404, 405), path
        assert reply.status_code < 500 and b"alert(" not in reply.content, path
        assert not any(ids[name].encode() in reply.content for name in ids.keys() - common), path
    assert before == [
        list(table.objects.values()) for table in (models.Photo, models.Mole, models.Visit, models.Finding)
    ]


def test_the_owner_reaches_every_page_and_text_stays_text(world):
    owner, ids = world
    token, shown = accounts.make_token(owner.account, "t"), 0
    for method, path, _ in every_route(ids):
        if method == "get" and not re.search("welcome|ings/.*-|^/ratings|/hub/", path.replace("sightings", "")):
            reply = call(owner, method, path, authorization=f"Bearer {token}")
            assert reply.status_code in (200, 405), path
            if reply["Content-Type"].startswith("text/html"):
                assert b"<script>alert" not in reply.content, path
                shown += b"&lt;script&gt;alert" in reply.content
    assert shown > 12
    export = zipfile.ZipFile(io.BytesIO(owner.get(url("export_person", ids["person"]) + "?photos").getvalue()))
    assert "\"'=1+1<script>" in export.read("notes.csv").decode() and len(export.namelist()) == 7
    assert b"FREQ=DAILY;INTERVAL=30" in (calendar := owner.get("/reminders.ics").content) and b"script" not in calendar


def test_links_work_once_logins_are_limited_and_tokens_can_be_revoked():
    client, link = Client(headers={"host": "localhost", "accept": "application/json"}), accounts.first_link()
    assert client.post(f"{link}/submit", {"name": "Me", "password": "password123"}).status_code == 400
    replies = [client.post(f"{link}/submit", {"name": n, "password": "a long pass phrase"}) for n in ("Me", "You")]
    assert [reply.status_code for reply in replies] == [200, 404] and accounts.first_link() is None
    bearer = {"authorization": "Bearer " + client.post("/account/tokens", {"name": "t"}).json()["detail"].split()[-1]}
    assert client.get("/api/people", headers=bearer).status_code == 200
    client.post(url("revoke_token", models.Token.objects.get()))
    assert client.get("/api/people", headers=bearer).status_code == 401
    tries = ["a long pass phrase", *["wrong"] * 5, "a long pass phrase"]
    statuses = [client.post("/login/submit", {"name": "ME ", "password": word}).status_code for word in tries]
    assert statuses == [200, *[400] * 5, 429]
    assert client.get("/login", headers={"host": "elsewhere.example"}).status_code == 400
    assert Client(enforce_csrf_checks=True, headers={"host": "localhost"}).post("/login/submit").status_code == 403


def test_query_counts_stay_flat(world):
    owner, ids = world
    owner.get(url("report", ids["person"]))  # so that the audit log has a line
    pages = ["/", "/inbox", "/audit", url("round_pose", ids["round"], "chest")]
    pages += [url(name, ids["person"]) for name in ("person", "all_photos", "report")]
    pages += [url(name, ids[name]) for name in ("round", "photo", "mole")]

    def counts(more):
        person, first = models.Person.objects.get(pk=ids["person"]), models.Sighting.objects.order_by("added").first()
        for _ in range(more):
            mole = moles.add_mark(person, "mole", "", "chest")
            photo = photos.add_photo(person, "a.jpg", jpeg(mole.number), kind="wide", pose="chest", state="ok")
            shape = {"person": person, "x": 9, "y": 9, "diameter_px": 5, "size": 1, "frame": first.frame}
            for of, on in [(mole, first.photo), (first.mole, photo), (mole, photo)]:
                models.Sighting.objects.create(mole=of, photo=on, **shape)
            moles.set_symptoms(mole, ["grew"])
        found = []
        for page in pages:
            with CaptureQueriesContext(connection) as queries:
                assert owner.get(page).status_code == 200
            found.append(len(queries))
        return found

    assert counts(2) == counts(20)


def test_a_round_with_no_photos_takes_no_day_in_the_future(member):
    owner = member("owner")
    round = people.save_person(models.Person(name="Ada"), owner.account).rounds.create()
    assert "future" in owner.post(url("change_round", round), {"day": "9999-12-31"}).json()["detail"]
    assert owner.get(url("start")).status_code == 200
