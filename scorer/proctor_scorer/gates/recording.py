"""The scorer Job's part in gates: gate.json, and the run's entry in its series. Doing it again changes nothing."""

from collections.abc import Iterable, Mapping, Sequence

from proctor_api.base import digest_of
from proctor_api.clients.store import Objects
from proctor_api.ledger import layout
from proctor_api.ledger.follow_ups import Repair, late_reward_keys
from proctor_api.ledger.reader import read_repairs
from proctor_api.ledger.reused import read_all_reused
from proctor_api.plans.plan import Plan
from proctor_api.resources.gates import CheckResult, GateChecks, Verdict
from proctor_api.resources.stopping import Answer
from proctor_api.results.document import Results
from proctor_api.results.series import (
    Baseline,
    Baselines,
    GateReport,
    SeriesEntry,
    SeriesVariant,
    append_to_series,
    experiment_digest,
)
from proctor_scorer.attempts import Variant
from proctor_scorer.gates.baseline import baselines_of
from proctor_scorer.gates.verdicts import NO_BASELINE, WEAK_BASELINE, Checks
from proctor_scorer.scoring.scores import Scored
from proctor_scorer.sources.runs.ledger import RunLedger
from proctor_scorer.sources.runs.variants import variants_of_ledger

_WORST_FIRST = (Verdict.REGRESSED, Verdict.INCONCLUSIVE, Verdict.PASSED)
_CHECKS_TOLD = 4


def judge_run(store: Objects, plan: Plan, variants: Sequence[Variant], results: Results) -> GateReport | None:
    if plan.gates is None and plan.series is None:
        return None
    scored = {variant.name: Scored(variant) for variant in variants}
    report = None
    if gates := plan.gates:
        judged = _judged(gates, scored)
        baselines = baselines_of(store, plan, gates.regression, judged).variants if gates.regression else {}
        report = report_of(gates, judged, baselines, results.answer)
        store.put(layout.gate(plan.run), report.encode())
    if plan.series:
        append_to_series(store, plan.series, _entry(plan, read_repairs(store, plan.run), scored, results, report))
    return report


def choose_baselines(store: Objects, plan: Plan) -> Baselines:
    """Before the first attempt, for a run that is to stop once its verdict is certain."""
    assert plan.gates
    assert plan.gates.regression
    unrun = variants_of_ledger(plan, RunLedger(dict(read_all_reused(store, plan))))
    judged = _judged(plan.gates, {variant.name: Scored(variant) for variant in unrun})
    return baselines_of(store, plan, plan.gates.regression, judged)


def _judged(gates: GateChecks, scored: Mapping[str, Scored]) -> dict[str, Scored]:
    return {name: item for name, item in scored.items() if name in gates.variants or not gates.variants}


def report_of(
    gates: GateChecks, judged: Mapping[str, Scored], baselines: Mapping[str, Baseline], answer: Answer | None = None
) -> GateReport:
    found = [
        check for name, scored in judged.items() for check in Checks(scored).all_of(gates, baselines.get(name), answer)
    ]
    checks = sorted(found, key=lambda check: _WORST_FIRST.index(check.verdict))
    verdict = checks[0].verdict
    # That the evidence is sound is no news.
    told = [c for c in checks if c.verdict == verdict and (verdict != Verdict.PASSED or c.check != "Evidence")]
    more = f" And {len(told) - _CHECKS_TOLD} more." if len(told) > _CHECKS_TOLD else ""
    return GateReport(
        verdict=verdict,
        message=" ".join(f"{check.variant}: {check.message}" for check in told[:_CHECKS_TOLD]) + more,
        checks=checks,
        baselines={name: baseline.runs for name, baseline in baselines.items()},
    )


def _worst(checks: Iterable[CheckResult]) -> Verdict | None:
    return min((check.verdict for check in checks), key=_WORST_FIRST.index, default=None)


def _starts_baseline(report: GateReport | None, variant: str) -> bool:
    checks = report.checks if report else []
    doubts = [c.message for c in checks if c.variant == variant and c.verdict != Verdict.PASSED]
    return doubts in ([NO_BASELINE], [WEAK_BASELINE])


def _entry(
    plan: Plan, repairs: Sequence[Repair], scored: Mapping[str, Scored], results: Results, report: GateReport | None
) -> SeriesEntry:
    error_limit = (plan.gates or GateChecks()).max_error_share
    # With no baseline, or too weak a one, a regression gate is never certain to pass.
    uncompared = {name for name, runs in report.baselines.items() if not runs} if report else set()
    uncompared |= {name for name in scored if _starts_baseline(report, name)}
    variants = [
        SeriesVariant(
            name=row.name,
            digest=row.digest,
            index=row.index,
            cost_usd=row.efficiency.cost_usd.mean,
            verdict=report and _worst(check for check in report.checks if check.variant == row.name),
            is_sound=Checks(scored[row.name]).evidence(error_limit).verdict == Verdict.PASSED,
            starts_baseline=_starts_baseline(report, row.name),
            could_stop=plan.stop_when is not None and (row.estimate is not None or row.name not in uncompared),
        )
        for row in results.variants
    ]
    measured = [
        (
            *(item.name, item.weight, item.scoring.rule, [(task.name, task.digest) for task in item.tasks]),
            *filter(None, [item.scoring.reward_key, *late_reward_keys(repairs, item.name)]),
        )
        for item in plan.benchmarks
    ]
    return SeriesEntry(
        run=plan.run,
        started_at=plan.created_at,
        experiment_digest=experiment_digest(plan),
        tasks_digest=digest_of(measured),
        verdict=report and report.verdict,
        variants=variants,
        selection=plan.selection,
        task_count=sum(len(item.tasks) for item in plan.benchmarks),
    )
