"""Samples of skin pixels, with their features and labels, to train on."""

from dataclasses import dataclass

import numpy as np

from cutis import cores
from cutis.arrays import Array, Mask
from cutis.eczema.area_model import check_both_classes, skin_of, truth_in
from cutis.eczema.pixel_features import FeatureSet, Planes, Scene, learn_textons
from cutis.learn.data.case import Case, Cases
from cutis.progress import track

_SMALLEST_SIZE, _LARGEST_SIZE = 320, 1600
_A_PHOTO = 2000


@dataclass(frozen=True)
class Describer:
    """Everything that fixes what a model's features mean."""

    features: FeatureSet
    size: int
    window: int
    centres: Array
    relative: bool = False

    @property
    def step(self) -> int:
        """Features change little over a fifth of a window."""
        return max(1, self.window // 5)

    def planes(self, scene: Scene) -> Planes:
        return Planes.of(scene, self.features, self.centres)

    def grid(self, planes: Planes) -> tuple[Array, Array]:
        """The features at every `step`-th pixel, and the photo's own baseline, already taken off them."""
        grid = planes.features(self.window, self.step)
        on_skin = grid[planes.skin[:: self.step, :: self.step]]
        baseline = np.zeros(grid.shape[2], np.float32)
        if self.relative and len(on_skin):
            baseline = np.median(on_skin[:: 1 + len(on_skin) // 4000], axis=0)
        return grid - baseline, baseline


def working_size(cases: Cases) -> int:
    """The training photos' own, within bounds: the paper's photos had 1 to 2 megapixels."""
    return int(np.clip(np.median([max(case.look[:2]) for case in cases]), _SMALLEST_SIZE, _LARGEST_SIZE))


def scene_of(case: Case, size: int) -> tuple[Scene, Mask]:
    skin = skin_of(case)
    scene = Scene.of(skin, size)
    return scene, truth_in(case, skin, scene.skin.shape)


def textons_of(cases: Cases, size: int, seed: int, patches: bool = False) -> Array:
    def sample(case: Case) -> tuple[Array, Array]:
        if (key := ("responses", size, patches)) not in case.memo:
            scene, truth = scene_of(case, size)
            chosen = np.random.default_rng(0).permutation(np.count_nonzero(scene.skin))[: _A_PHOTO // 4]
            case.memo[key] = scene.responses(patches)[scene.skin][chosen], truth[scene.skin][chosen]
        return tuple(case.memo[key])

    responses, labels = map(np.concatenate, zip(*cores.map_ordered(sample, cases), strict=True))
    check_both_classes(labels, cases)
    return learn_textons(responses, labels, seed)


def pixel_samples(cases: Cases, describer: Describer) -> list[tuple[Array, Array]]:
    """For each case, rows of features and their labels, in random order."""

    def sample(case: Case) -> tuple[Array, Array]:
        scene, truth = scene_of(case, describer.size)
        grid, _ = describer.grid(describer.planes(scene))
        lattice = np.s_[:: describer.step, :: describer.step]
        chosen = np.random.default_rng(0).permutation(np.count_nonzero(scene.skin[lattice]))[:_A_PHOTO]
        return grid[scene.skin[lattice]][chosen], truth[lattice][scene.skin[lattice]][chosen].astype(int)

    return list(track(cores.map_ordered(sample, cases), "Describing pixels", len(cases)))


def stratified(samples: list[tuple[Array, Array]], count: int, seed: int) -> tuple[Array, Array]:
    """About `count` of the rows, with each class keeping its share."""
    rows, labels = map(np.concatenate, zip(*samples, strict=True))
    rng, share = np.random.default_rng(seed), min(1, count / max(len(rows), 1))
    members = (rng.permutation(np.flatnonzero(labels == label)) for label in (0, 1))
    chosen = np.concatenate([own[: int(np.ceil(share * len(own)))] for own in members])
    return rows[chosen], labels[chosen]
