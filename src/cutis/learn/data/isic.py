"""ISIC's ground truth: one column per class, with the metadata in a second table."""

from pathlib import Path

from cutis.errors import InputError
from cutis.photo.folders import PHOTO_SUFFIXES
from cutis.tables.reader import Row, Table, read_table
from cutis.tables.values import as_number

IMAGE_COLUMNS = (
    "image",
    "image_id",
    "image_name",
    "isic_id",
    "img_id",
    "file",
    "filename",
    "file_name",
    "photo",
    "path",
)
_CLASSES = {
    "mel": "melanoma",
    "melanoma": "melanoma",
    "nv": "nevus",
    "bcc": "basal_cell_carcinoma",
    "akiec": "actinic_keratosis_or_iec",
    "ak": "actinic_keratosis",
    "bkl": "benign_keratosis",
    "seborrheic_keratosis": "seborrhoeic_keratosis",
    "df": "dermatofibroma",
    "vasc": "vascular_lesion",
    "scc": "squamous_cell_carcinoma",
    "unk": "other",
}


def is_one_hot(table: Table) -> bool:
    return len(_CLASSES.keys() & table.columns) >= 2


def with_labels(table: Table, metadata_files: list[Path]) -> Table:
    """The same rows with a `label` column, joined to their metadata."""
    metadata: dict[str, dict[str, str]] = {}
    columns = dict.fromkeys(c for c in table.columns if c not in _CLASSES)
    for path in metadata_files:
        extra = read_table(path, IMAGE_COLUMNS)
        name = extra.find(IMAGE_COLUMNS) or ""
        columns |= dict.fromkeys(c for c in extra.columns if c != name)
        for row in extra.rows:
            metadata.setdefault(_key(row.cells[name]), {}).update(row.cells)
    image = table.find(IMAGE_COLUMNS) or ""
    rows = []
    for row in table.rows:
        known = metadata.get(_key(row.cells[image]), {}) | row.cells
        rows.append(Row(row.origin, {c: known.get(c, "") for c in columns} | {"label": _label(row)}))
    return Table((*columns, "label"), rows)


def _key(image: str) -> str:
    """One table may give the extension and the other not. A missed row would lose its patient."""
    stem, dot, suffix = image.casefold().rpartition(".")
    return stem if dot + suffix in PHOTO_SUFFIXES else image.casefold()


def _label(row: Row) -> str:
    try:
        marks = {column: as_number(cell) for column, cell in row.cells.items() if column in _CLASSES}
    except ValueError as error:
        raise InputError(f"{row.origin}: {error}.") from None
    marked = [_CLASSES[column] for column, mark in marks.items() if mark]
    # The 2017 challenge has no column for nevi: they are the rows with two zeros.
    if marks == {"melanoma": 0, "seborrheic_keratosis": 0}:
        return "nevus"
    if len(marked) != 1 or not set(marks.values()) <= {0, 1, None}:
        raise InputError(f"{row.origin}: exactly one class must be 1 and the others 0.")
    return marked[0]
