"""Why a variant's result may not be published."""

from collections import Counter
from collections.abc import Iterator, Sequence

from proctor_api.ledger.failures import KILLED_WHOLE
from proctor_api.ledger.grading import AGENTS_OWN
from proctor_api.wording import counted, percent, some_of, span
from proctor_scorer.attempts import NO_TRAJECTORY, Attempt, Variant
from proctor_scorer.scoring.reviews import standing_of
from proctor_scorer.scoring.rules import Verdict

DEFAULT_MAX_ERROR_SHARE = 0.02
_STOPPED = "It was stopped early, so its score is an estimate from part of the suite. `proctor extend` completes it."

type Verdicts = Sequence[tuple[Attempt, Verdict]]


def unpublishable_reasons(variant: Variant, verdicts: Verdicts, max_error_share: float) -> list[str]:
    return [
        *([_STOPPED] if variant.stop else [*_partial_suite(variant), *_other_attempt_count(variant)]),
        *variant.objections,
        *_incomplete_evidence(variant),
        *_too_many_errors(verdicts, max_error_share),
        *_pending_reviews(variant, verdicts),
    ]


def _partial_suite(variant: Variant) -> Iterator[str]:
    ran = sum(len(benchmark.tasks) for benchmark in variant.benchmarks)
    whole = sum(benchmark.suite_tasks for benchmark in variant.benchmarks)
    if any(len(benchmark.tasks) < benchmark.suite_tasks for benchmark in variant.benchmarks):
        yield f"Only {ran:,} of {counted(whole, 'task')} ran."
    if empty := [benchmark.name for benchmark in variant.benchmarks if not benchmark.tasks]:
        yield f"There is no index, because no task ran of {some_of(empty)}."


def _other_attempt_count(variant: Variant) -> Iterator[str]:
    counts = Counter((attempt.benchmark, attempt.task) for attempt in variant.attempts).values()
    if variant.attempts_asked is not None and set(counts) - {variant.attempts_asked}:
        made = span(counts)
        yield f"The suite asks for {counted(variant.attempts_asked, 'attempt')} at each task, and this has {made}."


def _incomplete_evidence(variant: Variant) -> Iterator[str]:
    if names := [attempt.name for attempt in variant.attempts if attempt.problem]:
        total = counted(len(variant.attempts), "attempt")
        yield f"The evidence is missing, damaged or unfinished for {len(names):,} of {total}: {some_of(names)}."


def _killed_whole(verdicts: Verdicts) -> int:
    return sum(verdict.cause == KILLED_WHOLE for _, verdict in verdicts)


def memory_notes(verdicts: Verdicts) -> Iterator[str]:
    if exposed := sum(bool(attempt.deciding.seen.oom_kills_sandbox) for attempt, _ in verdicts):
        yield (
            f"{counted(exposed, 'attempt')} ran on nodes that kill a whole sandbox that is out of memory, where Docker "
            f"kills one process. That ended {_killed_whole(verdicts):,}. The kubelet's singleProcessOOMKill changes it."
        )


def _too_many_errors(verdicts: Verdicts, limit: float) -> Iterator[str]:
    errors = sum(verdict.outcome not in AGENTS_OWN for _, verdict in verdicts)
    if errors and errors / len(verdicts) >= limit:
        also = ", with sandboxes that their node killed whole," if _killed_whole(verdicts) else ""
        yield (
            f"Infrastructure and verifier errors{also} ended {errors:,} of {counted(len(verdicts), 'attempt')} "
            f"({percent(errors / len(verdicts))}), and must stay under {limit * 100:g}%."
        )


def _pending_reviews(variant: Variant, verdicts: Verdicts) -> Iterator[str]:
    benchmarks = {benchmark.name: benchmark for benchmark in variant.benchmarks}
    standings = ((item, standing_of(item, benchmarks[item.benchmark], verdict.score)) for item, verdict in verdicts)
    pending = [attempt for attempt, standing in standings if standing and standing.ruling is None]
    if blind := [attempt.name for attempt in pending if attempt.review.obstacle == NO_TRAJECTORY]:
        yield f"No review can clear {counted(len(blind), 'passed attempt')} with no trajectory: {some_of(blind)}."
    if waiting := [attempt.benchmark for attempt in pending if attempt.review.obstacle != NO_TRAJECTORY]:
        passes = counted(len(waiting), "passed attempt")
        yield f"The suite requires a reward-hacking review, which {passes} of {some_of(waiting)} did not get."
