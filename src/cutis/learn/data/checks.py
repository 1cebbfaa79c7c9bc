"""What is checked before training or testing."""

from collections.abc import Iterable, Mapping

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from cutis import cores
from cutis.arrays import Array
from cutis.errors import InputError
from cutis.learn.data.case import Case, Cases
from cutis.learn.data.duplicates import matching_pairs
from cutis.learn.data.layouts import Dataset
from cutis.progress import track

MAX_PHOTOS = 200_000


def checked(dataset: Dataset, needs_masks: bool, skip_bad: bool = False) -> Dataset:
    """The cases that can be used, grouped so that no person or picture is on two sides of a split.

    Raises `InputError` with every fault, unless `skip_bad` says to go on without those rows.
    """
    if len(dataset.cases) > MAX_PHOTOS:
        raise InputError(f"{dataset.name}: {len(dataset.cases):,} photos; the limit is {MAX_PHOTOS:,}.")
    cases, warnings = _labelled(dataset, needs_masks)
    found = cores.map_ordered(lambda case: _fault(case, needs_masks), cases)
    verdicts = list(track(found, "Checking photos", len(cases)))
    faults = dataset.faults + [fault for fault in verdicts if fault]
    cases = [case for case, fault in zip(cases, verdicts, strict=True) if not fault]
    if faults and not (skip_bad and cases):
        more = [f"... and {len(faults) - 20} more."] * (len(faults) > 20)
        raise InputError("\n".join([*faults[:20], *more, "Mend these, or pass --skip-bad to leave them out."]))
    if nameless := [case for case in cases if not case.group]:
        warnings.append(
            f"{len(nameless)} of {len(cases)} photos have no person id ({_some(nameless)}). Each counts as "
            "its own person, which flatters results if some share one. Add a `group` column."
        )
    cases = [case if case.group else case.changed(group=f"photo {case.image}") for case in cases]
    cases = _hold_apart(_join_duplicates(cases, warnings), warnings)
    return Dataset(dataset.name, cases, [], [*(f"Left out: {fault}" for fault in faults), *warnings])


def overlap_warnings(cases: Cases, trained_on: Mapping[str, Array]) -> list[str]:
    """One line for each model, given by name with its fingerprints, that has seen some of the cases."""
    own = fingerprints_of(cases)
    warnings = []
    for model, theirs in trained_on.items():
        if seen := sorted({index for index, _ in matching_pairs(own, theirs)}):
            warnings.append(
                f"{model} was trained on {len(seen)} of these {len(cases)} photos "
                f"({_some(cases[index] for index in seen)}), so it cannot be tested fairly on them."
            )
    return warnings


def fingerprints_of(cases: Cases) -> Array:
    return np.array([case.look.fingerprint for case in cases if not case.is_row], np.uint8).reshape(-1, 72)


def _labelled(dataset: Dataset, needs_masks: bool) -> tuple[list[Case], list[str]]:
    what = "mask" if needs_masks else "label"
    has = [bool(case.read_mask if needs_masks else case.label) for case in dataset.cases]
    if not any(has) and not dataset.faults:
        where = "masks/STEM.png, LabelMe or COCO files" if needs_masks else "a `label` column or a folder per class"
        raise InputError(f"{dataset.name}: no photo has a {what}. Cutis looks for {where}.")
    lacking = [case for case, present in zip(dataset.cases, has, strict=True) if not present]
    warnings = [f"Left out {len(lacking)} photos with no {what} ({_some(lacking)})."] if lacking else []
    return [case for case, present in zip(dataset.cases, has, strict=True) if present], warnings


def _fault(case: Case, needs_masks: bool) -> str:
    try:
        width, height, _ = case.look
        for read in filter(None, (case.read_mask, case.read_skin) if needs_masks else ()):
            read(width, height)
    except InputError as error:
        return f"{case.origin}: {error}"
    return ""


def _join_duplicates(cases: list[Case], warnings: list[str]) -> list[Case]:
    prints = fingerprints_of(cases)
    people = DisjointSet(case.group for case in cases)
    joins = [
        f"{cases[i].image} and {cases[j].image}"
        for i, j in matching_pairs(prints, prints)
        if people.merge(cases[i].group, cases[j].group)
    ]
    if joins:
        warnings.append(
            f"{len(joins)} pairs of near-duplicate photos are listed under different people and would cross "
            f"folds ({'; '.join(joins[:3])}). Each pair now counts as one person."
        )
    first = {person: min(subset) for subset in people.subsets() for person in subset}
    return [case.changed(group=first[case.group]) for case in cases]


def _hold_apart(cases: list[Case], warnings: list[str]) -> list[Case]:
    trained = {case.group for case in cases if case.columns.get("split") == "train"}
    leaking = {c for c in cases if c.columns.get("split", "train") != "train" and c.group in trained}
    if leaking:
        warnings.append(
            f"Left out {len(leaking)} test photos whose person or picture is also among the `train` rows "
            f"({_some(case for case in cases if case in leaking)})."
        )
    return [case for case in cases if case not in leaking]


def _some(cases: Iterable[Case]) -> str:
    names = [case.image for case in cases]
    return ", ".join(names[:3]) + ", ..." * (len(names) > 3)
