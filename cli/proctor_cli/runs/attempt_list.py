"""Attempts as rows, scored by the scorer's own rules."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from fnmatch import fnmatchcase
from typing import NamedTuple

from proctor_api.base import Model
from proctor_api.errors import ProctorError
from proctor_api.evidence.trajectories import TRAJECTORY
from proctor_api.ledger.follow_ups import History
from proctor_api.ledger.records import Outcome
from proctor_api.plans.plan import AttemptId, Plan, TryId, task_matches
from proctor_api.wording import dollars, some_of
from proctor_cli.runs.stored_runs import StoredRun
from proctor_cli.runs.work_pods import pods_of
from proctor_cli.ui.terminal import columns, one_line
from proctor_scorer.attempts import Attempt, Benchmark
from proctor_scorer.scoring.reviews import after_review, standing_of
from proctor_scorer.scoring.rules import verdict_of
from proctor_scorer.sources.runs.ledger import RunLedger, read_ledger
from proctor_scorer.sources.runs.records import attempts_of


class Row(Model):
    """None is what was not measured."""

    source: str  # the run, or the job's folder
    attempt: str
    variant: str
    benchmark: str
    task: str
    number: int
    state: str  # its outcome, or until it has one: Waiting, Running, NotNeeded, Cancelled or Unfinished
    score: float | None = None  # after review
    reward: float | None = None
    cause: str | None = None  # why it scored 0
    message: str = ""
    review: str | None = None  # the ruling that stands, or Pending
    tries: int
    lost_to: list[str]  # the causes of its discarded tries
    cost_usd: float | None = None
    input_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None
    output_tokens: int | None = None
    setup_seconds: float | None = None
    agent_seconds: float | None = None
    task_seconds: float | None = None
    provider_wait_seconds: float | None = None
    budget_wait_seconds: float | None = None
    finished_at: datetime | None = None
    read_relevant_files: bool | None = None
    produced_reviewable_diff: bool | None = None
    ran_tests: bool | None = None
    evidence: str | None = None
    reused_from: str | None = None  # NAME/UID of the run that paid for it

    @property
    def causes(self) -> list[str]:
        review = "ReviewPending" if self.review == "Pending" else self.review
        return [word for word in (self.state, self.cause, review, *self.lost_to) if word]

    def has_cause(self, wanted: Sequence[str]) -> bool:
        return not {word.lower() for word in wanted}.isdisjoint(word.lower() for word in self.causes)


class Listed(NamedTuple):
    row: Row
    attempt: Attempt | None  # None until it has finished


@dataclass(frozen=True)
class Filter:
    variants: Sequence[str] = ()
    tasks: Sequence[str] = ()

    def check(self, holder: str, names: Collection[str], places: Collection[tuple[str, str]]) -> None:
        """A pattern that fits nothing is an error, since an empty list would look like good news."""
        for pattern in self.variants:
            if not any(_variant_matches(pattern, name) for name in names):
                raise ProctorError(f"{holder} has no variant {pattern}. It has: {some_of(names)}.")
        for pattern in self.tasks:
            if not any(task_matches(pattern, *place) for place in places):
                raise ProctorError(f"{holder} has no task {pattern}. It has: {some_of(map('/'.join, places))}.")

    def admits(self, variant: str, benchmark: str, task: str) -> bool:
        return any(_variant_matches(pattern, variant) for pattern in self.variants or ["*"]) and (
            not self.tasks or any(task_matches(pattern, benchmark, task) for pattern in self.tasks)
        )

    def select(self, plan: Plan) -> list[AttemptId]:
        return sorted(each for each in plan.attempts() if self.admits(each.variant, each.benchmark, each.task))


def _variant_matches(pattern: str, name: str) -> bool:
    # The name of a job's variant may hold brackets.
    return name == pattern or fnmatchcase(name, pattern)


def read_rows(found: StoredRun, chosen: list[AttemptId]) -> list[Row]:
    return [each.row for each in read_listed(found, chosen)]


def read_listed(found: StoredRun, chosen: list[AttemptId]) -> Iterator[Listed]:
    """Only the chosen attempts' records are read."""
    store, plan = found.store, found.plan
    # Before the records, or a try that ends in between would be seen neither running nor finished.
    running = {work for work in pods_of(found) if isinstance(work, TryId)}
    ledger = read_ledger(store, plan, chosen)
    return listed_of(plan, ledger, store.url, running, "Waiting" if found.live else "Unfinished")


def listed_of(
    plan: Plan,
    ledger: RunLedger,
    locate: Callable[[str], str],
    running: Collection[TryId] = (),
    idle: str = "Unfinished",
) -> Iterator[Listed]:
    needless, idle = ledger.needless(plan), "Cancelled" if ledger.cancellation else idle
    for name, attempt in attempts_of(plan, ledger, sorted(ledger.histories)):
        history, planned = ledger.histories[name], plan.benchmark_of(name)
        is_running = TryId(name, len(history.tries) + 1) in running
        if attempt.problem or is_running:
            state = "Running" if is_running else "NotNeeded" if name in needless else idle
            yield Listed(_unfinished(plan.run.name, name, history, state), None)
            continue
        rule, is_reviewed = planned.scoring.rule, planned.review is not None
        benchmark = Benchmark(planned.name, {}, planned.suite_tasks, rule=rule, needs_review=is_reviewed)
        message = history.tries[-1].message if attempt.deciding.outcome != Outcome.GRADED else ""
        yield Listed(finished_row(plan.run.name, name, attempt, benchmark, message, locate), attempt)


def _unfinished(source: str, name: AttemptId, history: History, state: str) -> Row:
    return Row(
        source=source,
        attempt=str(name),
        **name._asdict(),
        state=state,
        message=history.tries[-1].message if history.tries else "",
        tries=len(history.tries) + (state == "Running"),
        lost_to=[record.cause or "Unknown" for record in history.tries],
    )


def finished_row(
    source: str, name: AttemptId, attempt: Attempt, benchmark: Benchmark, message: str, locate: Callable[[str], str]
) -> Row:
    deciding = attempt.deciding
    before = verdict_of(deciding, benchmark.rule)
    standing = standing_of(attempt, benchmark, before.score)
    verdict = after_review(before, standing)
    # An export keeps the trial's files in two places, and this one lies with most of them.
    evidence = deciding.location and locate(f"{deciding.location}/{TRAJECTORY}").removesuffix(f"/{TRAJECTORY}")
    return Row(
        source=source,
        attempt=attempt.address or attempt.name,
        **name._asdict(),
        state=verdict.outcome,
        score=verdict.score,
        reward=deciding.reward,
        cause=None if verdict.score else verdict.cause,
        message=message,
        review=(standing.ruling or "Pending") if standing else None,
        tries=len(attempt.discarded) + 1,
        lost_to=[try_.cause or "Unknown" for try_ in attempt.discarded],
        **dict(deciding.seen.usage),
        **dict(deciding.seen.timing),
        finished_at=deciding.finished_at,
        evidence=evidence or None,
        reused_from=deciding.origin and f"{deciding.origin.run.name}/{deciding.origin.run.uid}",
    )


def table(rows: list[Row]) -> list[str]:
    lines: list[tuple[str, ...]] = [("SOURCE", "VARIANT", "ATTEMPT", "SCORE", "TRIES", "COST", "TIME", "STATE")]
    lines += [tuple(map(one_line, (row.source, row.variant, *_cells(row)))) for row in rows]
    # One run's attempts are named after their variants.
    is_one_run = all(row.source == rows[0].source and row.attempt.startswith(f"{row.variant}/") for row in rows)
    return columns([line[2:] if is_one_run else line for line in lines])


def _cells(row: Row) -> tuple[str, ...]:
    state = None if row.state == Outcome.GRADED and row.cause else row.state
    causes = [state, row.cause, "ReviewPending" if row.review == "Pending" else None]
    lost = f"(lost: {','.join(dict.fromkeys(row.lost_to))})" if row.lost_to else None
    return (
        row.attempt,
        "-" if row.score is None else f"{row.score if row.score == 1 else min(row.score, 0.999):.3g}",
        str(row.tries),
        "-" if row.cost_usd is None else dollars(row.cost_usd),
        "-" if row.agent_seconds is None else f"{row.agent_seconds:.0f}s",
        " ".join(filter(None, (*causes, lost, row.reused_from and f"(from {row.reused_from.partition('/')[0]})"))),
    )
