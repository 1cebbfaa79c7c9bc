import higra as hg
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage

import cutis
from cutis.features import batch_tree_attributes, max_tree, max_tree_attributes, min_tree

images = arrays(
    np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=st.sampled_from([0, 1, 7, 90, 255])
)


def assert_equals_higra(gray, connectivity, dark):
    ours = (min_tree if dark else max_tree)(gray, connectivity)
    graph = (hg.get_4_adjacency_graph if connectivity == 4 else hg.get_8_adjacency_graph)(gray.shape)
    tree, levels = (hg.component_tree_min_tree if dark else hg.component_tree_max_tree)(graph, gray)
    assert len(ours.parents) == tree.num_vertices() - gray.size
    theirs = np.zeros(len(ours.parents), int)
    theirs[ours.nodes.ravel()] = tree.parents()[: gray.size]
    assert (theirs[ours.nodes.ravel()] == tree.parents()[: gray.size]).all()
    assert (theirs[ours.parents] == tree.parents()[theirs]).all()
    edges = hg.get_4_adjacency_graph(gray.shape)
    area = hg.attribute_area(tree)
    perimeter = hg.attribute_contour_length(tree, np.full(gray.size, 4.0), np.ones(edges.num_edges()), edges)
    extreme = hg.accumulate_sequential(tree, gray.ravel(), hg.Accumulators.min if dark else hg.Accumulators.max)
    shared = {
        0: area,
        1: perimeter,
        2: levels,
        4: np.abs(extreme.astype(int) - levels),
        5: hg.attribute_moment_of_inertia(tree, hg.get_4_adjacency_graph(gray.shape)),
        6: perimeter**2 / area / (4 * np.pi),
    }
    for column, expected in shared.items():
        np.testing.assert_allclose(ours.attributes[:, column], expected[theirs], atol=1e-7)


@pytest.mark.parametrize("connectivity", [4, 8])
@pytest.mark.parametrize("dark", [False, True])
@pytest.mark.parametrize(
    "gray",
    [
        np.random.default_rng(0).integers(0, 256, (61, 47), np.uint8),
        np.random.default_rng(1).integers(0, 3, (40, 90), np.uint8),
        np.full((5, 8), 255, np.uint8),
        np.zeros((5, 8), np.uint8),
        np.full((1, 1), 17, np.uint8),
        np.arange(256, dtype=np.uint8)[None],
    ],
)
def test_equals_higra(gray, connectivity, dark):
    assert_equals_higra(gray, connectivity, dark)


@pytest.mark.parametrize("connectivity", [4, 8])
def test_equals_higra_on_real_photos(datasets, connectivity):
    for path in sorted((datasets / "infections/images").iterdir())[::80]:
        for dark in (False, True):
            assert_equals_higra(cutis.read_photo(path).pixels[..., 1].copy(), connectivity, dark)


def by_thresholding(gray, connectivity):
    structure = ndimage.generate_binary_structure(2, connectivity // 4)
    for level in np.unique(gray).tolist():
        labels, count = ndimage.label(gray >= level, structure)
        for inside in (labels == label for label in range(1, count + 1)):
            if gray[inside].min() == level:
                y, x = np.nonzero(inside)
                area = len(x)
                perimeter = sum(np.count_nonzero(np.diff(np.pad(inside, 1), axis=axis)) for axis in (0, 1))
                moments = np.cov(x, y, bias=True) * area
                minor, major = np.linalg.eigvalsh(moments / area) + 1 / 12
                above = gray[inside & (gray > level)].tolist()
                yield [
                    *(area, perimeter, level, min(above, default=level), max(above, default=level) - level),
                    moments.trace() / area**2,
                    perimeter**2 / (4 * np.pi * area),
                    np.sqrt(major / minor),
                    4 * np.pi * np.sqrt(major * minor) / area,
                    perimeter**2 / (8 * np.pi**2 * (major + minor)),
                    *(moments[0, 0], moments[1, 1], moments[0, 1], moments[0, 1] / area**2),
                ]


@given(images, st.sampled_from([4, 8]))
def test_all_fourteen_follow_their_formulas(gray, connectivity):
    def in_order(rows):
        return sorted(np.round(np.array(list(rows)) + 1e-8 * np.pi, 6).tolist())

    ours, expected = max_tree_attributes(gray, connectivity), by_thresholding(gray, connectivity)
    np.testing.assert_allclose(in_order(ours), in_order(expected), atol=2e-6)


@given(images)
def test_the_steps_add_up_to_the_image(gray):
    bright, dark = max_tree(gray), min_tree(gray)
    assert (bright.paint(bright.steps) + gray.min() == gray).all()
    assert (gray.max() - dark.paint(dark.steps) == gray).all()


def test_a_batch_keeps_its_order():
    grays = np.random.default_rng(0).integers(0, 256, (20, 9, 9), np.uint8)
    for found, gray in zip(batch_tree_attributes(grays, 8), grays, strict=True):
        assert (found == max_tree_attributes(gray, 8)).all()


@pytest.mark.parametrize("gray", [np.zeros((3, 3)), np.zeros((3, 3, 3), np.uint8), np.zeros((0, 3), np.uint8)])
def test_other_arrays_are_refused(gray):
    with pytest.raises(ValueError, match="uint8"):
        max_tree_attributes(gray)
