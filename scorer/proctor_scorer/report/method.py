"""The method box: what a reader must know to trust the figures, or to repeat them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from proctor_api.errors import shorten
from proctor_api.ledger.records import Outcome
from proctor_api.results.document import Results
from proctor_api.results.figures import Tally
from proctor_api.results.sources import BenchmarkOrigin, RunMethod
from proctor_api.results.variants import VariantResult
from proctor_api.wording import counted, some_of, span
from proctor_scorer.attempts import Variant
from proctor_scorer.tables.ranking import grouped

_LINE_LIMIT = 100
_TEXT_LIMIT = 600
_USAGE_SOURCES = {
    "Gateway": "metered by the gateway, request by request",
    "Trajectory": "as the agent reported them",
    "Mixed": "partly metered by the gateway, partly as the agent reported them",
    None: "not measured",
}


class Fact(NamedTuple):
    name: str
    lines: Sequence[str]


def fact(name: str, lines: Iterable[str]) -> Fact:
    texts = [shorten(line, _TEXT_LIMIT) for line in lines]
    more = [f"And {len(texts) - _LINE_LIMIT:,} more."] if len(texts) > _LINE_LIMIT else []
    return Fact(name, texts[:_LINE_LIMIT] + more)


def moment(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M %Z}".strip()


def facts_of_results(results: Results, variants: Sequence[Variant]) -> list[Fact]:
    rows = results.variants
    conditions: dict[str, dict[str, str]] = defaultdict(dict)
    for variant in variants:
        for name, value in variant.conditions.items():
            if value != "none":
                conditions[name][variant.name] = value
    benchmarks = {
        row.name: "; ".join(f"{item.name}: {item.rule}, weight {item.weight:g}" for item in row.benchmarks)
        for row in rows
    }
    return [
        fact("Benchmarks", _agreed(benchmarks)),
        fact("Attempts at a task", _agreed({variant.name: _attempts_at_a_task(variant) for variant in variants})),
        *(fact(name[0].upper() + name[1:], _agreed(values)) for name, values in conditions.items()),
        fact("Cost and tokens", _agreed({row.name: _USAGE_SOURCES[row.usage_source] for row in rows})),
        fact("Prices", _agreed({row.name: _prices(row) for row in rows})),
        fact("Errors, scored 0", grouped(rows, lambda row: _tallied(_errors(row))) or ["none"]),
        fact("Limit on errors", [f"Infrastructure and verifier errors stay under {results.max_error_share * 100:g}%."]),
        fact("Discarded tries", grouped(rows, lambda row: _tallied(row.discarded_tries)) or ["none"]),
        fact("Harbor jobs", [source.name for source in results.sources if not source.run]),
        fact("Notes", grouped(rows, lambda row: row.notes)),
    ]


def facts_of_run(run: RunMethod) -> list[Fact]:
    chosen = ", ".join(f"{name}={value}" for name, value in run.selection.model_dump(exclude_defaults=True).items())
    excluded = [f"{item.name}/{task.task}: {task.reason}" for item in run.benchmarks for task in item.excluded]
    skipped = [f"{item.name}/{task}: oversized" for item in run.benchmarks for task in item.skipped_as_oversized]
    repairs = [
        f"{moment(repair.begun_at)}: {repair.action}, {counted(repair.attempts, 'attempt')}" for repair in run.repairs
    ]
    return [
        fact("Run", [f"{run.id.namespace}/{run.id.name}/{run.id.uid}", f"started {moment(run.created_at)}"]),
        fact("Cancelled", [moment(run.cancelled_at)] if run.cancelled_at else []),
        fact("Suite", [run.suite, f"digest {run.suite_digest}"]),
        *(fact(f"Benchmark {item.name}", _origin(item)) for item in run.benchmarks),
        fact("Tasks chosen", [chosen or "all"]),
        fact("Exclusions", excluded + skipped or ["none"]),
        fact("Retries", [f"up to {counted(run.max_tries, 'try', 'tries')} an attempt, if the infrastructure fails"]),
        fact("Repairs", repairs),
        fact("Proctor", [run.proctor_version, run.runner_image]),
    ]


def _origin(benchmark: BenchmarkOrigin) -> Iterator[str]:
    yield benchmark.origin
    yield f"digest of its tasks {benchmark.tasks_digest}"
    if review := benchmark.review:
        yield "reviewed by " + ", ".join(filter(None, (review.judge, review.agent, review.agent_version, review.model)))
        yield from (f"digest of the rubric {digest}" for digest in review.rubric_digests)


def _agreed(values: dict[str, str]) -> list[str]:
    """The value, or each value with the variants that have it."""
    names: dict[str, list[str]] = defaultdict(list)
    for name, value in sorted(values.items()):
        names[value].append(name)
    return [value if len(names) == 1 else f"{some_of(who)}: {value}" for value, who in names.items()]


def _attempts_at_a_task(variant: Variant) -> str:
    counts: dict[tuple[str, str], int] = defaultdict(int)
    for attempt in variant.attempts:
        counts[attempt.benchmark, attempt.task] += 1
    return span(counts.values())


def _prices(row: VariantResult) -> str:
    if not row.efficiency.cost_usd.attempts:
        return "no cost is known"
    if row.cost_parts and row.cost_parts.stated_usd:
        return f"as the provider stated them, and otherwise from the list of {row.prices_as_of}"
    return f"pay per token, from the list of {row.prices_as_of}" if row.prices_as_of else "pay per token, undated"


def _errors(row: VariantResult) -> list[Tally]:
    return [tally for tally in row.zeros if tally.outcome != Outcome.GRADED]


def _tallied(tallies: Sequence[Tally]) -> list[str]:
    return [", ".join(f"{tally.count:,} {tally.cause} ({tally.outcome})" for tally in tallies)] if tallies else []
