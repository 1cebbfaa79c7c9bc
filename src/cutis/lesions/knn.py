"""`lesion-knn`: the hierarchical kNN of Di Leo et al. (2015)."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from cutis import cores
from cutis.arrays import Array
from cutis.errors import UsageError
from cutis.learn.classifier import encode_labels
from cutis.learn.data.case import Case, Cases
from cutis.learn.forward_knn import ForwardKNN
from cutis.learn.hierarchy import HierarchicalClassifier, leaves
from cutis.learn.model import Method, Model, Neighbour, Prediction
from cutis.learn.model_file import check_indices, pack, unpack, whole_number
from cutis.learn.outline import Outline
from cutis.lesions import bundled
from cutis.lesions.classes import MALIGNANT, as_known_to, is_malignant, standard_name
from cutis.lesions.descriptors import BLOCKS, lesion_features
from cutis.photo.model import Photo
from cutis.photo.resample import fitted_size, resize
from cutis.progress import track

_CROP_PX = 160
_MAX_DEPTH = 20
_NODE_ARRAYS = ("classes_", "labels_", "scales_", "selected_")


@dataclass(frozen=True)
class LesionKnn(Method):
    tree: str = "published"
    """`published`, `flat`, nested JSON lists of classes, or a file that holds such lists."""
    neighbours: int = 15
    """At most a third of the training photos are used, or every photo would get the commonest class."""
    features: int = 20
    """The most that a node may select."""
    balanced: bool = False
    given_masks: bool = False
    """Use the data set's masks, where it has them, instead of the bundled outline model."""

    def __post_init__(self) -> None:
        if min(self.neighbours, self.features) < 1:
            raise UsageError("`neighbours` and `features` must be at least 1.")

    def fit(self, cases: Cases, seed: int = 0) -> "KnnModel":
        classes, _ = encode_labels(cases)
        node = ForwardKNN(min(self.neighbours, max(1, len(cases) // 3)), self.features, BLOCKS, self.balanced)
        estimator = HierarchicalClassifier(node, self._tree(classes))
        found = cores.map_ordered(lambda case: _case_row(case, self.given_masks), cases)
        rows = np.array(list(track(found, "Measuring lesions", len(cases))))
        labels = np.array([case.label for case in cases])
        estimator.fit(rows, labels, np.unique([case.group for case in cases], return_inverse=True)[1])
        return KnnModel(classes, estimator, rows, labels, np.array([case.image for case in cases]), self.given_masks)

    def _tree(self, classes: list[str]) -> Any:
        if self.tree == "flat":
            return None
        if self.tree == "published":
            if unknown := [name for name in classes if not standard_name(name)]:
                raise UsageError(
                    f"The published tree has no place for {', '.join(unknown)}. "
                    "Give your own with --set tree=FILE.json, or use --set tree=flat."
                )
            melanoma = [name for name in classes if standard_name(name) == MALIGNANT[0]]
            return [list(filter(is_malignant, classes)), [c for c in classes if not is_malignant(c)] + melanoma]
        try:
            text = self.tree if self.tree.startswith("[") else Path(self.tree).read_text(encoding="utf-8-sig")
            tree = _in_own_words(json.loads(text), classes, _MAX_DEPTH)
        except (OSError, ValueError, RecursionError) as error:
            raise UsageError(f"The tree {self.tree[:80]} cannot be read: {error}.") from None
        if missing := set(classes) - set(leaves(tree)):
            raise UsageError(f"The tree has no leaf for {', '.join(sorted(missing))}.")
        return tree

    @classmethod
    def load(cls, classes: Sequence[str], parts: Mapping[str, bytes]) -> "KnnModel":
        arrays, layout = unpack(parts["cases.npz"]), json.loads(parts["tree.json"])
        rows = arrays["rows"]
        estimator = HierarchicalClassifier(None)
        estimator.__dict__.update(classes_=np.array(classes), tree_=layout["tree"], estimators_=[], members_=[])
        for index in range(layout["nodes"]):
            stored = unpack(parts[f"node{index}.npz"])
            check_indices(stored["members"], min(len(rows), len(arrays["labels"]), len(arrays["images"])))
            check_indices(stored["selected_"], rows.shape[1])
            check_indices(stored["labels_"].reshape(len(stored["members"])), len(stored["classes_"]))
            node = ForwardKNN(whole_number(layout["neighbours"], 1, 2**62), blocks=BLOCKS, balanced=layout["balanced"])
            node.__dict__.update({name: stored[name] for name in _NODE_ARRAYS}, rows_=rows[stored["members"]])
            estimator.estimators_.append(node)
            estimator.members_.append(stored["members"])
        return KnnModel(classes, estimator, rows, arrays["labels"], arrays["images"], layout["given_masks"])


@dataclass(frozen=True)
class KnnModel(Model):
    classes: Sequence[str]
    estimator: HierarchicalClassifier
    rows: Array
    labels: Array
    images: Array
    given_masks: bool
    holds_cases: ClassVar[bool] = True

    def predict(self, photo: Photo, columns: Mapping[str, str] | None = None) -> Prediction:
        outline = bundled.outliner().outline(photo)
        return self._classify(feature_row(photo, outline), "" if outline else "No lesion was found.")

    def predict_case(self, case: Case) -> Prediction:
        return self._classify(_case_row(case, self.given_masks))

    def _classify(self, row: Array, unsure: str = "") -> Prediction:
        node = self.estimator.deciding_node(row)
        distances, indices = self.estimator.estimators_[node].kneighbors(row[None])
        nearest = zip(self.estimator.members_[node][indices[0, :5]], distances[0], strict=False)
        return Prediction(
            label=str(self.estimator.predict(row[None])[0]),
            probabilities=dict(zip(self.classes, self.estimator.predict_proba(row[None])[0].tolist(), strict=True)),
            unsure=unsure,
            neighbours=tuple(Neighbour(str(self.images[i]), str(self.labels[i]), float(d)) for i, d in nearest),
        )

    def parts(self) -> dict[str, bytes]:
        nodes = self.estimator.estimators_
        layout = {
            "tree": self.estimator.tree_,
            "nodes": len(nodes),
            "neighbours": nodes[0].n_neighbors,
            "balanced": nodes[0].balanced,
            "given_masks": self.given_masks,
        }
        return {
            "tree.json": json.dumps(layout).encode(),
            "cases.npz": pack(rows=self.rows, labels=self.labels, images=self.images),
        } | {
            f"node{index}.npz": pack(members=members, **{name: getattr(node, name) for name in _NODE_ARRAYS})
            for index, (node, members) in enumerate(zip(nodes, self.estimator.members_, strict=True))
        }


def feature_row(photo: Photo, outline: Outline | None) -> Array:
    """All features, at one scale for every lesion. With no outline, the photo's middle stands in."""
    if outline is None or not outline.field.max() > 127:
        outline = Outline(photo.frame, photo.frame, np.pad(np.full((8, 8), 255, np.uint8), 4))
    window = outline.box.window(1.4 * max(outline.box.extent, 8), photo.frame)
    size = fitted_size(window.width * _CROP_PX, window.height * _CROP_PX, _CROP_PX)
    pixels = resize(photo.view(window, longest=_CROP_PX), *size)
    return np.concatenate(list(lesion_features(pixels, outline.within(window, pixels.shape)).values()))


def _case_row(case: Case, given_masks: bool) -> Array:
    given = given_masks and case.read_mask is not None
    if (key := ("lesion features", given)) not in case.memo:
        photo = case.photo()
        outline = Outline.from_mask(case.mask()) if given else bundled.outliner().outline(photo)
        case.memo[key] = feature_row(photo, outline)
    return np.asarray(case.memo[key])


def _in_own_words(tree: Any, classes: list[str], depth: int) -> Any:
    if isinstance(tree, str):
        return as_known_to(classes, tree)
    if not isinstance(tree, list) or depth == 0:
        raise ValueError(f"it must be lists of class names, nested at most {_MAX_DEPTH} deep")
    return [_in_own_words(branch, classes, depth - 1) for branch in tree]
