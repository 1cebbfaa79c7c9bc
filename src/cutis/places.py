"""Treat a folder on disk and a prefix on S3 alike."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import TypeAlias

from cutis.errors import InputError
from cutis.s3 import SCHEME, S3Path

Place: TypeAlias = Path | S3Path
copies: dict[Path, S3Path] = {}
"""What each temporary copy that `on_disk` now holds is a copy of."""


def place(written: str | Path | S3Path) -> Place:
    if isinstance(written, str):
        return S3Path.parse(written) if written.lower().startswith(SCHEME) else Path(written)
    return written


def in_full(where: Place) -> PurePath:
    """One spelling for each place, whatever the working directory."""
    return PurePath("s3:", where.bucket, where.key) if isinstance(where, S3Path) else PurePath(os.path.abspath(where))


@contextmanager
def on_disk(where: Place, most_bytes: float = math.inf) -> Iterator[Path]:
    """A path as it is, or a private temporary copy of an object or a prefix, under the same name."""
    if isinstance(where, Path):
        yield where
        return
    with TemporaryDirectory(prefix="cutis-") as temporary:
        copy = Path(temporary, where.name)
        for name, file in (where.visible_files() if where.is_dir() else {"": where}).items():
            if Path(temporary) not in Path(os.path.abspath(copy / name)).parents:
                raise InputError(f"{file}: no file can have this name.")
            try:
                file.download(copy / name, most_bytes)
            except FileNotFoundError as error:
                raise InputError(str(error)) from None
        copies[copy] = where
        try:
            yield copy
        finally:
            del copies[copy]


@contextmanager
def folder_for(out: Place) -> Iterator[Path]:
    """A folder to write a few files in. If `out` is on S3, they go there when the block succeeds."""
    if isinstance(out, Path):
        out.mkdir(parents=True, exist_ok=True)
        yield out
        return
    out.is_dir()  # so that a store that cannot be reached shows before the work, not after it
    with TemporaryDirectory(prefix="cutis-") as temporary:
        yield Path(temporary)
        for path in Path(temporary).iterdir():
            (out / path.name).upload(path)
