"""95% intervals, with the task as the unit and benchmarks as strata. docs/scoring.md gives the formulas.

Nothing is drawn at random and sums are exact, so the order of the tasks cannot move a digit.
"""

from collections.abc import Sequence
from math import fsum, sqrt
from typing import NamedTuple

from proctor_api.results.figures import Estimate
from proctor_api.stopping.paired import Z, upper_end_of_difference


class Stratum(NamedTuple):
    weight: float
    values: Sequence[float]  # one for each task


class _Summary(NamedTuple):
    mean: float
    variance: float  # of the mean
    tasks: float  # how many equally weighted tasks would be as telling


def mean(values: Sequence[float]) -> float:
    return fsum(values) / len(values)


def score_interval(strata: Sequence[Stratum]) -> Estimate:
    """Wilson's interval, on the number of pass-or-fail tasks that would give the same variance."""
    if not strata or not all(stratum.values for stratum in strata):
        return Estimate()
    value, variance, tasks = _summarise(strata, widest_variance=0.25)
    # The halves stand for two more tasks, one passed and one failed, so that equal scores never look certain.
    count = tasks * (tasks * (value * (1 - value) + variance) + 0.5) / (tasks**2 * variance + 0.5)
    centre = (count * value + Z**2 / 2) / (count + Z**2)
    reach = Z * sqrt(max(0, count * value * (1 - value)) + Z**2 / 4) / (count + Z**2)
    return Estimate(value=value, low=min(value, max(0, centre - reach)), high=max(value, min(1, centre + reach)))


def difference_interval(strata: Sequence[Stratum]) -> Estimate:
    """Tango's interval for paired outcomes, on the shares of wins and losses that would give the same variance."""
    if not strata or not all(stratum.values for stratum in strata):
        return Estimate()
    value, variance, tasks = _summarise(strata, widest_variance=1)
    decided = tasks * variance + value**2
    low, high = (upper_end_of_difference(end, decided, tasks) for end in (-value, value))
    return Estimate(value=value, low=0 - low, high=high)


def _summarise(strata: Sequence[Stratum], widest_variance: float) -> _Summary:
    total = fsum(weight for weight, _ in strata)
    means, variances, squared_shares = [], [], []
    for weight, values in strata:
        centre, count = mean(values), len(values)
        # One task says nothing of how tasks vary, so the worst is assumed.
        spread = fsum((value - centre) ** 2 for value in values) / (count - 1) if count > 1 else widest_variance
        means.append(weight * centre)
        squared_shares.append((weight / total) ** 2 / count)
        variances.append(squared_shares[-1] * spread)
    return _Summary(fsum(means) / total, fsum(variances), 1 / fsum(squared_shares))
