"""What `proctor watch` says of a run, from its status alone. No I/O."""

from collections import Counter, deque
from datetime import datetime

from proctor_api.resources.run_status import EvalRunStatus, Phase, VariantCounts
from proctor_api.wording import counted, dollars, percent, some_of
from proctor_cli.cluster.target import as_options
from proctor_cli.runs.evalruns import EvalRun
from proctor_cli.ui.terminal import one_line

_RESUME_OPTIONS = {"Suspended": "", "BudgetExhausted": " --budget USD"}
_CAUSES_SHOWN = 4
_FINISHES_FOR_A_PACE = 3
_FINISHES_KEPT = 500


def rows_of(run: EvalRun) -> list[VariantCounts]:
    """An operator of the first release gives only the totals."""
    counts = run.status.attempts
    if run.status.variants or counts is None:
        return run.status.variants or []
    ended = counts.graded + counts.agent_errors + counts.verifier_errors + counts.infrastructure_errors
    return [
        VariantCounts(
            name="all", planned=counts.planned, active=counts.active, finished=ended, spend_usd=run.status.spend_usd
        )
    ]


class Pace:
    """Estimates the time left: from the attempts that it saw finish, and until then from the run's start."""

    def __init__(self) -> None:
        self._seen: deque[tuple[datetime, int]] = deque(maxlen=_FINISHES_KEPT)

    def seconds_left(self, run: EvalRun, now: datetime) -> float | None:
        rows = rows_of(run)
        finished, planned = sum(row.finished for row in rows), sum(row.planned for row in rows)
        if run.status.phase != Phase.RUNNING or (self._seen and finished < self._seen[-1][1]):
            self._seen.clear()
            return None
        if not self._seen or finished > self._seen[-1][1]:
            self._seen.append((now, finished))
        since, before = self._seen[0]
        # Attempts that began together end together, so less than a full round says nothing.
        enough = max(_FINISHES_FOR_A_PACE, sum(row.active for row in rows))
        if finished - before < enough and run.status.started_at and not run.spec.get("repairs"):
            since, before = run.status.started_at, 0
        if finished - before < enough or finished == planned:
            return None
        return (planned - finished) * max((now - since).total_seconds(), 0) / (finished - before)


def duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if seconds < 59.5:
        return f"{max(seconds, 0):.0f} s"
    return f"{minutes} min" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def phase_of(run: EvalRun) -> str:
    if not run.is_current and run.status.phase:
        return "Edited"
    return run.status.phase or Phase.PENDING


def totals(run: EvalRun) -> list[str]:
    status, parts = run.status, []
    if rows := rows_of(run):
        parts.append(f"{sum(row.finished for row in rows):,}/{sum(row.planned for row in rows):,} attempts")
    budget = run.spec.get("budget", {}).get("usd")
    if status.spend_usd is not None:
        parts.append(dollars(status.spend_usd) + " spent" + ("" if budget is None else f" of {dollars(budget)}"))
    elif budget is not None:
        parts.append(f"budget {dollars(budget)}")
    return parts


def time_left(seconds: float | None) -> list[str]:
    return [] if seconds is None else [f"about {duration(seconds)} left"]


def state_of(run: EvalRun) -> str:
    """What it is doing, or what holds it up and the remedy."""
    ready = run.condition("Ready")
    if ready is None or not run.is_current:
        return "Waiting for the operator."
    message = one_line(ready.message)
    if (options := _RESUME_OPTIONS.get(ready.reason)) is not None:
        message += f" Or: proctor resume {run.name}{as_options(run.namespace)}{options}"
    return message if ready.reason == run.status.phase or ready.status == "True" else f"{ready.reason}: {message}"


def remarks(status: EvalRunStatus) -> list[str]:
    lines = []
    causes: Counter[tuple[bool, str]] = Counter()
    for variant in status.variants or ():
        for tries in (tries for tries in variant.tries if tries.outcome != "Graded"):
            causes[tries.outcome in ("AgentError", "VerifierError"), tries.cause] += tries.count
    for is_final, title in ((True, "Tries that erred"), (False, "Tries lost")):
        named = [f"{count:,} {cause}" for (kind, cause), count in causes.most_common() if kind == is_final]
        if named:
            lines.append(f"{title}: {', '.join(named[:_CAUSES_SHOWN])}{', …' * (len(named) > _CAUSES_SHOWN)}")
    if stopped := {row.name: row.saved for row in status.variants or () if row.saved}:
        lines.append(f"Stopped early, which saves {counted(sum(stopped.values()), 'attempt')}: {some_of(stopped)}")
    # Not from the tries, since a regrade mends an error, and an attempt that loses all its tries becomes one.
    counts = status.attempts
    if counts and (errors := counts.agent_errors + counts.verifier_errors + counts.infrastructure_errors):
        lines.append(f"Attempts that score 0 for an error: {errors:,}")
    if (reviews := status.reviews) and (reviews.cleared or reviews.flagged or reviews.pending):
        lines.append(f"Reviews: {reviews.cleared:,} cleared, {reviews.flagged:,} flagged, {reviews.pending:,} pending")
    return [one_line(line) for line in lines]


def provisional(run: EvalRun) -> list[str]:
    scores = [
        f"{row.name}={percent(row.provisional_index)}" for row in rows_of(run) if row.provisional_index is not None
    ]
    return [f"provisional {' '.join(scores)}"] if scores and not run.has_ended else []
