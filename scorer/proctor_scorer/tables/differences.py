"""A comparison as tables for people, and as rows for a spreadsheet."""

from collections.abc import Callable

from proctor_api.results.comparison import BenchmarkChange, Change, Comparison
from proctor_api.wording import counted, dollars, percent, seconds
from proctor_scorer.tables.formats import Cell, Remarks, Section, Table
from proctor_scorer.tables.ranking import difference_cells, score_cells


def sections_of(comparison: Comparison) -> list[Section]:
    pair = comparison.difference
    indexes = percent(comparison.baseline_index.value), percent(comparison.variant_index.value)
    whole = ("All", f"{pair.tasks:,}", *indexes, *difference_cells(pair.index))
    better = "B" if (pair.index.value or 0) > 0 else "A"
    return [
        Remarks(
            f"From A to B, on {counted(pair.tasks, 'shared task')}",
            [
                "A is {}: {} ({})".format(pair.baseline, *score_cells(comparison.baseline_index)),
                "B is {}: {} ({})".format(pair.variant, *score_cells(comparison.variant_index)),
                f"{better} is ahead." if pair.distinguishable else "The data cannot tell them apart.",
            ],
        ),
        Table(
            "Paired differences, in points",
            ("Benchmark", "Tasks", "A", "B", "B - A", "95% interval"),
            [whole, *map(_benchmark, comparison.benchmarks)],
        ),
        Table(
            "Per attempt (in brackets: the attempts measured)",
            ("Measure", "A", "B", "B - A"),
            [
                _expense("Cost", comparison.cost_usd, dollars),
                _expense("Agent time", comparison.agent_seconds, seconds),
                _expense("Task time", comparison.task_seconds, seconds),
            ],
        ),
        Table(
            "Tasks that flipped",
            ("Benchmark", "Task", "A", "B"),
            [(item.benchmark, item.task, percent(item.baseline), percent(item.variant)) for item in comparison.flipped],
            2,
        ),
        Remarks("Not like for like", comparison.mismatches),
        Remarks("Notes", comparison.notes),
    ]


def spreadsheet_rows(comparison: Comparison) -> list[dict[str, Cell]]:
    """A row for the index, and for each benchmark, expense and flipped task."""
    indexes = comparison.baseline_index.value, comparison.variant_index.value
    rows: list[tuple[Cell, ...]] = [("index", None, None, *indexes, *comparison.difference.index.model_dump().values())]
    for item in comparison.benchmarks:
        rows.append(("passAt1", item.name, None, item.baseline, item.variant, *item.difference.model_dump().values()))
    for name, expense in (
        ("costUsd", comparison.cost_usd),
        ("agentSeconds", comparison.agent_seconds),
        ("taskSeconds", comparison.task_seconds),
    ):
        rows.append((name, None, None, expense.baseline.mean, expense.variant.mean, expense.change, None, None))
    for task in comparison.flipped:
        gain = task.variant - task.baseline
        rows.append(("score", task.benchmark, task.task, task.baseline, task.variant, gain, None, None))
    headers = ("measure", "benchmark", "task", "baseline", "variant", "change", "low", "high")
    return [dict(zip(headers, row, strict=True)) for row in rows]


def _benchmark(item: BenchmarkChange) -> tuple[str, ...]:
    scores = percent(item.baseline), percent(item.variant)
    return item.name, f"{item.tasks:,}", *scores, *difference_cells(item.difference)


def _expense(name: str, item: Change, spell: Callable[[float], str]) -> tuple[str, ...]:
    sides = (item.baseline, item.variant)
    means = ("n/a" if side.mean is None else f"{spell(side.mean)} ({side.attempts:,})" for side in sides)
    return name, *means, "n/a" if item.change is None else f"{'-' if item.change < 0 else '+'}{spell(abs(item.change))}"
