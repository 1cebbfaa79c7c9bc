"""Train the bundled model that finds skin on wide photos, where it may fill the frame."""

import numpy as np
from hands import healthy_hands, skin_on_white
from sets import bundle, load, set_aside
from subject import object_crops, saved

from cutis.jobs.evaluate import figures_of
from cutis.skin.finder import SkinHead
from cutis.synthetic.camera import rephotograph
from cutis.synthetic.lesions import SKIN_TONES, draw_lesion
from cutis.synthetic.moles import draw_wide_skin, drawn_patterns, plant, scatter
from cutis.synthetic.objects import draw_object

LIMITS = ["It learned from hands, close-ups and drawings, and from no photo of a whole body."]


def filled(cases, value):
    return [case.changed(read_mask=lambda width, height: np.full((height, width), value)) for case in cases]


def drawn(seed):
    rng, tone, size = np.random.default_rng(seed), list(SKIN_TONES)[seed % 3], (800, 600)
    if seed % 4 == 0:
        return filled([saved(draw_lesion(seed, tone=tone).pixels, f"near-{seed}", "", f"near-{seed}", "drawn")], True)[
            0
        ]
    scale = rng.uniform(1.5, 8)
    moles = scatter(rng, np.ones(size[::-1], bool), rng.integers(3, 40), (2 * scale, 7 * scale), drawn_patterns())
    skin = plant(draw_wide_skin(seed, size, scale, tone), moles)
    pixels = rephotograph(skin, rng, stray_hairs=60 * (seed % 5)).pixels
    case = saved(pixels, f"wide-{seed}", "", f"wide-{seed}", "drawn")
    return case.changed(read_mask=lambda *_: pixels[..., 0] > pixels[..., 2].astype(int) + 10)


if __name__ == "__main__":
    rooms, tested = set_aside(load("hand-skin").cases, one_in=3)
    white = [case.changed(read_mask=lambda *_, case=case: skin_on_white(case)) for case in healthy_hands()[0][::4]]
    near = [c for c in load("pad-ufes-20").cases if c.columns["site"] in ("BACK", "CHEST", "ABDOMEN", "ARM", "THIGH")]
    objects = list(object_crops(np.random.default_rng(0)))[::8]
    objects += [saved(draw_object(seed), f"object-{seed}", "", f"object-{seed}", "drawn") for seed in range(100, 124)]
    cases = rooms + white + filled(near[::4], True) + filled(objects, False) + [drawn(s) for s in range(1000, 1024)]
    method = SkinHead()
    model = method.fit(cases)
    figures = {"hand-skin, 2 other people": figures_of(model, tested)}
    bundle("body", "skin-head", method, model, cases, "wide", figures, LIMITS)
