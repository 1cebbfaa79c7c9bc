"""A backup is one zip: the rows as JSON lines, and the files. It restores into either database."""

import hashlib
import json
import os
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Model
from django.utils import timezone

from cutis.errors import InputError, UsageError, naming_faults
from cutis.files import replacing
from cutis.progress import track
from cutis.records import schema, storage
from cutis.records.models import Account, Home, Person, Setting
from cutis.tables.containers import member_sizes, parse_json, read_member

FORMAT = 1
OUTDATED = "backups_outdated"
"""Set while the automatic backups still hold someone who was deleted."""
MAX_FILE_BYTES, MAX_ROW_BYTES, MAX_PACKING = 2_000_000_000, 50_000_000, 2000
_EVERY_S, _KEPT = 7 * 86400, 2
_PASSING = ("records_attempt", "records_leftover", "records_link")


def folder() -> Path:
    return Path((not settings.OWN_STORES and os.environ.get("CUTIS_BACKUPS")) or settings.DATA_FOLDER / "backups")


def holds_data() -> bool:
    return schema.applied() is not None and any(table.objects.exists() for table in (Account, Person, Home))


def write(path: Path) -> dict[str, Any]:
    """Safe while the app runs: the rows are one snapshot, and files never change."""
    for last in (False, False, True):
        try:
            return _write(path)
        except FileNotFoundError as error:  # deleted since the snapshot, unless it stays missing
            if last:
                raise InputError(f"No backup was written, since a stored file is missing: {error}") from None
    raise AssertionError


def _write(path: Path) -> dict[str, Any]:
    version, names, counts = schema.applied() or "", [], {}
    with replacing(path) as temporary, temporary.open("wb") as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            with _snapshot():
                for table in (t for t in schema.tables_at(version) if t._meta.db_table not in _PASSING):
                    with archive.open(f"rows/{table._meta.db_table}.jsonl", "w", force_zip64=True) as lines:
                        counts[table._meta.db_table] = 0
                        for row in map(schema.as_row, table._default_manager.order_by("pk").iterator()):
                            lines.write(json.dumps(row, sort_keys=True).encode() + b"\n")
                            names += [row["file"]] if row.get("file") else []
                            counts[table._meta.db_table] += 1
            digests = {}
            for name in track(names, "Files"):
                archive.writestr(f"files/{name}", content := storage.read(name), zipfile.ZIP_STORED)
                digests[name] = hashlib.sha256(content).hexdigest()
            manifest = {"format": FORMAT, "schema": version, "rows": counts, "files": digests}
            archive.writestr("backup.json", json.dumps(manifest))
        file.flush()
        os.fsync(file.fileno())
    return {"file": str(path), "people": counts["records_person"], "photos": counts["records_photo"]}


@contextmanager
def _snapshot() -> Iterator[None]:
    """Django's own transaction would hold SQLite's write lock, and stall the app."""
    cursor = connection.cursor()
    cursor.execute("BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ")
    try:
        yield
    finally:
        cursor.execute("ROLLBACK")


def restore(path: Path, replace: bool = False) -> dict[str, Any]:
    """The whole file is checked first. What `replace` replaces is itself backed up."""
    with _refusing(path):
        archive, manifest = _opened(path)
    kept = None
    if schema.applied():
        if (filled := holds_data()) and not replace:
            raise UsageError(f"{settings.DATA_FOLDER} holds data. Choose an empty --data, or add --replace.")
        if filled:
            kept = write(folder() / f"before-restore-{timezone.now():%Y%m%d-%H%M%S}.zip")["file"]
    old = [name for table in _tables_with_files() for name in table.objects.values_list("file", flat=True) if name]
    schema.move_to(manifest["schema"])
    try:
        with _refusing(path), transaction.atomic():
            _replace_rows(archive, manifest["schema"])
            # Only once the database has taken the rows, since a file may replace one that is in use.
            for name in track(manifest["files"], "Files"):
                default_storage.save(name, ContentFile(read_member(archive, f"files/{name}")))
    except InputError:
        for name in set(manifest["files"]) - set(old):
            default_storage.delete(name)
        raise
    schema.move_to(None)
    for name in set(old) - set(manifest["files"]):
        storage.discard(name)
    return {"people": Person.objects.count(), "files": len(manifest["files"]), "replaced_data": kept}


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        with naming_faults(path, "not a Cutis backup, or a damaged one"):
            yield
    except InputError as error:
        raise InputError(f"{error} Nothing was changed.") from error.__cause__


def _replace_rows(archive: zipfile.ZipFile, version: str) -> None:
    tables, cursor = schema.tables_at(version), connection.cursor()
    for table in tables:
        cursor.execute(f"DELETE FROM {connection.ops.quote_name(table._meta.db_table)}")
    for table in (table for table in tables if table._meta.db_table not in _PASSING):
        rows = _rows(archive, table)
        while some := list(islice(rows, 1000)):
            table._default_manager.bulk_create(some)
    connection.check_constraints()
    for statement in connection.ops.sequence_reset_sql(no_style(), tables):
        cursor.execute(statement)


def _tables_with_files() -> list[Any]:
    return (
        [table for table in schema.tables_at(version) if hasattr(table, "file")]
        if (version := schema.applied())
        else []
    )


def _opened(path: Path) -> tuple[zipfile.ZipFile, dict[str, Any]]:
    archive = zipfile.ZipFile(path)
    sizes = member_sizes(archive)
    largest = max((size for name, size in sizes.items() if not name.startswith("rows/")), default=0)
    if largest > MAX_FILE_BYTES or sum(sizes.values()) > MAX_PACKING * path.stat().st_size:
        raise InputError("it unpacks to more than a backup can")
    manifest = parse_json(read_member(archive, "backup.json"))
    if manifest["format"] > FORMAT:
        raise InputError("it is from a newer Cutis; upgrade to restore it")
    schema.check_known(manifest["schema"])
    for name, digest in manifest["files"].items():
        if len(name) > 120 or not storage.is_safe(name):
            raise InputError("it names a file outside the data folder")
        if hashlib.sha256(read_member(archive, f"files/{name}")).hexdigest() != digest:
            raise InputError("a file in it is damaged")
    if any(folder.as_posix() in manifest["files"] for name in manifest["files"] for folder in Path(name).parents):
        raise InputError("a file in it is damaged")
    for table in (table for table in schema.tables_at(manifest["schema"]) if table._meta.db_table not in _PASSING):
        names = [getattr(row, "file", "") for row in _rows(archive, table)]
        if len(names) != manifest["rows"][table._meta.db_table] or not {*names} <= {"", *manifest["files"]}:
            raise InputError("rows or files are missing from it")
    return archive, manifest


def _rows(archive: zipfile.ZipFile, table: type[Model]) -> Iterator[Model]:
    columns = {field.attname for field in table._meta.concrete_fields}
    with archive.open(f"rows/{table._meta.db_table}.jsonl") as lines:
        while line := lines.readline(MAX_ROW_BYTES):
            if not line.endswith(b"\n"):
                raise InputError(f"a row in it is cut off, or has more than {MAX_ROW_BYTES // 10**6} MB")
            # A lost column would take its default, and so could withdraw a consent or give a row another id.
            if (row := parse_json(line)).keys() != columns:
                raise InputError(f"a row of {table._meta.db_table} has the wrong columns")
            yield schema.from_row(table, row)


def keep_up() -> None:
    """Weekly; and at once after a deletion, when all older ones go."""
    mine = hashlib.sha256(str(settings.DATA_FOLDER).encode()).hexdigest()[:8]
    old, outdated = sorted(folder().glob(f"automatic-{mine}-*.zip")), Setting.read(OUTDATED)
    if not holds_data() or (old and not outdated and time.time() - old[-1].stat().st_mtime < _EVERY_S):
        return
    write(folder() / f"automatic-{mine}-{timezone.now():%Y%m%d-%H%M%S-%f}.zip")
    for path in [*old, *folder().glob("before-*.zip")] if outdated else old[: 1 - _KEPT]:
        path.unlink()
    if outdated == Setting.read(OUTDATED):
        Setting.write(OUTDATED, None)
