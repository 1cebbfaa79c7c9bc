"""Train the bundled skin model."""

import numpy as np
from hands import drawn_hands, healthy_hands, skin_on_white
from sets import bundle, load, set_aside
from subject import object_crops, saved

from cutis.jobs.evaluate import figures_of
from cutis.learn.augment import DARK_SKIN
from cutis.skin.finder import SkinHead
from cutis.synthetic.objects import draw_object

LIMITS = ["It marks all skin in the photo, nails included. Most of its masks were model-labelled."]


if __name__ == "__main__":
    rooms, tested = set_aside(load("hand-skin").cases, one_in=3)
    white = [case.changed(read_mask=lambda *_, case=case: skin_on_white(case)) for case in healthy_hands()[0]]
    sore = [
        case.changed(read_mask=case.read_skin, columns={"source": "eczema-outlines"})
        for case in load("eczema-outlines").cases
    ]
    objects = list(object_crops(np.random.default_rng(0)))[::10]
    objects += [saved(draw_object(seed), f"object-{seed}", "", f"object-{seed}", "drawn") for seed in range(100, 112)]
    objects = [case.changed(read_mask=lambda width, height: np.zeros((height, width), bool)) for case in objects]
    method, cases = (
        SkinHead(),
        rooms + white + sore + objects + [case.changed(read_mask=case.read_skin) for case in drawn_hands()],
    )
    model = method.fit(cases)

    def darkened(case):
        pixels, skin = case.photo().pixels, case.mask()[..., None]
        dark = np.where(skin, pixels * DARK_SKIN, pixels).astype(np.uint8)
        return saved(dark, f"dark-{case.path.stem}", "", case.group, "").changed(read_mask=case.read_mask)

    figures = {"hand-skin, 2 other people": figures_of(model, tested)}
    figures["the same with the skin darkened (simulated)"] = figures_of(model, list(map(darkened, tested)))
    bundle("skin", "skin-head", method, model, cases, "any", figures, LIMITS)
