import csv
import io
import json
import re
import zipfile
from datetime import date, timedelta
from itertools import combinations, count
from pathlib import PurePath
from uuid import uuid4

import numpy as np
import pandas as pd
import pingouin
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from fhir.resources.R4B.bundle import Bundle
from PIL import Image, ImageDraw
from sklearn.metrics import cohen_kappa_score

import cutis
from cutis.eczema import brush
from cutis.eczema.freezing import frozen, thawed
from cutis.eczema.hecsi import AREAS, SIGNS
from cutis.errors import InputError
from cutis.home.background import train_next
from cutis.photo.reader import decode_photo
from cutis.records import accounts, storage, versions, worker
from cutis.records.clinic import studies, visits
from cutis.records.clinic.agreement import agreement_in
from cutis.records.clinic.strokes import Edit
from cutis.records.models import Event, HandView, Painting, Person, Photo, Rating, StoredModel, Subject, Visit
from cutis.synthetic.hands import draw_hand
from cutis.synthetic.lesions import draw_lesion
from cutis.web.api import api
from cutis.web.routing import url
from cutis.web.urls import ROUTES

START = date(2021, 3, 4)
PALM = (0.375, 0.55)
SEEDS = count()


def hand(sore_mm=22, turn=0):
    """A right palm, from a camera that says much."""
    exif, file = Image.Exif(), io.BytesIO()
    exif.update({0x010F: "Quillcam", 0x013B: "Ada Quill", 0x0132: "2021:03:04 10:00:00"})
    image = Image.fromarray(draw_hand(next(SEEDS), (400, 480), patches=[((0, 0), sore_mm)]).pixels)
    image = image.rotate(turn, center=(180, 264), fillcolor=(70, 110, 160))
    image.save(file, "JPEG", quality=92, exif=exif, comment="Ada Quill", xmp=b"<x>Ada Quill</x>")
    return file.getvalue()


def dab(radius, tool="paint", at=PALM):
    return Edit(id=uuid4().hex, tool=tool, radius=radius, points=[at])


def graded(palms, extent=1):
    """Grades whose HECSI is `palms` times `extent`."""
    signs = {sign: min(3, max(0, palms - 3 * index)) for index, sign in enumerate(SIGNS)}
    return {area: {"extent": 0} for area in AREAS} | {"palms": signs | {"extent": extent}}


def as_form(grades):
    return {f"{area}_{name}": grade for area, own in grades.items() for name, grade in own.items()}


class Trial:
    def __init__(self, member):
        self.doctor, self.raters = member("doctor", "admin"), [member(f"judge{n}", "rater") for n in range(3)]
        self.account = self.doctor.account
        self.study = studies.add_study(self.account, "Quillon trial", ["verum"], [0, 28])
        for rater in self.raters:
            self.study.raters.add(rater.account)

    def enrol(self):
        subject = Subject(study=self.study, code=f"SUBJ{self.study.subjects.count():03}", arm="verum", consented=START)
        return studies.save_subject(self.account, subject, "Ada Quill")

    def visit(self, subject=None, day=0, grades=None, photos=()):
        visit = visits.add_visit(self.account, (subject or self.enrol()).person, START + timedelta(day), day)
        for view, content in zip(visits.VIEWS, photos, strict=False):
            visits.add_view(self.account, visit, *view, "Quill 2021-03-04.jpg", content)
        worker.analyse_waiting()
        visits.grade(self.account, visit, grades or {})
        return visit

    def assign(self, raters=None, count=None, whole=True):
        return studies.assign(self.account, self.study, [r.account for r in raters or self.raters], count, whole)

    def copy(self, view, patients):
        """More patients, each with one visit that has a copy of an analysed photo."""
        people = Person.objects.bulk_create(Person(name="copy") for _ in range(patients))
        Subject.objects.bulk_create(
            Subject(study=self.study, person=p, code=p.pk.hex[:20], consented=START) for p in people
        )
        new = [
            Visit(person=p, study=self.study, planned_day=0, model=self.study.model, grades=graded(3)) for p in people
        ]

        def like(row, **changes):
            kept = {
                f.attname: getattr(row, f.attname) for f in row._meta.fields if not f.is_relation and f.name != "id"
            }
            return type(row)(**kept, **changes)

        photos = Photo.objects.bulk_create(
            like(view.photo, person=visit.person) for visit in Visit.objects.bulk_create(new)
        )
        return HandView.objects.bulk_create(
            like(view, person=visit.person, visit=visit, photo=photo) for visit, photo in zip(new, photos, strict=True)
        )

    def export(self, name):
        answer = self.doctor.get(url("export_study", self.study, name))
        assert answer.status_code == 200
        return answer.getvalue()

    def rows(self):
        return list(csv.DictReader(io.StringIO(self.export("scores.csv").decode("utf-8-sig"))))


@pytest.fixture
def trial(member):
    return Trial(member)


def send(client, address, *edits, reason=""):
    body = {"edits": [edit.model_dump() for edit in edits], "reason": reason}
    return client.post(address, body, content_type="application/json")


def test_a_rater_reaches_nothing_but_their_own_blinded_work(trial):
    rater, other = trial.raters[:2]
    visit = trial.visit(photos=[hand()], grades=graded(5))
    trial.assign([rater, other])
    unassigned = visits.add_view(trial.account, visit, "right", "back", "Quill.jpg", hand()).view
    worker.analyse_waiting()
    own, others = (Painting.objects.get(rating__rater=client.account) for client in (rater, other))
    studies.paint(others, [their_stroke := dab(0.1)], done=True)
    visits.correct(trial.account, own.view, [staff_stroke := dab(0.1)])
    rows = [visit, visit.person, visit.person.subject, trial.study, trial.study.model, trial.study.trainings.create()]
    rows += [own.view, own.view.photo, unassigned, unassigned.photo, others, others.rating, other.account]
    secrets = ["Quill", "SUBJ0", "verum", "2021-0", "2021:0", "judge1", their_stroke.id, staff_stroke.id]
    secrets += [form for row in rows for form in (str(row.pk), row.pk.hex)]
    assert b"Quillcam" in storage.read(own.view.photo.file)

    words = {"pose": "chest", "size": "large", "hand": "left", "side": "palm", "name": "data.zip", "digest": "0" * 64}
    patterns = [(method, f"/{route.pattern}") for route in ROUTES for method in ("get", "post")]
    patterns += [(method, path) for path, known in api.get_openapi_schema()["paths"].items() for method in known]
    token, opened = {"authorization": f"Bearer {accounts.make_token(rater.account, 'walk')}"}, set()
    body = json.dumps({"name": "n", "code": "c", "day": "2024-01-01", "grades": {}, "edits": []})
    for method, pattern in (route for route in patterns if route[1] != "/logout"):
        for row in (own, own.rating, *rows) if "uuid:" in pattern or "{" in pattern else (own,):
            path = re.sub(r"[<{](?:\w+:)?(\w+)[>}]", lambda found, row=row: words.get(found[1], str(row.pk)), pattern)
            answer = rater.generic(method.upper(), path, body * (method != "get"), "application/json", headers=token)
            said = (answer.getvalue() + answer.serialize_headers()).decode("latin1")
            assert answer.status_code < 500, path
            assert [secret for secret in secrets if secret in said and secret not in path] == [], path
            if answer.status_code == 405:
                break
            if answer.status_code < 300:
                assert row in (own, own.rating), path
                opened.add(re.sub(r"[<{].*?[>}]", "*", pattern))
    assert {path for path in opened if "*" in path} == {
        "/ratings/*", "/ratings/*/grade", "/api/ratings/*",
        "/paintings/*", "/paintings/*/photo.jpg", "/paintings/*/strokes", "/paintings/*/finish",
    }  # fmt: skip
    shown = rater.get(url("painting_photo", own))
    image = Image.open(io.BytesIO(shown.content))
    assert [name for name, _ in image.applist] == ["APP0"]  # JFIF's own header
    assert not {"Content-Disposition", "Last-Modified"} & set(shown.headers)
    assert np.abs(np.asarray(image, int) - Image.open(io.BytesIO(storage.read(own.view.photo.file)))).mean() < 3


def test_withdrawn_consent_takes_a_subject_from_raters_and_exports(trial):
    subject = trial.visit(photos=[hand()], grades=graded(5)).person.subject
    trial.assign()
    painting = Painting.objects.get(rating__rater=trial.raters[0].account)
    studies.paint(painting, [dab(0.1)], done=True)
    names = zipfile.ZipFile(io.BytesIO(trial.export("data.zip"))).namelist()
    assert "images/00001.jpg" in names and trial.rows()
    assert trial.doctor.post(url("change_subject", subject), {"code": subject.code}).status_code == 200
    assert trial.raters[0].get(url("painting_photo", painting)).status_code == 404
    assert trial.rows() == [] and b"SUBJ" not in trial.export("fhir.json")
    assert sorted(zipfile.ZipFile(io.BytesIO(trial.export("data.zip"))).namelist()) == ["README.txt", "labels.csv"]
    assert "consent" in trial.doctor.post(url("add_visit", subject.person), {"day": START}).json()["detail"]


def test_icc_and_kappa_match_pingouin_and_scikit_learn(trial):
    rng, first = np.random.default_rng(0), trial.visit(photos=[hand()]).views.get()
    views = [first, *trial.copy(first, 9)]
    trial.assign()
    rows = []
    for case, view in enumerate(views):
        radius, level = rng.uniform(0.04, 0.1), rng.integers(0, 4, (len(AREAS), len(SIGNS) + 1))
        for bias, rater in enumerate(trial.raters):
            painting = view.paintings.get(rating__rater=rater.account)
            studies.paint(painting, [dab(own := radius + 0.005 * bias + rng.normal(0, 0.008))], done=True)
            table = np.clip(level + rng.integers(-1, 2, level.shape), 0, 3)
            grades = {
                a: dict(zip((*SIGNS, "extent"), row, strict=True)) for a, row in zip(AREAS, table.tolist(), strict=True)
            }
            studies.rate(painting.rating, grades, done=True)
            total = (table[:, :-1].sum(axis=1) * table[:, -1]).sum()
            rows.append({"case": case, "rater": bias, "HECSI": total, "Affected area": own**2, "table": table})
    given, found = pd.DataFrame(rows), agreement_in(trial.study)

    def icc(table, measure, form):
        return pingouin.intraclass_corr(table, "case", "rater", measure)["ICC"][form]

    assert found.iccs["HECSI"][:2] == ("ICC(2,1)", 10)
    assert found.iccs["HECSI"][2].value == pytest.approx(icc(given, "HECSI", 1), abs=1e-9)
    # Against the circles' true areas, so this covers the measuring too.
    assert found.iccs["Affected area"][2].value == pytest.approx(icc(given, "Affected area", 1), abs=0.01)
    for column, name in enumerate((*SIGNS, "extent")):
        by_rater = [np.stack(own["table"])[..., column].ravel() for _, own in given.groupby("rater")]
        kappas = [cohen_kappa_score(*pair, labels=range(5), weights="quadratic") for pair in combinations(by_rater, 2)]
        assert found.kappas[name] == (150, pytest.approx(np.mean(kappas), abs=1e-9))

    areas = given.pivot(index="case", columns="rater", values="Affected area").to_numpy()
    areas = 100 * np.pi * areas * 480**2 / draw_hand(0, (400, 480)).skin.sum()
    for share, agreed in {0.3: areas.max(axis=1), 0.5: np.median(areas, axis=1), 1: areas.min(axis=1)}.items():
        standings = agreement_in(trial.study, share).standings
        assert list(standings) == ["R1", "R2", "R3", "model"]
        errors = [standings[f"R{number}"].area_error for number in (1, 2, 3)]
        assert errors == pytest.approx(np.abs(areas - agreed[:, None]).mean(axis=0), abs=0.2)

    dice = agreement_in(trial.study).standings["R1"].dice
    (clear,) = trial.copy(first, 1)
    trial.assign()
    clear.paintings.update(done=True)
    standing = agreement_in(trial.study).standings["R1"]
    assert (standing.photos, standing.dice) == (11, pytest.approx(dice))

    for case, view in enumerate(views):  # now each case has its own two raters
        view.visit.ratings.filter(rater=trial.raters[case % 3].account).delete()
    given = given[given["rater"] != given["case"] % 3].assign(rater=[0, 1] * 10)
    form, _, figure = agreement_in(trial.study).iccs["HECSI"]
    assert (form, figure.value) == ("ICC(1,1)", pytest.approx(icc(given, "HECSI", 0), abs=1e-9))


def test_hecsi_75_the_worsening_flag_and_the_grid(trial):
    courses = [(graded(16), graded(4)), (graded(15), graded(4)), (graded(2), graded(12, 4)), (graded(0), graded(0))]
    for first, second in [*courses, (graded(8), {"palms": {"erythema": 0}})]:
        last = trial.visit(trial.visit(grades=first).person.subject, 28, second)
    trial.visit(grades=graded(1))
    later = [row for row in trial.rows() if (row["planned_day"], row["area"]) == ("28", "palms")]
    assert [(row["baseline_hecsi"], row["hecsi"], row["hecsi_75"]) for row in later] == [
        ("16", "4", "true"), ("15", "4", "false"), ("2", "48", "false"), ("0", "0", ""), ("8", "", ""),
    ]  # fmt: skip
    cells = [cells[1] for _, cells in studies.grid(trial.study)]
    assert [cell.point.worse[:16] for cell in cells[:5]] == ["", "", "Worse: 46 points", "", ""]
    assert [cell.missing for cell in cells[4:]] == [["4 of 4 photos", "grades"], ["overdue since 2021-04-01"]]
    assert "Worse: 46 points" in trial.doctor.get(url("visit", cells[2].point.visit)).text
    assert "Not scored yet" in trial.doctor.get(url("visit", last)).text


def test_exports_validate_and_hold_no_name_or_metadata(trial):
    trial.visit(trial.visit(photos=[hand()], grades=graded(7, 2)).person.subject, 28)
    trial.assign()
    for radius, painting in zip((0.04, 0.08, 0.12), Painting.objects.order_by("rating__rater__name"), strict=True):
        studies.paint(painting, [dab(radius)], done=True)
    studies.rate(painting.rating, graded(4), done=True)
    bundle = Bundle.model_validate_json(content := trial.export("fhir.json"))
    assert set(re.findall(r'"reference": "(.*?)"', content.decode())) < {entry.fullUrl for entry in bundle.entry}
    scores = [(e.resource.performer[0].display, e.resource.valueInteger) for e in bundle.entry[3:]]
    assert scores == [("clinician", 14), ("R3", 4), ("clinician", None)]

    archive = zipfile.ZipFile(io.BytesIO(trial.export("data.zip")))
    files = {name: archive.read(name) for name in archive.namelist()}
    everything = b"".join([content, trial.export("scores.csv"), *files.values(), " ".join(files).encode()])
    assert not re.search(rb"Ada Quill|Quillcam|judge\d|Exif\0|2021:03", everything)
    assert b"can still identify a person" in files["README.txt"]
    assert files["masks/00001.png"] == files["rater_masks/00001__R2.png"]
    assert np.count_nonzero(Image.open(io.BytesIO(files["masks/00001.png"]))) == pytest.approx(
        np.pi * 38.4**2, rel=0.06
    )


def test_a_locked_study_takes_edits_only_with_a_reason(trial):
    visit, doctor = trial.visit(photos=[hand()], grades=graded(3)), trial.doctor
    view, subject = visit.views.get(), visit.person.subject
    trial.assign()
    doctor.post(url("lock_study", trial.study))
    before = trial.rows(), view.percent

    def form(address, **values):
        return lambda reason: doctor.post(
            address, {n: v() if callable(v) else v for n, v in values.items()} | {"reason": reason}
        )

    edits = [
        form(url("grade_visit", visit), day=START, **as_form(graded(2))),
        lambda reason: send(doctor, url("correct_hand", view), dab(0.2), reason=reason),
        form(url("add_hand", visit, "right", "back"), file=lambda: io.BytesIO(hand())),
        form(url("change_subject", subject), code="NEW", consented=START),
        form(url("add_subject", trial.study), code="MORE"),
        form(url("add_visit", subject.person), day=START),
        form(url("delete_visit", visit)),
        form(url("delete_person", subject.person), name="Ada Quill"),
    ]
    for edit in edits:
        assert "Give a reason" in edit(" ").json()["detail"]
    assert doctor.post(url("delete_photo", view.photo)).status_code >= 400
    painting, rater = Painting.objects.get(rating__rater=trial.raters[0].account), trial.raters[0]
    assert "locked" in send(rater, url("paint", painting), dab(0.1)).json()["detail"]
    assert "locked" in rater.post(url("rate", painting.rating), as_form(graded(1))).json()["detail"]
    assert (trial.rows(), HandView.objects.get().percent) == before

    for number, edit in enumerate(edits):
        assert edit(f"why {number}").status_code == 200
        assert f"why {number}" in (audit := doctor.get(url("audit")).text)
        assert number or "palms erythema 3 to 2" in audit
    logged = Event.objects.filter(action="edited a locked study").order_by("pk")
    assert [event.reason for event in logged] == [f"why {number}" for number in range(len(edits))]


def test_strokes_correct_the_mask_and_survive_being_sent_twice(trial):
    view = trial.visit(photos=[hand()]).views.get()
    address, unaided = url("correct_hand", view), view.areas

    def areas_after(*edits):
        assert send(trial.doctor, address, *edits).status_code == 200
        view.refresh_from_db()
        return view.areas

    assert unaided["hand"] > 10
    assert areas_after(erased := dab(0.25, "erase"), erased)["hand"] < 1
    assert areas_after(Edit(id=erased.id, tool="undo"), erased) == unaided
    assert areas_after(hint := dab(0.04, "other"))["hand"] < unaided["hand"] / 2
    assert unaided["wrist"] < 5 < areas_after(Edit(id=hint.id, tool="undo"), dab(0.1, "wrist"))["wrist"]
    for body in (
        "[",
        '{"edits": [{"id": "a", "tool": "paint", "points": [[null, 0]]}]}',
        '{"edits": [{"id": "a", "tool": "x"}]}',
    ):
        assert trial.doctor.post(address, body, content_type="application/json").status_code == 400
    assert trial.doctor.post(address, {"reason": "a form"}).status_code == 400


def test_a_stored_analysis_spreads_a_stroke_as_a_fresh_one_does():
    fresh = cutis.measure_eczema(photo := decode_photo(hand(), PurePath("hand.jpg")))
    hint = [brush.Stroke("other", 0.02, [PALM])]
    first, second = (brush.retouched(one, hint) for one in (fresh, thawed(photo, frozen(fresh))))
    assert first.affected_percent < fresh.affected_percent - 1
    assert second.affected_percent == pytest.approx(first.affected_percent, abs=0.05)


def test_raters_get_the_same_draw_and_cannot_finish_early(trial):
    first = trial.visit(photos=[hand(), hand()]).views.first()
    trial.copy(first, 6)
    assert trial.assign(count=3, whole=False) == 9
    given = [set(Painting.objects.filter(rating__rater=r.account).values_list("view")) for r in trial.raters]
    assert given[0] == given[1] == given[2]
    assert (trial.assign(), trial.assign()) == (15, 0)
    rating = first.visit.ratings.first()
    with pytest.raises(InputError, match="Finish painting"):
        studies.rate(rating, graded(1), done=True)

    visits.add_view(trial.account, first.visit, first.hand, first.side, "new.jpg", hand())
    for painting in rating.paintings.all():
        studies.paint(painting, [], done=True)
    with pytest.raises(InputError, match="Grade every sign"):
        studies.rate(rating, {"palms": {"erythema": 1}}, done=True)
    with pytest.raises(InputError, match="no extent for the palms"):  # there is no photo of the other palm
        studies.rate(rating, graded(2) | {"palms": dict.fromkeys(SIGNS, 1)}, done=True)
    studies.rate(rating, graded(2), done=True)
    assert {row["hecsi"] for row in trial.rows() if row["rater"] != "clinician"} == {"2"}  # with one photo not analysed
    with pytest.raises(InputError, match="cannot be replaced"):
        visits.add_view(trial.account, first.visit, first.hand, first.side, "new.jpg", hand())


def test_train_from_the_consensus_compare_and_adopt(trial):
    def train():
        trial.doctor.post(url("train_model", trial.study), {"share": 50})
        assert train_next()
        return trial.study.trainings.latest("added")

    assert "Too few patients" in train().message
    for number in range(6):
        trial.visit(photos=[hand(14 + 2 * number, turn=25 * number)])
    trial.assign()
    for painting in Painting.objects.all():
        sore_mm = 14 + 2 * int(painting.view.person.subject.code[-1])
        careless = painting.rating.rater == trial.raters[2].account
        studies.paint(painting, [dab(0.25 if careless else (sore_mm + 1) / 260)], done=True)
    training, pinned = train(), trial.study.model
    assert training.message.startswith("Tested on 2 photos of 2 patients"), training.message
    assert training.figures["New"]["f1"]["value"] > 0.7
    assert training.figures["New"] != training.figures["Current"]
    assert versions.file_of(training.model).card.data[0].photos == 4
    assert "Adopt this model" in trial.doctor.get(url("study_data", trial.study)).text

    trial.doctor.post(url("adopt_model", training.model), {"in_use": "on"})
    assert studies.add_study(trial.account, "Next", [], [0]).model == training.model != pinned
    assert trial.visit(photos=[hand()]).views.get().photo.model.endswith(pinned.version)
    outside = visits.add_visit(trial.account, Person.objects.create(name="Outside"), START)
    photo = visits.add_view(trial.account, outside, "right", "palm", "a.jpg", hand())
    worker.analyse_waiting()
    assert Photo.objects.get(pk=photo.pk).model.endswith(training.model.version)
    trial.doctor.post(url("adopt_model", training.model))
    assert studies.add_study(trial.account, "After", [], [0]).model == pinned


def test_classify_a_photo_with_an_uploaded_model_of_rashes(trial, tmp_path):
    def rash(kind, seed):
        image = Image.fromarray(draw_lesion(seed, (80, 80), diameter_mm=0).pixels)
        for x, y in np.random.default_rng(seed).integers(8, 62, (7, 2)).tolist():
            wide, high = (6, 6) if kind == "dots" else (1, 18)
            ImageDraw.Draw(image).ellipse((x, y, x + wide, y + high), (170, 80, 70))
        image.save(file := io.BytesIO(), "PNG")
        return file.getvalue()

    for seed, kind in enumerate(["dots", "streaks"] * 20):
        (tmp_path / "data" / kind).mkdir(parents=True, exist_ok=True)
        (tmp_path / "data" / kind / f"{seed}.png").write_bytes(rash(kind, seed))
    cutis.train("maxtree-gbm", tmp_path / "data", tmp_path / "m.cutis")
    assert trial.doctor.post(url("add_model"), {"file": io.BytesIO(b"no model")}).status_code == 400
    trial.doctor.post(url("add_model"), {"file": io.BytesIO((tmp_path / "m.cutis").read_bytes())})
    address = url("classify", StoredModel.objects.get(job="classes"))
    assert address in trial.doctor.get(url("models")).text
    for kind in ("dots", "streaks"):
        assert f"knows: {kind}" in trial.doctor.post(address, {"file": io.BytesIO(rash(kind, 99))}).json()["detail"]
    assert trial.doctor.post(address, {"file": io.BytesIO(b"no photo")}).status_code == 400
    assert not Photo.objects.exists()


def test_the_query_count_is_the_same_for_4_and_400_patients(trial):
    first = trial.visit(photos=[hand()], grades=graded(3)).views.get()
    pages = [(trial.doctor, url(name, trial.study)) for name in ("study", "team", "agreement", "study_data")]
    pages += [(trial.doctor, url("export_study", trial.study, name)) for name in ("scores.csv", "fhir.json")]
    pages += [(trial.doctor, url("visit", first.visit)), (trial.doctor, url("subject", first.person.subject))]
    pages += [(trial.doctor, url("studies")), (trial.raters[0], url("ratings"))]

    def counts_with(more):
        for rater in trial.raters[:2]:
            ratings = [
                Rating(study=trial.study, visit=v.visit, rater=rater.account, grades=graded(2), done=True) for v in more
            ]
            pairs = zip(Rating.objects.bulk_create(ratings), more, strict=True)
            Painting.objects.bulk_create(Painting(rating=rating, view=view, done=True) for rating, view in pairs)
        for client, address in pages:
            with CaptureQueriesContext(connection) as queries:
                assert client.get(address).status_code == 200
            yield address, len(queries)

    assert list(counts_with([first, *trial.copy(first, 3)])) == list(counts_with(trial.copy(first, 396)))


def test_kept_tallies_follow_every_edit_and_go_with_the_person(trial, data):
    view = trial.visit(photos=[hand()]).views.get()
    trial.assign(trial.raters[:2])
    first, second = view.paintings.order_by("rating__rater__name")
    for painting in (first, second):
        studies.paint(painting, [dab(0.05)], done=True)

    def standing():
        return agreement_in(trial.study, 1).standings["R1"]

    kept = set(data.glob("previews/*/*"))
    assert (standing().dice, standing().area_error) == (1, 0)
    assert kept and set(data.glob("previews/*/*")) == kept  # finishing a painting had counted it
    studies.paint(first, [dab(0.1)])
    wider = standing()
    assert wider.dice == pytest.approx(2 / (1 + 2**2), abs=0.02)
    for path in data.glob("previews/*/*"):
        path.write_bytes(b"")
    assert standing() == wider
    visits.correct(trial.account, view, [dab(0.1, "eczema", (0.1, 0.1))])  # this makes more of the photo skin
    assert standing().area_error < 0.95 * wider.area_error
    trial.doctor.post(url("delete_person", view.person), {"name": "Ada Quill"})
    assert list(data.glob("previews/*")) == []
