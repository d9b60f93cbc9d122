"""One variant's scores: by attempt, by task, by benchmark and as an index."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from proctor_api.errors import shorten
from proctor_api.ledger.grading import AGENTS_OWN, Bounds, score_bounds
from proctor_api.ledger.records import Outcome
from proctor_api.results.figures import Estimate, Reliability, Tally
from proctor_api.results.variants import BenchmarkResult, VariantResult
from proctor_api.wording import counted, some_of
from proctor_scorer.attempts import Attempt, Benchmark, Variant
from proctor_scorer.scoring.efficiency import cost_parts_of, discarded_tries, efficiency_of, served_models_of, spend_of
from proctor_scorer.scoring.intervals import Stratum, mean, score_interval
from proctor_scorer.scoring.publishing import memory_notes, unpublishable_reasons
from proctor_scorer.scoring.reuse import has_mended_verifier, reuse_notes, reused_of
from proctor_scorer.scoring.reviews import Standing, after_review, counts_of, standing_of
from proctor_scorer.scoring.rules import Verdict, verdict_of

_WARNING_LIMIT = 300

type TaskKey = tuple[str, str]  # the benchmark's name and the task's


class Scored:
    """A variant with each of its attempts judged. Verdicts and scores are those after review."""

    def __init__(self, variant: Variant) -> None:
        self.variant = variant
        self.benchmarks = {benchmark.name: benchmark for benchmark in variant.benchmarks}
        self.verdicts: list[tuple[Attempt, Verdict]] = []
        self.standings: list[Standing | None] = []
        self.attempt_scores: dict[TaskKey, list[float]] = defaultdict(list)
        self._before_review: dict[TaskKey, list[float]] = defaultdict(list)
        for attempt in variant.attempts:
            benchmark = self.benchmarks[attempt.benchmark]
            before = verdict_of(attempt.deciding, benchmark.rule)
            standing = standing_of(attempt, benchmark, before.score)
            verdict = after_review(before, standing)
            self.verdicts.append((attempt, verdict))
            self.standings.append(standing)
            self.attempt_scores[attempt.benchmark, attempt.task].append(verdict.score)
            self._before_review[attempt.benchmark, attempt.task].append(before.score)
        self.task_scores = {key: mean(scores) for key, scores in self.attempt_scores.items()}
        self.digests = {(item.name, task): digest for item in variant.benchmarks for task, digest in item.tasks.items()}

    def bounds(self) -> list[Bounds]:
        """Of each attempt's score."""
        return [
            score_bounds(
                verdict.score,
                is_agents_own=verdict.outcome in AGENTS_OWN,
                awaits_review=standing is not None and standing.ruling is None,
            )
            for (_, verdict), standing in zip(self.verdicts, self.standings, strict=True)
        ]

    def stratum(self, benchmark: Benchmark) -> Stratum:
        return Stratum(benchmark.weight, [self.task_scores[benchmark.name, task] for task in benchmark.tasks])

    def index(self) -> Estimate:
        return score_interval([self.stratum(benchmark) for benchmark in self.variant.benchmarks])

    def before_review(self, benchmarks: Sequence[Benchmark]) -> Estimate:
        return score_interval(
            [
                Stratum(
                    item.weight if len(benchmarks) > 1 else 1,
                    [mean(self._before_review[item.name, task]) for task in item.tasks],
                )
                for item in benchmarks
            ]
        )


def result_of(scored: Scored, max_error_share: float) -> VariantResult:
    """All of a variant's entry that does not depend on the other variants."""
    variant = scored.variant
    reasons = unpublishable_reasons(variant, scored.verdicts, max_error_share)
    reviews = counts_of(scored.standings, any(benchmark.needs_review for benchmark in variant.benchmarks))
    index, stop = scored.index(), variant.stop
    before_review = scored.before_review(variant.benchmarks) if reviews else None
    return VariantResult(
        name=variant.name,
        sources=sorted(source.name for source in variant.sources),
        digest=variant.digest,
        agent=variant.agent,
        agent_versions=list(variant.agent_versions),
        model=variant.model,
        settings=dict(variant.settings),
        index=Estimate() if stop else index,
        estimate=index if stop else None,
        stop_reason=stop.reason if stop else None,
        beaten_by=stop.by if stop else None,
        index_before_review=Estimate() if stop and reviews else before_review,
        reviews=reviews,
        tasks=len(scored.task_scores),
        suite_tasks=sum(benchmark.suite_tasks for benchmark in variant.benchmarks),
        attempts=len(variant.attempts),
        benchmarks=[_benchmark_result(scored, benchmark) for benchmark in variant.benchmarks],
        reliability=_reliability(list(scored.attempt_scores.values())),
        efficiency=efficiency_of([(attempt.deciding, verdict.score) for attempt, verdict in scored.verdicts]),
        usage_source=_usage_source(variant.attempts),
        cost_parts=cost_parts_of(variant.attempts),
        served_models=served_models_of(variant.attempts),
        prices_as_of=variant.prices.as_of if variant.prices else None,
        spend=spend_of(variant.attempts, variant.unfinished),
        zeros=_tallies((verdict.outcome, verdict.cause) for _, verdict in scored.verdicts if verdict.score == 0),
        discarded_tries=_tallies(
            (try_.outcome, try_.cause or "Unknown") for try_ in discarded_tries(variant.attempts, variant.unfinished)
        ),
        retried_attempts=sum(attempt.retried for attempt in variant.attempts),
        regraded_attempts=sum(attempt.first_grading is not None for attempt in variant.attempts),
        reused=reused_of(variant.attempts),
        observation=max(map(len, scored.attempt_scores.values()), default=0) == 1,
        publishable=not reasons,
        unpublishable_reasons=reasons,
        notes=[
            *variant.notes,
            *reuse_notes(variant),
            *_repairs(scored),
            *memory_notes(scored.verdicts),
            *_warnings(variant.attempts),
        ],
    )


def _benchmark_result(scored: Scored, benchmark: Benchmark) -> BenchmarkResult:
    own = [(item.deciding, verdict.score) for item, verdict in scored.verdicts if item.benchmark == benchmark.name]
    pairs = zip(scored.variant.attempts, scored.standings, strict=True)
    reviews = counts_of(
        (standing for item, standing in pairs if item.benchmark == benchmark.name), benchmark.needs_review
    )
    return BenchmarkResult(
        name=benchmark.name,
        weight=benchmark.weight,
        rule=benchmark.rule,
        tasks=len(benchmark.tasks),
        suite_tasks=benchmark.suite_tasks,
        attempts=len(own),
        passes=sum(score == 1 for _, score in own),
        pass_at_1=score_interval([scored.stratum(benchmark)._replace(weight=1)]),
        pass_at_1_before_review=scored.before_review([benchmark]) if reviews else None,
        reviews=reviews,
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


def _repairs(scored: Scored) -> Iterator[str]:
    attempts = scored.variant.attempts
    if retried := [attempt.name for attempt in attempts if attempt.retried]:
        yield f"{counted(len(retried), 'lost attempt')} got more tries on request: {some_of(retried)}."
    gains = {
        attempt.name: verdict_of(attempt.deciding, rule).score - verdict_of(attempt.first_grading, rule).score
        for attempt in attempts
        if attempt.first_grading
        and not has_mended_verifier(attempt)
        and (rule := scored.benchmarks[attempt.benchmark].rule)
    }
    if gains:
        changed = [name for name, gain in gains.items() if gain]
        raised = sum(gain > 0 for gain in gains.values())
        effect = f"raised {raised:,} and lowered {len(changed) - raised:,}: {some_of(changed)}"
        yield f"Regrading {counted(len(gains), 'attempt')} {effect if changed else 'changed no score'}."
    # Each of those is one more draw, if the judge is a model.
    if again := [item.name for item in attempts if sum(try_.seen.judgement is not None for try_ in item.reviews) > 1]:
        yield f"{counted(len(again), 'attempt')} got more than one ruling, and the latest counts: {some_of(again)}."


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
