"""A run's attempts as rows, scored by the scorer's own rules."""

from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase

from proctor_api.base import Model
from proctor_api.errors import ProctorError
from proctor_api.ledger.follow_ups import History
from proctor_api.ledger.records import Outcome
from proctor_api.plans.plan import AttemptId, Plan, TryId, task_matches
from proctor_api.wording import dollars, some_of
from proctor_cli.runs.stored_runs import StoredRun
from proctor_cli.runs.work_pods import pods_of
from proctor_cli.ui.terminal import columns
from proctor_scorer.attempts import Attempt, Benchmark
from proctor_scorer.scoring.reviews import after_review, standing_of
from proctor_scorer.scoring.rules import verdict_of
from proctor_scorer.sources.runs.ledger import RunLedger, read_ledger
from proctor_scorer.sources.runs.records import attempts_of


class Row(Model):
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
    agent_seconds: float | None = None
    evidence: str | None = None
    reused_from: str | None = None  # NAME/UID of the run that paid for it

    @property
    def causes(self) -> list[str]:
        review = "ReviewPending" if self.review == "Pending" else self.review
        return [word for word in (self.state, self.cause, review, *self.lost_to) if word]

    def has_cause(self, wanted: Sequence[str]) -> bool:
        return not {word.lower() for word in wanted}.isdisjoint(word.lower() for word in self.causes)


def select(plan: Plan, variants: list[str], tasks: list[str]) -> list[AttemptId]:
    """A pattern that fits nothing is an error, since an empty list would look like good news."""
    names = [variant.name for variant in plan.variants]
    places = [(benchmark.name, task.name) for benchmark in plan.benchmarks for task in benchmark.tasks]
    for pattern in variants:
        if not any(fnmatchcase(name, pattern) for name in names):
            raise ProctorError(f"{plan.run.name} has no variant {pattern}. It has: {some_of(names)}.")
    for pattern in tasks:
        if not any(task_matches(pattern, *place) for place in places):
            raise ProctorError(f"{plan.run.name} has no task {pattern}. It has: {some_of(map('/'.join, places))}.")
    chosen = {name for name in names if any(fnmatchcase(name, pattern) for pattern in variants or ["*"])}
    wanted = {place for place in places if any(task_matches(pattern, *place) for pattern in tasks or ["*"])}
    return sorted(each for each in plan.attempts() if each.variant in chosen and (each.benchmark, each.task) in wanted)


def read_rows(found: StoredRun, chosen: list[AttemptId]) -> list[Row]:
    """Only the chosen attempts' records are read."""
    store, plan = found.store, found.plan
    # Before the records, or a try that ends in between would be seen neither running nor finished.
    running = {work for work in pods_of(found) if isinstance(work, TryId)}
    ledger = read_ledger(store, plan, chosen)
    idle = "Cancelled" if ledger.cancellation else "Waiting" if found.live else "Unfinished"
    return rows_of(plan, ledger, running, idle, store.url(""))


def rows_of(plan: Plan, ledger: RunLedger, running: Collection[TryId], idle: str, bucket_url: str) -> list[Row]:
    rows, needless = [], ledger.needless(plan)
    for name, attempt in attempts_of(plan, ledger, sorted(ledger.histories)):
        history = ledger.histories[name]
        is_running = TryId(name, len(history.tries) + 1) in running
        if attempt.problem or is_running:
            rows.append(
                _unfinished(name, history, "Running" if is_running else "NotNeeded" if name in needless else idle)
            )
        else:
            rows.append(_finished(plan, name, attempt, history, bucket_url))
    return rows


def _unfinished(name: AttemptId, history: History, state: str) -> Row:
    return Row(
        attempt=str(name),
        **name._asdict(),
        state=state,
        message=history.tries[-1].message if history.tries else "",
        tries=len(history.tries) + (state == "Running"),
        lost_to=[record.cause or "Unknown" for record in history.tries],
    )


def _finished(plan: Plan, name: AttemptId, attempt: Attempt, history: History, bucket_url: str) -> Row:
    planned, deciding = plan.benchmark_of(name), attempt.deciding
    benchmark = Benchmark(planned.name, {}, planned.suite_tasks, needs_review=planned.review is not None)
    before = verdict_of(deciding, planned.scoring.rule)
    standing = standing_of(attempt, benchmark, before.score)
    verdict = after_review(before, standing)
    return Row(
        attempt=str(name),
        **name._asdict(),
        state=verdict.outcome,
        score=verdict.score,
        reward=deciding.reward,
        cause=None if verdict.score else verdict.cause,
        message=history.tries[-1].message if deciding.outcome != Outcome.GRADED else "",
        review=(standing.ruling or "Pending") if standing else None,
        tries=len(history.tries),
        lost_to=[try_.cause or "Unknown" for try_ in attempt.discarded],
        cost_usd=deciding.seen.usage.cost_usd,
        agent_seconds=deciding.seen.timing.agent_seconds,
        evidence=bucket_url + deciding.location,
        reused_from=deciding.origin and f"{deciding.origin.run.name}/{deciding.origin.run.uid}",
    )


def table(rows: list[Row]) -> list[str]:
    return columns([("ATTEMPT", "SCORE", "TRIES", "COST", "TIME", "STATE"), *map(_cells, rows)])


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
