"""A study's pages and exports as it grows. Its photos are copies of one analysed hand."""

from datetime import date
from functools import cache
from uuid import uuid4

from benchmarks import app
from benchmarks.cases import WEB, Call, Trial, case
from benchmarks.features.eczema import stroke, uploaded_hand
from benchmarks.inputs import drawn_hand


@cache
def _sample(given):
    return uploaded_hand(app.data_folder(given), given.jpeg(drawn_hand(given).pixels))


def _copied(row, *left_out):
    fields = [field.name for field in row._meta.concrete_fields if not (field.is_relation or field.primary_key)]
    return {name: getattr(row, name) for name in fields if name not in left_out}


def _add_patient(study, sample, rng):
    """Four photos a visit, each painted and graded by every rater. No two paintings are alike."""
    from cutis.eczema.hecsi import AREAS, SIGNS
    from cutis.records.clinic.tallies import tally_ahead
    from cutis.records.clinic.visits import VIEWS
    from cutis.records.models import Painting, Person

    def grades():
        return {area: {sign: int(rng.integers(4)) for sign in SIGNS} for area in AREAS}

    person = Person.objects.create(name="copy")
    study.subjects.create(person=person, code=person.pk.hex[:12], consented=date(2024, 1, 1))
    for day in study.schedule:
        visit = study.visits.create(person=person, planned_day=day, model=study.model, grades=grades())
        ratings = [
            study.ratings.create(visit=visit, rater=one, grades=grades(), done=True) for one in study.raters.all()
        ]
        for hand, side in VIEWS:
            photo = person.photos.create(digest=uuid4().hex, **_copied(sample.photo, "digest"))
            view = visit.views.create(
                person=person, photo=photo, hand=hand, side=side, **_copied(sample, "hand", "side")
            )
            Painting.objects.bulk_create(
                Painting(rating=rating, view=view, done=True, strokes=[stroke("paint", rng.uniform(0.3, 0.5))])
                for rating in ratings
            )
            tally_ahead(view)  # as the app does when a rater finishes


@cache
def _study(given, patients, schedule):
    folder, sample, rng = app.data_folder(given), _sample(given.usual), given.rng()
    from django.db import transaction

    from cutis.records.clinic import studies
    from cutis.records.models import Account

    study = studies.add_study(app.opened(folder).account, uuid4().hex, [], list(schedule))
    study.raters.add(*(Account.objects.get_or_create(name=f"rater {n}", role="rater")[0] for n in range(3)))
    with transaction.atomic():
        for _ in range(count := given.count(patients)):
            _add_patient(study, sample, rng)
    return f"{count} patients, {count * len(schedule) * 4:,} photos", folder, study


def _page(name, address, patients=4, schedule=(0, 28, 56, 84), **options):
    def setup(given):
        size, folder, study = _study(given, patients, schedule)
        return Trial(size, Call(app.get, folder, address(study)))

    return case(name, WEB, **{"inline": True, "far": 100} | options)(setup)


subjects = _page("the subjects", lambda study: app.url("study", study))
raters = _page("the raters", lambda study: app.url("team", study))
data = _page("export and train", lambda study: app.url("study_data", study))
a_visit = _page("a visit", lambda study: app.url("visit", study.visits.first()))
agreement = _page("agreement", lambda study: app.url("agreement", study), inline=False)
scores = _page("`scores.csv`", lambda study: app.url("export_study", study, "scores.csv"))
fhir = _page("`fhir.json`", lambda study: app.url("export_study", study, "fhir.json"))
data_set = _page("`data.zip`", lambda study: app.url("export_study", study, "data.zip"), 1, (0,), far=0)
