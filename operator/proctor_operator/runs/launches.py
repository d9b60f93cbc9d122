"""Decides which tries to start, and says what holds a run back. No I/O."""

from collections import Counter
from collections.abc import Collection, Iterator
from datetime import datetime

from proctor_api.plan import TryId
from proctor_api.records import Outcome, Record
from proctor_api.resources.run import EvalRunSpec
from proctor_api.variants import PlannedVariant
from proctor_operator.pods.view import PodView
from proctor_operator.runs.planning import unpriced_models
from proctor_operator.runs.progress import Progress
from proctor_operator.states import Health, State

# Stands in for an attempt's cost until one has finished, so that a small budget is not spent many times at once.
FIRST_ESTIMATE_USD = 5.0


def tries_to_launch(progress: Progress, spec: EvalRunSpec, now: datetime) -> Iterator[TryId]:
    """Marks each as active before it is yielded."""
    if spec.suspend or budget_problem(progress, spec):
        return
    progress.advance_to(now)
    active = Counter(try_id.attempt.variant for try_id in progress.active)
    while active.total() < spec.parallelism and _is_within_budget(progress, spec, active):
        candidates = [
            due
            for variant in progress.plan.variants
            if active[variant.name] < _room_for(variant, progress, spec, now)
            and (due := progress.first_due(variant.name))
        ]
        if not candidates:
            return
        try_id = progress.next_try(min(candidates)[1])
        progress.active.add(try_id)
        active[try_id.attempt.variant] += 1
        yield try_id


def _room_for(variant: PlannedVariant, progress: Progress, spec: EvalRunSpec, now: datetime) -> int:
    state = progress.variants[variant.name]
    if state.retry_at and now < state.retry_at:
        return 0
    if not state.is_proven:
        return 1
    # While another variant shows that it works, its share stays free, or it would start far behind.
    is_another_starting = any(
        not (other.is_proven or other.fault) and other.due for other in progress.variants.values()
    )
    share = max(1, spec.parallelism // len(progress.variants)) if is_another_starting else spec.parallelism
    return min(share, variant.spec.max_concurrency or share)


def _is_within_budget(progress: Progress, spec: EvalRunSpec, active: Counter[str]) -> bool:
    if spec.budget is None:
        return True
    under_way = sum(active[variant.name] * _estimate(variant, progress) for variant in progress.plan.variants)
    return (progress.spend_usd or 0) + under_way < spec.budget.usd


def _estimate(variant: PlannedVariant, progress: Progress) -> float:
    """What one more attempt will cost: the variant's mean so far, or else its cap, or else a cautious guess."""
    state = progress.variants[variant.name]
    if state.priced_attempts:
        return state.spend_usd / state.priced_attempts
    if variant.spec.model is None and not progress.plan.verifier_prices:
        return 0
    return variant.spec.max_cost_usd or FIRST_ESTIMATE_USD


def budget_problem(progress: Progress, spec: EvalRunSpec) -> State | None:
    if spec.budget is None:
        return None
    if unpriced := unpriced_models(progress.plan):
        message = f"The plan was frozen with no price for {', '.join(unpriced)}. Remove spec.budget to go on."
        return State(Health.STALLED, "PriceMissing", message)
    if unknown := [name for name, variant in progress.variants.items() if variant.has_unknown_spend]:
        message = (
            f"An attempt of {', '.join(unknown)} has no cost, and none can be estimated. "
            "Remove spec.budget to go on without one."
        )
        return State(Health.STALLED, "SpendUnknown", message)
    if (spent := progress.spend_usd or 0) >= spec.budget.usd:
        message = (
            f"${spent:.2f} counts as spent, of a budget of ${spec.budget.usd:.2f}. Raise spec.budget.usd to go on."
        )
        return State(Health.STALLED, "BudgetExhausted", message)
    return None


def _held_by(record: Record) -> State:
    if record.outcome == Outcome.INFRASTRUCTURE_ERROR:
        pause = f"{record.variant} keeps losing tries, so it has one Pod at a time until that works."
        return State(Health.RECONCILING, "BackingOff", f"{pause} {record.try_id}: {record.cause}: {record.message}")
    message = f"{record.try_id.attempt}: {record.message} No try is used, and the run goes on once this is mended."
    return State(Health.STALLED, record.cause or "Misconfigured", message)


def running_state(progress: Progress, spec: EvalRunSpec, pods: Collection[PodView], refusal: State | None) -> State:
    if spec.suspend:
        message = f"{len(progress.active)} attempts are still under way. Set spec.suspend to false to go on."
        return State(Health.SUSPENDED, "Suspended", message)
    if problem := budget_problem(progress, spec) or refusal:
        return problem
    if fault := next((variant.fault for variant in progress.variants.values() if variant.fault), None):
        return _held_by(fault)
    if progress.blocked and not any(pod.has_started for pod in pods):
        return _held_by(next(iter(progress.blocked.values())))
    hold_up = next((pod.hold_up for pod in pods if pod.hold_up), "")
    return State(Health.RECONCILING, "Running", f"{len(progress.active)} attempts are under way. {hold_up}".strip())
