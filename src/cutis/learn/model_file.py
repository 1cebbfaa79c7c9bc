"""The `.cutis` file: a zip of a card and weights. Loading one runs no code."""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from cutis import __version__
from cutis.arrays import Array
from cutis.errors import InputError, naming_faults
from cutis.files import replacing
from cutis.learn.data.fingerprints import BYTES as FINGERPRINT_BYTES
from cutis.learn.graph_check import check_graph
from cutis.tables.containers import parse_json, unzip

FORMAT_VERSION = 1
MAX_BYTES = 2_000_000_000
"""Of the file, of its parts together, and of the arrays in them together."""
MAX_JSON_BYTES = 10_000_000
BUNDLED_FOLDER = Path(__file__).parents[1] / "bundled"
NOT_A_MODEL = "not a Cutis model, or a damaged one"


@dataclass(frozen=True)
class Figure:
    """A measured value with its 95% interval. None where the data cannot give it."""

    value: float | None
    low: float | None = None
    high: float | None = None

    def __str__(self) -> str:
        if self.value is None:
            return "not measurable"
        interval = "" if self.low is None or self.high is None else f" ({self.low:.3f} to {self.high:.3f})"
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
    is_bundled: bool = False
    """Then the tests have checked it, and no start of Cutis need pay for that again."""

    def save(self, path: Path) -> None:
        card = json.dumps(asdict(self.card), indent=1).encode()
        with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
            for name, content in {"card.json": card, **self.parts}.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)

    @classmethod
    def read(cls, path: Path) -> "ModelFile":
        with naming_faults(path):
            if path.stat().st_size > MAX_BYTES:
                raise InputError(f"a model may have {MAX_BYTES // 10**9} GB at most")
            content = path.read_bytes()
        return cls.parse(content, path)

    @classmethod
    def parse(cls, content: bytes, path: Path) -> "ModelFile":
        with naming_faults(path, NOT_A_MODEL):
            parts = unzip(content, MAX_BYTES)
            if any(len(part) > MAX_JSON_BYTES for name, part in parts.items() if name.endswith(".json")):
                raise InputError(f"a model's card and settings may have {MAX_JSON_BYTES // 10**6} MB each at most")
            fields = parse_json(card := parts.pop("card.json"))
            if (version := fields["format_version"]) > FORMAT_VERSION:
                raise InputError(f"the model has format {version}, from a newer Cutis; upgrade to use it")
            if not (is_bundled := _is_bundled(content)):
                _check_card(card)
                _check_parts(parts)
            return cls(_as_card(fields), parts, hashlib.sha256(content).hexdigest(), is_bundled)

    @classmethod
    def read_bundled(cls, path: Path) -> "ModelFile":
        content = path.read_bytes()
        card = _as_card(json.loads((parts := _UnpackedOnUse(content))["card.json"]))
        return cls(card, parts, hashlib.sha256(content).hexdigest(), is_bundled=True)

    @property
    def fingerprints(self) -> Array:
        """Of the training photos, to tell when a test uses them again."""
        with naming_faults("The model", NOT_A_MODEL):
            found = unpack(self.parts["fingerprints.npz"])["fingerprints"]
            return found.astype(np.uint8, casting="no").reshape(len(found), FINGERPRINT_BYTES)


class _UnpackedOnUse(Mapping[str, bytes]):
    """A run needs every bundled model's card and digest, but the weights of only some."""

    def __init__(self, content: bytes) -> None:
        self._content = content

    def _archive(self) -> zipfile.ZipFile:
        return zipfile.ZipFile(io.BytesIO(self._content))

    def __getitem__(self, name: str) -> bytes:
        return self._archive().read(name)

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._archive().namelist() if name != "card.json")

    def __len__(self) -> int:
        return len(self._archive().namelist()) - 1


def _as_card(fields: dict[str, Any]) -> Card:
    figures = {test: {name: Figure(**one) for name, one in own.items()} for test, own in fields["figures"].items()}
    return replace(Card(**fields), data=[Source(**source) for source in fields["data"]], figures=figures)


def _is_bundled(content: bytes) -> bool:
    return any(p.stat().st_size == len(content) and p.read_bytes() == content for p in BUNDLED_FOLDER.glob("*.cutis"))


def _check_card(text: bytes) -> None:
    from pydantic import TypeAdapter, ValidationError

    try:
        card = TypeAdapter(Card).validate_json(text, strict=True)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"its card is damaged ({' '.join(map(str, fault['loc']))}: {fault['msg']})") from None
    if len(set(card.classes)) < len(card.classes) or not all(card.classes):
        raise InputError("its card names a class twice, or leaves one without a name")


def _check_parts(parts: Mapping[str, bytes]) -> None:
    left = MAX_BYTES
    for name, part in parts.items():
        with naming_faults(name):
            if name.endswith(".json"):
                parse_json(part)
            elif name.endswith(".onnx"):
                check_graph(part)
            elif name.endswith(".npz"):
                left -= sum(map(len, unzip(part, left).values()))


def pack(**arrays: Any) -> bytes:
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    return file.getvalue()


def unpack(content: bytes) -> dict[str, Array]:
    return {name.removesuffix(".npy"): _array(part) for name, part in unzip(content, MAX_BYTES).items()}


def _array(content: bytes) -> Array:
    array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    # Elements of no width take no bytes, so there could be any number of them.
    if array.dtype.kind not in "biufU" or array.size > len(content) or max(array.shape, default=0) > MAX_BYTES:
        raise InputError("it holds an array that is neither numbers nor text")
    if array.dtype.kind == "f" and np.isnan(array).any():
        raise InputError("some of its weights are not numbers")
    return array


def whole_number(value: Any, least: int, most: int) -> int:
    """A setting from a model file, held to what training allows."""
    if np.ndim(value) or np.asarray(value).dtype.kind != "i" or not least <= value <= most:
        raise InputError(f"a setting in it is {value!s:.40}, not a whole number from {least} to {most:,}")
    return int(value)


def check_indices(indices: Array, count: int) -> None:
    """NumPy would wrap a negative index round, and a compiled kernel checks none."""
    is_list = indices.dtype.kind in "iu" and indices.ndim == 1 and indices.size
    if not (is_list and indices.min() >= 0 and indices.max() < count):
        raise InputError("it refers to a row, column or class that it lacks")
