"""How far a run has come. It is built from the records alone, and each further one costs the same to add."""

import heapq
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from proctor_api.plan import AttemptId, Plan, TryId
from proctor_api.records import Outcome, Record, is_settled
from proctor_api.resources.run import AttemptCounts
from proctor_operator.pods.faults import IMAGE_MISSING, UNSCHEDULABLE
from proctor_operator.states import back_off

# So many lost tries in a row are an outage, which would otherwise turn the whole queue into zeros.
OUTAGE_TRIES = 5


@dataclass
class VariantProgress:
    # Until it has shown that it works, a variant has one Pod at a time, so that a wrong key costs no more.
    is_proven: bool
    fault: Record | None = None  # what it waits to see mended
    pauses: int = 0  # since its last finished attempt, and likewise
    lost_tries: int = 0
    spend_usd: float = 0
    priced_attempts: int = 0
    has_unknown_spend: bool = False
    due: list[tuple[int, AttemptId]] = field(default_factory=list)  # a heap, by place in the queue

    @property
    def retry_at(self) -> datetime | None:
        return self.fault.finished_at + timedelta(seconds=back_off(self.pauses)) if self.fault else None

    def prove(self) -> None:
        self.is_proven, self.fault = True, None

    def add_finished(self, record: Record, *, has_model: bool) -> None:
        self.fault, self.pauses, self.lost_tries = None, 0, 0
        # An agent that crashed before it reached its model shows neither that the key works nor what it costs.
        if has_model and record.agent_ending == "Crashed" and not (record.spend_usd or record.usage.output_tokens):
            return
        self.prove()
        if record.spend_usd is not None:
            self.spend_usd += record.spend_usd
            self.priced_attempts += 1
        elif has_model and record.outcome == Outcome.GRADED:
            self.has_unknown_spend = True

    def add_lost(self, record: Record) -> None:
        if record.cause == UNSCHEDULABLE:
            return
        self.lost_tries += 1
        concerns_every_task = record.outcome == Outcome.CONFIGURATION_ERROR and record.cause != IMAGE_MISSING
        if concerns_every_task or self.lost_tries >= OUTAGE_TRIES:
            # The tries that were under way together count as one failure.
            self.pauses += self.retry_at is None or record.finished_at >= self.retry_at
            self.is_proven, self.fault = False, record


class Progress:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.variants = {
            variant.name: VariantProgress(is_proven=variant.spec.model is None) for variant in plan.variants
        }
        self.spend_usd: float | None = None
        self.blocked: dict[AttemptId, Record] = {}  # by a configuration error in their last try
        self.active: set[TryId] = set()
        self._places = {attempt: place for place, attempt in enumerate(plan.attempts())}
        self._outcomes: dict[AttemptId, list[Outcome]] = {}
        self._resting: list[tuple[datetime, AttemptId]] = []  # a heap
        self._rest_ends: dict[AttemptId, datetime] = {}
        self._settled: Counter[Outcome] = Counter()
        self._records = 0
        for attempt, place in self._places.items():
            self.variants[attempt.variant].due.append((place, attempt))

    @property
    def finished(self) -> int:
        return self._settled.total()

    @property
    def is_complete(self) -> bool:
        return self.finished == len(self._places)

    @property
    def counts(self) -> AttemptCounts:
        return AttemptCounts(
            planned=len(self._places),
            active=len(self.active),
            graded=self._settled[Outcome.GRADED],
            agent_errors=self._settled[Outcome.AGENT_ERROR],
            verifier_errors=self._settled[Outcome.VERIFIER_ERROR],
            infrastructure_errors=self._settled[Outcome.INFRASTRUCTURE_ERROR],
            discarded_tries=self._records - self.finished,
        )

    def next_try(self, attempt: AttemptId) -> TryId:
        return TryId(attempt, len(self._outcomes.get(attempt, ())) + 1)

    def is_open(self, try_id: TryId) -> bool:
        """Whether this is the try that its attempt is waiting for."""
        attempt = try_id.attempt
        return attempt in self._places and try_id == self.next_try(attempt) and not self._is_settled(attempt)

    def add(self, record: Record) -> None:
        """Seeing a record twice changes nothing."""
        attempt = record.try_id.attempt
        self.active.discard(record.try_id)
        if not self.is_open(record.try_id):
            return
        outcomes = self._outcomes.setdefault(attempt, [])
        outcomes.append(record.outcome)
        self._records += 1
        self._account(record)
        self._rest_ends.pop(attempt, None)
        if self._is_settled(attempt):
            self._settled[record.outcome] += 1
        else:
            self._rest_ends[attempt] = record.finished_at + timedelta(seconds=back_off(len(outcomes)))
            heapq.heappush(self._resting, (self._rest_ends[attempt], attempt))

    def _account(self, record: Record) -> None:
        attempt, variant = record.try_id.attempt, self.variants[record.variant]
        self.blocked.pop(attempt, None)
        if record.spend_usd is not None:
            self.spend_usd = (self.spend_usd or 0) + record.spend_usd
        if record.outcome == Outcome.CONFIGURATION_ERROR:
            self.blocked[attempt] = record
        if record.outcome.is_final:
            variant.add_finished(record, has_model=self.plan.variant_of(attempt).spec.model is not None)
        else:
            variant.add_lost(record)

    def advance_to(self, now: datetime) -> None:
        """Make the attempts due whose back-off has ended."""
        while self._resting and self._resting[0][0] <= now:
            rest_end, attempt = heapq.heappop(self._resting)
            if self._rest_ends.get(attempt) == rest_end:
                del self._rest_ends[attempt]
                self.put_back(attempt)

    def put_back(self, attempt: AttemptId) -> None:
        heapq.heappush(self.variants[attempt.variant].due, (self._place(attempt), attempt))

    def first_due(self, variant: str) -> tuple[int, AttemptId] | None:
        due = self.variants[variant].due
        while due:
            place, attempt = due[0]
            is_busy = attempt in self._rest_ends or self.next_try(attempt) in self.active
            if place == self._place(attempt) and not is_busy and not self._is_settled(attempt):
                return due[0]
            heapq.heappop(due)
        return None

    def _place(self, attempt: AttemptId) -> int:
        # A new try joins the end of the queue, so that an outage takes one try from many and all from none.
        return self._places[attempt] + len(self._outcomes.get(attempt, ())) * len(self._places)

    def _is_settled(self, attempt: AttemptId) -> bool:
        return is_settled(self._outcomes.get(attempt, ()), self.plan.max_tries)
