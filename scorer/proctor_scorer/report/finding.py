"""What was found, in a few plain sentences: who leads, whether the data can tell, at what cost, and what to doubt."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from proctor_api.errors import shorten
from proctor_api.results.document import Results
from proctor_api.results.figures import Difference
from proctor_api.results.unfinished import awaited_in, has_no_result, so_far
from proctor_api.results.variants import VariantResult
from proctor_api.wording import counted, dollars, estimated, points, seconds, some_of
from proctor_scorer.scoring.frontiers import is_covered

_REASON_LIMIT = 240
# They show whether the tasks are sound, and are nobody's choice of agent.
_CHECKS = {"oracle": "the known solution", "nop": "doing nothing"}


class Opening(NamedTuple):
    """Plain text that holds users' names, and so must be escaped for its place."""

    headline: str
    support: list[str]  # the gap, and the cost
    doubts: list[str]  # why a result cannot be trusted
    background: list[str]  # what was reused, stopped early or spent waiting


def opening_of(results: Results) -> Opening:
    results = so_far(results)
    rows = results.variants
    if has_no_result(results):
        planned, unfinished = sum(row.attempts for row in rows), awaited_in(results).total()
        headline = f"There is no result yet: {planned - unfinished:,} of {counted(planned, 'attempt')} finished."
        return Opening(headline, [], [], [*_background(rows)])
    return Opening(*_finding(results), [*_doubts(results)], [*_background(rows)])


def most_telling_pair(results: Results) -> Difference:
    """The best two agents that share tasks, if there are any."""
    checks = {row.name for row in results.variants if row.agent in _CHECKS}
    return min(results.differences, key=lambda pair: (not pair.tasks, len(checks & {pair.variant, pair.baseline})))


def verdict_on(pair: Difference, doubted: Collection[str], awaited: Collection[str]) -> str:
    """`doubted` names the variants that are not publishable, and `awaited` those that are not finished."""
    both = (pair.variant, pair.baseline)
    if unfinished := [name for name in both if name in awaited]:
        return f"They cannot be compared yet. Not finished: {some_of(unfinished)}."
    if pair.index.value is None:
        return "They have no task in common, so they cannot be compared."
    names = [some_of([pair.variant]), some_of([pair.baseline])]
    size, side = points(pair.index.value).lstrip("+-"), "behind" if pair.index.value < 0 else "ahead of"
    gap = f"{names[0]} is {size} points {side} {names[1]}" if pair.index.value else f"{' and '.join(names)} are level"
    telling = "That is more than chance." if pair.distinguishable else "The data cannot tell them apart."
    if unfit := [name for name in both if name in doubted]:
        telling += f" But the gap may mislead. Not publishable, that is, not fit to quote: {some_of(unfit)}."
    return f"{gap} on the {counted(pair.tasks, 'task')} that both ran. {_true_gap(pair)} {telling}"


def _true_gap(pair: Difference) -> str:
    return f"The true gap may be {points(pair.index.low)} to {points(pair.index.high)} points (95% interval)."


def _finding(results: Results) -> tuple[str, list[str]]:
    scored = [row for row in results.variants if row.score.value is not None]
    rivals = [row for row in scored if row.agent not in _CHECKS]
    checks = [row for row in scored if row.agent in _CHECKS] if rivals else []
    rows = rivals or scored
    checked = [f"{_CHECKS[row.agent]} ({_name(row)}) scores {_score(row)}" for row in checks[:2]]
    beside = [f"As a check of the tasks, {' and '.join(checked)}."] if checks else []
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
    highest = f"{_scores(top)} on {counted(top.tasks, 'task')}"
    rest = "".join(f", and {_scores(row)} on {counted(row.tasks, 'task')}" for row in shown[1:])
    # One may still have a rank, against the checks.
    unranked = "The agents cannot be ranked" if any(row.publishable for row in checks) else "No variant is ranked"
    return f"{unranked}, because {why}.", [f"{highest}{rest}.", *_costs(shown), *beside]


def _lead(results: Results, first: VariantResult, second: VariantResult) -> tuple[str, str]:
    pair = next(item for item in results.differences if (item.variant, item.baseline) == (first.name, second.name))
    gap, tasks = points(pair.index.value).lstrip("+-"), counted(pair.tasks, "task")
    # Ties do not chain, so one further down may be tied with the leader.
    rivals = [row for row in results.variants if row.agent not in _CHECKS and row is not second]
    tied = [row.name for row in rivals if row.name in first.tied_with]
    if not pair.distinguishable:
        headline = f"{_scores(first)} and {_name(second)} {_score(second)}, but the data cannot tell them apart."
        nor = f" Nor can the data tell the first from {some_of(tied)}." if tied else ""
        return headline, f"They are {gap} points apart on {tasks}. {_true_gap(pair)}{nor}"
    but = f" But the data cannot tell it apart from {some_of(tied)}." if tied else ""
    # One that is not ranked may have scored more.
    is_outscored = any((row.score.value or 0) > (first.score.value or 0) for row in rivals)
    leads = "leads the ranked variants" if is_outscored else "leads"
    headline = f"{_name(first)} {leads} with {_score(first)}, {gap} points ahead of {_name(second)}.{but}"
    return headline, f"On {tasks}, that is more than chance. {_true_gap(pair)}"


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
    if costs:
        yield f"An attempt costs {' and '.join(costs)}."
    if unknown := [row.name for row in rows if row.efficiency.cost_usd.mean is None]:
        yield f"The cost of {some_of(unknown)} was not measured." if costs else "Cost was not measured."


def _doubts(results: Results) -> Iterator[str]:
    if awaited := awaited_in(results):
        yield f"Not finished, and so without a score: {some_of(awaited)}."
    if doubted := [row for row in results.variants if not (row.publishable or row.estimate or row.name in awaited)]:
        row = max(doubted, key=lambda row: row.score.value or 0)
        reason, *more = row.unpublishable_reasons
        others = f" Nor {'is' if len(doubted) == 2 else 'are'} {counted(len(doubted) - 1, 'other')}."
        score = f" ({_score(row)})" if results.variants[1:] else ""
        further = f" It has {counted(len(more), 'more reason')}." if more else ""
        yield (
            f"{_name(row)}{score} is not publishable, that is, not fit to quote.{others if doubted[1:] else ''} "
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
