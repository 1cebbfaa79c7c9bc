"""Check a LightGBM text model. LightGBM trusts it, and crashes or never ends on a wrong index or count."""

import math
import re

from cutis.errors import InputError

MAX_LEAVES = 256
_HEAD = re.compile(
    r"tree\nversion=v\d\nnum_class=(?P<classes>[1-9]\d{0,3})\nnum_tree_per_iteration=(?P=classes)\nlabel_index=0\n"
    r"max_feature_idx=(?P<last>\d{1,8})\nobjective=(binary sigmoid:1|multiclass num_class:(?P=classes))\n"
    r"feature_names=[\w ]+\nfeature_infos=[\w .:+\[\]-]+\n",
    re.ASCII,
)
_INTEGER, _REAL = r"-?\d{1,9}", r"-?\d{1,25}(?:\.\d{1,25})?(?:e[+-]\d{1,3})?"
_LINES = dict.fromkeys(["split_feature"], _INTEGER) | dict.fromkeys(["split_gain", "threshold"], _REAL)
_LINES |= {"decision_type": "(?:[02468]|10)", "left_child": _INTEGER, "right_child": _INTEGER}  # odd is categorical
_LINES |= {f"{at}_{of}": _REAL for at in ("leaf", "internal") for of in ("value", "weight", "count")}
_LINES |= {"leaf_count": _INTEGER, "internal_count": _INTEGER}
_TREE = re.compile(
    r"Tree=\d+\nnum_leaves=(?P<leaves>[1-9]\d{0,8})\nnum_cat=0\n"
    + "".join(f"{name}=(?P<{name}>(?:{one}(?: {one}){{,{MAX_LEAVES - 1}}})?)\n" for name, one in _LINES.items())
    + rf"is_linear=0\nshrinkage={_REAL}\n\n\n",
    re.ASCII,
)
_END = "end of trees\n"


def checked_booster(content: bytes) -> str:
    """Only the head and the trees: the rest, such as the trees' byte offsets, is not needed to predict."""
    text = content.decode("ascii")
    if head := _HEAD.match(text):
        trees, at = [], text.find("Tree=0\n", head.end())
        while (tree := _TREE.match(text, at)) and _is_sound(tree, int(head["last"])):
            trees.append(tree[0])
            at = tree.end()
        if trees and text.startswith(_END, at) and len(trees) % int(head["classes"]) == 0:
            return "".join([head[0], "\n", *trees, _END, "\npandas_categorical:null\n"])
    raise InputError("its trees are damaged")


def _is_sound(tree: re.Match[str], last_feature: int) -> bool:
    leaves, values = int(tree["leaves"]), {name: list(map(float, tree[name].split())) for name in _LINES}
    if not all(math.isfinite(value) for line in values.values() for value in line):
        return False
    if leaves == 1:  # LightGBM reads no more of such a tree
        return len(values["leaf_value"]) == len(values["leaf_count"]) == 1
    if any(len(line) != leaves - (not name.startswith("leaf")) for name, line in values.items()):
        return False
    sides = values["left_child"], values["right_child"]
    # A negative child is a leaf. Every leaf and node has one parent, which comes before it.
    return (
        sorted(sides[0] + sides[1]) == [*range(-leaves, 0), *range(1, leaves - 1)]
        and all(child < 0 or child > node for side in sides for node, child in enumerate(side))
        and all(0 <= feature <= last_feature for feature in values["split_feature"])
    )
