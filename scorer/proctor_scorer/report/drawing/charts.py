"""The geometry of the charts of the index against cost, time and tokens. A template draws it."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from proctor_api.results.figures import Mean
from proctor_api.results.variants import VariantResult
from proctor_api.wording import counted, dollars, estimated, seconds, some_of
from proctor_scorer.report.drawing.labels import Box, Label, place
from proctor_scorer.report.drawing.scales import Scale, brief, scale_of_amounts, scale_of_scores
from proctor_scorer.scoring.frontiers import MIN_COVERAGE_PERCENT, frontier, is_covered
from proctor_scorer.tables.ranking import measured

WIDTH, HEIGHT = 440, 290
PLOT = Box(44, 14, 418, 246)
_LABEL_LIMIT = 26


class Measure(NamedTuple):
    name: str
    axis: str
    spell: Callable[[float], str]
    spell_tick: Callable[[float], str]


COST = Measure("cost", "Mean cost per attempt", dollars, lambda usd: f"${brief(usd)}")
TIME = Measure("time", "Mean agent time per attempt", seconds, lambda duration: f"{brief(duration)} s")
TOKENS = Measure("tokens", "Mean tokens per attempt", "{:,.0f}".format, brief)


class Point(NamedTuple):
    name: str
    x: float
    y: float
    low: float
    high: float
    is_ranked: bool
    on_frontier: bool
    description: str
    label: Label | None = None


class Scatter(NamedTuple):
    measure: Measure
    x: Scale
    y: Scale
    points: list[Point]
    frontier: list[tuple[float, float]]
    notes: list[str]


def scatter(rows: Sequence[VariantResult], measure: Measure, means: Mapping[str, Mean]) -> Scatter:
    """A variant that lacks the measure is named in the notes, and has no point."""
    pairs = {
        row.name: (amount, row.score.value)
        for row in rows
        if row.score.value is not None and (amount := means[row.name].mean) is not None
    }
    drawn = [row for row in rows if row.name in pairs]
    x = scale_of_amounts([amount for amount, _ in pairs.values()] or [0], PLOT.left, PLOT.right)
    y = scale_of_scores(max((row.score.high or 0 for row in rows), default=1), PLOT.bottom, PLOT.top)
    best = {name for name, is_on in frontier([row for row in rows if row.rank is not None], means).items() if is_on}
    points = [
        Point(
            row.name,
            x.at(pairs[row.name][0]),
            y.at(pairs[row.name][1]),
            low=y.at(row.score.low or 0),
            high=y.at(row.score.high or 0),
            is_ranked=row.rank is not None,
            on_frontier=row.name in best,
            description=f"{estimated(row.score.value, is_estimate=row.estimate is not None)}, "
            f"{measured(means[row.name], row.attempts, measure.spell)}",
        )
        for row in sorted(drawn, key=lambda row: row.name not in best)
    ]
    labels = place([(point.x, point.y, _short(point.name)) for point in points], Box(PLOT.left, 0, WIDTH, PLOT.bottom))
    points = [point._replace(label=label) for point, label in zip(points, labels, strict=True)]
    line = sorted({(point.x, point.y) for point in points if point.on_frontier})
    return Scatter(measure, x, y, points, line, _notes(rows, means, points))


def _short(name: str) -> str:
    # Names that begin alike mostly differ at their end.
    half = _LABEL_LIMIT // 2
    return name if len(name) <= _LABEL_LIMIT else f"{name[: half - 1]}…{name[-half:]}"


def _notes(rows: Sequence[VariantResult], means: Mapping[str, Mean], points: Sequence[Point]) -> list[str]:
    notes = [
        f"{point.label.text}: {some_of([point.name])}."
        for point in points
        if point.label and point.label.text != _short(point.name)
    ]
    if missing := [row.name for row in rows if means[row.name].mean is None]:
        notes.append(f"Not measured, so not drawn: {some_of(missing)}.")
    if unscored := [row.name for row in rows if row.score.value is None]:
        notes.append(f"No index, so not drawn: {some_of(unscored)}.")
    if stopped := [row.name for row in rows if row.estimate]:
        notes.append(f"Stopped early, so drawn at an estimate: {some_of(stopped)}.")
    if partial := [row.name for row in rows if 0 < means[row.name].attempts < row.attempts]:
        notes.append(f"Measured in only some attempts: {some_of(partial)}.")
    if few := [row.name for row in rows if means[row.name].attempts and not is_covered(means[row.name], row.attempts)]:
        notes.append(f"Measured in under {MIN_COVERAGE_PERCENT}% of them, so not on the frontier: {some_of(few)}.")
    if unlabelled := sum(point.label is None for point in points):
        notes.append(f"There is no room to label {counted(unlabelled, 'point')}. Each opens its variant's page.")
    return notes
