"""The max-tree and min-tree of a grey image, with fourteen attributes for each node."""

from collections.abc import Iterable
from dataclasses import dataclass

import numba
import numpy as np
from numba.extending import register_jitable

from cutis import cores
from cutis.arrays import Array
from cutis.features.instructions import prefetch

ATTRIBUTES = (
    "area",
    "perimeter",
    "level",
    "nearest_child_level",
    "height",
    "inertia",
    "compactness",
    "elongation",
    "sparseness",
    "jaggedness",
    "mu20",
    "mu02",
    "mu11",
    "eta11",
)
AREA, PERIMETER, LEVEL, NEAREST_CHILD_LEVEL, HEIGHT, INERTIA, COMPACTNESS, ELONGATION, SPARSENESS, JAGGEDNESS = range(
    10
)
MAX_PIXELS = 64_000_000
# What is summed for an open node. All but the last two add up from child to parent.
_A, _P, _X, _Y, _XX, _YY, _XY, _LOWEST, _HIGHEST = range(9)
_SPARE = 258
_AHEAD = 6


@dataclass(frozen=True, eq=False)
class ComponentTree:
    """Children come before their parents. The root is last, and is its own parent."""

    parents: Array
    attributes: Array
    """(nodes, 14), in the order of `ATTRIBUTES`."""
    nodes: Array
    """(H, W): the smallest node that holds each pixel."""

    @property
    def steps(self) -> Array:
        """How many grey levels each node stands out from its parent."""
        levels = self.attributes[:, LEVEL]
        return np.abs(levels - levels[self.parents])

    def paint(self, values: Array) -> Array:
        """An image in which each pixel has the sum of `values` over the nodes that hold it."""
        return np.asarray(_sum_from_root(self.parents, np.array(values, np.float64))[self.nodes])


def max_tree(gray: Array, connectivity: int = 4) -> ComponentTree:
    """The tree of the connected components of {gray ≥ h}, for every level h."""
    return _build(gray, connectivity, dark=False, label=True)


def min_tree(gray: Array, connectivity: int = 4) -> ComponentTree:
    """The tree of the connected components of {gray ≤ h}. Levels are the image's own."""
    return _build(gray, connectivity, dark=True, label=True)


def max_tree_attributes(gray: Array, connectivity: int = 4) -> Array:
    """Fourteen attributes for each node of the max-tree of a uint8 image, float64 (nodes, 14).

    A is the area in pixels and P the number of pixel edges around the node, holes and the image's
    border included. μpq = Σ (x − x̄)^p (y − ȳ)^q. λ₁ ≥ λ₂ are the eigenvalues of the covariance
    matrix, each with 1/12 added for a pixel's own extent.

    ====  ===================  =====================================================
    0     area                 A
    1     perimeter            P
    2     level                h
    3     nearest_child_level  the level of the child nearest to h; h for a leaf
    4     height               the most that a level inside the node differs from h
    5     inertia              (μ20 + μ02) / A²
    6     compactness          P² / 4πA
    7     elongation           √(λ₁ / λ₂)
    8     sparseness           4π √(λ₁ λ₂) / A, the fitted ellipse's area over A
    9     jaggedness           P² / 8π²(λ₁ + λ₂)
    10-12 mu20, mu02, mu11     μ20, μ02, μ11
    13    eta11                μ11 / A²
    ====  ===================  =====================================================

    After Kiwanuka et al., VISAPP 2021.

    >>> max_tree_attributes(np.array([[0, 9, 9], [0, 0, 4]], np.uint8))[:, :5].astype(int).tolist()
    [[2, 6, 9, 9, 0], [3, 8, 4, 9, 5], [6, 10, 0, 4, 9]]
    """
    return _build(gray, connectivity, dark=False, label=False).attributes


def min_tree_attributes(gray: Array, connectivity: int = 4) -> Array:
    """As `max_tree_attributes`, for dark components."""
    return _build(gray, connectivity, dark=True, label=False).attributes


def batch_tree_attributes(images: Iterable[Array], connectivity: int = 4, dark: bool = False) -> list[Array]:
    """`max_tree_attributes`, or with `dark` `min_tree_attributes`, of many images on all cores."""
    return list(cores.map_ordered(lambda gray: _build(gray, connectivity, dark, label=False).attributes, images))


def _build(gray: Array, connectivity: int, dark: bool, label: bool) -> ComponentTree:
    gray = np.ascontiguousarray(gray)
    if gray.dtype != np.uint8 or gray.ndim != 2 or not 0 < gray.size <= MAX_PIXELS:
        raise ValueError(f"A tree needs uint8 (H, W) with 1 to {MAX_PIXELS:,} pixels, not {gray.dtype} {gray.shape}.")
    if connectivity not in (4, 8):
        raise ValueError(f"The connectivity is 4 or 8, not {connectivity}.")
    # Room for a node at every pixel. Pages that stay untouched cost nothing, and are handed back.
    attributes = np.empty((gray.size, len(ATTRIBUTES)))
    parents, nodes = flood(gray, connectivity == 8, dark, label, attributes)
    attributes.resize((len(parents), len(ATTRIBUTES)), refcheck=False)
    return ComponentTree(parents, attributes, nodes)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def flood(gray: Array, diagonals: bool, dark: bool, label: bool, attributes: Array) -> tuple[Array, Array]:
    """Flood from a corner, always at the highest level reached; return parents and pixels' nodes.

    Open nodes form a chain of rising levels, so there is at most one per level, and its sums are
    kept by level. A node closes when its level's queue of waiting pixels runs empty.
    """
    height, width = gray.shape
    stride = np.uint64(width + 2)
    waiting, tails = _prepare(gray, dark)
    heads = tails.copy()
    queue = np.empty(gray.size + 2 + _AHEAD, np.uint32)
    opened_at = np.empty(waiting.size if label else 1, np.int32)
    parents, closed_as = np.empty(gray.size, np.int32), np.empty(gray.size, np.int32)
    sums = np.zeros((257, 9), np.int64)
    open_node = np.full(257, -1, np.int32)
    one, four, per_row = np.uint64(1), np.uint64(4), 1 / (width + 2)
    level = np.uint64(waiting[stride + one]) >> four
    _push(waiting, queue, tails, stride + one, 0)
    open_node[level], opened, closed = 0, 1, 0
    while True:
        entry = np.uint64(queue[heads[level]])
        pixel = entry >> four
        above, below = pixel - stride, pixel + stride
        best = _highest(waiting, pixel - one, pixel + one, above, below)
        if diagonals:
            best = max(best, _highest(waiting, above - one, above + one, below - one, below + one))
        if best >> np.uint64(36) > level:
            level = best >> np.uint64(36)
            _push(waiting, queue, tails, best & np.uint64(0xFFFFFFFF), 0)
            open_node[level] = opened
            opened += 1
            continue
        heads[level] += 1
        # A level's pixels lie all over the image, which may not fit in the cache.
        soon = np.uint64(queue[heads[level] + np.uint64(_AHEAD)]) >> four
        prefetch(waiting, soon - stride)
        prefetch(waiting, soon)
        prefetch(waiting, soon + stride)
        _push_all(waiting, queue, tails, above, below, pixel - one, pixel + one)
        if diagonals:
            _push_all(waiting, queue, tails, above - one, above + one, below - one, below + one)
        y = np.int64((np.int64(pixel) + 0.5) * per_row)
        x = np.int64(pixel) - y * (width + 2)
        sums[level, _A] += 1
        sums[level, _P] += np.int64(entry & np.uint64(15)) - 4
        sums[level, _X] += x
        sums[level, _Y] += y
        sums[level, _XX] += x * x
        sums[level, _YY] += y * y
        sums[level, _XY] += x * y
        if label:
            opened_at[pixel] = open_node[level]
        if tails[level] == heads[level]:
            parent = level - one
            while parent and tails[parent] == heads[parent]:
                parent -= one
            _describe(sums, level, dark, attributes, closed)
            closed_as[open_node[level]] = closed
            if not parent:
                parents[closed] = open_node[level]
                break
            if open_node[parent] < 0:
                open_node[parent] = opened
                opened += 1
            parents[closed] = open_node[parent]
            closed += 1
            _hand_down(sums, level, parent)
            open_node[level] = -1
            level = parent
    nodes = np.empty((height if label else 0, width), np.int32)
    for row in range(len(nodes)):
        for column in range(width):
            nodes[row, column] = closed_as[opened_at[(row + 1) * (width + 2) + column + 1]]
    for node in range(closed + 1):
        parents[node] = closed_as[parents[node]]
    return parents[: closed + 1].copy(), nodes


@register_jitable
def _prepare(gray: Array, dark: bool) -> tuple[Array, Array]:
    """The pixels inside a border of 0, and where each level's queue starts.

    A pixel is 16 × (its level, from 1) + 4 + what it adds to the perimeter of the nodes that hold it.
    """
    height, width = gray.shape
    levels, waiting = np.zeros((3, width + 2), np.uint16), np.zeros((height + 2, width + 2), np.uint16)
    tails = np.zeros(262, np.uint32)
    flip = np.uint8(255 if dark else 0)
    for y in range(height + 1):
        source, down = gray[min(y, height - 1)], levels[y % 3, 1:]
        for x in range(width):
            down[x] = ((source[x] ^ flip) + 1) * (y < height)
        if y == 0:
            continue
        up, left, out = levels[(y + 1) % 3, 1:], levels[(y + 2) % 3], waiting[y, 1:]
        row, right = left[1:], left[2:]
        for x in range(width):
            h = row[x]
            lower = np.int8(up[x] < h) + np.int8(down[x] < h) + np.int8(left[x] < h) + np.int8(right[x] < h)
            higher = np.int8(up[x] > h) + np.int8(down[x] > h) + np.int8(left[x] > h) + np.int8(right[x] > h)
            out[x] = 16 * h + 4 + lower - higher
        for x in range(width):
            tails[row[x] + 1] += 1
    tails[0] = 1
    for level in range(1, _SPARE):
        tails[level] += tails[level - 1]
    return waiting.ravel(), tails


@numba.njit(inline="always")
def _highest(waiting: Array, a: np.uint64, b: np.uint64, c: np.uint64, d: np.uint64) -> np.uint64:
    """The highest unvisited pixel's value above its place, so that choosing takes no branch."""
    shift = np.uint64(32)
    first = max(np.uint64(waiting[a]) << shift | a, np.uint64(waiting[b]) << shift | b)
    return max(first, max(np.uint64(waiting[c]) << shift | c, np.uint64(waiting[d]) << shift | d))


@numba.njit(inline="always")
def _push(waiting: Array, queue: Array, tails: Array, pixel: np.uint64, spare: int) -> None:
    """A visited pixel goes to a spare queue that never grows, which costs less than a branch."""
    value = waiting[pixel]
    waiting[pixel] = 0
    level = np.uint64((value >> 4) + (value == 0) * (_SPARE + spare))
    tail = tails[level]
    queue[tail] = pixel << np.uint64(4) | np.uint64(value & 15)
    tails[level] = tail + (value != 0)


@numba.njit(inline="always")
def _push_all(
    waiting: Array, queue: Array, tails: Array, a: np.uint64, b: np.uint64, c: np.uint64, d: np.uint64
) -> None:
    _push(waiting, queue, tails, a, 0)
    _push(waiting, queue, tails, b, 1)
    _push(waiting, queue, tails, c, 2)
    _push(waiting, queue, tails, d, 3)


@numba.njit(inline="always")
def _hand_down(sums: Array, child: np.uint64, parent: np.uint64) -> None:
    for column in range(_LOWEST):
        sums[parent, column] += sums[child, column]
    # The lowest child is kept as 257 minus its level, so that 0 means none for both.
    sums[parent, _LOWEST] = max(sums[parent, _LOWEST], 257 - np.int64(child))
    sums[parent, _HIGHEST] = max(sums[parent, _HIGHEST], sums[child, _HIGHEST], np.int64(child))
    for column in range(9):
        sums[child, column] = 0


@numba.njit(inline="always", error_model="numpy")
def _describe(sums: Array, at: np.uint64, dark: bool, attributes: Array, node: int) -> None:
    level = np.int64(at)
    area, perimeter, x, y = float(sums[at, _A]), float(sums[at, _P]), float(sums[at, _X]), float(sums[at, _Y])
    share = 1 / area
    mu20 = max(sums[at, _XX] - x * x * share, 0.0)
    mu02 = max(sums[at, _YY] - y * y * share, 0.0)
    mu11 = sums[at, _XY] - x * y * share
    middle = (mu20 + mu02) * share / 2 + 1 / 12
    gap = np.sqrt((mu20 - mu02) ** 2 / 4 + mu11 * mu11) * share
    mean_axis = np.sqrt((middle + gap) * (middle - gap))
    lowest = 257 - sums[at, _LOWEST] if sums[at, _LOWEST] else level
    attributes[node, 0] = area
    attributes[node, 1] = perimeter
    attributes[node, 2] = 256 - level if dark else level - 1
    attributes[node, 3] = 256 - lowest if dark else lowest - 1
    attributes[node, 4] = max(sums[at, _HIGHEST] - level, 0)
    attributes[node, 5] = (mu20 + mu02) * share * share
    attributes[node, 6] = perimeter * perimeter * share * (1 / (4 * np.pi))
    attributes[node, 7] = (middle + gap) / mean_axis
    attributes[node, 8] = 4 * np.pi * mean_axis * share
    attributes[node, 9] = perimeter * perimeter / (16 * np.pi**2 * middle)
    attributes[node, 10] = mu20
    attributes[node, 11] = mu02
    attributes[node, 12] = mu11
    attributes[node, 13] = mu11 * share * share


@numba.njit(cache=True, nogil=True)
def _sum_from_root(parents: Array, values: Array) -> Array:
    for node in range(len(parents) - 2, -1, -1):
        values[node] += values[parents[node]]
    return values
