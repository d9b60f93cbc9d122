"""Takes a run up from its ledger, and adds to it the repairs that the spec newly asks for."""

import asyncio
from collections.abc import Sequence
from datetime import datetime

from proctor_api.clients.store import Objects, write_once
from proctor_api.ledger import layout, reader
from proctor_api.ledger.follow_ups import Repair, with_late_judges
from proctor_api.ledger.reused import read_all_reused
from proctor_api.plans.plan import Plan
from proctor_api.plans.variants import PlannedVariant
from proctor_api.resources.run import EvalRunSpec, RepairAction, RepairRequest
from proctor_api.resources.suite import BenchmarkSuiteSpec
from proctor_operator.runs.progress import Progress
from proctor_operator.runs.repairs import cancellation_of_repair, repair_for


def load_progress(store: Objects, plan: Plan) -> Progress:
    repairs = reader.read_repairs(store, plan.run)
    plan = with_late_judges(plan, repairs)
    return Progress(plan, reader.read_histories(store, plan, repairs), repairs)


def first_progress(store: Objects, plan: Plan) -> Progress:
    return Progress(plan, read_all_reused(store, plan))


def next_repair(progress: Progress, spec: EvalRunSpec) -> RepairRequest | None:
    """The ledger, and not the status, tells which have been begun."""
    begun = {repair.name for repair in progress.repairs}
    return next((request for request in spec.repairs if request.name not in begun), None)


def awaits_only_a_repair(progress: Progress, spec: EvalRunSpec) -> bool:
    """Whether the run is held, and the regrade or retry that lets it go on has been asked for and can begin."""
    begun = {repair.name for repair in progress.repairs}
    asked = {request.action for request in spec.repairs if request.name not in begun}
    # A repair may change which follow-up an attempt waits for.
    if not asked or any(lane.active for lane in progress.lanes.values() if lane.id.kind):
        return False
    return (RepairAction.REGRADE in asked and bool(progress.holds.attempts)) or (
        RepairAction.RETRY in asked and progress.is_held_by_limits
    )


async def begin_repair(
    store: Objects,
    progress: Progress,
    request: RepairRequest,
    now: datetime,
    *,
    judges: Sequence[PlannedVariant],
    is_cancelled: bool,
) -> Progress:
    ours = repair_for(request, progress, now, judges=judges, is_cancelled=is_cancelled)
    key = layout.repair(progress.plan.run, len(progress.repairs) + 1)
    repair = await asyncio.to_thread(write_once, store, key, ours)
    # It may take up tries that a cancellation had set aside.
    if repair.judges or (repair.action == RepairAction.RETRY and any(item.set_aside for item in progress.repairs)):
        progress = await asyncio.to_thread(load_progress, store, progress.plan)
        progress.forgive()
    else:
        progress.add_repair(repair)
    return progress


async def cancel_repairs(store: Objects, progress: Progress, now: datetime) -> Progress:
    ours = cancellation_of_repair(progress, now)
    key = layout.repair(progress.plan.run, len(progress.repairs) + 1)
    await asyncio.to_thread(write_once, store, key, ours)
    return await asyncio.to_thread(load_progress, store, progress.plan)


async def take_up_reward_keys(store: Objects, progress: Progress, suite: BenchmarkSuiteSpec, now: datetime) -> Progress:
    """The plan is frozen, so a key that the suite has been given since is kept in the ledger, as a repair."""
    given = {item.name: item.scoring.reward_key for item in suite.benchmarks if item.scoring.reward_key}
    if not (keys := progress.holds.helpful(given)):
        return progress
    number = len(progress.repairs) + 1
    # No name in spec.repairs has a capital.
    repair = Repair(
        name=f"rewardKey-{number}", action=RepairAction.RESCORE, begun_at=now, reward_keys=keys, is_early=True
    )
    await asyncio.to_thread(write_once, store, layout.repair(progress.plan.run, number), repair)
    return await asyncio.to_thread(load_progress, store, progress.plan)
