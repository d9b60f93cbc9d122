"""One variant's scores: by attempt, by task, by benchmark and as an index."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

from proctor_api.errors import shorten
from proctor_api.records import Outcome
from proctor_api.results import BenchmarkResult, Reliability, Tally, VariantResult
from proctor_scorer.efficiency import efficiency_of, spend_of
from proctor_scorer.evidence import Attempt, Benchmark, Variant
from proctor_scorer.gate import unpublishable_reasons
from proctor_scorer.intervals import Stratum, mean, score_interval
from proctor_scorer.rules import Verdict, verdict_of
from proctor_scorer.wording import counted

_WARNING_LIMIT = 300

type TaskKey = tuple[str, str]  # the benchmark's name and the task's


class Scored:
    """A variant with each of its attempts judged."""

    def __init__(self, variant: Variant) -> None:
        self.variant = variant
        self.benchmarks = {benchmark.name: benchmark for benchmark in variant.benchmarks}
        self.verdicts: list[tuple[Attempt, Verdict]] = [
            (attempt, verdict_of(attempt.deciding, self.benchmarks[attempt.benchmark].rule))
            for attempt in variant.attempts
        ]
        self.attempt_scores: dict[TaskKey, list[float]] = defaultdict(list)
        for attempt, verdict in self.verdicts:
            self.attempt_scores[attempt.benchmark, attempt.task].append(verdict.score)
        self.task_scores = {key: mean(scores) for key, scores in self.attempt_scores.items()}
        self.digests = {(item.name, task): digest for item in variant.benchmarks for task, digest in item.tasks.items()}

    def stratum(self, benchmark: Benchmark) -> Stratum:
        return Stratum(benchmark.weight, [self.task_scores[benchmark.name, task] for task in benchmark.tasks])


def result_of(scored: Scored, max_error_share: float) -> VariantResult:
    """All of a variant's entry that does not depend on the other variants."""
    variant = scored.variant
    reasons = unpublishable_reasons(variant, scored.verdicts, max_error_share)
    return VariantResult(
        name=variant.name,
        sources=sorted(source.name for source in variant.sources),
        digest=variant.digest,
        agent=variant.agent,
        agent_versions=list(variant.agent_versions),
        model=variant.model,
        settings=dict(variant.settings),
        index=score_interval([scored.stratum(benchmark) for benchmark in variant.benchmarks]),
        tasks=len(scored.task_scores),
        suite_tasks=sum(benchmark.suite_tasks for benchmark in variant.benchmarks),
        attempts=len(variant.attempts),
        benchmarks=[_benchmark_result(scored, benchmark) for benchmark in variant.benchmarks],
        reliability=_reliability(list(scored.attempt_scores.values())),
        efficiency=efficiency_of([(attempt.deciding, verdict.score) for attempt, verdict in scored.verdicts]),
        usage_source=_usage_source(variant.attempts),
        prices_as_of=variant.prices.as_of if variant.prices else None,
        spend=spend_of(variant.attempts),
        zeros=_tallies((verdict.outcome, verdict.cause) for _, verdict in scored.verdicts if verdict.score == 0),
        discarded_tries=_tallies(
            (try_.outcome, try_.cause or "Unknown") for attempt in variant.attempts for try_ in attempt.discarded
        ),
        publishable=not reasons,
        unpublishable_reasons=reasons,
        notes=[*variant.notes, *_warnings(variant.attempts)],
    )


def _benchmark_result(scored: Scored, benchmark: Benchmark) -> BenchmarkResult:
    own = [(item.deciding, verdict.score) for item, verdict in scored.verdicts if item.benchmark == benchmark.name]
    return BenchmarkResult(
        name=benchmark.name,
        weight=benchmark.weight,
        rule=benchmark.rule,
        tasks=len(benchmark.tasks),
        suite_tasks=benchmark.suite_tasks,
        attempts=len(own),
        passes=sum(score == 1 for _, score in own),
        pass_at_1=score_interval([scored.stratum(benchmark)._replace(weight=1)]),
        reliability=_reliability([scored.attempt_scores[benchmark.name, task] for task in benchmark.tasks]),
        efficiency=efficiency_of(own),
    )


def _reliability(tasks: Sequence[Sequence[float]]) -> Reliability:
    if not tasks:
        return Reliability(every_time=None, at_least_once=None, sometimes=None)
    always = sum(min(scores) == 1 for scores in tasks)
    ever = sum(max(scores) == 1 for scores in tasks)
    count = len(tasks)
    return Reliability(every_time=always / count, at_least_once=ever / count, sometimes=(ever - always) / count)


def _usage_source(attempts: Sequence[Attempt]) -> Literal["Gateway", "Trajectory", "Mixed"] | None:
    sources = {attempt.deciding.seen.usage_source for attempt in attempts} - {None}
    return "Mixed" if len(sources) > 1 else next(iter(sources), None)


def _warnings(attempts: Sequence[Attempt]) -> list[str]:
    warned = [attempt.deciding.seen.warnings for attempt in attempts if attempt.deciding.seen.warnings]
    if not warned:
        return []
    counts = Counter(warning for warnings in warned for warning in warnings)
    commonest = shorten(max(sorted(counts), key=counts.__getitem__), _WARNING_LIMIT)
    return [f"There are warnings in the records of {counted(len(warned), 'attempt')}. The commonest: {commonest}"]


def _tallies(endings: Iterable[tuple[Outcome, str]]) -> list[Tally]:
    counts = sorted(Counter(endings).items(), key=lambda item: (-item[1], item[0]))
    return [Tally(outcome=outcome, cause=cause, count=count) for (outcome, cause), count in counts]
