"""Several raters' masks of one photo, and their consensus.

Only the masks that exist are passed in, so a rater who did not see a photo casts no vote.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

import numpy as np

from cutis.arrays import Array, Mask
from cutis.errors import InputError, UsageError
from cutis.learn.odds import expit, logit


def by_case_and_rater(names: Iterable[str]) -> dict[str, dict[str, str]]:
    """Sort mask files named `CASE__RATER.png`. Other names are left out."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for name in names:
        case, mark, rater = PurePosixPath(name).stem.rpartition("__")
        if case and mark and rater and found[case].setdefault(rater.casefold(), name) != name:
            raise InputError(f"{name} and {found[case][rater.casefold()]} are the same rater's mask of one case.")
    return dict(found)


def check_share(share: float) -> None:
    if not 0 < share <= 1:
        raise UsageError(f"The share of raters is a fraction above 0 and up to 1, such as 0.5, not {share:g}.")


def consensus(masks: Sequence[Mask], share: float = 0.5) -> Mask:
    """The pixels that at least this share of the raters marked."""
    return np.asarray(sum(mask.astype(np.uint16) for mask in masks) >= votes_needed(len(masks), share))


def votes_needed(raters: int, share: float) -> int:
    check_share(share)
    return max(1, int(np.ceil(share * raters - 1e-9)))


def staple(masks: Sequence[Mask]) -> tuple[Mask, Array, Array]:
    """The likeliest truth, with each rater's sensitivity and specificity (Warfield et al., 2004).

    Pixels with the same pattern of votes are handled once, so the iterations cost next to nothing.
    """
    codes = np.zeros(masks[0].shape, np.int64)
    patterns = np.zeros((1, 0), bool)
    for mask in masks:  # renumbered after each rater, so any number of raters fits
        codes = 2 * codes + mask
        seen = np.flatnonzero(np.bincount(codes.ravel()))
        patterns = np.column_stack([patterns[seen // 2], seen % 2 == 1])
        codes = np.searchsorted(seen, np.arange(seen[-1] + 1))[codes]
    counts = np.bincount(codes.ravel(), minlength=len(patterns))
    chance = patterns.mean(axis=1)
    for _ in range(1000):
        prior = logit(np.clip(counts @ chance / counts.sum(), 1e-9, 1 - 1e-9))
        sensitivity, specificity = (
            np.clip(weights @ votes / max(weights.sum(), 1e-12), 1e-6, 1 - 1e-6)
            for weights, votes in ((counts * chance, patterns), (counts * (1 - chance), ~patterns))
        )
        evidence = np.where(patterns, sensitivity / (1 - specificity), (1 - sensitivity) / specificity)
        chance, before = expit(prior + np.log(evidence).sum(axis=1)), chance
        if np.abs(chance - before).max() < 1e-7:
            break
    return ((chance >= 0.5) & patterns.any(axis=1))[codes], sensitivity, specificity
