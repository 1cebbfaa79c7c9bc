"""Pack work for another machine, so that it means the same files and the same code there."""

import io
import os
import pickle
import sys
from contextlib import ExitStack
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from cutis import places
from cutis.errors import CutisError
from cutis.s3 import S3Path


def pack(value: object) -> bytes:
    _Packer(file := io.BytesIO()).dump(value)
    return file.getvalue()


def pack_with_own_code(value: object) -> bytes:
    """Modules from the working directory travel too: a worker lacks them, or has imported an older text."""
    with ExitStack() as stack:
        for module in _own_modules():
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        return pack(value)


class Unpacker:
    """Holds this machine's copies of data sets on S3 until it is closed."""

    def __init__(self) -> None:
        self._held = ExitStack()
        self._copies: dict[S3Path, Path] = {}

    def unpack(self, parcel: bytes) -> Any:
        find = self._path

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, pid: Any) -> Path:
                return find(*pid)

        return Unpickler(io.BytesIO(parcel)).load()

    def close(self) -> None:
        self._held.close()

    def _path(self, source: S3Path | None, name: str, expected: str) -> Path:
        if source and source not in self._copies:
            self._copies[source] = self._held.enter_context(places.on_disk(source))
        path = self._copies[source] / name if source else Path(name)
        if (found := _what_is_at(path)) != expected:
            raise CutisError(
                f"it finds {found} at {source / name if source else path}, where there is {expected}. "
                "Every machine must see the inputs and --out under the same paths, or on the same S3."
            )
        return path


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def persistent_id(self, value: object) -> tuple[S3Path | None, str, str] | None:
        """A path travels in full, with what is there, for the worker to compare."""
        if not isinstance(value, Path):
            return None
        for copy, source in places.copies.copy().items():
            if value.is_relative_to(copy):
                return source, value.relative_to(copy).as_posix(), _what_is_at(value)
        return None, str(value.absolute()), _what_is_at(value)


def _what_is_at(path: Path) -> str:
    if not os.access(path, os.R_OK):
        return "nothing to read"
    return "a folder" if path.is_dir() else f"a file of {path.stat().st_size} bytes"


def _own_modules() -> list[ModuleType]:
    here = Path.cwd()
    return [
        module
        for name, module in sys.modules.copy().items()
        if name != "cutis"
        and "." not in name
        and getattr(module, "__file__", None) in (str(here / f"{name}.py"), str(here / name / "__init__.py"))
    ]
