"""What becomes of a schedule's ticks, as a pure function of its spec, its runs and the time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice, takewhile

from proctor_api.resources.cron import Cron
from proctor_api.resources.run_status import Phase
from proctor_api.resources.schedule import ConcurrencyPolicy, EvalScheduleSpec, EvalScheduleStatus
from proctor_operator.schedules.runs import RunView

# Counting every minute of a year's outage would hold up all other work for seconds.
MISSED_COUNT_LIMIT = 10_000


@dataclass(frozen=True)
class Decision:
    pending: datetime  # the first tick that is still open, before `start` has had its run
    missed: int = 0
    start: datetime | None = None
    delete: Sequence[RunView] = ()  # before the start
    waits_for: RunView | None = None


def first_open_tick(cron: Cron, status: EvalScheduleStatus, created_at: datetime, now: datetime) -> datetime:
    tick = status.next_schedule_time
    if tick is None or status.observed_schedule != str(cron):
        # A new expression, or the end of a suspension, looks only ahead: an edit must not start a paid run by surprise.
        tick = cron.next_after(created_at if status.observed_generation < 0 else now)
    served = status.last_schedule_time
    return cron.next_after(served) if served and served >= tick else tick


def decide(spec: EvalScheduleSpec, cron: Cron, pending: datetime, runs: Sequence[RunView], now: datetime) -> Decision:
    if now < pending:
        return Decision(pending)
    due = cron.latest(pending, now)
    overtaken = takewhile(lambda tick: tick <= due, cron.ticks_after(pending))
    missed = sum(1 for _ in islice(overtaken, MISSED_COUNT_LIMIT))
    if spec.starting_deadline_seconds and now - due > timedelta(seconds=spec.starting_deadline_seconds):
        return Decision(cron.next_after(due), missed + 1)

    active = [run for run in runs if not run.has_ended]
    delete = [run for run in active if _gives_way(run, spec.concurrency_policy)]
    staying = [run for run in active if run not in delete]
    if staying and spec.concurrency_policy != ConcurrencyPolicy.ALLOW:
        return Decision(due, missed, waits_for=max(staying, key=lambda run: run.needs_a_person))
    return Decision(due, missed, start=due, delete=delete)


def _gives_way(run: RunView, policy: ConcurrencyPolicy) -> bool:
    # What a person started or is repairing is theirs to end.
    if run.tick is None or run.has_repairs:
        return False
    # It has spent nothing, and if its template was at fault, no correction could ever reach it.
    if run.needs_a_person and run.evidence is None:
        return True
    return policy == ConcurrencyPolicy.REPLACE and run.phase != Phase.SCORING
