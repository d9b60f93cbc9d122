"""Which faults come, and in what order. All follows from the seed."""

import random
from collections import Counter
from dataclasses import dataclass

from proctor_operator.runs.lanes import OUTAGE_TRIES
from tests.chaos.conditions import CONDITIONS, Condition
from tests.chaos.strikes import LOST, STRIKES, Strike, Via
from tests.chaos.workload import MISBEHAVIOURS

# The smallest size that holds every fault.
FULL_SIZE = len(CONDITIONS) + sum(strike.via == Via.ALONE for strike in STRIKES.values())
USUAL_SIZE = FULL_SIZE + 4


@dataclass(frozen=True)
class Round:
    strike: Strike
    condition: Condition | None = None

    @classmethod
    def of(cls, strike, condition=None):
        return cls(STRIKES[strike], condition and CONDITIONS[condition])

    def __str__(self):
        return f"{self.strike.name} under {self.condition.name}" if self.condition else self.strike.name


@dataclass(frozen=True)
class Schedule:
    rounds: list[Round]
    misbehaviours: list[str]
    has_all_milestones: bool  # without, the only one is the scorer's death
    parallelism: int

    @property
    def plain_tasks(self):
        """One for each round that finishes an attempt, and enough more that a free place is always filled."""
        return sum(round_.strike.outcome != LOST for round_ in self.rounds) + self.parallelism


def of(rounds, parallelism=4):
    """Just these rounds, each given as STRIKE or STRIKE:CONDITION."""
    return Schedule([Round.of(*text.split(":")[:2]) for text in rounds], [], False, parallelism)


def draw(seed, size):
    """`size` rounds, each of a strike under a condition. A smaller size takes fewer misbehaving agents too."""
    chance = random.Random(seed)
    while not _is_sound(rounds := _deal(chance, max(size, FULL_SIZE))):
        pass
    misbehaviours = chance.sample(list(MISBEHAVIOURS), min(len(MISBEHAVIOURS), size // 2))
    return Schedule(rounds[:size], misbehaviours, has_all_milestones=True, parallelism=4)


def _deal(chance, size):
    rounds = [Round(strike) for strike in STRIKES.values() if strike.via == Via.ALONE]
    conditions = chance.sample(list(CONDITIONS.values()), len(CONDITIONS))
    conditions += chance.choices(conditions, k=size - FULL_SIZE)
    used = Counter()
    for condition in sorted(conditions, key=lambda condition: len(condition.suits)):
        fitting = [strike for strike in STRIKES.values() if strike.via in condition.suits]
        strike = min(fitting, key=lambda strike: (used[strike.name], chance.random()))
        used[strike.name] += 1
        rounds.append(Round(strike, condition))
    return _spread(chance, rounds)


def _spread(chance, rounds):
    """Lost tries lie evenly among the others. Many in a row count as an outage, and the run would pause."""
    chance.shuffle(rounds)
    kinds = [[item for item in rounds if (item.strike.outcome == LOST) == is_lost] for is_lost in (True, False)]
    places = [((place + chance.random()) / len(kind), item) for kind in kinds for place, item in enumerate(kind)]
    return [item for _, item in sorted(places, key=lambda pair: pair[0])]


def _is_sound(rounds):
    losses = "".join("x" if round_.strike.outcome == LOST else "." for round_ in rounds)
    return {round_.strike.name for round_ in rounds} == set(STRIKES) and "x" * (OUTAGE_TRIES - 1) not in losses
