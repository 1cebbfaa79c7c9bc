"""Positions for a small plot over time, which the page draws as SVG."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

LEFT, RIGHT, TOP, BOTTOM = 52, 385, 12, 150


@dataclass(frozen=True)
class Chart:
    points: list[tuple[float, float, float, float]]
    """x, then y of the value and of each end of its error bar."""
    ticks: list[tuple[float, str]]
    days: tuple[date, date]


def chart(values: Sequence[tuple[date, float, float]], spread: tuple[float, float], unit: str) -> Chart | None:
    """The axis covers at least `spread`, so that noise does not look like change."""
    if len(values) < 2:
        return None
    low = min(spread[0], *(value - error for _, value, error in values))
    high = max(spread[1], *(value + error for _, value, error in values))
    first, last = values[0][0], values[-1][0]

    def y(value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (value - low) / (high - low), 1)

    def x(index: int, day: date) -> float:
        along = (day - first) / (last - first) if last > first else index / (len(values) - 1)
        return round(LEFT + 12 + (RIGHT - LEFT - 24) * along, 1)

    step = next(s for s in (0.5, 1, 2, 5, 10, 25, 50, 100, 1e3, 1e9) if (high - low) / s <= 6)
    ticks = [(y(n * step), f"{n * step:g}{unit}") for n in range(int(-(-low // step)), int(high // step) + 1)]
    return Chart([(x(i, day), y(v), y(v - e), y(v + e)) for i, (day, v, e) in enumerate(values)], ticks, (first, last))
