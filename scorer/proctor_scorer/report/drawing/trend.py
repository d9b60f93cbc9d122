"""The index over time: a small chart for each variant that is in several runs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from proctor_api.base import digest_of
from proctor_api.plans.plan import RunId
from proctor_api.results.document import Results
from proctor_api.results.figures import Estimate
from proctor_api.results.series import SeriesEntry
from proctor_scorer.report.drawing.labels import Box
from proctor_scorer.report.drawing.scales import Scale, scale_of_scores

RUN_LIMIT = 30
WIDTH, HEIGHT = 360, 170
PLOT = Box(44, 10, 350, 144)
_MARGIN = 14


class Observation(NamedTuple):
    variant: str
    run: RunId
    started_at: datetime
    score: Estimate
    suite: str  # equal where the tasks, their rules and their weights were
    caveat: str


class Point(NamedTuple):
    seen: Observation
    x: float
    y: float
    low: float
    high: float


class Trend(NamedTuple):
    variant: str
    first: datetime  # the ends of the axis
    last: datetime
    y: Scale
    points: list[Point]
    lines: list[tuple[Point, Point]]  # only between neighbours that can be compared


def observations_in(results: Results) -> Iterator[Observation]:
    runs = {source.name: source.run for source in results.sources if source.run}
    for row in results.variants:
        if row.index.value is not None and (run := next((runs[name] for name in row.sources if name in runs), None)):
            rules = [(item.name, item.rule, item.weight) for item in row.benchmarks]
            suite = digest_of([rules, [item.tasks_digest for item in run.benchmarks]])
            # A variant that is in several runs has the run's name after an @, which its own name cannot hold.
            caveat = "" if row.publishable else "not publishable"
            yield Observation(row.name.partition("@")[0], run.id, run.created_at, row.index, suite, caveat)


def observations_of(series: Iterable[SeriesEntry]) -> Iterator[Observation]:
    for entry in series:
        scope = "only some of the suite's tasks" if entry.selection.names or entry.selection.sample else ""
        for row in entry.variants:
            if row.index.value is not None:
                caveat = scope if row.is_sound else "cancelled, or too many errors"
                yield Observation(row.name, entry.run, entry.started_at, row.index, entry.tasks_digest, caveat)


def trends_of(observations: Iterable[Observation]) -> list[Trend]:
    """Of the latest runs, evenly spaced in their order. All the charts have the same axes."""
    unique = {(item.started_at, item.run.uid, item.variant): item for item in observations}
    runs = sorted({key[:2] for key in unique})[-RUN_LIMIT:]
    if len(runs) < 2:
        return []
    x = Scale([0, len(runs) - 1], PLOT.left + _MARGIN, PLOT.right - _MARGIN)
    shown = [(x.at(runs.index(key[:2])), unique[key]) for key in sorted(unique) if key[:2] in runs]
    y = scale_of_scores(max(item.score.high or 0 for _, item in shown), PLOT.bottom, PLOT.top)
    series: dict[str, list[Point]] = defaultdict(list)
    for place, item in shown:
        heights = (y.at(score or 0) for score in (item.score.value, item.score.low, item.score.high))
        series[item.variant].append(Point(item, place, *heights))
    return [
        Trend(
            name,
            runs[0][0],
            runs[-1][0],
            y,
            points,
            [(a, b) for a, b in pairwise(points) if a.seen.suite == b.seen.suite],
        )
        for name, points in sorted(series.items())
        if len(points) > 1
    ]
