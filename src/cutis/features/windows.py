"""What the dense features share: their checks, and bands of rows spread over the cores."""

from collections.abc import Callable

import numpy as np

from cutis import cores
from cutis.arrays import Array, Mask

_BAND_ROWS = 256


def over_windows(
    kernel: Callable[[Array, Mask, int, int, int, Array], None],
    image: Array,
    window: int,
    mask: Mask | None,
    step: int,
    depth: int,
) -> Array:
    """Run `kernel(band, band's mask, first row, radius, step, out)` and return its float32 output.

    A kernel sees only a band with its margins, so working memory does not grow with the height.
    """
    image = np.asarray(image)
    if image.dtype != np.uint8:
        raise ValueError(f"Dense features need uint8 values, not {image.dtype}.")
    if window < 1 or window % 2 == 0 or step < 1:
        raise ValueError(f"The window must be odd and the step positive, not {window} and {step}.")
    counted = np.ones(image.shape[:2], bool) if mask is None else np.asarray(mask, bool)
    if counted.shape != image.shape[:2]:
        raise ValueError(f"The mask is {counted.shape} but the image is {image.shape[:2]}.")
    out = np.zeros((*counted[::step, ::step].shape, depth), np.float32)
    radius = min(window // 2, max(counted.shape))
    rows = max(1, min(_BAND_ROWS // step, -(-len(out) // (2 * cores.available()))))

    def band(first: int) -> None:
        top = max(first * step - radius, 0)
        part = np.s_[top : (first + rows - 1) * step + radius + 1]
        if counted[part].any():
            values, inside = np.ascontiguousarray(image[part]), np.ascontiguousarray(counted[part])
            kernel(values, inside, first * step - top, radius, step, out[first : first + rows])

    list(cores.map_ordered(band, range(0, len(out), rows)))
    return out
