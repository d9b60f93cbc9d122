"""Decides which Pods to start, and says what holds a run back. No I/O."""

from collections.abc import Collection, Iterator
from datetime import datetime

from proctor_api.ledger.records import Outcome
from proctor_api.plans.plan import FollowUpKind, WorkId
from proctor_api.resources.run import EvalRunSpec
from proctor_operator.pods.view import PodView
from proctor_operator.runs.lanes import Ending, Lane
from proctor_operator.runs.planning import unpriced_models
from proctor_operator.runs.progress import Progress
from proctor_operator.states import Health, State

# Stands in for an attempt's cost until one has finished, so that a small budget is not spent many times at once.
FIRST_ESTIMATE_USD = 5.0


def work_to_launch(progress: Progress, spec: EvalRunSpec, now: datetime) -> Iterator[WorkId]:
    """Marks each as active before it is yielded."""
    if spec.suspend or budget_problem(progress, spec):
        return
    progress.advance_to(now)
    lanes = list(progress.lanes.values())
    # While another variant shows that it works, its share stays free, or it would start far behind.
    is_one_starting = any(lane.id.kind is None and lane.due and not (lane.is_proven or lane.fault) for lane in lanes)
    share = max(1, spec.parallelism // len(progress.plan.variants)) if is_one_starting else spec.parallelism
    rooms = [(lane, _room_for(lane, share, now)) for lane in lanes if lane.due]
    while len(progress.active) < spec.parallelism and _is_within_budget(progress, spec):
        candidates = [due for lane, room in rooms if lane.active < room and (due := progress.first_due(lane))]
        if not candidates:
            return
        _, work = min(candidates, key=lambda due: due[0])
        progress.activate(work)
        yield work


def _room_for(lane: Lane, share: int, now: datetime) -> int:
    if lane.retry_at and now < lane.retry_at:
        return 0
    if not lane.is_proven:
        return 1
    return min(share, (lane.agent and lane.agent.spec.max_concurrency) or share)


def _is_within_budget(progress: Progress, spec: EvalRunSpec) -> bool:
    if spec.budget is None:
        return True
    under_way = sum(lane.active * _estimate(lane, progress) for lane in progress.lanes.values() if lane.active)
    return (progress.tallies.spend_usd or 0) + under_way < spec.budget.usd


def _estimate(lane: Lane, progress: Progress) -> float:
    """What one more Pod will cost: the lane's mean so far, or else its cap, or else a cautious guess."""
    if lane.priced_attempts:
        return lane.spend_usd / lane.priced_attempts
    if not lane.has_model and not progress.plan.verifier_prices:
        return 0
    return (lane.agent and lane.agent.spec.max_cost_usd) or FIRST_ESTIMATE_USD


def budget_problem(progress: Progress, spec: EvalRunSpec) -> State | None:
    if spec.budget is None:
        return None
    if unpriced := unpriced_models(progress.plan):
        message = f"The plan was frozen with no price for {', '.join(unpriced)}. Remove spec.budget to go on."
        return State(Health.STALLED, "PriceMissing", message)
    if unknown := [lane.id.name for lane in progress.lanes.values() if lane.has_unknown_spend]:
        message = (
            f"An attempt of {', '.join(unknown)} has no cost, and none can be estimated. "
            "Remove spec.budget to go on without one."
        )
        return State(Health.STALLED, "SpendUnknown", message)
    if (spent := progress.tallies.spend_usd or 0) >= spec.budget.usd:
        message = (
            f"${spent:.2f} counts as spent, of a budget of ${spec.budget.usd:.2f}. Raise spec.budget.usd to go on."
        )
        return State(Health.STALLED, "BudgetExhausted", message)
    return None


def _held_by(ending: Ending, progress: Progress) -> State:
    lane = progress.lane_of(ending.work).id
    if ending.outcome == Outcome.INFRASTRUCTURE_ERROR:
        who = {FollowUpKind.REVIEW: "The judge ", FollowUpKind.REGRADE: "Regrading ", None: ""}[lane.kind]
        pause = f"{who}{lane.name} keeps losing tries, so it has one Pod at a time until that works."
        return State(Health.RECONCILING, "BackingOff", f"{pause} {ending.work}: {ending.cause}: {ending.message}")
    what = f"The {lane.kind} of {ending.work.attempt}" if lane.kind else ending.work.attempt
    message = f"{what}: {ending.message} No try is used, and the run goes on once this is mended."
    if lane.kind == FollowUpKind.REVIEW:
        message += f" If you edit AgentVariant {lane.name} to mend it, run `proctor regrade --reviews`."
    return State(Health.STALLED, ending.cause or "Misconfigured", message)


def _under_way(progress: Progress) -> str:
    follow_ups = sum(lane.active for lane in progress.lanes.values() if lane.id.kind)
    others = f" Reviews and regrades: {follow_ups}." if follow_ups else ""
    return f"Attempts under way: {len(progress.active) - follow_ups}.{others}"


def running_state(progress: Progress, spec: EvalRunSpec, pods: Collection[PodView], refusal: State | None) -> State:
    if spec.suspend:
        message = f"{_under_way(progress)} Set spec.suspend to false to go on."
        return State(Health.SUSPENDED, "Suspended", message)
    if problem := budget_problem(progress, spec) or refusal:
        return problem
    # A lane that has nothing left to do holds nothing back.
    faults = (lane.fault for lane in progress.lanes.values() if lane.fault and lane.open)
    if fault := next(faults, None):
        return _held_by(fault, progress)
    if progress.blocked and not any(pod.has_started for pod in pods):
        return _held_by(next(iter(progress.blocked.values())), progress)
    hold_up = next((pod.hold_up for pod in pods if not pod.has_started and pod.hold_up), "")
    return State(Health.RECONCILING, "Running", f"{_under_way(progress)} {hold_up}".strip())
