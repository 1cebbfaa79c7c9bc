"""Read a data set from any of its layouts into cases."""

import os
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath

from cutis.errors import InputError
from cutis.learn.data import isic
from cutis.learn.data.case import Case
from cutis.learn.data.isic import IMAGE_COLUMNS
from cutis.learn.data.masks import MaskReader, read_coco, read_mask
from cutis.learn.data.raters import by_case_and_rater, check_share, consensus
from cutis.photo.folders import NameIndex, is_photo, visible_files
from cutis.tables.reader import TABLE_SUFFIXES, Row, Table, column_key, read_table
from cutis.tables.values import commonest_spellings, is_unknown, word_key

LABEL_COLUMNS = ("label", "class", "diagnosis", "diagnostic", "dx")
PERSON_COLUMNS = ("group", "patient_id", "patient", "person_id", "person", "subject_id", "subject", "lesion_id")
MASK_FOLDERS = ("masks", "skin_masks")
_MASK_ENDINGS = ("", "_mask", "_segmentation")
_SPLITS = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
    "testing": "test",
}


@dataclass(frozen=True)
class Dataset:
    name: str
    cases: list[Case]
    faults: list[str] = field(default_factory=list)
    """Rows that cannot be used, and are not among the cases."""
    warnings: list[str] = field(default_factory=list)

    def split(self, training: bool) -> list[Case]:
        """The `train` rows, or the others. With no `split` column, all rows are both."""
        return [c for c in self.cases if "split" not in c.columns or (c.columns["split"] == "train") == training]


def read_dataset(path: Path, share: float = 0.5) -> Dataset:
    """Read `labels.csv` and its folder, ISIC's tables, a folder per class, or images and masks.

    Where several raters drew a photo, its mask is what at least `share` of them marked.
    """
    check_share(share)
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    root = path if path.is_dir() else path.parent
    files = {file.relative_to(root).as_posix(): file for file in visible_files(root)}
    photos = [name for name, file in files.items() if is_photo(file) and not _is_mask(name)]
    table_path = _labels_file(root, files) if path.is_dir() else path
    table = _read_labels(table_path, files) if table_path else _from_folders(root, photos)
    image_column = table.find(IMAGE_COLUMNS) or ""
    label_column = table.find(LABEL_COLUMNS) or ""
    labels = commonest_spellings(row.cells.get(label_column, "") for row in table.rows)
    index, masks = NameIndex(photos), _Masks(files, photos)
    dataset = Dataset(root.resolve().name, [])
    listed: dict[str, Row] = {}
    for row in table.rows:
        written = row.cells[image_column]
        try:
            name = index.find(written) or (written if os.path.isfile(root / written) else None)
            if name is None:
                raise InputError(f'photo "{written}" is missing' if written else "no photo is named")
            if (first := listed.setdefault(name, row)) is not row:
                raise InputError(f'photo "{written}" is listed already, in {first.origin}')
            label = row.cells.get(label_column, "")
            raters = masks.raters(name)
            case = Case(
                name,
                root / name,
                label="" if is_unknown(label) else labels[label],
                group=person_of(row),
                columns=row.cells | split_of(row),
                read_mask=masks.find(name, row.cells.get("mask", "")) or _consensus_of(raters, share),
                origin=row.origin,
                read_skin=masks.skin(name),
                raters=raters,
            )
            dataset.cases.append(case)
        except InputError as error:
            dataset.faults.append(f"{row.origin}: {error}.")
    return dataset


def joined(datasets: list[Dataset]) -> Dataset:
    """Several sets as one, with each case's set in its name, its group and a `source` column."""
    if len(datasets) == 1:
        return datasets[0]
    names = [dataset.name for dataset in datasets]
    if len(set(names)) < len(names):
        names = [f"{name}-{number}" for number, name in enumerate(names, 1)]
    cases = [
        replace(
            case,
            image=f"{name}/{case.image}",
            group=case.group and f"{name}/{case.group}",
            columns={"source": name, **case.columns},
        )
        for name, dataset in zip(names, datasets, strict=True)
        for case in dataset.cases
    ]
    faults = [f"{dataset.name}/{fault}" for dataset in datasets for fault in dataset.faults]
    return Dataset(" + ".join(names), cases, faults)


def _is_mask(name: str) -> bool:
    path = PurePosixPath(name.casefold())
    return any(p in MASK_FOLDERS for p in path.parts) or path.stem.endswith((*_MASK_ENDINGS[1:], "_superpixels"))


def _top_tables(files: dict[str, Path], word: str) -> list[Path]:
    return [
        file
        for name, file in files.items()
        if "/" not in name
        and not name.startswith("~$")  # Excel's lock file
        and file.suffix.lower() in TABLE_SUFFIXES
        and word in column_key(file.stem).replace("_", "")
    ]


def _labels_file(root: Path, files: dict[str, Path]) -> Path | None:
    found = _top_tables(files, "labels") or _top_tables(files, "groundtruth")
    found = [file for file in found if file.stem.casefold() == "labels"] or found
    if len(found) > 1:
        raise InputError(f"{root}: both {found[0].name} and {found[1].name} hold labels; name the one to use.")
    return found[0] if found else None


def _read_labels(path: Path, files: dict[str, Path]) -> Table:
    table = read_table(path, IMAGE_COLUMNS)
    if not table.find(LABEL_COLUMNS) and isic.is_one_hot(table):
        return isic.with_labels(table, _top_tables(files, "metadata"))
    return table


def _from_folders(root: Path, photos: list[str]) -> Table:
    if not photos:
        raise InputError(f"{root}: no photos are in this folder.")
    rows = []
    for name in photos:
        cells, folders = {"image": name}, name.split("/")[:-1]
        if folders and word_key(folders[0]) in _SPLITS:
            cells["split"] = folders.pop(0)
        cells["label"] = folders[0] if folders and folders[0] != "images" else ""
        rows.append(Row(name, cells))
    return Table(("image", "label"), rows)


def person_of(row: Row) -> str:
    for column in PERSON_COLUMNS:
        if not is_unknown(written := row.cells.get(column, "")):
            return word_key(written).removesuffix(".0")
    return ""


def split_of(row: Row) -> dict[str, str]:
    if "split" not in row.cells:
        return {}
    if (split := _SPLITS.get(word_key(row.cells["split"]))) is None:
        raise InputError(f'split "{row.cells["split"]}" is not train, val or test')
    return {"split": split}


def _consensus_of(raters: list[MaskReader], share: float) -> MaskReader | None:
    return (lambda width, height: consensus([read(width, height) for read in raters], share)) if raters else None


class _Masks:
    """Finds a photo's mask: by a `mask` column, by its stem, or in a COCO file."""

    def __init__(self, files: dict[str, Path], photos: list[str]) -> None:
        self._files = files
        drawings = [name for name in files if name.lower().endswith(".json")]
        usable = [n for n in files if (_is_mask(n) or n in drawings) and not n.startswith("skin_masks/")]
        self._by_stem = NameIndex(name for name in usable if "_superpixels" not in name)
        self._by_name = NameIndex(files)
        self._skin = NameIndex(name for name in files if name.startswith("skin_masks/"))
        self._raters = by_case_and_rater(usable)
        stems = {PurePosixPath(name).stem for name in photos}
        index = NameIndex(photos)
        self._coco = {
            index.find(written): reader
            for name in drawings
            if files[name].stem not in stems and name.count("/") <= 1
            for written, reader in read_coco(files[name]).items()
        }

    def find(self, photo: str, written: str) -> MaskReader | None:
        if written:
            if (name := self._by_name.find(written)) is None:
                raise InputError(f'mask "{written}" is missing')
            return partial(read_mask, self._files[name])
        return self._by_ending(self._by_stem, photo) or self._coco.get(photo)

    def skin(self, photo: str) -> MaskReader | None:
        return self._by_ending(self._skin, photo)

    def raters(self, photo: str) -> list[MaskReader]:
        return [partial(read_mask, self._files[n]) for n in self._raters.get(PurePosixPath(photo).stem, {}).values()]

    def _by_ending(self, index: NameIndex, photo: str) -> MaskReader | None:
        parts = PurePosixPath(photo).with_suffix("").parts
        for start in range(len(parts)):
            for ending in _MASK_ENDINGS:
                if name := index.find("/".join(parts[start:]) + ending):
                    return partial(read_mask, self._files[name])
        return None
