"""Add, change and delete people."""

from django.db import connection, transaction
from django.utils import timezone

from cutis.errors import InputError
from cutis.records import backup, outbox
from cutis.records.models import Account, Event, Person, Setting


def save_person(person: Person, by: Account | None = None) -> Person:
    """With `by`, a new person is shared with that account alone."""
    person.name = person.name.strip()
    if person.born is not None and not 0 <= timezone.localdate().year - person.born <= 125:
        raise InputError(f"{person.born} is no year of birth. Write all four digits.")
    person.full_clean()
    with transaction.atomic():
        before = Person.objects.select_for_update().filter(pk=person.pk).values_list("backed_up", "contributes").first()
        person.save()
        if by and not before:
            person.members.add(by)
        if before and before != (person.backed_up, person.contributes):
            outbox.note_everything_of(person)
        if not person.watched:
            person.photos.filter(source="camera").delete()
    return person


def delete_person(person: Person) -> None:
    """Rows, files and previews now; the automatic backups are then made anew, and a hub hears at the next sync."""
    with transaction.atomic():
        Event.objects.filter(person=person.pk).update(detail="")  # it may hold their grades
        Person.objects.filter(pk=person.pk).delete()
        Setting.write(backup.OUTDATED, str(timezone.now()))
    if connection.vendor == "sqlite":
        connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
