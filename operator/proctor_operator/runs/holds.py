"""Holds back a run's tries while their verifiers could not grade them, since each would be paid for in vain."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from proctor_api.ledger.failures import TESTS_NOT_RUN
from proctor_api.ledger.follow_ups import Repair
from proctor_api.ledger.records import Outcome
from proctor_api.ledger.rewards import AMBIGUOUS_REWARD, reward_by_keys
from proctor_api.plans.plan import AttemptId, Plan, TryId
from proctor_api.wording import some_of
from proctor_operator.runs.lanes import Ending
from proctor_operator.states import Health, State

# How many attempts in a row, on how many tasks, show that the fault is not one task's.
FIRST_ATTEMPTS, LATER_ATTEMPTS, TASKS = 3, 10, 3


class Holds:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._task_counts = {benchmark.name: len(benchmark.tasks) for benchmark in plan.benchmarks}
        self._ambiguous: dict[AttemptId, Ending] = {}
        self._untested: dict[str, dict[AttemptId, Ending]] = defaultdict(dict)  # by benchmark, since its last grading
        self._have_graded: set[str] = set()
        self._excused: set[str] = set()

    @property
    def needs_key(self) -> bool:
        return bool(self._ambiguous)

    @property
    def attempts(self) -> list[AttemptId]:
        """Those for whose sake the run is held."""
        return [*self._ambiguous, *(attempt for streak in self._long_streaks() for attempt in streak)]

    def add(self, ending: Ending) -> None:
        """In the order of time."""
        attempt = ending.work.attempt
        if not isinstance(ending.work, TryId):
            return
        if ending.outcome == Outcome.GRADED:
            self._have_graded.add(attempt.benchmark)
            self._untested.pop(attempt.benchmark, None)
        elif ending.cause == AMBIGUOUS_REWARD and str(attempt) not in self._excused:
            self._ambiguous[attempt] = ending
        elif ending.cause == TESTS_NOT_RUN and str(attempt) not in self._excused:
            self._untested[attempt.benchmark][attempt] = ending

    def note(self, repair: Repair) -> None:
        self._excused.update(repair.excused)
        for held in (self._ambiguous, *self._untested.values()):
            for attempt in [attempt for attempt in held if str(attempt) in self._excused]:
                del held[attempt]

    def helpful(self, keys: Mapping[str, str]) -> dict[str, str]:
        """Those of the benchmarks' keys that name a number in a held attempt."""
        return {
            attempt.benchmark: key
            for attempt, ending in self._ambiguous.items()
            if (key := keys.get(attempt.benchmark)) and reward_by_keys(ending.choices, [key]) is not None
        }

    def state(self) -> State | None:
        go_on = f"`proctor regrade {self._plan.run.name} --verifiers`"
        for attempt, ending in self._ambiguous.items():
            message = (
                f"{attempt}: the verifier gave several numbers. In BenchmarkSuite {self._plan.suite}, set "
                f"scoring.rewardKey of the benchmark {attempt.benchmark} to one of these, and apply it: "
                f"{some_of(ending.choices, 12)}. This run then takes up the key, scores the finished attempts by it "
                f"and goes on. No agent runs again. To leave them as errors instead, run {go_on}."
            )
            return State(Health.STALLED, AMBIGUOUS_REWARD, message)
        for streak in self._long_streaks():
            attempt, ending = [*streak.items()][-1]
            message = (
                f"In {len(streak)} attempts in a row, the verifier of {attempt.benchmark} ran no test, so no further "
                f"agent is started. {attempt}: {ending.message} Once the verifiers can get their tools, run {go_on} "
                "to go on. If the tasks or the network wall must change, create a new EvalRun."
            )
            return State(Health.STALLED, TESTS_NOT_RUN, message)
        return None

    def _long_streaks(self) -> Sequence[Mapping[AttemptId, Ending]]:
        return [
            streak
            for name, streak in self._untested.items()
            if len(streak) >= (LATER_ATTEMPTS if name in self._have_graded else FIRST_ATTEMPTS)
            and len({attempt.task for attempt in streak}) >= min(TASKS, self._task_counts[name])
        ]
