"""A lane is the work that depends on one model: a variant's tries, a judge's reviews, or a benchmark's regrades."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple, Self

from proctor_api.evidence.metering import REMEDIES
from proctor_api.ledger.failures import BUDGET_EXHAUSTED, NO_ANSWER, TESTS_NOT_RUN, WRONG_ARCHITECTURE
from proctor_api.ledger.imposed_limits import LIMIT_IMPOSED
from proctor_api.ledger.records import Outcome, Record
from proctor_api.ledger.rewards import AMBIGUOUS_REWARD
from proctor_api.plans.plan import AttemptId, FollowUpKind, Plan, TryId, WorkId
from proctor_api.plans.variants import PlannedVariant
from proctor_operator.pods.faults import EVICTED_AT_START, IMAGE_MISSING, PULL_RATE_LIMITED, RUNNER_LATE, UNSCHEDULABLE
from proctor_operator.runs.spending.costs import Costs
from proctor_operator.runs.standing import counted_outcome
from proctor_operator.states import back_off

# So many lost tries in a row are an outage, which would otherwise turn the whole queue into zeros.
OUTAGE_TRIES = 5
# A limit that only a long conversation meets is paid for at each look, so those looks become rare.
LONGEST_PAID_PAUSE_SECONDS = 6 * 3600
_OF_ONE_TASK = (IMAGE_MISSING, EVICTED_AT_START, WRONG_ARCHITECTURE, PULL_RATE_LIMITED)


class LaneId(NamedTuple):
    kind: FollowUpKind | None
    name: str


def lane_of(plan: Plan, work: WorkId) -> LaneId:
    if isinstance(work, TryId):
        return LaneId(None, work.attempt.variant)
    judge = plan.agent_of(work)
    return LaneId(work.kind, judge.name if judge else work.attempt.benchmark)


class Ending(NamedTuple):
    """What a lane needs of a record."""

    work: WorkId
    outcome: Outcome
    cause: str | None
    message: str
    at: datetime
    spend_usd: float | None
    crashed_unheard: bool
    choices: Mapping[str, float]  # the numbers of an ambiguous reward

    @property
    def is_paid_stall(self) -> bool:
        """Whether the provider stopped the try for a lasting reason, after it had been paid."""
        is_lasting = self.outcome == Outcome.CONFIGURATION_ERROR and self.cause in (*REMEDIES, NO_ANSWER)
        return is_lasting and bool(self.spend_usd)

    @classmethod
    def of(cls, record: Record) -> Self:
        outcome = counted_outcome(record)
        unheard = record.agent_ending == "Crashed" and not (record.spend_usd or record.usage.output_tokens)
        message = "" if outcome.is_final and record.cause != TESTS_NOT_RUN else record.message
        choices = record.rewards if record.cause == AMBIGUOUS_REWARD else {}
        return cls(
            record.work_id, outcome, record.cause, message, record.finished_at, record.spend_usd, unheard, choices
        )


@dataclass
class Lane:
    id: LaneId
    agent: PlannedVariant | None
    # Until it has shown that it works, a lane has one Pod at a time, so that a wrong key costs no more.
    is_proven: bool
    fault: Ending | None = None  # what it waits to see mended
    pauses: int = 0  # since its last finished work, and likewise
    lost_tries: int = 0
    costs: Costs = field(default_factory=Costs)
    paid_pauses: int = 0
    limited_until: datetime | None = None  # when to look again at a limit that has ended several of its tasks
    was_answered: bool = False
    had_no_answer: bool = False
    has_unknown_spend: bool = False
    open: int = 0  # attempts that wait for its work, or have a Pod for it
    active: int = 0
    due: list[tuple[int, AttemptId]] = field(default_factory=list)  # a heap, by place in the queue

    @property
    def has_model(self) -> bool:
        return self.agent is not None and self.agent.spec.model is not None

    @property
    def retry_at(self) -> datetime | None:
        if self.fault is None:
            return None
        seconds = back_off(self.pauses)
        if self.fault.is_paid_stall:
            seconds = max(seconds, back_off(2 * self.paid_pauses - 1, longest=LONGEST_PAID_PAUSE_SECONDS))
        return self.fault.at + timedelta(seconds=seconds)

    @property
    def is_unanswered(self) -> bool:
        """Whether one more try with no answer shows that the variant is at fault, and not a task."""
        return self.had_no_answer and not self.was_answered

    def note_answer(self) -> None:
        self.was_answered = True
        # The try that stalled the lane had its first answer too.
        if not (self.fault and self.fault.is_paid_stall):
            self.prove()

    def prove(self) -> None:
        self.is_proven, self.was_answered, self.fault = True, True, None

    def forgive(self) -> None:
        self.fault, self.pauses, self.paid_pauses, self.lost_tries = None, 0, 0, 0
        self.limited_until = None

    def add(self, ending: Ending) -> None:
        if ending.outcome.is_final:
            self._add_finished(ending)
        elif ending.cause == BUDGET_EXHAUSTED:
            self.costs.add_unfinished(ending.spend_usd or 0)
        elif ending.cause not in (UNSCHEDULABLE, RUNNER_LATE, LIMIT_IMPOSED):
            self._add_lost(ending)

    def _add_finished(self, ending: Ending) -> None:
        self.forgive()
        # An agent that crashed before it reached its model shows neither that the key works nor what it costs.
        if self.has_model and ending.crashed_unheard:
            return
        self.prove()
        if ending.spend_usd is not None:
            self.costs.add(ending.spend_usd)
        elif self.has_model and ending.outcome == Outcome.GRADED:
            self.has_unknown_spend = True

    def _add_lost(self, ending: Ending) -> None:
        self.lost_tries += 1
        self.had_no_answer |= ending.cause == NO_ANSWER
        concerns_every_task = ending.outcome == Outcome.CONFIGURATION_ERROR and ending.cause not in _OF_ONE_TASK
        if concerns_every_task or self.lost_tries >= OUTAGE_TRIES:
            # The tries that were under way together count as one failure.
            if self.retry_at is None or ending.at >= self.retry_at:
                self.pauses += 1
                self.paid_pauses += ending.is_paid_stall
            self.is_proven, self.fault = False, ending


def lanes_of(plan: Plan) -> dict[LaneId, Lane]:
    agents: dict[LaneId, PlannedVariant | None] = {LaneId(None, variant.name): variant for variant in plan.variants}
    agents |= {LaneId(FollowUpKind.REVIEW, judge.name): judge for judge in plan.judges}
    agents |= {LaneId(FollowUpKind.REGRADE, benchmark.name): None for benchmark in plan.benchmarks}
    return {key: Lane(key, agent, is_proven=not (agent and agent.spec.model)) for key, agent in agents.items()}
