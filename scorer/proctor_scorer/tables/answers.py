"""The tables of a run that stopped early, and of a sweep."""

from collections.abc import Iterator

from proctor_api.errors import shorten
from proctor_api.ledger.stops import StopReason
from proctor_api.results.document import Results, SweepAxis
from proctor_api.results.variants import VariantResult
from proctor_api.wording import dollars, estimated, percent
from proctor_scorer.tables.formats import Remarks, Section, Table

_VALUE_LIMIT = 60
_REASONS = {
    StopReason.BEST: "it was found best",
    StopReason.MEASURED: "its index was known well enough",
    StopReason.PASSED: "its gates were certain to pass",
    StopReason.REGRESSED: "a gate was certain to fail",
    StopReason.NOT_NEEDED: "other variants had settled the verdict",
}


def answer_sections(results: Results) -> list[Section]:
    return [Remarks("Answer", [results.answer.message] if results.answer else [])]


def stop_sections(results: Results) -> list[Section]:
    rows = [
        (row.name, _REASONS.get(row.stop_reason, f"{row.beaten_by} was ahead or as good"), f"{row.attempts:,}")
        for row in results.variants
        if row.stop_reason
    ]
    return [Table("Stopped early", ("Variant", "Because", "Attempts"), rows, 2)]


def sweep_sections(results: Results) -> list[Section]:
    return [*_grid(results), *map(_by_value, results.sweep)]


def _grid(results: Results) -> Iterator[Table]:
    if len(results.sweep) != 2:
        return
    down, across = results.sweep
    rows = {row.name: row for row in results.variants}
    yield Table(
        f"Index by {down.varied} and {across.varied}",
        (down.varied, *(shorten(column.value, _VALUE_LIMIT) for column in across.groups)),
        [
            (
                shorten(line.value, _VALUE_LIMIT),
                *(_index(rows[name]) for column in across.groups for name in column.variants if name in line.variants),
            )
            for line in down.groups
        ],
    )


def _index(row: VariantResult) -> str:
    return estimated(row.score.value, is_estimate=row.estimate is not None)


def _by_value(axis: SweepAxis) -> Table:
    rows = [
        (
            shorten(group.value, _VALUE_LIMIT),
            f"{len(group.variants):,}",
            estimated(group.score.value, is_estimate=group.is_estimate),
            "" if group.score.low is None else f"{percent(group.score.low)} to {percent(group.score.high)}",
            "n/a" if group.cost_usd.mean is None else dollars(group.cost_usd.mean),
        )
        for group in axis.groups
    ]
    return Table(f"By {axis.varied}", (axis.varied, "Variants", "Mean score", "95% interval", "Cost"), rows)
