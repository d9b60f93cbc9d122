"""Results as tables for people, and as rows for a spreadsheet."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from pydantic.alias_generators import to_camel
from rich.console import Console

from proctor_api.results.document import Results
from proctor_api.results.figures import Difference, Efficiency, Estimate, Mean, Reviews, Tally
from proctor_api.results.unfinished import awaited_in
from proctor_api.results.variants import BenchmarkResult, VariantResult
from proctor_api.wording import counted, dollars, estimated, percent, points, seconds, some_of
from proctor_scorer.tables.answers import answer_sections, stop_sections, sweep_sections
from proctor_scorer.tables.formats import Cell, Remarks, Section, Table, print_sections
from proctor_scorer.tables.trust import calibration_sections, review_sections, suite_check_sections

_PROBLEMS_SHOWN = 50
_COST_WORDS = {
    "stated_usd": "stated by the provider",
    "listed_usd": "from listed prices",
    "estimated_usd": "estimated",
    "reported_usd": "from the agent's own report",
}


def print_results(results: Results, console: Console | None = None) -> None:
    print_sections(sections_of(results), console)


def sections_of(results: Results) -> list[Section]:
    rows = results.variants
    waited = any(row.efficiency.provider_wait_seconds.mean for row in rows)
    return [
        *answer_sections(results),
        Table("Index", ("Rank", "Variant", "Index", "95% interval", "Tasks", "Frontier"), [*map(_index, rows)], 2),
        *stop_sections(results),
        *sweep_sections(results),
        Table(
            "Benchmarks",
            ("Variant", "Benchmark", "Tasks", "Passes", "pass@1", "95% interval"),
            [_benchmark(row, benchmark) for row in rows for benchmark in row.benchmarks],
            2,
        ),
        *review_sections(results),
        _shared_tasks(results),
        Table(
            "Paired differences, in points",
            ("Variant", "Against", "Tasks", "Difference", "95% interval", "Tie"),
            [*map(_difference, _between_neighbours(results))],
            2,
        ),
        Table("Tasks passed", ("Variant", "Every time", "At least once", "Only sometimes"), [*map(_passed, rows)]),
        Table(
            "Per attempt (in brackets: the attempts measured, where not all were)",
            ("Variant", "Cost", "Per solved task", "Agent time", "Task time", *["Provider wait"] * waited),
            [_expense(row, waited) for row in rows],
        ),
        Table(
            "Tokens per attempt",
            ("Variant", "Input", "Cache read", "Cache write", "Reasoning", "Output", "Cache hits"),
            [_tokens(row) for row in rows if row.usage_source],
        ),
        Remarks("How the cost is known", grouped(rows, _cost_basis)),
        Remarks("Models that answered (in brackets: in how many attempts)", grouped(rows, _served_models)),
        Remarks("Attempts that scored 0", [f"{row.name}: {_tallied(row.zeros)}" for row in rows if row.zeros]),
        Remarks(
            "Discarded tries", [f"{row.name}: {_tallied(row.discarded_tries)}" for row in rows if row.discarded_tries]
        ),
        Remarks("Spend", [_spend(row) for row in rows if row.spend.total_usd is not None or row.spend.reused_usd]),
        Remarks("Not finished, and so without a score", _awaited(results)),
        Remarks("Damaged or unfinished, and scored 0", _problems(results)),
        *calibration_sections(results),
        *suite_check_sections(results),
        Remarks("Not like for like", results.mismatches),
        Remarks("Not publishable, so not ranked", grouped(rows, lambda row: row.unpublishable_reasons)),
        Remarks("Notes", [*results.notes, *grouped(rows, lambda row: row.notes)]),
    ]


def spreadsheet_rows(results: Results) -> list[dict[str, Cell]]:
    """For each variant, a row for its index and one for each benchmark."""
    return [
        {
            "variant": row.name,
            "benchmark": None if part is row else part.name,
            "rank": row.rank if part is row else None,
            "score": estimate.value,
            "low": estimate.low,
            "high": estimate.high,
            "tasks": part.tasks,
            "suiteTasks": part.suite_tasks,
            "attempts": part.attempts,
            **part.reliability.model_dump(),
            **_efficiency_cells(part.efficiency),
            "publishable": row.publishable,
            "unpublishableReasons": " ".join(row.unpublishable_reasons),
            **_review_cells(part),
            "estimate": row.estimate.value if row.estimate and part is row else None,
            "reusedAttempts": sum(item.attempts for item in row.reused) if part is row else None,
            "reusedFrom": " ".join(f"{item.run.name}/{item.run.uid}" for item in row.reused),
        }
        for row in results.variants
        for part, estimate in _parts(row)
    ]


def grouped(rows: Sequence[VariantResult], sentences: Callable[[VariantResult], Iterable[str]]) -> list[str]:
    """Each sentence once, with the variants that it is about."""
    names: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        for sentence in sentences(row):
            names[sentence].append(row.name)
    return [f"{'All' if len(who) == len(rows) > 1 else some_of(who)}: {text}" for text, who in names.items()]


def _cost_basis(row: VariantResult) -> list[str]:
    parts = dict(row.cost_parts) if row.cost_parts else {}
    total = sum(parts.values())
    shares = [f"{percent(usd / total)} {_COST_WORDS[name]}" for name, usd in parts.items() if usd]
    return [", ".join(shares)] if shares else []


def _served_models(row: VariantResult) -> list[str]:
    return [", ".join(f"{name} ({count:,})" for name, count in row.served_models.items())] if row.served_models else []


def score_cells(estimate: Estimate) -> tuple[str, str]:
    return percent(estimate.value), "" if estimate.value is None else _range(estimate, percent)


def difference_cells(estimate: Estimate) -> tuple[str, str]:
    return points(estimate.value), "" if estimate.value is None else _range(estimate, points)


def measured(mean: Mean, attempts: int, spell: Callable[[float], str]) -> str:
    if mean.mean is None:
        return "n/a"
    return spell(mean.mean) + (f" ({mean.attempts:,})" if mean.attempts < attempts else "")


def _range(estimate: Estimate, spell: Callable[[float | None], str]) -> str:
    return f"{spell(estimate.low)} to {spell(estimate.high)}"


def _parts(row: VariantResult) -> list[tuple[VariantResult | BenchmarkResult, Estimate]]:
    return [(row, row.index), *((benchmark, benchmark.pass_at_1) for benchmark in row.benchmarks)]


def _efficiency_cells(efficiency: Efficiency) -> dict[str, Cell]:
    return {
        name + suffix: mean[field]
        for name, mean in efficiency.model_dump().items()
        for suffix, field in (("", "mean"), ("Attempts", "attempts"))
    }


def _review_cells(part: VariantResult | BenchmarkResult) -> dict[str, Cell]:
    before = part.index_before_review if isinstance(part, VariantResult) else part.pass_at_1_before_review
    counts = {to_camel(name): getattr(part.reviews, name, None) for name in Reviews.model_fields}
    return {"scoreBeforeReview": before.value if before else None, **counts}


def _task_count(part: VariantResult | BenchmarkResult) -> str:
    return f"{part.tasks:,}" + (f" of {part.suite_tasks:,}" if part.tasks < part.suite_tasks else "")


def _index(row: VariantResult) -> tuple[str, ...]:
    rank = "" if row.rank is None else f"{row.rank}{' (tie)' if row.tied_with else ''}"
    frontiers = [name for name, on in (("cost", row.on_cost_frontier), ("time", row.on_time_frontier)) if on]
    score = estimated(row.score.value, is_estimate=row.estimate is not None)
    return rank, row.name, score, score_cells(row.score)[1], _task_count(row), ", ".join(frontiers)


def _benchmark(row: VariantResult, benchmark: BenchmarkResult) -> tuple[str, ...]:
    passes = f"{benchmark.passes:,} of {benchmark.attempts:,}"
    return row.name, benchmark.name, _task_count(benchmark), passes, *score_cells(benchmark.pass_at_1)


def _shared_tasks(results: Results) -> Section:
    shared = results.shared_tasks
    if shared is None or not shared.tasks:
        return Remarks("Shared tasks", ["No task is the same for all of the variants."] if shared else [])
    return Table(
        f"On the {counted(shared.tasks, 'task')} that all share, from {some_of(shared.benchmarks)}",
        ("Variant", "Score", "95% interval"),
        [(row.name, *score_cells(row.index)) for row in shared.variants],
    )


def _between_neighbours(results: Results) -> list[Difference]:
    neighbours = set(pairwise(row.name for row in results.variants))
    known = (pair for pair in results.differences if pair.index.value is not None)
    return [pair for pair in known if (pair.variant, pair.baseline) in neighbours]


def _difference(pair: Difference) -> tuple[str, ...]:
    tie = "no" if pair.distinguishable else "yes"
    return pair.variant, pair.baseline, f"{pair.tasks:,}", *difference_cells(pair.index), tie


def _passed(row: VariantResult) -> tuple[str, ...]:
    shares = row.reliability
    return row.name, percent(shares.every_time), percent(shares.at_least_once), percent(shares.sometimes)


def _expense(row: VariantResult, with_wait: bool) -> tuple[str, ...]:
    means = row.efficiency
    costs = (measured(mean, row.attempts, dollars) for mean in (means.cost_usd, means.cost_per_solved_task_usd))
    times = (means.agent_seconds, means.task_seconds, *[means.provider_wait_seconds] * with_wait)
    return row.name, *costs, *(measured(mean, row.attempts, seconds) for mean in times)


def _tokens(row: VariantResult) -> tuple[str, ...]:
    of = row.efficiency
    means = (of.input_tokens, of.cache_read_tokens, of.cache_write_tokens, of.reasoning_tokens, of.output_tokens)
    counts = (measured(mean, row.attempts, "{:,.0f}".format) for mean in means)
    return row.name, *counts, measured(of.cache_hit_rate, row.attempts, percent)


def _tallied(tallies: Sequence[Tally]) -> str:
    return ", ".join(
        f"{tally.count:,} {tally.cause}" + ("" if tally.outcome == "Graded" else f" ({tally.outcome})")
        for tally in tallies
    )


def _spend(row: VariantResult) -> str:
    spend = row.spend
    parts = (
        ("attempts", spend.attempts_usd),
        ("discarded tries", spend.discarded_tries_usd),
        ("the verifier's model", spend.verifier_usd),
        ("reviews", spend.review_usd),
        ("regrades", spend.regrade_usd),
    )
    lacking = ((spend.tries_without_cost, "try", "tries"), (spend.reviews_without_cost, "review", "reviews"))
    unknown = " and ".join(counted(*item) for item in lacking if item[0])
    known = "".join(f", {dollars(usd)} on {name}" for name, usd in parts if usd is not None)
    total = f"{'at least ' if unknown else ''}{dollars(spend.total_usd or 0)} in all"
    known += f"; earlier runs paid {dollars(spend.reused_usd)} for the reused attempts" if spend.reused_usd else ""
    return f"{row.name}: {total}{known}" + (f"; the cost of {unknown} is not known" if unknown else "")


def _awaited(results: Results) -> list[str]:
    awaited = awaited_in(results)
    return [
        f"{row.name}: {row.attempts - awaited[row.name]:,} of {counted(row.attempts, 'attempt')} ended"
        for row in results.variants
        if row.name in awaited
    ]


def _problems(results: Results) -> list[str]:
    awaited = awaited_in(results)
    problems = [item for item in results.problems if item.variant not in awaited]
    lines = [f"{item.attempt} ({item.variant}): {item.message}" for item in problems[:_PROBLEMS_SHOWN]]
    more = len(problems) - len(lines)
    return lines + ([f"And {more:,} more, which the JSON names under problems."] if more else [])
