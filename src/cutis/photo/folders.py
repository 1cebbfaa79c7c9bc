"""Find the photos in a folder, and find a photo by the name that a table gives it."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from cutis.errors import InputError
from cutis.places import Place

RAW_SUFFIXES = frozenset(".dng .cr2 .cr3 .nef .arw .raf .orf .rw2".split())
# With some that cannot be read, so that they get a message and are not passed over in silence.
PHOTO_SUFFIXES = RAW_SUFFIXES | frozenset(
    ".jpg .jpeg .jpe .jfif .mpo .heic .heif .hif .avif .webp .png .tif .tiff .bmp .dcm .dicom .gif .jxl".split()
)


def visible_files(folder: Path) -> list[Path]:
    """Every file below a folder, in order, without hidden ones such as macOS's `._` twins."""
    return sorted(
        path
        for path in folder.rglob("*")
        if not any(part.startswith(".") for part in path.relative_to(folder).parts) and path.is_file()
    )


def is_photo(path: Place) -> bool:
    """By its extension; a file with none is a photo if it is DICOM, as clinics export it."""
    if path.suffix[1:].isdigit() or not path.suffix:
        if not isinstance(path, Path):
            return path.read_bytes(132)[128:] == b"DICM"
        with path.open("rb") as file:
            return file.read(132)[128:] == b"DICM"
    return path.suffix.lower() in PHOTO_SUFFIXES


class NameIndex:
    """Looks up relative paths by their ending, in any letter case, with or without extension."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact = set()
        self._by_ending: dict[tuple[str, ...], list[str]] = defaultdict(list)
        self._by_whole: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for name in names:
            self._exact.add(name)
            parts = _parts(name)
            for spelled in {parts, (*parts[:-1], PurePosixPath(parts[-1]).stem)}:
                self._by_whole[spelled].append(name)
                for start in range(len(spelled)):
                    self._by_ending[spelled[start:]].append(name)

    def find(self, written: str) -> str | None:
        """None if there is no such file. Raises `InputError` if there are several."""
        if written in self._exact:
            return written
        parts = _parts(written)
        # A table may also name more of the path than the index knows.
        shorter = (self._by_whole.get(parts[start:]) for start in range(1, len(parts)))
        found = self._by_whole.get(parts) or self._by_ending.get(parts) or next(filter(None, shorter), [])
        if len(found) > 1:
            raise InputError(f'"{written}" could be {found[0]} or {found[1]}; write its folder and extension')
        return found[0] if found else None


def _parts(name: str) -> tuple[str, ...]:
    return PurePosixPath(unicodedata.normalize("NFC", name).casefold().replace("\\", "/")).parts
