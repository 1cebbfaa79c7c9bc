"""Many photos: their names, one bad file's error, resuming, and flat memory."""

import hashlib
import json
import os
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from pathlib import Path, PurePath, PurePosixPath
from typing import TYPE_CHECKING, Any

from cutis import __version__, cores
from cutis.errors import CutisError, InputError, UsageError
from cutis.files import write_bytes
from cutis.learn.data.layouts import MASK_FOLDERS
from cutis.photo.folders import is_photo, visible_files
from cutis.photo.limits import MAX_FILE_BYTES
from cutis.photo.model import Photo
from cutis.photo.reader import naming_faults, pixel_count, read_photo
from cutis.places import Place, in_full, on_disk, place
from cutis.progress import track

if TYPE_CHECKING:
    from cutis.cluster.client import Cluster

_STATE = ".cutis"
_PICTURES = dict.fromkeys(MASK_FOLDERS, ".png") | {"overlays": ".jpg"}
_MOST_WORKERS = 8
_PIXELS_AT_ONCE = 100_000_000


@dataclass(frozen=True, slots=True)
class Item:
    path: Place
    image: str
    stem: str
    """For the photo's own outputs: its stem, or its whole name where two stems clash."""
    given: Any = None
    """What the user gave for this photo alone, such as its row in a table."""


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

    out: Place
    rows: list[dict[str, Any]]

    def details(self, row: dict[str, Any]) -> dict[str, Any]:
        if row["status"] == "error":
            return {}
        return dict(json.loads(_record_path(self.out, row["image"]).read_bytes())["details"])


def find_items(inputs: Iterable[str | Place], out: Place) -> list[Item]:
    """Every photo in the files, folders and S3 prefixes given, each once. Folders of masks are passed over."""
    named: dict[PurePath, tuple[Place, str]] = {}
    for given in map(place, inputs):
        found = list(_photos_in(given, out)) if given.is_dir() else []
        for path, name in found or [(given, given.name or in_full(given).name)]:
            named.setdefault(in_full(path), (path, name))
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


def _photos_in(folder: Place, out: Place) -> Iterator[tuple[Place, str]]:
    def real(where: Place) -> PurePath:
        return in_full(where.resolve() if isinstance(where, Path) else where)

    files: Iterable[tuple[str, Place]] = (
        ((path.relative_to(folder).as_posix(), path) for path in visible_files(folder))
        if isinstance(folder, Path)
        else folder.visible_files().items()
    )
    results_inside = real(folder) in (results := real(out)).parents
    for name, path in files:
        in_masks = any(part.casefold() in MASK_FOLDERS for part in name.split("/")[:-1])
        if not in_masks and not (results_inside and results in real(path).parents) and is_photo(path):
            yield path, name


def joining(cluster: str | None) -> AbstractContextManager["Cluster | None"]:
    """The Dask cluster at an address. Without an address, Dask is not even imported."""
    if cluster is None:
        return nullcontext()
    from cutis.cluster.client import connected

    return connected(cluster)


def run_batch(
    items: Sequence[Item],
    out: Place,
    work: Callable[[Item, Photo], Outcome],
    options: Callable[[Item], object],
    cluster: "Cluster | None" = None,
) -> Batch:
    """Do `work` on each photo, unless `out` holds its result for the same file and `options`.

    On a cluster, `work` and `options` go to each worker once, with all that they refer to.
    """
    claim_folder(out)
    row_for = partial(_row_for, out, work, options)
    if cluster:
        # A worker gets paths in full, but a row's reason names the file as the user did.
        jobs = [(item, str(item.path)) for item in items]
        rows = cluster.map(
            lambda job: row_for(*job), jobs, "Photos", lambda job: _deadly(out, job[0]), out / _STATE, kept=_compact
        )
    else:
        found = cores.map_ordered(lambda item: row_for(item, str(item.path)), items, min(len(items), _MOST_WORKERS))
        rows = list(track(map(_compact, found), "Photos", len(items)))
    return Batch(out, rows)


def _row_for(
    out: Place, work: Callable[[Item, Photo], Outcome], options: Callable[[Item], object], item: Item, shown: str
) -> dict[str, Any]:
    path = item.path
    try:
        if path.is_dir():
            raise InputError(f"{path}: no photos are in this folder.")
        with on_disk(path, MAX_FILE_BYTES) as path:
            with naming_faults(path), path.open("rb") as file:
                content = hashlib.file_digest(file, "sha256").hexdigest()
            key = _digest(repr((__version__, content, item.stem, options(item))).encode())
            if row := _earlier_row(out, item, key):
                return row
            with _room.taken(pixel_count(path)):
                outcome = work(item, read_photo(path))
    except Exception as error:
        if isinstance(error, CutisError) and not isinstance(error, InputError):
            raise  # not this photo's fault, so every other would fail too
        reason = str(error) if isinstance(error, InputError) else f"{path}: Cutis failed on it ({error!r})."
        outcome, key = Outcome({"status": "error", "reason": reason.replace(f"{path}:", f"{shown}:", 1)}), ""
    return _store(out, item, key, outcome)


def _deadly(out: Place, item: Item) -> dict[str, Any]:
    reason = f"{item.path}: every worker that tried it died, perhaps for lack of memory."
    return _store(out, item, "", Outcome({"status": "error", "reason": reason}))


def _compact(row: dict[str, Any]) -> dict[str, Any]:
    """A row from a record or a worker has its own copy of each column's name, which outweighs its values."""
    return {sys.intern(column): value for column, value in row.items()}


def claim_folder(out: Place) -> None:
    """Mark a folder as holding Cutis's results, unless that would put someone's own pictures at risk."""
    theirs = [name for name in _PICTURES if _holds_files(out / name)]
    if theirs and not (out / _STATE).is_dir():
        raise UsageError(f"{out / theirs[0]} holds pictures that Cutis did not write. Choose another --out.")
    if isinstance(out, Path):
        (out / _STATE).mkdir(parents=True, exist_ok=True)
    else:
        (out / _STATE / "claimed").write_bytes(b"")  # S3 has no empty folders


def _holds_files(folder: Place) -> bool:
    return folder.is_dir() and (not isinstance(folder, Path) or any(folder.iterdir()))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _record_path(out: Place, image: str) -> Place:
    return out / _STATE / f"{_digest(os.fsencode(image))}.json"


def _earlier_row(out: Place, item: Item, key: str) -> dict[str, Any] | None:
    try:
        record = json.loads(_record_path(out, item.image).read_bytes())
        intact = all(_digest((out / name).read_bytes()) == digest for name, digest in record["files"].items())
    except (OSError, ValueError):
        return None
    return record["row"] if record["key"] == key and intact else None


def _store(out: Place, item: Item, key: str, outcome: Outcome) -> dict[str, Any]:
    files = {}
    for folder, suffix in _PICTURES.items():
        name = f"{folder}/{item.stem}{suffix}"
        if folder in outcome.pictures:
            write_bytes(out / name, outcome.pictures[folder])
            files[name] = _digest(outcome.pictures[folder])
        else:
            (out / name).unlink(missing_ok=True)  # an earlier photo of this name may have had one
    row = {"image": item.image, **outcome.row}
    record = {"key": key, "row": row, "details": outcome.details, "files": files}
    write_bytes(_record_path(out, item.image), json.dumps(record).encode())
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


_room = _Room(_PIXELS_AT_ONCE)
