"""A chart's axis: where a value lies on it, and which values are marked."""

import math
from collections.abc import Sequence
from typing import NamedTuple

_MOST_TICKS = 5
_SMALLEST = 1e-8
# Beyond this ratio of the highest value to the lowest, the lower ones would lie in a heap.
_LOGARITHMIC_FROM = 30


class Scale(NamedTuple):
    ticks: Sequence[float]  # the first and the last are its ends
    start: float
    end: float
    is_logarithmic: bool = False

    def at(self, value: float) -> float:
        low, high, own = (math.log10(x) if self.is_logarithmic else x for x in (self.ticks[0], self.ticks[-1], value))
        return round(self.start + (own - low) / (high - low) * (self.end - self.start), 1)


def scale_of_amounts(values: Sequence[float], start: float, end: float) -> Scale:
    lowest, highest = min(values), max(values)
    if lowest >= _SMALLEST and highest / lowest > _LOGARITHMIC_FROM:
        first, last = math.floor(math.log10(lowest)), math.ceil(math.log10(highest))
        stride = math.ceil((last - first) / _MOST_TICKS)
        return Scale([10.0**power for power in range(first, last + stride, stride)], start, end, is_logarithmic=True)
    return Scale(_round_ticks(highest if highest >= _SMALLEST else 1), start, end)


def scale_of_scores(highest: float, start: float, end: float) -> Scale:
    """Always from 0, so that a small gap looks small."""
    return Scale(_round_ticks(max(highest, 0.05)), start, end)


def _round_ticks(highest: float) -> list[float]:
    unit = 10.0 ** math.floor(math.log10(highest / _MOST_TICKS))
    step = next(unit * factor for factor in (1, 2, 5, 10, 20) if unit * factor * _MOST_TICKS >= highest)
    return [step * number for number in range(math.ceil(round(highest / step, 9)) + 1)]


def brief(amount: float) -> str:
    """A tick's value: 15k for 15,000, and never an exponent."""
    size, suffix = (1e6, "M") if amount >= 1e6 else (1e3, "k") if amount >= 1e4 else (1, "")
    return f"{amount / size:,.9f}".rstrip("0").rstrip(".") + suffix
