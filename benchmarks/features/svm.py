"""`eczema-svm` with all features, at the paper's scale."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from benchmarks.cases import LIBRARY, Call, Peer, Trial, case
from benchmarks.features.dense import three_hundred_windows
from benchmarks.features.eczema import measured
from benchmarks.inputs import decoding, drawn_hand, megapixels

ALL_FEATURES = "T40/CM3/GLCM3"


@cache
def _trained(given):
    """A quarter of the labels are flipped, as raters' are, which gives as many vectors as the paper has."""
    from sklearn.svm import SVC

    from cutis.eczema.pixel_features import FEATURE_SETS, Scene, learn_textons
    from cutis.eczema.preparation import Scaling
    from cutis.eczema.samples import Describer
    from cutis.eczema.svm import SvmModel
    from cutis.learn.kernel_svm import KernelMachine

    hand, count = drawn_hand(given, 0), 10_000
    scene = Scene(hand.pixels, hand.skin)
    centres = learn_textons(scene.responses()[hand.skin][::100], hand.eczema[hand.skin][::100], given.seed)
    describer = Describer(FEATURE_SETS[ALL_FEATURES], len(hand.pixels), 41, centres)
    grid = np.s_[:: describer.step, :: describer.step]
    rows = describer.grid(describer.planes(scene))[0][hand.skin[grid]][:count]
    labels = hand.eczema[grid][hand.skin[grid]][:count] ^ (given.rng().random(len(rows)) < 0.25)
    scaling = Scaling.fit(rows, labels)
    svc = SVC(gamma=0.3 / rows.shape[1]).fit(scaling(rows), labels)
    return SvmModel(ALL_FEATURES, describer, {"any": (scaling, KernelMachine.of(svc))}), svc, scaling(rows)


def _libsvm(given, name, pixels, goal):
    _, svc, rows = _trained(given.usual)
    some = rows[:1500]
    warm_up = Call(svc.decision_function, some[:1])
    return Peer(name, Call(svc.decision_function, some), goal, len(some) / pixels, serial=True, warm_up=warm_up)


@case("exact decisions", LIBRARY)
def exact(given):
    model, svc, rows = _trained(given.usual)
    rows = np.resize(rows, (given.count(3000, 1500), rows.shape[1]))
    size = f"{len(rows):,} pixels, {len(svc.support_):,} vectors"
    return Trial(size, Call(model.machines["any"][1], rows), [_libsvm(given, "libsvm", len(rows), 4)])


def _marked(model, pixels, skin):
    from cutis.eczema.pixel_features import Scene

    return model.margins(Scene(pixels, skin)) > 0


@case("features and default decisions", LIBRARY, cold=False)
def default(given):
    hand, model = drawn_hand(given.usual), _trained(given.usual)[0]
    pixels, skin = given.enlarged(hand.pixels), given.enlarged(hand.skin.astype(np.uint8), cv2.INTER_NEAREST) > 0

    def agreement():
        third = np.s_[len(skin) // 3 : 2 * len(skin) // 3]  # through the patch on the palm
        quick, slow = (_marked(one, pixels[third], skin[third]) for one in (model, replace(model, exact=True)))
        return f"{(quick == slow)[skin[third]].mean():.2%} of the middle third's pixels as exact"

    peer = _libsvm(given, "libsvm's decisions alone", int(skin.sum()), 200)
    return Trial(f"{megapixels(pixels)}, drawn", Call(_marked, model, pixels, skin), [peer], agreement)


@case("a whole photo", LIBRARY)
def whole_photo(given):
    path = given.jpeg(pixels := given.enlarged(drawn_hand(given.usual).pixels))
    job = Call(measured, path, _trained(given.usual)[0])
    return Trial(f"{megapixels(pixels)}, drawn", job, [decoding([path]), three_hundred_windows(given)])
