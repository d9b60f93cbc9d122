"""How often the intervals hold.

`python -m tests.unit.scorer.scoring.simulation` prints the table in docs/scoring.md.
"""

from typing import NamedTuple

import numpy as np

from proctor_scorer.scoring.intervals import Stratum, difference_interval, score_interval

SUITES = ((40,), (15, 9, 16), (113, 66, 124))
LEVELS = (0.2, 0.5, 0.8)
ATTEMPTS = 3
# A task's chance of a pass follows a beta distribution this U-shaped, so that most are 0 of 3 or 3 of 3.
CONCENTRATION = 0.4
OFFSETS = (0, -0.1, 0.1)  # of each benchmark from the level
OWN_SHARE = 0.5  # of the tasks, on which a second variant has a chance of its own
GAP = 0.05  # by which the better variant is ahead


class Rates(NamedTuple):
    all_or_nothing: float
    index_covered: float
    difference_covered: float
    twins_told_apart: float  # with the same chance on every task
    equals_told_apart: float  # as good on the whole, but on other tasks


def simulate(sizes, level, runs, seed=1):
    random = np.random.default_rng(seed)

    def chances(mean, size):
        return random.beta(mean * CONCENTRATION, (1 - mean) * CONCENTRATION, (runs, size))

    def scores(chance):
        return random.binomial(ATTEMPTS, chance) / ATTEMPTS

    first, to_twin, to_equal, to_worse = [], [], [], []
    for size, offset in zip(sizes, OFFSETS, strict=False):
        mean = level + offset
        chance, is_own = chances(mean, size), random.random((runs, size)) < OWN_SHARE
        # It is worse only on its own tasks, and by enough there to make the gap.
        worse = chances(mean, size) * (1 - GAP / OWN_SHARE / mean)
        first.append(scores(chance))
        to_twin.append(first[-1] - scores(chance))
        to_equal.append(first[-1] - scores(np.where(is_own, chances(mean, size), chance)))
        to_worse.append(first[-1] - scores(np.where(is_own, worse, chance)))

    def covered(interval, benchmarks, truth):
        estimates = (interval([Stratum(1, tasks[run].tolist()) for tasks in benchmarks]) for run in range(runs))
        return sum(estimate.low <= truth <= estimate.high for estimate in estimates) / runs

    return Rates(
        all_or_nothing=float(np.isin(np.hstack(first), (0, 1)).mean()),
        index_covered=covered(score_interval, first, level),
        difference_covered=covered(difference_interval, to_worse, GAP),
        twins_told_apart=1 - covered(difference_interval, to_twin, 0),
        equals_told_apart=1 - covered(difference_interval, to_equal, 0),
    )


if __name__ == "__main__":
    for sizes in SUITES:
        for level in LEVELS:
            rates = " | ".join(f"{rate:.1%}" for rate in simulate(sizes, level, runs=10_000))
            print(f"| {' + '.join(map(str, sizes))} | {level:.0%} | {rates} |")
