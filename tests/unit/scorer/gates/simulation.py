"""How often the regression gate is right.

`python -m tests.unit.scorer.gates.simulation` prints the table in docs/gates.md.
"""

import numpy as np

from proctor_api.ledger.records import Outcome
from proctor_api.resources.gates import Regression, Verdict
from proctor_scorer.attempts import Attempt, Benchmark, Try, Variant
from proctor_scorer.gates.baseline import Pool
from proctor_scorer.gates.verdicts import Checks
from proctor_scorer.scoring.scores import Scored
from tests.support.builders import RUN
from tests.unit.scorer.scoring.simulation import CONCENTRATION

LEVEL = 0.6
DROPS = (0, 0.02, 0.05, 0.1, 0.2, 0.3)
# Tasks, attempts at each, and how U-shaped the tasks' chances are. At 4, most tasks go either way.
SHAPES = (
    (10, 3, CONCENTRATION),
    (40, 1, CONCENTRATION),
    (40, 3, CONCENTRATION),
    (100, 3, CONCENTRATION),
    (300, 3, CONCENTRATION),
    (100, 3, 4),
    (300, 3, 4),
)
REGRESSION = Regression()
_TRIES = [Try(Outcome.GRADED, reward=reward) for reward in (0, 1)]


def _night(random, chances, attempts):
    passes = random.random((len(chances), attempts)) < chances[:, None]
    made = [Attempt("bench", str(task), "", _TRIES[won]) for task, own in enumerate(passes.tolist()) for won in own]
    benchmark = Benchmark("bench", dict.fromkeys(map(str, range(len(chances))), "digest"), len(chances))
    return Scored(Variant("agent", "digest", "agent", [benchmark], made))


def _is_regressed(night, good):
    pool = Pool(night)
    for earlier in good[-REGRESSION.last_runs :]:
        pool.add(earlier)
    return Checks(night).regression(REGRESSION, pool.baseline([RUN] if good else [])).verdict == Verdict.REGRESSED


def share_regressed(tasks, attempts, concentration, drops, series, nights=20, seed=1):
    """For each drop, which takes the same share from every task's chance.

    The baseline is the gate's own: the last nights of the unchanged agent that it passed.
    """
    random, regressed = np.random.default_rng(seed), np.zeros(len(drops))
    for _ in range(series):
        chances = random.beta(LEVEL * concentration, (1 - LEVEL) * concentration, tasks)
        good = [_night(random, chances, attempts) for _ in range(REGRESSION.last_runs)]
        for _ in range(nights):
            tonight = [_night(random, chances * max(0, 1 - drop / chances.mean()), attempts) for drop in drops]
            verdicts = [_is_regressed(night, good) for night in tonight]
            regressed += verdicts
            good += [] if verdicts[0] else tonight[:1]
    return regressed / (series * nights)


if __name__ == "__main__":
    for shape in SHAPES:
        shares = " | ".join(f"{share:.1%}" for share in share_regressed(*shape, DROPS, series=50))
        print(f"| {shape[0]} x {shape[1]}, {shape[2]} | {shares} |", flush=True)
