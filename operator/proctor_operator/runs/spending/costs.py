"""What a lane's Pods have cost, from which the next one's cost is estimated. No I/O."""

from dataclasses import dataclass


@dataclass
class Costs:
    count: int = 0
    total_usd: float = 0
    squares: float = 0

    @property
    def mean_usd(self) -> float:
        return self.total_usd / self.count if self.count else 0

    @property
    def variance(self) -> float:
        return max(self.squares / self.count - self.mean_usd**2, 0) if self.count else 0

    def add(self, usd: float) -> None:
        self.count += 1
        self.total_usd += usd
        self.squares += usd * usd

    def add_unfinished(self, usd: float) -> None:
        """Work that was cut at no particular point had, on average, as much again to go."""
        if 2 * usd > self.mean_usd:
            self.add(2 * usd)
