"""Where Cutis keeps its cache, and how it writes a file that a kill cannot leave half done."""

import json
import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from cutis.places import Place


@contextmanager
def replacing(path: Place, beside: Path | None = None) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` when the block succeeds.

    It is in the same folder, or in `beside`, which must be on the same disk.
    """
    if not isinstance(path, Path):  # S3 shows an object only once it is whole
        with tempfile.TemporaryDirectory(prefix="cutis-") as folder:
            yield (temporary := Path(folder, f"new{path.suffix}"))
            path.upload(temporary)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = (beside or path.parent) / f".{uuid.uuid4().hex}{path.suffix}"
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


_caches: list[Path] = []


@contextmanager
def cache_in(folder: Path) -> Iterator[None]:
    """For the whole process, while the block runs."""
    _caches.append(folder)
    try:
        yield
    finally:
        _caches.remove(folder)


def cache_folder() -> Path:
    folder = _caches[-1] if _caches else Path(os.environ.get("CUTIS_CACHE") or user_cache_path("cutis"))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def write_bytes(path: Place, content: bytes) -> None:
    if isinstance(path, Path):
        with replacing(path) as temporary:
            temporary.write_bytes(content)
    else:
        path.write_bytes(content)


def write_json(path: Place, value: object) -> None:
    with replacing(path) as temporary:
        temporary.write_text(json.dumps(value, indent=1, allow_nan=False), encoding="utf-8")
