"""Note which rows a hub has yet to hear of, in the transaction that changes them.

Only `save` and `delete` are noticed, so the tables here are never changed by `update` or `bulk_create`.
"""

from typing import Any

from cutis.records.models import Finding, Mole, Note, Person, Photo, Round, Sighting, Unsent

TABLES: dict[str, Any] = {
    table.__name__.lower(): table for table in (Person, Round, Mole, Photo, Sighting, Finding, Note)
}
"""Each comes after those that it points to."""


def note_change(instance: Any, **_: Any) -> None:
    people = Person.objects.filter(pk=getattr(instance, "person_id", instance.pk))
    if people.exclude(backed_up=False, contributes=False).exists():
        Unsent.objects.create(table=type(instance).__name__.lower(), row=instance.pk)


def note_everything_of(person: Person) -> None:
    for name, table in TABLES.items():
        rows = table.objects.filter(**{"pk" if table is Person else "person": person.pk}).values_list("pk", flat=True)
        Unsent.objects.bulk_create([Unsent(table=name, row=row) for row in rows], batch_size=2000)
