"""A rectangle of whole pixels."""

from typing import NamedTuple


class Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def extent(self) -> int:
        return max(self.width, self.height)

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def window(self, side: float, frame: "Box") -> "Box":
        """A square about this box's centre, moved and then cut to stay inside `frame`."""
        width, height = min(round(side), frame.width), min(round(side), frame.height)
        x, y = self.centre
        left = min(max(round(x - width / 2), frame.left), frame.right - width)
        top = min(max(round(y - height / 2), frame.top), frame.bottom - height)
        return Box(left, top, left + width, top + height)
