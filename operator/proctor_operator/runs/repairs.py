"""Decides which attempts a repair takes up. It never looks at how high a reward is: that would be best-of-N."""

from collections.abc import Sequence
from datetime import datetime

from proctor_api.ledger.follow_ups import Repair
from proctor_api.ledger.records import Outcome
from proctor_api.plans.plan import Plan, TryId
from proctor_api.plans.variants import PlannedVariant
from proctor_api.resources.run import RepairAction, RepairRequest
from proctor_operator.runs.progress import Progress
from proctor_operator.runs.standing import Standing


def repair_for(
    request: RepairRequest, progress: Progress, now: datetime, *, judges: Sequence[PlannedVariant], is_cancelled: bool
) -> Repair:
    """`judges` are those that have been applied or mended since the plan was frozen."""
    plan = progress.plan.model_copy(update={"judges": [*progress.plan.judges, *judges]})
    meant = [standing for standing in progress.standings.values() if _is_meant(request, standing)]
    is_retry = request.action == RepairAction.RETRY
    meant += [item for item in progress.ended_by_limits if is_retry and isinstance(item.next_work, TryId)]
    taken = [standing for standing in meant if not is_cancelled and _is_possible(request, standing, plan)]
    is_held = bool(progress.holds.attempts) or any(standing.is_withheld for standing in progress.standings.values())
    return Repair(
        name=request.name,
        action=request.action,
        all=request.all,
        begun_at=now,
        after={str(standing.attempt): standing.count_for(request.action) for standing in taken},
        skipped=len(meant) - len(taken),
        judges=list(judges),
        # Whoever asks for a regrade says that the cause is mended, or that it may stand.
        excused=list(map(str, progress.holds.attempts)) if request.action == RepairAction.REGRADE else [],
        excused_limits=list(map(str, progress.limit_deaths.works)) if is_retry else [],
        is_early=(is_held or progress.is_held_by_limits) and not (progress.is_ready_to_score or is_cancelled),
    )


def cancellation_of_repair(progress: Progress, now: datetime) -> Repair:
    """Of the one under way. Early ones may have followed it, to end a stall."""
    repair = next(repair for repair in reversed(progress.repairs) if not (repair.is_early or repair.cancels))
    finished = {
        str(attempt): standing.finished_for(repair.action, repair.after[str(attempt)])
        for attempt, standing in progress.standings.items()
        if str(attempt) in repair.after
    }
    return Repair(
        # With the colon it is no name that the spec could hold.
        name=f"cancel:{progress.repairs[-1].name}",
        action=RepairAction.RESCORE,
        begun_at=now,
        cancels=True,
        set_aside={attempt: list(map(str, work)) for attempt, work in finished.items() if work},
    )


def _is_meant(request: RepairRequest, standing: Standing) -> bool:
    match request.action:
        case RepairAction.RETRY:
            return standing.is_finished and standing.outcome == Outcome.INFRASTRUCTURE_ERROR
        case RepairAction.REGRADE:
            return standing.outcome == Outcome.VERIFIER_ERROR or (request.all and standing.outcome == Outcome.GRADED)
        case RepairAction.REVIEW:
            return standing.needs_ruling and (request.all or standing.ruling is None)
        case RepairAction.RESCORE:
            return False


def _is_possible(request: RepairRequest, standing: Standing, plan: Plan) -> bool:
    if request.action == RepairAction.REGRADE:
        return plan.task_of(standing.attempt).is_regradable(standing.terms.rule)
    return request.action != RepairAction.REVIEW or (
        standing.has_trajectory and plan.judge_of(standing.attempt) is not None
    )
