"""A study: its grid, raters, agreement, training and exports."""

import re

from django import forms
from django.db.models import Count, Q
from django.http import FileResponse, Http404, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase

from cutis.errors import InputError
from cutis.records import access, accounts, versions
from cutis.records.clinic import exports, results
from cutis.records.clinic import studies as service
from cutis.records.clinic.agreement import agreement_in
from cutis.records.models import Account, Painting, Study, Subject, Training
from cutis.tables.writer import table_text
from cutis.web.inputs import choice, field, fields, reason_of, text
from cutis.web.routing import Request, get, go, post, say, show
from cutis.web.views.accounts import link_text
from cutis.web.views.visits import course_of


def _share(request: Request) -> float:
    return int(field(request, "share", forms.IntegerField(min_value=1, max_value=100, required=False)) or 50) / 100


@get("studies")
def studies(request: Request) -> HttpResponse:
    return show(request, "studies", studies=access.visible(request.user, Study).order_by("-added"))


@post("studies/add")
def add_study(request: Request) -> HttpResponse:
    given = fields(request, name=text(100), arms=text(600, required=False), days=text(400))
    if not all(day.isdecimal() for day in re.split(r"[\s,;]+", given["days"].strip(",; "))):
        raise InputError("Write the visits as days from the first, such as 0, 28, 56, 84.")
    arms = [arm.strip() for arm in re.split("[,;]", given["arms"]) if arm.strip()]
    return go(
        request,
        "study",
        service.add_study(request.user, given["name"], arms, list(map(int, re.findall(r"\d+", given["days"])))),
    )


@get("studies/<uuid:study>")
def study(request: Request, study: Study) -> HttpResponse:
    return show(request, "study", study=study, grid=service.grid(study))


def _subject_from(request: Request, subject: Subject) -> Subject:
    given = fields(request, code=text(30), arm=text(60, required=False), consented=forms.DateField(required=False))
    vars(subject).update(given)
    return service.save_subject(
        request.user, subject, field(request, "name", text(100, required=False)), reason_of(request)
    )


@post("studies/<uuid:study>/subjects/add")
def add_subject(request: Request, study: Study) -> HttpResponse:
    return go(request, "subject", _subject_from(request, Subject(study=study)))


@get("subjects/<uuid:subject>")
def subject(request: Request, subject: Subject) -> HttpResponse:
    return show(request, "subject", subject=subject, study=subject.study, **course_of(subject.person))


@post("subjects/<uuid:subject>/save")
def change_subject(request: Request, subject: Subject) -> HttpResponse:
    return go(request, "study", _subject_from(request, subject).study_id)


@get("studies/<uuid:study>/team")
def team(request: Request, study: Study) -> HttpResponse:
    work = Painting.objects.filter(rating__study=study).values_list("rating__rater")
    counts = {
        rater: rest for rater, *rest in work.annotate(given=Count("pk"), done=Count("pk", filter=Q(rating__done=True)))
    }
    others = (
        Account.objects.filter(is_active=True).exclude(pk__in=study.members.all()).exclude(pk__in=study.raters.all())
    )
    return show(
        request,
        "team",
        study=study,
        codes=results.rater_codes(study),
        counts=counts,
        others=list(others.order_by("name")),
    )


@post("studies/<uuid:study>/invite")
def invite_rater(request: Request, study: Study) -> HttpResponse:
    return say(request, link_text(request, accounts.make_link("rater", study=study)))


@post("studies/<uuid:study>/team/add")
def add_to_study(request: Request, study: Study) -> HttpResponse:
    other = field(request, "account", forms.ModelChoiceField(Account.objects.filter(is_active=True)))
    (study.raters if other.role == "rater" else study.members).add(other)
    return go(request, "team", study)


@post("studies/<uuid:study>/assign")
def assign(request: Request, study: Study) -> HttpResponse:
    raters, count = forms.ModelMultipleChoiceField(study.raters.all()), forms.IntegerField(min_value=1, required=False)
    given = fields(request, raters=raters, count=count, unit=choice(["visits", "photos"]))
    if not service.assign(
        request.user, study, list(given["raters"]), given["count"], given["unit"] == "visits", reason_of(request)
    ):
        raise InputError("These raters have every analysed photo already.")
    return go(request, "team", study)


@post("studies/<uuid:study>/lock", logged=False)
def lock_study(request: Request, study: Study) -> HttpResponse:
    service.lock(request.user, study)
    return go(request, "study", study)


@get("studies/<uuid:study>/agreement")
def agreement(request: Request, study: Study) -> HttpResponse:
    return show(request, "agreement", study=study, share=(share := _share(request)), found=agreement_in(study, share))


@get("studies/<uuid:study>/data")
def study_data(request: Request, study: Study) -> HttpResponse:
    trainings = study.trainings.select_related("model").order_by("-added")[:20]
    return show(
        request,
        "study_data",
        study=study,
        warning=exports.WARNING,
        trainings=trainings,
        current=versions.adopted("eczema"),
    )


@get("studies/<uuid:study>/export/<str:name>", logged=True)
def export_study(request: Request, study: Study, name: str) -> HttpResponseBase:
    headers = {"Content-Disposition": "attachment"}
    if name == "scores.csv":
        return HttpResponse(
            table_text(exports.COLUMNS, exports.rows(study)), "text/csv; charset=utf-8", headers=headers
        )
    if name == "fhir.json":
        return JsonResponse(exports.fhir(study), content_type="application/fhir+json", headers=headers)
    if name == "data.zip":
        return FileResponse(exports.data_set(study, _share(request)), as_attachment=True, filename=name)
    raise Http404


@post("studies/<uuid:study>/train")
def train_model(request: Request, study: Study) -> HttpResponse:
    if not study.trainings.filter(state="waiting").exists():
        Training.objects.create(study=study, share=_share(request))
    return go(request, "study_data", study)


@get("trainings/<uuid:training>/state")
def training_state(request: Request, training: Training) -> HttpResponse:
    return JsonResponse({"waiting": training.state == "waiting", "detail": ""})
