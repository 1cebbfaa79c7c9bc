"""Backups. One that is refused changes nothing, and none writes outside the data folder."""

from functools import partial
from pathlib import Path
from uuid import UUID

import damage

from cutis.errors import CutisError
from cutis.records import site

site.open_data(Path("data").resolve())

from cutis.records import backup, schema, storage  # noqa: E402
from cutis.records.models import Account, Mole, Person, Photo, Setting  # noqa: E402

PATH = Path("backup.zip")


def contents():
    rows = [sorted(map(str, map(schema.as_row, t.objects.all()))) for t in (Account, Mole, Person, Photo, Setting)]
    return rows, {path: path.read_bytes() for path in Path("data/files").rglob("*") if path.is_file()}


def restore(content):
    before = contents()
    PATH.write_bytes(content)
    try:
        backup.restore(PATH, replace=True)
    except CutisError:
        assert contents() == before
        raise
    finally:
        assert {path.name for path in Path().iterdir()} == {"data", PATH.name}
        assert not [*Path("data").rglob("escaped"), *Path("..").glob("escaped")]
    return contents()


def inside(content, rng):
    restore(damage.in_archive(rng, content))


def outside(content, expected, rng):
    assert restore(damage.in_bytes(rng, content)) == expected


def cases():
    person = Person.objects.create(id=UUID(int=1), name="Ada", born=1980)
    Account.objects.create(pk=4, name="ada").people.add(person)
    mole, taken = Mole.objects.create(id=UUID(int=2), person=person, number=1), person.added
    with storage.storing(name := "photos/ab/abcd.png", b"a photo"):
        Photo(UUID(int=3), person=person, mole=mole, file=name, taken=taken, width=4, height=3, result=[1]).save()
    Setting.write("phone", True)
    backup.write(PATH)
    content = damage.timeless(PATH.read_bytes())
    yield "a backup's bytes", 30, partial(outside, content, restore(content))
    yield "inside a backup", 40, partial(inside, content)
