"""Files that are whole or absent, and that come and go with their rows."""

import errno
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import transaction
from django.utils import timezone

from cutis.files import replacing
from cutis.records.models import Leftover

RESERVE_BYTES = 100_000_000


class DurableFolder(FileSystemStorage):
    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: Any) -> str:
        path = Path(self.path(name))
        # The database needs room even to delete something.
        if shutil.disk_usage(settings.DATA_FOLDER).free < content.size + RESERVE_BYTES:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path, beside=settings.DATA_FOLDER / "arriving") as temporary, temporary.open("wb") as file:
            file.writelines(content.chunks())
            file.flush()
            os.fsync(file.fileno())
        for folder in (path.parent, path.parent.parent) if os.name == "posix" else ():
            os.fsync(handle := os.open(folder, os.O_RDONLY))
            os.close(handle)
        return name


def read(name: str) -> bytes:
    with default_storage.open(name) as file:
        return bytes(file.read())


@contextmanager
def storing(name: str, content: bytes) -> Iterator[None]:
    """Store a file, then run the block in a transaction. If that never commits, the file is swept away."""
    Leftover.objects.update_or_create(name=name, defaults={"after": timezone.now() + timedelta(minutes=30)})
    default_storage.save(name, ContentFile(content))
    try:
        with transaction.atomic():
            yield
            Leftover.objects.filter(name=name).delete()
    except Exception:
        discard(name)
        raise


def is_safe(name: str) -> bool:
    """Whether a name from a backup or a hub is one that Cutis could have given."""
    return bool(re.fullmatch(r"[a-z]+(/[0-9a-f]{2,32})+(\.[a-z]{1,5})?", name))


def keep_for_now(name: str, fetch: Callable[[], bytes]) -> None:
    """Store a file unless it is here. It is swept away in a week, unless `claim` names it."""
    Leftover.objects.update_or_create(name=name, defaults={"after": timezone.now() + timedelta(7)})
    if not default_storage.exists(name):
        default_storage.save(name, ContentFile(fetch()))


def claim(names: Any) -> None:
    Leftover.objects.filter(name__in=names).delete()


def discard(name: str) -> None:
    """Delete a file once the current transaction commits, even if Cutis is killed in between."""
    Leftover.objects.update_or_create(name=name, defaults={"after": timezone.now()})
    transaction.on_commit(sweep, robust=True)


def sweep() -> None:
    while due := list(Leftover.objects.filter(after__lte=timezone.now())[:200]):
        for leftover in due:
            default_storage.delete(leftover.name)
            shutil.rmtree(_previews(leftover.name), ignore_errors=True)
        Leftover.objects.filter(pk__in=[leftover.pk for leftover in due]).delete()


def preview(name: str, key: str, draw: Callable[[], bytes]) -> bytes:
    """A picture, or anything else, made from a stored file, kept until that file is deleted."""
    path = _previews(name) / key
    with suppress(OSError):
        if content := path.read_bytes():  # a power cut can leave it empty
            return content
    content = draw()
    # It is shown even if the disk is full, or Windows will not replace the copy that another request has open.
    with suppress(OSError), replacing(path) as temporary:
        temporary.write_bytes(content)
    return content


def _previews(name: str) -> Path:
    return Path(settings.DATA_FOLDER, "previews", Path(name).name)
