"""Names for the kinds of array that pass between the layers."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Pixels: TypeAlias = NDArray[Any]  # uint8 (H, W, 3), sRGB
Mask: TypeAlias = NDArray[Any]  # bool (H, W)
