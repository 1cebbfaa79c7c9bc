"""`eczema-svm`: the per-pixel support vector machine of Schnürle et al. (2017)."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, ClassVar

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from cutis import cores
from cutis.arrays import Array, Mask
from cutis.eczema.area_model import AreaMethod, AreaModel, check_both_classes, side_named
from cutis.eczema.pixel_features import FEATURE_SETS, Planes, Scene
from cutis.eczema.preparation import Scaling, oversampled, without_tomek_links
from cutis.eczema.samples import Describer, pixel_samples, stratified, textons_of, working_size
from cutis.errors import InputError, UsageError
from cutis.learn.data.case import Cases
from cutis.learn.kernel_svm import KernelMachine
from cutis.learn.model_file import pack, unpack, whole_number
from cutis.learn.splits import assign_folds
from cutis.skin.finder import Skin

_COSTS, _GAMMAS, _WEIGHTS = (0.1, 1.0, 10.0), (0.1, 0.5), (0.6, 1.0)
"""γ is over the number of features; eczema's weight is times the ratio of the classes."""
_SEARCH_ROWS = 1500
_STRIP_ROWS = 256
_LOGITS_PER_MARGIN = 3


@dataclass(frozen=True)
class EczemaSvm(AreaMethod):
    features: str = "T40/CM1/GLCM2"
    window: int = 41
    size: int = 0
    """The longer side, in pixels, that the skin is scaled to; 0 takes the training photos' own."""
    relative: bool = True
    """Take each photo's own median off its features. The paper does not."""
    pixels: int = 10_000
    side_photos: int = 18
    """Palms and backs each get a machine of their own if they have this many photos."""
    exact: bool = False

    def __post_init__(self) -> None:
        if self.features.upper() not in FEATURE_SETS:
            raise UsageError(f'There is no feature set "{self.features}". There are: {", ".join(FEATURE_SETS)}.')
        if self.window % 2 == 0 or self.pixels < 100 or self.size > 4000:
            raise UsageError("`window` must be odd, `pixels` at least 100 and `size` at most 4000.")

    def fit(self, cases: Cases, seed: int = 0) -> "SvmModel":
        features, size = FEATURE_SETS[self.features.upper()], self.size or working_size(cases)
        centres = textons_of(cases, size, seed) if features.textons else np.zeros((0, 8), np.float32)
        describer = Describer(features, size, self.window, centres, self.relative)
        samples = dict(zip(cases, pixel_samples(cases, describer), strict=True))
        sides = {side: [c for c in cases if side_named(c.columns.get("side", "")) == side] for side in ("palm", "back")}
        groups = {side: own for side, own in sides.items() if self.side_photos <= len(own) < len(cases)}
        machines = {side: self._fit_machine(own, samples, seed) for side, own in {"any": cases, **groups}.items()}
        return SvmModel(self.features.upper(), describer, machines, self.exact)

    def _fit_machine(
        self, cases: Cases, samples: Mapping[Any, tuple[Array, Array]], seed: int
    ) -> tuple[Scaling, KernelMachine]:
        tuning = np.array([case.columns.get("tuning") == "yes" for case in cases])
        fixed = tuning.any() and not tuning.all()
        if not fixed and (people := len({case.group for case in cases})) > 1:
            tuning = (
                assign_folds(
                    np.array([samples[c][1].any() for c in cases]), [c.group for c in cases], min(3, people), seed
                )
                == 0
            )
        fitting, held = (
            [samples[c] for c, aside in zip(cases, tuning, strict=True) if aside == which] for which in (False, True)
        )
        rows, labels = stratified(fitting if fixed else fitting + held, self.pixels, seed)
        check_both_classes(labels, cases)
        scaling, rows, labels = self._prepared(rows, labels, seed)
        return scaling, _train(rows, labels, *self._search(fitting, held, len(rows), seed))

    def _prepared(self, rows: Array, labels: Array, seed: int) -> tuple[Scaling, Array, Array]:
        scaling = Scaling.fit(rows, labels)
        rows = scaling(rows)
        if FEATURE_SETS[self.features.upper()].resampled:
            rows, labels = oversampled(*without_tomek_links(rows, labels), seed)
        return scaling, rows, labels

    def _search(self, fitting: list[Any], held: list[Any], final_rows: int, seed: int) -> tuple[float, float, float]:
        """The cost, γ and weight with the best F1 on held-out photos, found on a smaller sample."""
        trials = list(product(_COSTS, _GAMMAS, _WEIGHTS))
        if not (fitting and held) or len(set((sample := stratified(fitting, _SEARCH_ROWS, seed))[1])) < 2:
            return 1.0, _GAMMAS[0], 1.0
        scaling, rows, labels = self._prepared(*sample, seed)
        tested, truth = stratified(held, 3 * _SEARCH_ROWS, seed)
        tested = scaling(tested)

        def f1(trial: tuple[float, float, float]) -> float:
            found = _train(rows, labels, *trial)(tested) > 0
            return float(2 * (found & (truth == 1)).sum() / max(found.sum() + truth.sum(), 1))

        cost, gamma, weight = trials[int(np.argmax(list(cores.map_ordered(f1, trials))))]
        # The cost is per row, so the same balance of fit and smoothness needs less of it with more rows.
        return cost * len(rows) / final_rows, gamma, weight

    @classmethod
    def load(cls, classes: Sequence[str], parts: Mapping[str, bytes]) -> "SvmModel":
        layout = json.loads(parts["svm.json"])
        centres = unpack(parts["textons.npz"])["centres"]
        size, window = whole_number(layout["size"], 1, 4000), whole_number(layout["window"], 1, 4000)
        describer = Describer(FEATURE_SETS[layout["features"]], size, window, centres, layout["relative"])
        machines = {
            side: (
                Scaling(**unpack(parts[f"{side}-scaling.npz"])),
                KernelMachine(**unpack(parts[f"{side}-machine.npz"])),
            )
            for side in layout["sides"]
        }
        if len({(*map(np.shape, vars(s).values()), m.vectors.shape[1]) for s, m in machines.values()}) != 1 or any(
            m.coefficients.shape != (len(m.vectors),) or m.gamma.ndim or m.bias.ndim for _, m in machines.values()
        ):
            raise InputError("its machines do not fit each other")
        return SvmModel(layout["features"], describer, machines, layout["exact"])


def _train(rows: Array, labels: Array, cost: float, gamma: float, weight: float) -> KernelMachine:
    from sklearn.svm import SVC

    ratio = np.count_nonzero(labels == 0) / np.count_nonzero(labels)
    svc = SVC(C=cost, gamma=gamma / rows.shape[1], class_weight={0: 1, 1: weight * ratio}, cache_size=500)
    return KernelMachine.of(svc.fit(rows, labels))


@dataclass(frozen=True)
class SvmModel(AreaModel):
    features: str
    describer: Describer
    machines: Mapping[str, tuple[Scaling, KernelMachine]]
    exact: bool = False
    holds_cases: ClassVar[bool] = True

    def logits(self, skin: Skin, side: str | None) -> Array:
        return self.margins(Scene.of(skin, self.describer.size), side) * _LOGITS_PER_MARGIN

    def margins(self, scene: Scene, side: str | None = None) -> Array:
        """The machine's decision at every skin pixel of a scene."""
        scaling, machine = self.machines.get(side or "any", self.machines["any"])
        planes, window, step = self.describer.planes(scene), self.describer.window, self.describer.step
        grid, baseline = self.describer.grid(planes)
        if self.exact:
            return _exactly(planes, window, lambda rows: machine(scaling(rows - baseline)))
        near_skin = cv2.dilate(scene.skin.astype(np.uint8), np.ones((2 * step - 1,) * 2))[::step, ::step] > 0
        return spread_out(_refined(grid, near_skin, lambda rows: machine(scaling(rows))), step, scene.skin.shape)

    def parts(self) -> dict[str, bytes]:
        layout = {name: getattr(self.describer, name) for name in ("size", "window", "relative")}
        layout |= {"features": self.features, "exact": self.exact, "sides": list(self.machines)}
        parts = {"svm.json": json.dumps(layout).encode(), "textons.npz": pack(centres=self.describer.centres)}
        for side, (scaling, machine) in self.machines.items():
            parts |= {f"{side}-scaling.npz": pack(**vars(scaling)), f"{side}-machine.npz": pack(**vars(machine))}
        return parts


def _exactly(planes: Planes, window: int, decide: Callable[[Array], Array]) -> Array:
    margins = np.zeros(planes.skin.shape, np.float32)
    for top in range(0, len(margins), _STRIP_ROWS):
        strip, first = np.s_[top : top + _STRIP_ROWS], max(top - window // 2, 0)
        features = planes.features(window, rows=np.s_[first : top + _STRIP_ROWS + window // 2])[top - first :]
        margins[strip][planes.skin[strip]] = decide(features[:_STRIP_ROWS][planes.skin[strip]])
    return _carried_outward(margins, planes.skin)


def _refined(grid: Array, wanted: Mask, decide: Callable[[Array], Array]) -> Array:
    """Decide at every other point of the grid, then at the points between that might differ."""
    coarse, known = np.zeros(wanted[::2, ::2].shape, np.float32), wanted[::2, ::2]
    coarse[known] = decide(grid[::2, ::2][known])
    margins = spread_out(_carried_outward(coarse, known), 2, wanted.shape)
    signs = cv2.morphologyEx((margins > 0).astype(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3)))
    doubtful = wanted & ((signs > 0) | (np.abs(margins) < 0.15) | (not known.any()))
    doubtful[::2, ::2] = False
    margins[doubtful] = decide(grid[doubtful])
    return margins


def _carried_outward(values: Array, known: Mask) -> Array:
    """Give each unknown place the nearest known value, so that interpolation at the skin's edge is fair."""
    if not known.any():
        return values
    return np.asarray(values[tuple(distance_transform_edt(~known, return_distances=False, return_indices=True))])


def spread_out(grid: Array, step: int, shape: tuple[int, ...]) -> Array:
    """Interpolate values known at every `step`-th pixel to all pixels."""
    scale = np.array([[step, 0, 0], [0, step, 0]], float)
    return cv2.warpAffine(grid, scale, (shape[1], shape[0]), flags=cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
