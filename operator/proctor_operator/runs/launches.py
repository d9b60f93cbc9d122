"""Decides which Pods to start, and says what holds a run back. No I/O."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import datetime

from proctor_api.ledger.failures import NO_ANSWER
from proctor_api.ledger.records import Outcome
from proctor_api.plans.plan import FollowUpKind, WorkId
from proctor_api.resources.run import EvalRunSpec
from proctor_operator.pods.view import PodView
from proctor_operator.runs import budget
from proctor_operator.runs.lanes import Ending, Lane
from proctor_operator.runs.progress import Progress
from proctor_operator.runs.traffic import Traffic
from proctor_operator.states import Health, State


def work_to_launch(progress: Progress, spec: EvalRunSpec, now: datetime, traffic: Traffic) -> Iterator[WorkId]:
    """Marks each as active before it is yielded."""
    if spec.suspend or (spec.budget and budget.cannot_count(progress)):
        return
    progress.advance_to(now)
    is_held = bool(progress.holds.attempts)
    lanes = [lane for lane in progress.lanes.values() if lane.id.kind or not is_held]
    # While another variant shows that it works, its share stays free, or it would start far behind.
    is_one_starting = any(lane.id.kind is None and lane.due and not (lane.is_proven or lane.fault) for lane in lanes)
    share = max(1, spec.parallelism // len(progress.plan.variants)) if is_one_starting else spec.parallelism
    rooms = [(lane, _room_for(lane, share, now)) for lane in lanes if lane.due]
    outlook = None
    while len(progress.active) < spec.parallelism:
        candidates = [due for lane, room in rooms if lane.active < room and (due := progress.first_due(lane))]
        in_line = (work for _, work in sorted(candidates, key=lambda due: due[0]))
        if (work := next(filter(traffic.has_room, in_line), None)) is None:
            return
        if spec.budget:
            outlook = outlook or budget.Outlook(progress, spec.budget)
            if not outlook.affords(progress.lane_of(work)):
                traffic.pass_up(work)
                return
        traffic.take(work)
        progress.activate(work)
        yield work


def _room_for(lane: Lane, share: int, now: datetime) -> int:
    if any(until and now < until for until in (lane.retry_at, lane.limited_until)):
        return 0
    if not lane.is_proven:
        return 1
    return min(share, (lane.agent and lane.agent.spec.max_concurrency) or share)


def _held_by(ending: Ending, progress: Progress) -> State:
    lane = progress.lane_of(ending.work).id
    if ending.outcome == Outcome.INFRASTRUCTURE_ERROR:
        who = {FollowUpKind.REVIEW: "The judge ", FollowUpKind.REGRADE: "Regrading ", None: ""}[lane.kind]
        pause = f"{who}{lane.name} keeps losing tries, so it has one Pod at a time until that works."
        if ending.cause == NO_ANSWER:
            return State(Health.STALLED, "NoAnswer", f"{pause} {ending.work}: {ending.message}")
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


def running_state(
    progress: Progress, spec: EvalRunSpec, pods: Collection[PodView], refusal: State | None, throttled: State | None
) -> State:
    if spec.suspend:
        message = f"{_under_way(progress)} Set spec.suspend to false to go on."
        return State(Health.SUSPENDED, "Suspended", message)
    if spec.budget and (problem := budget.cannot_count(progress) or budget.exhausted(progress, spec.budget)):
        return problem
    if hold := refusal or progress.holds.state():
        return hold
    # A lane that has nothing left to do holds nothing back.
    faults = (lane.fault for lane in progress.lanes.values() if lane.fault and lane.open)
    if fault := next(faults, None):
        return _held_by(fault, progress)
    if progress.blocked and not any(pod.has_started for pod in pods):
        return _held_by(next(iter(progress.blocked.values())), progress)
    if throttled:
        return replace(throttled, message=f"{_under_way(progress)} {throttled.message}")
    hold_up = next((pod.hold_up for pod in pods if not pod.has_started and pod.hold_up), "")
    return State(Health.RECONCILING, "Running", f"{_under_way(progress)} {hold_up}".strip())
