"""Once a study is locked, an edit needs a reason and stays in the audit log."""

from django.db.models import Model

from cutis.errors import InputError
from cutis.records import people
from cutis.records.access import log
from cutis.records.models import Account, Person, Study


def allow_edit(account: Account, study: Study | None, reason: str, what: str, about: Model | None = None) -> None:
    """Call it inside the edit's transaction. `what` holds the old and the new value."""
    if study and Study.objects.filter(pk=study.pk, locked=True).exists():
        if not reason.strip():
            raise InputError("The study is locked. Give a reason for this edit; it will stay in the audit log.")
        log(account, "edited a locked study", study, about, detail=what, reason=reason.strip())


def delete_person(account: Account, person: Person, reason: str) -> None:
    allow_edit(account, Study.objects.filter(subjects__person=person).first(), reason, "Deleted a subject")
    people.delete_person(person)
