"""What was found, in a few plain sentences: who leads, whether the data can tell, at what cost, and what to doubt."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from proctor_api.errors import shorten
from proctor_api.results.document import Results, VariantResult
from proctor_api.wording import counted, dollars, estimated, points, seconds, some_of
from proctor_scorer.attempts import is_unfinished
from proctor_scorer.scoring.frontiers import is_covered

_REASON_LIMIT = 240
# They show whether the tasks are sound, and are nobody's choice of agent.
_CHECKS = ("oracle", "nop")


class Opening(NamedTuple):
    """Plain text that holds users' names, and so must be escaped for its place."""

    headline: str
    support: list[str]  # the gap, and the cost
    doubts: list[str]  # why a result cannot be trusted
    background: list[str]  # what was reused, stopped early or spent waiting


def opening_of(results: Results) -> Opening:
    rows = results.variants
    if _is_of_a_run(results) and (unfinished := unfinished_in(results)):
        planned = sum(row.attempts for row in rows)
        headline = f"There is no result yet: {planned - unfinished:,} of {counted(planned, 'attempt')} finished."
        return Opening(headline, [], [], [*_background(rows)])
    return Opening(*_finding(results), [*_doubts(results)], [*_background(rows)])


def unfinished_in(results: Results) -> int:
    return sum(is_unfinished(problem.cause, problem.message) for problem in results.problems)


def _is_of_a_run(results: Results) -> bool:
    """Whether all is of one run. A Harbor job often ends with a few trials unfinished, and is still a result."""
    return len(results.sources) == 1 and results.sources[0].run is not None


def _finding(results: Results) -> tuple[str, list[str]]:
    scored = [row for row in results.variants if row.score.value is not None]
    rivals = [row for row in scored if row.agent not in _CHECKS]
    checks = [row for row in scored if row.agent in _CHECKS] if rivals else []
    rows = rivals or scored
    beside = [f"As a check of the tasks, {' and '.join(map(_scores, checks[:2]))}."] if checks else []
    if results.answer:
        return results.answer.message, [*_costs(rows[:2]), *beside]
    if not rows:
        return "No variant is ranked. None has a score on the whole suite.", []
    ranked = [row for row in rows if row.rank is not None]
    if len(ranked) > 1:
        headline, gap = _lead(results, ranked[0], ranked[1])
        return headline, [gap, *_costs(ranked[:2]), *beside]
    if len(rows) == 1:
        return f"{_scores(rows[0])} on {counted(rows[0].tasks, 'task')}.", [_range(rows[0]), *_costs(rows), *beside]
    sound = [row for row in rows if row.publishable]
    if len(sound) > 1:
        return "No variant is ranked, because they did not run the same suite.", beside
    top = max(rows, key=lambda row: row.score.value or 0)
    why = f"only {_name(sound[0])} is publishable" if sound else "none is publishable"
    shown = [top, *(row for row in sound if row is not top)]
    highest = f"{_scores(top)} on {counted(top.tasks, 'task')}, the highest here"
    rest = "".join(f", and {_scores(row)} on {counted(row.tasks, 'task')}" for row in shown[1:])
    return f"No variant is ranked, because {why}.", [f"{highest}{rest}.", *_costs(shown), *beside]


def _lead(results: Results, first: VariantResult, second: VariantResult) -> tuple[str, str]:
    pair = next(item for item in results.differences if (item.variant, item.baseline) == (first.name, second.name))
    gap = points(pair.index.value).lstrip("+-")
    interval = f"{points(pair.index.low)} to {points(pair.index.high)} points (95% interval)"
    support = f"On {counted(pair.tasks, 'task')}, the true gap may be {interval}."
    if pair.distinguishable:
        return f"{_name(first)} leads with {_score(first)}, {gap} points ahead of {_name(second)}.", (
            f"{support} That is more than chance."
        )
    if gap == "0.0":
        return f"{_name(first)} and {_name(second)} both score {_score(first)}.", support
    ahead = f"{_scores(first)}, {gap} points more than {_name(second)}"
    return f"{ahead}, but the data cannot tell them apart.", support


def _range(row: VariantResult) -> str:
    low, high = (estimated(end, is_estimate=False) for end in (row.score.low, row.score.high))
    return f"Its true score may be {low} to {high} (95% interval)."


def _costs(rows: Sequence[VariantResult]) -> Iterator[str]:
    costs = [
        f"{dollars(cost.mean)} with {_name(row)}"
        + ("" if is_covered(cost, row.attempts) else f" (known for {cost.attempts:,} of {row.attempts:,})")
        for row in rows
        if (cost := row.efficiency.cost_usd).mean is not None
    ]
    if rows:
        yield f"An attempt costs {' and '.join(costs)}." if costs else "Cost was not measured."


def _doubts(results: Results) -> Iterator[str]:
    if doubted := [row for row in results.variants if not row.publishable and not row.estimate]:
        row = max(doubted, key=lambda row: row.score.value or 0)
        reason, *more = row.unpublishable_reasons
        others = f" Nor {'is' if len(doubted) == 2 else 'are'} {counted(len(doubted) - 1, 'other')}."
        further = f" It has {counted(len(more), 'more reason')}." if more else ""
        yield (
            f"{_name(row)} is not publishable, that is, not fit to quote.{others if doubted[1:] else ''} "
            f"{shorten(reason, _REASON_LIMIT)}{further}"
        )
    if results.mismatches:
        yield "The variants did not all run the same tasks in the same way."
    if (check := results.suite_check) and (
        faults := [*check.solution_fails, *check.nothing_passes, *check.cheat_passes]
    ):
        tasks = counted(len({(item.benchmark, item.task) for item in faults}), "task")
        yield f"{tasks} may be broken: the solution fails, or doing nothing or cheating passes."


def _background(rows: Sequence[VariantResult]) -> Iterator[str]:
    if flagged := sum(row.reviews.flagged for row in rows if row.reviews):
        yield f"A review flagged {counted(flagged, 'pass', 'passes')} as reward hacking, which scores 0."
    if reused := [item for row in rows for item in row.reused]:
        count = counted(sum(item.attempts for item in reused), "attempt")
        yield f"Reused, and not paid for again: {count} from {some_of(item.run.name for item in reused)}."
    if stopped := [row.name for row in rows if row.estimate]:
        yield f"Stopped early, and so only estimated from part of the suite: {some_of(stopped)}."
    waits = [row.efficiency.provider_wait_seconds for row in rows]
    if waited := sum((wait.mean or 0) * wait.attempts for wait in waits):
        yield f"Attempts waited {seconds(waited)} in all for a provider, which is left out of their times."


def _name(row: VariantResult) -> str:
    return some_of([row.name])


def _score(row: VariantResult) -> str:
    return estimated(row.score.value, is_estimate=row.estimate is not None)


def _scores(row: VariantResult) -> str:
    return f"{_name(row)} scores {_score(row)}"
