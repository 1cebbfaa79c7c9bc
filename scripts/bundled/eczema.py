"""Train the bundled eczema model, and test it on unseen people's healthy hands."""

import cv2
import numpy as np
from hands import drawn_hands, healthy_hands, skin_on_white
from scipy.stats import binomtest
from sets import bundle, load, set_aside

import cutis
from cutis import cores
from cutis.eczema.patch_head import PatchHead
from cutis.learn.evaluation.protocol import cross_validate, repeated_folds
from cutis.learn.evaluation.scores import Question, score
from cutis.learn.model_file import Figure
from cutis.photo.resample import shrink

LIMITS = [
    "It learned eczema from only 44 small photos with coarse, model-labelled masks, and one of them of dark skin.",
    "No clinician has checked its outlines. To train on your clinic's own photos, draw their masks and run:"
    " cutis train patch-head YOUR_DATA --out clinic.cutis",
]


def on_dark(case):
    cover = cv2.GaussianBlur(skin_on_white(case).astype(np.float32), (0, 0), 1)[..., None]
    return (case.photo().pixels * cover + 25 * (1 - cover)).astype(np.uint8)


CONDITIONS = {
    "as taken": lambda case: case.photo().pixels,
    "shrunk to 160 px": lambda case: shrink(case.photo().pixels, 160),
    "blurred": lambda case: cv2.GaussianBlur(case.photo().pixels, (0, 0), 3),
    "on a dark background": on_dark,
}


def under_two_percent(results):
    test = binomtest(sum(r.affected_percent is not None and r.affected_percent < 2 for r in results), len(results))
    return {"share_under_2_percent": Figure(test.statistic, *test.proportion_ci())}


def repeatability(cases, results):
    """For two frames of one hand, the largest gap in any area's share of the hand."""
    frames = {}
    for case, result in zip(cases, results, strict=True):
        if result.areas:
            shares = [result.areas[area].percent_of_hand for area in ("fingertips", "fingers", "hand")]
            frames.setdefault((case.group, case.columns["side"], case.columns["hand"]), []).append(shares)
    gaps = np.array([np.ptp(shares, axis=0).max() for shares in frames.values() if len(shares) > 1])
    divided = [(case, result) for case, result in zip(cases, results, strict=True) if result.areas]
    named = [r.side == c.columns["side"] and r.hand.which(r.side) == c.columns["hand"] for c, r in divided]
    print(f"{len(divided)} of {len(cases)} divided; {sum(named)} with the right side and hand")
    print(f"{len(gaps)} pairs: median gap {np.median(gaps):.1f} points, {np.mean(gaps <= 3):.0%} within 3")


if __name__ == "__main__":
    training, tested = healthy_hands()
    rooms, other_rooms = set_aside(load("hand-skin").cases, one_in=3)
    training += [case.changed(read_skin=case.read_mask) for case in rooms[::3]]
    bare = [case.changed(read_mask=lambda width, height: np.zeros((height, width), bool)) for case in training]
    extra = bare + list(drawn_hands())[::2]
    method, cases = PatchHead(), load("eczema-outlines").cases
    # These folds are scored on the data set's skin masks, which the bundled skin model has seen.
    results = cross_validate(method, cases, repeated_folds(cases, 5, 1, seed=0), 0, extra=extra)
    figures = {"eczema-outlines, five folds": score(cases, results, Question()).figures}
    model = method.fit(cases + extra)
    for name, change in CONDITIONS.items():
        some = tested if name == "as taken" else tested[::3]
        found = list(
            cores.map_ordered(lambda c, f=change: cutis.measure_eczema(cutis.Photo.from_pixels(f(c)), model), some)
        )
        figures[f"{len(some)} healthy hands, {name}"] = under_two_percent(found)
        if name == "as taken":
            repeatability(some, found)
            for tone in sorted({case.columns["skin_color"] for case in some}):
                own = [result for case, result in zip(some, found, strict=True) if case.columns["skin_color"] == tone]
                print(tone, len(own), *under_two_percent(own).values())
    found = list(cores.map_ordered(lambda case: cutis.measure_eczema(case.path, model), other_rooms))
    figures[f"{len(found)} healthy hands in rooms (hand-skin)"] = under_two_percent(found)
    bundle("eczema", "patch-head", method, model, cases + extra, "hands and other skin", figures, LIMITS)
