"""`cutis consensus`: raters' masks in; their consensus and their agreement out."""

from collections import defaultdict
from dataclasses import asdict
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from cutis import cores
from cutis.arrays import Array
from cutis.batch import claim_folder
from cutis.errors import InputError, UsageError
from cutis.files import replacing, write_json
from cutis.learn.data.masks import read_mask_image
from cutis.learn.data.raters import by_case_and_rater, check_share, consensus, staple
from cutis.learn.evaluation.agreement import icc_one_way, icc_two_way
from cutis.learn.evaluation.metrics import mask_scores
from cutis.learn.evaluation.scores import interval, resamples
from cutis.photo.drawing import encode
from cutis.photo.folders import is_photo, visible_files
from cutis.progress import track
from cutis.reports.pages import write_page
from cutis.tables.writer import write_table

Rows = list[dict[str, Any]]


def consensus_files(
    folder: str | Path, out: str | Path, share: float = 0.5, use_staple: bool = False
) -> dict[str, Any]:
    """Write `masks/CASE.png`, the agreement tables and a report. Returns what `agreement.json` holds."""
    check_share(share)
    folder, out = Path(folder), Path(out)
    files = _rater_files(folder, out)
    claim_folder(out)

    def work(case: str) -> tuple[dict[str, Any], Rows, Rows]:
        try:
            return _one_case(case, files[case], out, share, use_staple)
        except InputError as error:
            (out / "masks" / f"{case}.png").unlink(missing_ok=True)
            return {"case": case, "status": "error", "reason": str(error)}, [], []

    cases, pairs, ratings = zip(*track(cores.map_ordered(work, files), "Cases", len(files)), strict=True)
    tables = {
        "cases": list(cases),
        "pairs": [r for rows in pairs for r in rows],
        "ratings": [r for rows in ratings for r in rows],
    }
    tables["raters"] = _by_rater(tables["ratings"])
    for name, rows in tables.items():
        write_table(out / f"{name}.csv", list(dict.fromkeys(column for row in rows for column in row)), rows)
    summary = {
        "method": "STAPLE" if use_staple else f"at least {share:.0%} of each case's raters",
        "metrics": _agreement(tables["cases"], tables["ratings"]),
        "raters": tables["raters"],
        "cases": tables["cases"],
    }
    write_json(out / "agreement.json", summary)
    write_page(out / "report.html", "consensus.html", **summary)
    return summary


def _rater_files(folder: Path, out: Path) -> dict[str, dict[str, Path]]:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder.")
    within = (own := (out / "masks").resolve()).is_relative_to(folder.resolve())
    paths = [p for p in visible_files(folder) if is_photo(p) and not (within and own in p.resolve().parents)]
    names = {path.relative_to(folder).as_posix(): path for path in paths}
    if not (found := by_case_and_rater(names)):  # then a folder for each rater
        names = {f"{p.stem}__{p.parent.name}{p.suffix}": p for p in paths if p.parent != folder}
        found = by_case_and_rater(names)
    if not found:
        raise UsageError(f"{folder}: masks are named CASE__RATER.png, or are RATER/CASE.png.")
    used = {names[name] for raters in found.values() for name in raters.values()}
    homes = {path.parent for path in used}
    if stray := [p for p in paths if p not in used and p.parent in homes]:
        raise InputError(f"{stray[0]}: it names no rater, or repeats a case. Name it CASE__RATER.png.")
    return {case: {rater: names[name] for rater, name in raters.items()} for case, raters in sorted(found.items())}


def _one_case(
    case: str, paths: dict[str, Path], out: Path, share: float, use_staple: bool
) -> tuple[dict[str, Any], Rows, Rows]:
    masks = {rater: read_mask_image(path) for rater, path in paths.items()}
    if len(sizes := {mask.shape: paths[rater].name for rater, mask in masks.items()}) > 1:
        raise InputError(f"{case}: " + " but ".join(f"{name} is {w}×{h}" for (h, w), name in sizes.items()) + ".")
    agreed, *skill = staple(list(masks.values())) if use_staple else (consensus(list(masks.values()), share),)
    with replacing(out / "masks" / f"{case}.png") as temporary:
        temporary.write_bytes(encode(agreed.astype(np.uint8) * 255, ".png"))
    pairs: Rows = [
        {"case": case, "first": first, "second": second, "dice": mask_scores(masks[first], masks[second])["dice"]}
        for first, second in combinations(masks, 2)
    ]
    percent = 100 * np.count_nonzero(agreed) / agreed.size
    ratings: Rows = []
    for index, (rater, mask) in enumerate(masks.items()):
        own = 100 * np.count_nonzero(mask) / mask.size
        ratings.append({"case": case, "rater": rater, "area_percent": own})
        if pairs:  # a lone rater is their own consensus, which says nothing of them
            ratings[-1] |= {"area_difference_points": own - percent, "dice": mask_scores(mask, agreed)["dice"]}
            ratings[-1] |= {
                name: float(v[index]) for name, v in zip(("sensitivity", "specificity"), skill, strict=False)
            }
    dice = float(np.mean([pair["dice"] for pair in pairs])) if pairs else None
    row = {"case": case, "status": "ok", "reason": "", "raters": len(masks), "mean_pairwise_dice": dice}
    return row | {"area_percent": percent}, pairs, ratings


def _by_rater(ratings: Rows) -> Rows:
    own = defaultdict(list)
    for rating in ratings:
        if "dice" in rating:
            own[rating["rater"]].append((rating["area_difference_points"], rating["dice"]))
    return [
        {"rater": rater, "cases": len(rows)}
        | {"area_error_points": float(np.abs(rows)[:, 0].mean())}
        | dict(zip(("area_bias_points", "dice"), np.mean(rows, axis=0).tolist(), strict=True))
        for rater, rows in sorted(own.items())
    ]


def _agreement(cases: Rows, ratings: Rows) -> dict[str, Any]:
    """Intervals are from a bootstrap over cases."""
    shared = {case["case"]: case["mean_pairwise_dice"] for case in cases if case.get("raters", 0) > 1}
    rows = {case: index for index, case in enumerate(shared)}
    columns = {rater: index for index, rater in enumerate({r["rater"]: 0 for r in ratings if r["case"] in rows})}
    areas = np.full((len(rows), len(columns)), np.nan)
    for rating in (r for r in ratings if r["case"] in rows):
        areas[rows[rating["case"]], columns[rating["rater"]]] = rating["area_percent"]

    def figure(measure: Any, values: Array) -> dict[str, Any]:
        draws = (
            [measure(values, w) for w in resamples(list(map(str, range(len(values)))))] if len(values) else [[np.nan]]
        )
        return asdict(interval(np.concatenate(draws))) | {"cases": len(values)}

    return {
        "pairwise_dice": figure(lambda dice, weights: weights @ dice / len(dice), np.array(list(shared.values()))),
        "area_icc_one_way": figure(icc_one_way, areas),
        "area_icc_two_way": figure(icc_two_way, areas[~np.isnan(areas).any(axis=1)]),
    }
