"""95% intervals, with the task as the unit and benchmarks as strata. docs/scoring.md gives the formulas.

They are closed forms over exact sums, so neither a seed nor the order of the tasks can move a digit.
"""

from collections.abc import Sequence
from math import fsum, sqrt
from statistics import NormalDist
from typing import NamedTuple

from proctor_api.results import Estimate

_Z = NormalDist().inv_cdf(0.975)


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
    centre = (count * value + _Z**2 / 2) / (count + _Z**2)
    reach = _Z * sqrt(max(0, count * value * (1 - value)) + _Z**2 / 4) / (count + _Z**2)
    return _around(value, centre, reach, lowest=0)


def difference_interval(strata: Sequence[Stratum]) -> Estimate:
    """Bonett and Price's interval for paired scores, which adds one task won and one lost."""
    if not strata or not all(stratum.values for stratum in strata):
        return Estimate()
    value, variance, tasks = _summarise(strata, widest_variance=1)
    centre = value * tasks / (tasks + 2)
    mean_square = (tasks * (tasks * variance + value**2) + 2) / (tasks + 2)
    return _around(value, centre, _Z * sqrt((mean_square - centre**2) / (tasks + 2)), lowest=-1)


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


def _around(value: float, centre: float, reach: float, lowest: float) -> Estimate:
    low, high = max(lowest, centre - reach), min(1, centre + reach)
    return Estimate(value=value, low=min(value, low), high=max(value, high))
