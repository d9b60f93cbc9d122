"""What the pages' scripts need to know of the whole report: every attempt, and every pair of variants."""

import json
from collections.abc import Sequence

from proctor_api.results.document import Results
from proctor_api.results.unfinished import awaited_in
from proctor_api.wording import dollars, estimated, seconds
from proctor_scorer.report import addresses, grid
from proctor_scorer.report.finding import most_telling_pair, verdict_on
from proctor_scorer.report.grid import Mark, Row
from proctor_scorer.report.texts import visible
from proctor_scorer.scoring.pairing import shared_tasks
from proctor_scorer.scoring.scores import Scored

# All pairs share these, and each lists at least the second number of tasks each way.
_DISAGREEMENTS, _LEAST_DISAGREEMENTS = 200_000, 20
_MOST_DISAGREEMENTS = 1_000


def attempts_script(results: Results, grids: Sequence[Sequence[Row]]) -> bytes:
    """A script, since a page that was opened from a folder may load that, and no JSON."""
    tasks = [
        {
            "benchmark": visible(row.benchmark),
            "name": visible(row.task),
            "differs": row.differs,
            "page": addresses.grid_page(number),
            "cells": [[_listed(mark) for mark in cell] for cell in row.cells],
        }
        for number, rows in enumerate(grids, 1)
        for row in rows
    ]
    listing = {
        "variants": [visible(row.name) for row in results.variants],
        "signs": {look.style: look.sign for look in grid.LOOKS},
        "pageSize": {"tasks": grid.TASKS_A_PAGE, "attempts": grid.ATTEMPTS_A_PAGE},
        "tasks": tasks,
    }
    return f"window.listing = {json.dumps(listing, separators=(',', ':'))};".encode()


def _listed(mark: Mark) -> list[object]:
    """In the order that listing.js reads."""
    seen = mark.attempt.deciding.seen
    cost, time = seen.usage.cost_usd, seen.timing.agent_seconds
    return [
        *(mark.page, mark.position, mark.look.style, visible(mark.label), visible(mark.cause), mark.verdict.score),
        *(None if cost is None else [cost, dollars(cost)], None if time is None else [time, seconds(time)]),
    ]


def pairs_of(results: Results, variants: Sequence[Scored], rows: Sequence[Row]) -> dict[str, object]:
    """Variants and tasks go by their places in the listing of attempts."""
    column = {row.name: number for number, row in enumerate(results.variants)}
    place = {(row.benchmark, row.task): row.number - 1 for row in rows}
    share = _DISAGREEMENTS // max(1, 2 * len(results.differences))
    limit = min(_MOST_DISAGREEMENTS, max(_LEAST_DISAGREEMENTS, share))
    doubted, awaited = {row.name for row in results.variants if not row.publishable}, awaited_in(results)
    pairs = {}
    for pair in results.differences:
        columns = column[pair.variant], column[pair.baseline]
        one, other = both = [variants[number] for number in columns]
        ended = [key for key in shared_tasks(both) if all(grid.has_ended(rows[place[key]].cells[n]) for n in columns)]
        gaps = sorted((other.task_scores[key] - one.task_scores[key], place[key]) for key in ended)
        wins = [
            [task for gap, task in gaps if gap < 0],
            [task for _, task in sorted((-g, t) for g, t in gaps if g > 0)],
        ]
        pairs["{}-{}".format(*columns)] = {
            "verdict": visible(verdict_on(pair, doubted, awaited)),
            "shared": pair.tasks,
            "wins": {str(n): {"count": len(won), "tasks": won[:limit]} for n, won in zip(columns, wins, strict=True)},
        }
    figures = [
        "not known yet"
        if row.name in awaited
        else estimated(row.score.value, is_estimate=row.estimate is not None)
        + ("" if row.publishable else ", not publishable")
        for row in results.variants
    ]
    first = most_telling_pair(results)
    return {"pairs": pairs, "scores": figures, "first": [column[first.variant], column[first.baseline]]}
