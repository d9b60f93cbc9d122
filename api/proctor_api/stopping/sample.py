"""What the first attempts of a run say of the whole run. docs/paying-less.md gives the method.

Values have a row for each variant, and a column for each of its attempts so far, in the plan's order.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

type Values = NDArray[np.float64]

# One more attempt, as far off as can be, so that a streak of equal scores never looks certain.
_DOUBT = 1
# Until there are repeats, their spread is taken to be that of all attempts. That guess weighs as much as so many.
_GUESSED_REPEATS = 10


class Seen(NamedTuple):
    """Each attempt's score lies from `low` to `high`. A cost that is not known is NaN."""

    low: Values
    high: Values
    cost: Values

    @classmethod
    def of(cls, attempts: Sequence[Sequence[tuple[float, float, float | None]]]) -> Self:
        return cls(*np.moveaxis(np.array(attempts, dtype=float), 2, 0))

    @property
    def attempts(self) -> int:
        return int(self.low.shape[1])


class Sample:
    def __init__(self, benchmarks: Sequence[str], weights: Mapping[str, float], repeats: int) -> None:
        """`benchmarks` names that of each task, in the plan's order."""
        names = sorted(set(benchmarks))
        self.tasks = len(benchmarks)
        self.size = self.tasks * repeats
        self._repeats = repeats
        self._members = np.array([[own == name for name in names] for own in benchmarks], dtype=float)
        self._sizes = self._members.sum(axis=0)
        self._shares = np.array([weights[name] for name in names]) / sum(weights[name] for name in names)
        # It takes so many attempts to have one of every benchmark.
        self.fewest = int(self._members.argmax(axis=0).max()) + 1

    @property
    def telling_tasks(self) -> float:
        """How many equally weighted tasks would be as telling."""
        return float(1 / (self._shares**2 / self._sizes).sum())

    def task_means(self, values: Values) -> Values:
        """Of the tasks that have been attempted."""
        counts = self._counts(values)
        return self._sums(values) / counts

    def over_tasks(self, means: Values) -> Values:
        members = self._members[: means.shape[1]]
        index: Values = (means @ members / members.sum(axis=0)) @ self._shares
        return index

    def index(self, values: Values) -> Values:
        return self.over_tasks(self.task_means(values))

    def error(self, values: Values, about: float | None) -> Values:
        """The standard error of `index`, as a forecast of the whole run's. It is 0 once that has been made.

        The spread is measured from `about`, the value that is to be ruled out, or else from each benchmark's mean.
        """
        counts, sums, squares = self._counts(values), self._sums(values), self._sums(values**2)
        members = self._members[: len(counts)]
        attempts, tasks = counts @ members, members.sum(axis=0)
        centre = sums @ members / attempts if about is None else about
        in_all = (squares @ members - 2 * centre * (sums @ members) + _DOUBT) / attempts + centre**2
        in_repeats = (squares - sums**2 / counts) @ members
        spread = (in_repeats + _GUESSED_REPEATS * in_all) / (attempts - tasks + _GUESSED_REPEATS)
        unknown = np.where(
            tasks < self._sizes,
            1 / attempts - 1 / (self._sizes * self._repeats),
            (1 / counts - 1 / self._repeats) @ members / self._sizes**2,
        )
        error: Values = np.sqrt((spread * unknown) @ self._shares**2)
        return error

    def _counts(self, values: Values) -> Values:
        counts: Values = self._sums(np.ones((1, values.shape[1])))[0]
        return counts

    def _sums(self, values: Values) -> Values:
        sums = values[:, : self.tasks].copy()
        for start in range(self.tasks, values.shape[1], self.tasks):
            repeat = values[:, start : start + self.tasks]
            sums[:, : repeat.shape[1]] += repeat
        return sums
