"""One person's records as tables, with the original photos."""

import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from django.apps import apps
from django.conf import settings

from cutis.records import storage
from cutis.records.models import Person
from cutis.tables.writer import table_text

_TABLES = {
    "moles": "number kind pose name symptoms removed checked",
    "photos": "id file taken kind pose mole__number state reason model diagnosis result__label result__refer",
    "sightings": "mole__number photo photo__taken x y diameter_px diameter_mm size size_error corrected",
    "findings": "mole__number added kind state text photo against model",
    "notes": "mole__number added text",
    "visits": "day grades",
}


@contextmanager
def archive_in(file: IO[bytes]) -> Iterator[zipfile.ZipFile]:
    with zipfile.ZipFile(file, "w") as archive:
        yield archive
    file.seek(0)


def scratch_file() -> IO[bytes]:
    return tempfile.TemporaryFile(dir=settings.DATA_FOLDER / "arriving")


def add_table(archive: zipfile.ZipFile, name: str, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    archive.writestr(zipfile.ZipInfo(name), table_text(columns, rows), zipfile.ZIP_DEFLATED)


def export_person(person: Person, with_photos: bool) -> IO[bytes]:
    with archive_in(file := scratch_file()) as archive:
        for name, fields in _TABLES.items():
            columns = [
                field.replace("__number", "").replace("result__", "").replace("__", "_") for field in fields.split()
            ]
            rows = (
                apps.get_model("records", name[:-1])
                .objects.filter(person=person)
                .order_by("added")
                .values_list(*fields.split())
            )
            add_table(
                archive, f"{name}.csv", columns, (dict(zip(columns, map(_cell, row), strict=True)) for row in rows)
            )
        for name in person.photos.values_list("file", flat=True) if with_photos else ():
            archive.writestr(Path(name).as_posix(), storage.read(name))
    return file


def _cell(value: Any) -> Any:
    return " ".join(value) if isinstance(value, list) else value
