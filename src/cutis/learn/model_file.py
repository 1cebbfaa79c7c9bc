"""The `.cutis` file: a zip of a card and weights. Loading one runs no code."""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from cutis import __version__
from cutis.arrays import Array
from cutis.errors import InputError
from cutis.files import replacing

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 2_000_000_000


@dataclass(frozen=True)
class Figure:
    """A measured value with its 95% interval. None where the data cannot give it."""

    value: float | None
    low: float | None = None
    high: float | None = None

    def __str__(self) -> str:
        if self.value is None:
            return "not measurable"
        interval = "" if self.low is None else f" ({self.low:.3f} to {self.high:.3f})"
        return f"{self.value:.3f}{interval}"


@dataclass(frozen=True)
class Source:
    name: str
    photos: int
    people: int
    credit: str = ""
    terms: str = "not stated"


@dataclass(frozen=True)
class Card:
    method: str
    classes: list[str]
    kind: str
    data: list[Source]
    command: str
    seed: int
    settings: dict[str, Any]
    holds_cases: bool
    figures: dict[str, dict[str, Figure]] = field(default_factory=dict)
    """By what was tested, then by metric."""
    limits: list[str] = field(default_factory=list)
    cutis_version: str = __version__
    format_version: int = FORMAT_VERSION


@dataclass(frozen=True)
class ModelFile:
    card: Card
    parts: Mapping[str, bytes]
    digest: str = ""

    def save(self, path: Path) -> None:
        card = json.dumps(asdict(self.card), indent=1).encode()
        with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
            for name, content in {"card.json": card, **self.parts}.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)

    @classmethod
    def read(cls, path: Path) -> "ModelFile":
        with naming_model_faults(path):
            content = path.read_bytes()
        return cls.parse(content, path)

    @classmethod
    def parse(cls, content: bytes, path: Path) -> "ModelFile":
        with naming_model_faults(path):
            archive = zipfile.ZipFile(io.BytesIO(content))
            _check_unpacked_size(archive)
            parts = {name: archive.read(name) for name in archive.namelist()}
            fields = json.loads(parts.pop("card.json"))
            if (version := fields["format_version"]) > FORMAT_VERSION:
                raise InputError(f"the model has format {version}, from a newer Cutis; upgrade to use it")
            fields["data"] = [Source(**source) for source in fields["data"]]
            fields["figures"] = {
                test: {name: Figure(**figure) for name, figure in figures.items()}
                for test, figures in fields["figures"].items()
            }
            return cls(Card(**fields), parts, hashlib.sha256(content).hexdigest())

    @property
    def fingerprints(self) -> Array:
        """Of the training photos, to tell when a test uses them again."""
        return unpack(self.parts["fingerprints.npz"])["fingerprints"]


@contextmanager
def naming_model_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}.") from None
    except Exception as error:  # zip, JSON and NumPy errors share no base class
        cause = getattr(error, "strerror", None) or f"not a Cutis model, or a damaged one ({error!r})"
        raise InputError(f"{path}: {cause}.") from error


def pack(**arrays: Any) -> bytes:
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    return file.getvalue()


def unpack(content: bytes) -> dict[str, Array]:
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        _check_unpacked_size(arrays.zip)
        return dict(arrays)


def _check_unpacked_size(archive: zipfile.ZipFile) -> None:
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(f"a model may unpack to {MAX_UNPACKED_BYTES // 10**9} GB at most")
