"""Turns the records of a run's attempts into attempts to score."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from proctor_api.clients.store import Objects
from proctor_api.ledger import layout
from proctor_api.ledger.annotations import Annotation
from proctor_api.ledger.failures import CANCELLED, KILLED_WHOLE
from proctor_api.ledger.follow_ups import History, judgement_in
from proctor_api.ledger.records import Outcome, Record
from proctor_api.plans.plan import AttemptId, Plan
from proctor_api.resources.run import RepairAction
from proctor_api.results.unfinished import AWAITS_A_TRY, NO_RECORD
from proctor_scorer.attempts import NO_TRAJECTORY, Attempt, Review, Try
from proctor_scorer.sources.runs.ledger import RunLedger, read_ledger

_GRADING_FIELDS = ("rewards", "rubric", "tracked_files_changed")


def read_attempt(store: Objects, plan: Plan, attempt: AttemptId) -> Attempt:
    return next(attempts_of(plan, read_ledger(store, plan, [attempt]), [attempt]))[1]


def attempts_of(plan: Plan, ledger: RunLedger, wanted: Iterable[AttemptId]) -> Iterator[tuple[AttemptId, Attempt]]:
    """One that has not finished has a `problem`."""
    annotations: dict[str, list[Annotation]] = defaultdict(list)
    for annotation in ledger.annotations:
        annotations[annotation.attempt].append(annotation)
    retries = [repair.after for repair in ledger.repairs if repair.action == RepairAction.RETRY]
    for attempt_id in wanted:
        history = ledger.histories.get(attempt_id, History())
        attempt = _attempt(plan, attempt_id, history)
        if history.regrades or history.reviews or attempt.deciding.seen.has_trajectory is False:
            attempt = _with_follow_ups(plan, attempt, history)
        tries = len(history.tries)
        if any(after.get(attempt.address, tries) < tries for after in retries):
            attempt = replace(attempt, retried=True)
        if said := [*history.annotations, *annotations.get(attempt.address, ())]:
            attempt = replace(attempt, annotations=said)
        yield attempt_id, attempt


def _attempt(plan: Plan, attempt: AttemptId, history: History) -> Attempt:
    tries = [_try(plan, record) for record in history.tries]
    # A try that a cancellation ended says nothing of the agent, and must not be the one that uses up its tries.
    ended = [try_ for try_ in tries if try_.outcome.is_final or try_.cause != CANCELLED]
    if ended:
        lost = [try_ for try_ in ended if try_.outcome == Outcome.INFRASTRUCTURE_ERROR]
        is_used_up = len(lost) >= plan.max_tries or any(try_.cause == KILLED_WHOLE for try_ in lost)
        # A retry that was cancelled may have got no further than a configuration error.
        last = lost[-1] if is_used_up else ended[-1]
        deciding = next((try_ for try_ in ended if try_.outcome.is_final), last)
        problem = None if is_used_up or deciding.outcome.is_final else AWAITS_A_TRY
    else:
        deciding, problem = Try(Outcome.INFRASTRUCTURE_ERROR, NO_RECORD), "It has no record."
    return Attempt(
        attempt.benchmark,
        attempt.task,
        f"{attempt.benchmark}/{attempt.task}/{attempt.number}",
        deciding,
        discarded=[try_ for try_ in tries if try_ is not deciding],
        problem=problem,
        address=str(attempt),
    )


def _with_follow_ups(plan: Plan, attempt: Attempt, history: History) -> Attempt:
    attempt = replace(
        attempt,
        review=_review(plan, history),
        reviews=[_try(plan, record) for record in history.reviews],
        regrades=[_try(plan, record) for record in history.regrades],
    )
    grading, first = history.grading, attempt.deciding
    if grading is None or grading.follow_up is None:
        return attempt
    # The agent's usage, time and evidence stay those of its try.
    seen = first.seen.model_copy(update={name: getattr(grading, name) for name in _GRADING_FIELDS})
    regraded = replace(first, outcome=grading.outcome, cause=grading.cause, reward=grading.reward, seen=seen)
    return replace(attempt, deciding=regraded, first_grading=first)


def _review(plan: Plan, history: History) -> Review:
    if history.tries[-1].has_trajectory is False:
        return Review(obstacle=NO_TRAJECTORY)
    if not history.reviews:
        return Review()
    last = next((record for record in reversed(history.reviews) if judgement_in(record)), history.reviews[-1])
    judgement = judgement_in(last)
    if last.cause == "NoTrajectory":
        return Review(obstacle=NO_TRAJECTORY)
    obstacle = "" if judgement else f"{last.cause or 'NoJudgement'}: {last.message}".strip(": ")
    return Review(judgement, layout.trial_folder(*last.kept_in(plan.run)), obstacle)


def _try(plan: Plan, record: Record) -> Try:
    folder = layout.trial_folder(*record.kept_in(plan.run))
    return Try(
        record.outcome,
        record.cause,
        record.reward,
        record,
        folder,
        record.evidence_complete,
        finished_at=record.finished_at,
        origin=record.origin,
    )
