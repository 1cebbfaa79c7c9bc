"""One labelled photo, or one row of a table."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from cutis.arrays import Array, Mask
from cutis.learn.data.fingerprints import fingerprint
from cutis.learn.data.masks import MaskReader
from cutis.photo.model import Photo
from cutis.photo.reader import read_photo


class Look(NamedTuple):
    width: int
    height: int
    fingerprint: Array


@dataclass(frozen=True, eq=False)
class Case:
    image: str
    """The name that outputs use: the path relative to the data set."""
    path: Path
    label: str = ""
    group: str = ""
    """The person. Cases of one group always fall on the same side of a split."""
    columns: Mapping[str, str] = field(default_factory=dict)
    read_mask: MaskReader | None = field(default=None, repr=False)
    origin: str = ""
    """Where the case is listed, for messages."""
    read_skin: MaskReader | None = field(default=None, repr=False)
    raters: Sequence[MaskReader] = field(default=(), repr=False)
    """Each rater's own mask, where `read_mask` is their consensus."""
    is_row: bool = False
    """Whether `columns` is all there is, with no photo."""
    memo: dict[object, Any] = field(default_factory=dict, repr=False)
    """Facts about the file that no label went into, kept so that each fold need not redo them."""

    def photo(self) -> Photo:
        return read_photo(self.path)

    def mask(self) -> Mask:
        if self.read_mask is None:
            raise ValueError(f"{self.image} has no mask")
        return self.read_mask(self.look.width, self.look.height)

    def changed(self, **fields: Any) -> "Case":
        return replace(self, **fields)

    @property
    def look(self) -> Look:
        if "look" not in self.memo:
            photo = self.photo()
            self.memo["look"] = Look(photo.width, photo.height, fingerprint(photo))
        return Look(*self.memo["look"])

    @property
    def digest(self) -> str:
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


Cases = Sequence[Case]
