"""Who may reach which rows. Every page and every API route asks here."""

from typing import Any, TypeVar

from django.db.models import Model, Q, QuerySet
from django.http import Http404

from cutis.records import models
from cutis.records.models import Account, Event, Person, Study, Subject

Row = TypeVar("Row", bound=Model)
_FOR_ADMINS = (Account, models.Camera, models.Home)


def visible(account: Account, table: type[Row]) -> QuerySet[Row]:
    rows = table._default_manager.all()
    if table is models.Rating or table is models.Painting:  # not even a study's staff open another's work
        via = "" if table is models.Rating else "rating__"
        return rows.filter(**{f"{via}rater": account, f"{via}visit__person__subject__consented__isnull": False})
    if table is models.Token:
        return rows.filter(account=account)
    if account.role == "rater":
        return rows.none()
    if table in _FOR_ADMINS:
        return rows if account.role == "admin" else rows.none()
    if table is models.StoredModel:
        return rows
    studies = Study.members.through.objects.filter(account=account).values("study")
    shared = Person.members.through.objects.filter(account=account).values("person")
    enrolled = Subject.objects.filter(study__in=studies).values("person")
    if table is Study or table is models.Training:
        return rows.filter(**{"pk__in" if table is Study else "study__in": studies})
    field = "pk__in" if table is Person else "person__in"
    theirs = Q(**{field: shared}) | Q(**{field: enrolled})
    if table is Event:
        theirs |= Q(study__in=studies) | Q(account=account.name)
        theirs |= Q(person=None, study=None) if account.role == "admin" else Q()
    return rows.filter(theirs)


def one(account: Account, table: type[Row], key: Any) -> Row:
    """What is someone else's looks the same as what does not exist."""
    if (row := visible(account, table).filter(pk=key).first()) is None:
        raise Http404
    return row


def log(account: Account | str, action: str, *about: Model | None, detail: str = "", reason: str = "") -> None:
    person = study = None
    for row in about:
        person = person or (row.pk if isinstance(row, Person) else getattr(row, "person_id", None))
        study = study or (row.pk if isinstance(row, Study) else getattr(row, "study_id", None))
    Event.objects.create(account=str(account), action=action, person=person, study=study, detail=detail, reason=reason)
