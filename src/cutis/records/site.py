"""Open a data folder: settings, the database, and migrations."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import dj_database_url
import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock, Timeout
from platformdirs import user_data_path
from tzlocal import get_localzone_name

from cutis.errors import InputError, UsageError
from cutis.files import replacing

APPS = ["django.contrib.auth", "django.contrib.contenttypes", "django.contrib.sessions", "cutis.records"]
_SQLITE = {
    "transaction_mode": "IMMEDIATE",
    "timeout": 60,
    # An acknowledged photo must survive a power cut, and a deleted person must not linger in free pages.
    # Only `fullfsync` makes macOS empty the drive's cache.
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON; PRAGMA secure_delete=ON",
}


def data_folder(given: Path | None) -> Path:
    return Path(given or os.environ.get("CUTIS_DATA") or user_data_path("cutis", appauthor=False)).resolve()


def configure(folder: Path, own_stores: bool = False, **more: Any) -> None:
    """Once in a process, before any model is imported. `own_stores` ignores a shared database and bucket."""
    os.umask(0o077)
    (folder / "arriving").mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    with FileLock(folder / "opening.lock"):
        if not (key := folder / "secret-key").exists() or not key.stat().st_size:  # as a power cut can leave it
            with replacing(key) as temporary:
                temporary.write_text(secrets.token_urlsafe(48), encoding="ascii")
    url, bucket = (None if own_stores else os.environ.get(name) for name in ("CUTIS_DATABASE_URL", "CUTIS_S3_BUCKET"))
    sqlite = {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / "cutis.sqlite3", "OPTIONS": _SQLITE}
    local = {"BACKEND": "cutis.records.storage.DurableFolder", "OPTIONS": {"location": folder / "files"}}
    s3 = {"BACKEND": "cutis.records.bucket.Bucket", "OPTIONS": {"bucket_name": bucket}}
    database = _postgres(url) if url else sqlite
    settings.configure(
        DATA_FOLDER=folder,
        SECRET_KEY=key.read_text(encoding="ascii"),
        INSTALLED_APPS=APPS,
        AUTH_USER_MODEL="records.Account",
        DATABASES={"default": {**database, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}},
        STORAGES={"default": s3 if bucket else local},
        DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
        TIME_ZONE=get_localzone_name() or "UTC",
        USE_I18N=False,
        FILE_UPLOAD_TEMP_DIR=folder / "arriving",
        OWN_STORES=own_stores,
        **more,
    )
    try:
        django.setup()
        if bucket:  # or a missing extra would show only at the first photo
            import_module("cutis.records.bucket")
    except (ImproperlyConfigured, ModuleNotFoundError) as error:
        raise UsageError(f'PostgreSQL and S3 need the extra `hub`: pip install ".[hub]" ({error}).') from None


def _postgres(url: str) -> dict[str, Any]:
    with suppress(ValueError):
        if url.startswith(("postgres://", "postgresql://")):
            return dict(dj_database_url.parse(url))
    raise UsageError(
        "CUTIS_DATABASE_URL is written postgresql://USER:PASSWORD@HOST/DATABASE, with # in a password as %23, "
        "/ as %2F and ? as %3F."
    )


def migrate() -> None:
    """Bring the database up to date, after a backup if it holds anything."""
    from django.db import DatabaseError

    from cutis.records import backup, schema

    with FileLock(settings.DATA_FOLDER / "opening.lock"):
        try:
            applied = schema.applied()
        except DatabaseError as error:
            raise InputError(f"The database cannot be opened: {error}") from None
        if applied and applied != schema.latest():
            schema.check_known(applied)
            backup.write(backup.folder() / f"before-upgrade-{applied}.zip")
        schema.move_to(None)


@contextmanager
def alone() -> Iterator[None]:
    """For serving and restoring, which no second Cutis may do on the same folder meanwhile."""
    try:
        held = FileLock(settings.DATA_FOLDER / "running.lock").acquire(timeout=1)
    except Timeout:
        raise UsageError(f"Cutis is running on {settings.DATA_FOLDER} already. Stop it first.") from None
    with held:
        yield


def open_data(folder: Path | None, **more: Any) -> None:
    configure(data_folder(folder), **more)
    migrate()
