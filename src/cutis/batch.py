"""Many photos: their names, one bad file's error, resuming, and flat memory."""

import hashlib
import json
import os
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Any

from cutis import __version__, cores
from cutis.errors import CutisError, InputError, UsageError
from cutis.files import replacing
from cutis.learn.data.layouts import MASK_FOLDERS
from cutis.photo.folders import is_photo, visible_files
from cutis.photo.model import Photo
from cutis.photo.reader import naming_faults, pixel_count, read_photo
from cutis.progress import track

_STATE = ".cutis"
_PICTURES = dict.fromkeys(MASK_FOLDERS, ".png") | {"overlays": ".jpg"}
_MOST_WORKERS = 8
_PIXELS_AT_ONCE = 100_000_000


@dataclass(frozen=True)
class Item:
    path: Path
    image: str
    stem: str
    """For the photo's own outputs: its stem, or its whole name where two stems clash."""


@dataclass(frozen=True)
class Outcome:
    row: dict[str, Any]
    details: dict[str, Any] = field(default_factory=dict)
    """What the report needs besides the row."""
    pictures: dict[str, bytes] = field(default_factory=dict)
    """Masks as PNG and an overlay as JPEG, by folder."""


@dataclass(frozen=True)
class Batch:
    """A finished run. Details stay on disk until they are asked for."""

    out: Path
    rows: list[dict[str, Any]]

    def details(self, row: dict[str, Any]) -> dict[str, Any]:
        if row["status"] == "error":
            return {}
        return dict(json.loads(_record_path(self.out, row["image"]).read_bytes())["details"])


def find_items(inputs: Iterable[str | Path], out: Path) -> list[Item]:
    """Every photo in the files and folders given, each once. Folders of masks are passed over."""
    named: dict[Path, tuple[Path, str]] = {}
    for given in map(Path, inputs):
        found = [(path, path.relative_to(given)) for path in _photos_in(given, out)] if given.is_dir() else []
        for path, name in found or [(given, Path(given.name or given.absolute().name))]:
            named.setdefault(Path(os.path.abspath(path)), (path, name.as_posix()))
    names = {full: name for full, (_, name) in named.items()}
    uses = Counter(name.casefold() for name in names.values())
    if clashing := [full for full, name in names.items() if uses[name.casefold()] > 1]:
        levels = zip(*(full.parent.parts for full in names), strict=False)
        shared = len(list(takewhile(lambda parts: len(set(parts)) == 1, levels)))
        names |= {full: "/".join(full.parts[shared:]).replace(":\\", "") for full in clashing}
    stems = Counter(PurePosixPath(name).stem.casefold() for name in names.values())
    # A stem may also clash with another photo's whole name, as in `a.jpg.png` beside `a.jpg`.
    stems.update(name.casefold() for name in names.values() if PurePosixPath(name).suffix)
    return [
        Item(named[full][0], name, name if stems[(stem := PurePosixPath(name).stem).casefold()] > 1 else stem)
        for full, name in names.items()
    ]


def _photos_in(folder: Path, out: Path) -> Iterator[Path]:
    results_inside = folder.resolve() in out.resolve().parents
    for path in visible_files(folder):
        in_masks = any(part.casefold() in MASK_FOLDERS for part in path.relative_to(folder).parts[:-1])
        if is_photo(path) and not in_masks and not (results_inside and out.resolve() in path.resolve().parents):
            yield path


def run_batch(
    items: Sequence[Item], out: Path, work: Callable[[Item, Photo], Outcome], options: Callable[[Item], object]
) -> Batch:
    """Do `work` on each photo, unless `out` holds its result for the same file and `options`."""
    claim_folder(out)
    room = _Room(_PIXELS_AT_ONCE)

    def row_for(item: Item) -> dict[str, Any]:
        try:
            if item.path.is_dir():
                raise InputError(f"{item.path}: no photos are in this folder.")
            with naming_faults(item.path), item.path.open("rb") as file:
                content = hashlib.file_digest(file, "sha256").hexdigest()
            key = _digest(repr((__version__, content, item.stem, options(item))).encode())
            if row := _earlier_row(out, item, key):
                return row
            with room.taken(pixel_count(item.path)):
                outcome = work(item, read_photo(item.path))
        except Exception as error:
            if isinstance(error, CutisError) and not isinstance(error, InputError):
                raise  # not this photo's fault, so every other would fail too
            reason = str(error) if isinstance(error, InputError) else f"{item.path}: Cutis failed on it ({error!r})."
            outcome, key = Outcome({"status": "error", "reason": reason}), ""
        return _store(out, item, key, outcome)

    rows = cores.map_ordered(row_for, items, workers=min(len(items), _MOST_WORKERS))
    return Batch(out, list(track(rows, "Photos", len(items))))


def claim_folder(out: Path) -> None:
    """Mark a folder as holding Cutis's results, unless that would put someone's own pictures at risk."""
    theirs = [name for name in _PICTURES if (out / name).is_dir() and any((out / name).iterdir())]
    if theirs and not (out / _STATE).is_dir():
        raise UsageError(f"{out / theirs[0]} holds pictures that Cutis did not write. Choose another --out.")
    (out / _STATE).mkdir(parents=True, exist_ok=True)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _record_path(out: Path, image: str) -> Path:
    return out / _STATE / f"{_digest(os.fsencode(image))}.json"


def _earlier_row(out: Path, item: Item, key: str) -> dict[str, Any] | None:
    try:
        record = json.loads(_record_path(out, item.image).read_bytes())
        intact = all(_digest((out / name).read_bytes()) == digest for name, digest in record["files"].items())
    except (OSError, ValueError):
        return None
    return record["row"] if record["key"] == key and intact else None


def _store(out: Path, item: Item, key: str, outcome: Outcome) -> dict[str, Any]:
    files = {}
    for folder, suffix in _PICTURES.items():
        name = f"{folder}/{item.stem}{suffix}"
        if folder in outcome.pictures:
            with replacing(out / name) as temporary:
                temporary.write_bytes(outcome.pictures[folder])
            files[name] = _digest(outcome.pictures[folder])
        else:
            (out / name).unlink(missing_ok=True)  # an earlier photo of this name may have had one
    row = {"image": item.image, **outcome.row}
    with replacing(_record_path(out, item.image)) as temporary:
        temporary.write_bytes(json.dumps({"key": key, "row": row, "details": outcome.details, "files": files}).encode())
    return row


class _Room:
    """Lets photos in until their pixels fill it. One that is larger than the room goes in alone."""

    def __init__(self, size: int) -> None:
        self._size = self._free = size
        self._changed = threading.Condition()

    @contextmanager
    def taken(self, pixels: int) -> Iterator[None]:
        pixels = min(pixels, self._size)
        with self._changed:
            self._changed.wait_for(lambda: self._free >= pixels)
            self._free -= pixels
        try:
            yield
        finally:
            with self._changed:
                self._free += pixels
                self._changed.notify_all()
