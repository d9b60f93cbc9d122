"""Where one attempt stands, and which Pod it needs next. It keeps little of a record, since a run has very many."""

from dataclasses import dataclass

from proctor_api.ledger.failures import CANCELLED, KILLED_WHOLE
from proctor_api.ledger.follow_ups import judgement_in
from proctor_api.ledger.grading import AGENTS_OWN, Bounds, credit_of, score_bounds, score_of
from proctor_api.ledger.records import Outcome, Record, Ruling, is_settled
from proctor_api.ledger.reused import NOT_REGRADED
from proctor_api.plans.plan import AttemptId, FollowUpId, FollowUpKind, TryId, WorkId
from proctor_api.resources.run import RepairAction
from proctor_api.resources.suite import ScoringRule

_EVERY_ACTION = frozenset(RepairAction)


@dataclass(frozen=True, slots=True)
class Terms:
    """What the plan says of a benchmark's attempts."""

    rule: ScoringRule
    max_tries: int
    needs_review: bool
    has_judge: bool


@dataclass(slots=True)
class Standing:
    attempt: AttemptId
    terms: Terms
    place: int  # in the launch order
    tries: tuple[Outcome, ...] = ()
    regrades: tuple[Outcome, ...] = ()
    reviews: tuple[Outcome, ...] = ()
    # How many of each there were at the latest repair. Only the later ones count toward maxTries.
    tries_after: int = 0
    regrades_after: int | None = None  # None while no regrade was asked for
    reviews_after: int = 0
    given_up: frozenset[RepairAction] = frozenset()  # when a repair was cancelled
    killed_whole: int = 0  # the latest try that ended so, which counts as all of maxTries
    outcome: Outcome | None = None
    score: float = 0  # before review
    has_trajectory: bool = True
    ruling: Ruling | None = None
    is_agents_own: bool = False  # the score is of the agent's own making
    cost_usd: float | None = None
    is_withheld: bool = False  # the run's question does not need it, or not yet

    @property
    def is_finished(self) -> bool:
        """Whether it needs no further try."""
        is_given_up = bool(self.tries) and RepairAction.RETRY in self.given_up
        # A retry may find that a cancelled one has paid for the attempt already.
        has_had_its_chance = bool(self.tries) and self.tries[-1].is_final
        is_used_up = self.killed_whole > self.tries_after or self._is_settled(self.tries, self.tries_after)
        return is_given_up or has_had_its_chance or is_used_up

    @property
    def needs_ruling(self) -> bool:
        return self.terms.needs_review and self.score > 0

    @property
    def can_be_reviewed(self) -> bool:
        return self.needs_ruling and self.terms.has_judge and self.has_trajectory

    @property
    def bounds(self) -> Bounds:
        score = 0 if self.ruling == Ruling.FLAGGED else self.score
        awaits_review = self.needs_ruling and self.ruling is None
        return score_bounds(score, is_agents_own=self.is_agents_own, awaits_review=awaits_review)

    @property
    def next_work(self) -> WorkId | None:
        return None if self.is_withheld else self.work_left

    @property
    def work_left(self) -> WorkId | None:
        if not self.is_finished:
            return TryId(self.attempt, len(self.tries) + 1)
        last = TryId(self.attempt, len(self.tries))
        after = None if RepairAction.REGRADE in self.given_up else self.regrades_after
        if after is not None and not self._is_settled(self.regrades, after):
            return FollowUpId(last, FollowUpKind.REGRADE, len(self.regrades) + 1)
        wants_review = self.can_be_reviewed and RepairAction.REVIEW not in self.given_up
        if wants_review and not self._is_settled(self.reviews, self.reviews_after):
            return FollowUpId(last, FollowUpKind.REVIEW, len(self.reviews) + 1)
        return None

    @property
    def setbacks(self) -> int:
        """How many Pods the work that it is waiting for has had so far."""
        work = self.next_work
        if isinstance(work, FollowUpId):
            is_review = work.kind == FollowUpKind.REVIEW
            return work.number - 1 - (self.reviews_after if is_review else self.regrades_after or 0)
        return len(self.tries) - self.tries_after

    def has_ended(self, work: WorkId) -> bool:
        if isinstance(work, TryId):
            return work.number <= len(self.tries)
        return work.number <= len(self.reviews if work.kind == FollowUpKind.REVIEW else self.regrades)

    def add(self, record: Record) -> None:
        outcome = counted_outcome(record)
        if record.follow_up is None:
            self.tries += (outcome,)
            self.has_trajectory = record.has_trajectory is not False
            self.cost_usd = record.usage.cost_usd
            if record.cause == KILLED_WHOLE:
                self.killed_whole = len(self.tries)
            if record.cause == NOT_REGRADED:
                self.regrades_after = self.regrades_after or 0
            # If the retry that it belongs to is cancelled, the attempt is still one that was lost.
            if outcome == Outcome.CONFIGURATION_ERROR and self.outcome:
                return
        elif record.follow_up.kind == FollowUpKind.REGRADE:
            self.regrades += (outcome,)
            if outcome != Outcome.GRADED:
                return
        else:
            self.reviews += (outcome,)
            if judgement := judgement_in(record):
                self.ruling = judgement.ruling
            return
        self.outcome, self.score = record.outcome, score_of(record, self.terms.rule)
        is_invalid = (
            record.outcome == Outcome.GRADED and credit_of(self.terms.rule, record.reward, record).verifier_error
        )
        self.is_agents_own = record.outcome in AGENTS_OWN and not is_invalid

    def count_for(self, action: RepairAction) -> int:
        return len({RepairAction.RETRY: self.tries, RepairAction.REGRADE: self.regrades}.get(action, self.reviews))

    def finished_for(self, action: RepairAction, after: int) -> list[WorkId]:
        """The work with a result, of a repair that took it up when `count_for` gave `after`."""
        last = TryId(self.attempt, len(self.tries))
        if action == RepairAction.RETRY:
            return [last] if self.tries[-1].is_final else []
        is_regrade = action == RepairAction.REGRADE
        kind, outcomes = (FollowUpKind.REGRADE, self.regrades) if is_regrade else (FollowUpKind.REVIEW, self.reviews)
        numbered = enumerate(outcomes[after:], after + 1)
        return [FollowUpId(last, kind, number) for number, outcome in numbered if outcome.is_final]

    def give_up(self) -> None:
        self.given_up = _EVERY_ACTION

    def reopen(self, action: RepairAction, after: int) -> None:
        # A new try or grading may be a pass, which needs its review.
        self.given_up -= {action, RepairAction.REVIEW}
        if action == RepairAction.RETRY:
            self.tries_after = after
        elif action == RepairAction.REGRADE:
            self.regrades_after = after
        elif action == RepairAction.REVIEW:
            self.reviews_after = after

    def _is_settled(self, outcomes: tuple[Outcome, ...], after: int) -> bool:
        return is_settled(outcomes[after:], self.terms.max_tries)


def counted_outcome(record: Record) -> Outcome:
    """As it counts toward maxTries. A cancelled Pod uses none, and a review without a ruling is to be repeated."""
    if record.cause == CANCELLED:
        return Outcome.CONFIGURATION_ERROR
    is_review = record.follow_up is not None and record.follow_up.kind == FollowUpKind.REVIEW
    # A verifier error is the runner's word that no review can mend what is wrong, such as a missing trajectory.
    if is_review and record.outcome in (Outcome.GRADED, Outcome.AGENT_ERROR) and judgement_in(record) is None:
        return Outcome.INFRASTRUCTURE_ERROR
    return record.outcome
