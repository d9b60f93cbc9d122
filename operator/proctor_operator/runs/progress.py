"""How far a run has come. It is built from the records alone, and each further one costs the same to add."""

import heapq
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from proctor_api.plan import AttemptId, Plan, TryId
from proctor_api.records import Outcome, Record, is_settled
from proctor_api.resources.run import AttemptCounts
from proctor_operator.pods.faults import UNSCHEDULABLE
from proctor_operator.states import back_off


@dataclass
class VariantProgress:
    # Until its model has answered, a variant has one Pod at a time, so that a wrong key costs no more.
    is_proven: bool
    fault: Record | None = None  # the configuration error that it waits to see mended
    faults_in_a_row: int = 0
    spend_usd: float = 0
    priced_attempts: int = 0
    due: list[tuple[int, AttemptId]] = field(default_factory=list)  # a heap, by place in the plan

    @property
    def retry_at(self) -> datetime | None:
        return self.fault.finished_at + timedelta(seconds=back_off(self.faults_in_a_row)) if self.fault else None

    def prove(self) -> None:
        self.is_proven, self.fault, self.faults_in_a_row = True, None, 0


class Progress:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.variants = {
            variant.name: VariantProgress(is_proven=not variant.spec.model or bool(variant.spec.model.direct))
            for variant in plan.variants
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
        variant = self.variants[record.variant]
        self.blocked.pop(record.try_id.attempt, None)
        if record.spend_usd is not None:
            self.spend_usd = (self.spend_usd or 0) + record.spend_usd
        if record.outcome.is_final:
            variant.prove()
            if record.spend_usd is not None:
                variant.spend_usd += record.spend_usd
                variant.priced_attempts += 1
        elif record.outcome == Outcome.CONFIGURATION_ERROR:
            self.blocked[record.try_id.attempt] = record
            if record.cause != UNSCHEDULABLE:
                # The tries that were under way together count as one failure.
                is_repeat = variant.retry_at is not None and record.finished_at < variant.retry_at
                variant.is_proven, variant.fault = False, record
                variant.faults_in_a_row += not is_repeat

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
        # One that the configuration blocks goes last, so that it cannot keep the others from showing that they work.
        blocked_tries = len(self._outcomes[attempt]) if attempt in self.blocked else 0
        return self._places[attempt] + blocked_tries * len(self._places)

    def _is_settled(self, attempt: AttemptId) -> bool:
        return is_settled(self._outcomes.get(attempt, ()), self.plan.max_tries)
