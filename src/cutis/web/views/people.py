"""The first page, the inbox, and one person's pages."""

from django import forms
from django.http import FileResponse, HttpResponse

from cutis.errors import InputError
from cutis.records import access, alerts, export, loops, moles, people, rounds
from cutis.records.clinic import locking
from cutis.records.models import Account, Finding, HandView, Mole, Person
from cutis.web.inputs import choice, field, fields, reason_of, text, tick
from cutis.web.routing import ANY_ACCOUNT, Request, get, go, paged, post, show
from cutis.web.views.visits import course_of


def _year() -> forms.Field:
    return forms.IntegerField(required=False)


@get("", ANY_ACCOUNT)
def start(request: Request) -> HttpResponse:
    if request.user.role == "rater":
        return go(request, "ratings")
    page = paged(request, request.user.people.order_by("name", "pk"))
    listed = rounds.with_due_days(Person.objects.filter(pk__in=[person.pk for person in page]).order_by("name"))
    count = access.visible(request.user, Finding).filter(state="confirmed").count()
    return show(request, "start", people=listed, page=page, alerts=count, troubles=loops.troubles())


@get("inbox")
def inbox(request: Request) -> HttpResponse:
    findings = access.visible(request.user, Finding).filter(state__in=alerts.OPEN).select_related("person", "mole")
    return show(request, "inbox", findings=paged(request, findings.order_by("state", "-added")))


@post("findings/<uuid:finding>/close")
def close_notice(request: Request, finding: Finding) -> HttpResponse:
    if finding.mole_id:
        raise InputError("This closes when the mole is marked as checked by a doctor, or as removed.")
    alerts.settle(finding, "closed")
    return go(request, "inbox")


@get("reminders.ics")
def reminders(request: Request) -> HttpResponse:
    return HttpResponse(rounds.calendar(rounds.with_due_days(request.user.people.all())), content_type="text/calendar")


@post("people/add")
def add_person(request: Request) -> HttpResponse:
    return go(
        request, "person", people.save_person(Person(**fields(request, name=text(100), born=_year())), request.user)
    )


@get("people/<uuid:person>")
def person(request: Request, person: Person) -> HttpResponse:
    return show(
        request,
        "person",
        person=person,
        attention=moles.needing_attention(person),
        latest=rounds.latest_photos(person),
        rounds=list(person.rounds.order_by("-day")[:12]),
        marks=person.moles.filter(pose="").order_by("number")[:200],
        unsettled=person.photos.filter(
            state__in=("retake", "error"), round=None, source__in=("upload", "import")
        ).exclude(kind="hand")[:20],
        waiting=person.photos.filter(state="waiting").order_by("taken").last(),
        **course_of(person),
    )


@get("people/<uuid:person>/photos")
def all_photos(request: Request, person: Person) -> HttpResponse:
    listed = person.photos.exclude(kind="hand").order_by("-taken")
    # Indexes alone give these two; counting by kind would read every row.
    count = person.photos.count() - HandView.objects.filter(person=person).count()
    return show(request, "photos", person=person, photos=paged(request, listed, 24, count))


@get("people/<uuid:person>/settings")
def person_settings(request: Request, person: Person) -> HttpResponse:
    others = Account.objects.filter(is_active=True).exclude(role="rater").order_by("name")
    return show(request, "person_settings", person=person, others=others, members=set(person.members.all()))


@post("people/<uuid:person>/settings/save")
def change_person(request: Request, person: Person) -> HttpResponse:
    members = forms.ModelMultipleChoiceField(
        Account.objects.exclude(role="rater"), required=not hasattr(person, "subject")
    )
    given = fields(
        request, name=text(100), born=_year(), backed_up=tick(), contributes=tick(), watched=tick(), members=members
    )
    shared = given.pop("members")
    vars(person).update(given)
    people.save_person(person).members.set(shared)
    told = [name for name in ("backed_up", "contributes", "watched") if given[name]]
    access.log(
        request.user,
        "set sharing",
        person,
        detail=f"With: {', '.join(map(str, shared))}. Agreed: {', '.join(told) or 'nothing'}.",
    )
    return go(request, "start")


@post("people/<uuid:person>/delete")
def delete_person(request: Request, person: Person) -> HttpResponse:
    if field(request, "name", text(100)).casefold() != person.name.casefold():
        raise InputError("That is not this person's name, so nothing was deleted.")
    locking.delete_person(request.user, person, reason_of(request))
    return go(request, "start")


@get("people/<uuid:person>/export", logged=True)
def export_person(request: Request, person: Person) -> FileResponse:
    return FileResponse(export.export_person(person, "photos" in request.GET), as_attachment=True, filename="cutis.zip")


@post("people/<uuid:person>/marks/add")
def add_mark(request: Request, person: Person) -> HttpResponse:
    kinds = [kind for kind, _ in Mole._meta.get_field("kind").choices or ()]
    return go(request, "mole", moles.add_mark(person, **fields(request, kind=choice(kinds), name=text(100))))
