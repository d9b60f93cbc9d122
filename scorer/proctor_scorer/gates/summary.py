"""What a run changed, as Markdown that is short enough for a pull request's comment."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from proctor_api.errors import shorten
from proctor_api.plans.plan import Plan
from proctor_api.resources.gates import Verdict
from proctor_api.results.document import Results
from proctor_api.results.series import Baseline, GateReport
from proctor_api.results.variants import VariantResult
from proctor_api.wording import counted, dollars, estimated, percent
from proctor_scorer.attempts import Variant
from proctor_scorer.gates.bounds import bounds_of
from proctor_scorer.scoring.intervals import mean
from proctor_scorer.scoring.scores import Scored
from proctor_scorer.tables.formats import Remarks, Section, Table, markdown

_SHOWN = 10
_SENTENCE_LIMIT = 700
_SLACK = 1e-9


class _Change(NamedTuple):
    variant: str
    task: str
    before: float
    now: float


def summary_of(
    plan: Plan,
    results: Results,
    gate: GateReport | None,
    variants: Sequence[Variant],
    baselines: Mapping[str, Baseline],
) -> str:
    changes = [change for item in variants if item.name in baselines for change in _changes(item, baselines[item.name])]
    changes.sort(key=lambda change: (-abs(change.now - change.before), change))
    headers = ("Variant", "Index", "95% interval", "Attempts", "Reused", "Cost per attempt")
    sections: list[Section] = [
        *([_verdict(plan, gate)] if gate else []),
        Table(f"Scores of {plan.run.name}", headers, [*map(_scores, results.variants)]),
        _tasks("lower", [change for change in changes if change.now < change.before]),
        _tasks("higher", [change for change in changes if change.now > change.before]),
        Remarks("Reading this", [*_remarks(plan, results, has_changes=bool(changes))]),
    ]
    # A word joiner, since no backslash keeps a forge from notifying whoever is named.
    return markdown(sections).replace("@", "@&#8288;")


def _verdict(plan: Plan, gate: GateReport) -> Remarks:
    told = [check for check in gate.checks if check.check != "Evidence" or check.verdict != Verdict.PASSED]
    sentences = [f"{check.verdict}, {check.variant}: {check.message}" for check in told]
    return Remarks(f"{gate.verdict} against {plan.against.series}" if plan.against else gate.verdict, _few(sentences))


def _scores(row: VariantResult) -> list[str]:
    index, cost = row.estimate or row.index, row.efficiency.cost_usd
    measured = f" ({cost.attempts:,} measured)" if cost.attempts < row.attempts else ""
    return [
        row.name,
        estimated(index.value, is_estimate=row.estimate is not None),
        "n/a" if index.low is None else f"{percent(index.low)} to {percent(index.high)}",
        f"{row.attempts:,}",
        f"{sum(item.attempts for item in row.reused):,}",
        "n/a" if cost.mean is None else dollars(cost.mean) + measured,
    ]


def _changes(variant: Variant, baseline: Baseline) -> Iterator[_Change]:
    """An attempt with no trustworthy score counts as whatever brings its task closest to the baseline."""
    for task, attempts in bounds_of(Scored(variant)).items():
        if (before := baseline.score_of(task)) is not None:
            now = min(max(before, mean([each.low for each in attempts])), mean([each.high for each in attempts]))
            if abs(now - before) > _SLACK:
                yield _Change(variant.name, "/".join(task), before, now)


def _tasks(direction: str, changes: Sequence[_Change]) -> Table:
    cut = f", of which these {_SHOWN} moved most" if len(changes) > _SHOWN else ""
    rows = [(item.variant, item.task, percent(item.before), percent(item.now)) for item in changes[:_SHOWN]]
    title = f"{counted(len(changes), 'task')} scored {direction}{cut}"
    return Table(title, ("Variant", "Task", "Baseline", "Now"), rows, 2)


def _remarks(plan: Plan, results: Results, *, has_changes: bool) -> Iterator[str]:
    if has_changes:
        yield "Single tasks move by chance. The verdict rests on all of them together."
    yield from _few([f"{row.name}: {reason}" for row in results.variants for reason in row.unpublishable_reasons])
    yield f"For every attempt and its transcript, run: proctor report {plan.run.namespace}/{plan.run.name}"


def _few(sentences: Sequence[str]) -> list[str]:
    more = [f"And {len(sentences) - _SHOWN:,} more."] if len(sentences) > _SHOWN else []
    return [*(shorten(sentence, _SENTENCE_LIMIT) for sentence in sentences[:_SHOWN]), *more]
