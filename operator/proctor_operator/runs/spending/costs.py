"""What a lane's Pods have cost, and from that what those under way will yet cost. No I/O."""

import math
from dataclasses import dataclass
from typing import NamedTuple

# Stands in for an attempt's cost until one has finished, so that a small budget is not spent many times at once.
FIRST_ESTIMATE_USD = 5.0
# Until costs show how they vary, their standard deviation is taken to be their mean, with the weight of so many Pods.
_PRIOR_PODS = 1
_DEVIATIONS = 2


class Estimate(NamedTuple):
    usd: float
    margin_usd: float = 0  # by which it is seldom passed


@dataclass
class Costs:
    count: int = 0
    total_usd: float = 0
    squares: float = 0

    @property
    def mean_usd(self) -> float:
        return self.total_usd / self.count if self.count else 0

    def add(self, usd: float) -> None:
        self.count += 1
        self.total_usd += usd
        self.squares += usd * usd

    def add_unfinished(self, usd: float) -> None:
        """Work that was cut at no particular point had, on average, as much again to go."""
        if 2 * usd > self.mean_usd:
            self.add(2 * usd)

    def yet_to_spend(self, pods: int, spent_usd: float, cap_usd: float | None) -> Estimate:
        """For so many Pods under way, which have spent so much between them."""
        capped = math.inf if cap_usd is None else max(pods * cap_usd - spent_usd, 0)
        if not self.count:
            guess = max(pods * FIRST_ESTIMATE_USD - spent_usd, spent_usd)
            return Estimate(guess, guess) if cap_usd is None else Estimate(capped)
        # Cheap attempts end first, so the mean of those that have ended is too low while others are under way.
        each = (self.total_usd + spent_usd) / self.count
        scatter = max(self.squares - self.total_usd * self.mean_usd, 0)
        variance = (scatter + _PRIOR_PODS * each**2) / (self.count - 1 + _PRIOR_PODS)
        # Each Pod varies by itself, and all share the error of the mean.
        margin = _DEVIATIONS * math.sqrt(variance * (pods + pods**2 / self.count))
        usd = min(pods * each, capped)
        return Estimate(usd, min(margin, capped - usd))
