"""Scores variants side by side: order, paired differences, ranks and frontiers."""

from collections.abc import Sequence
from itertools import combinations

from proctor_api.ledger.records import Ruling
from proctor_api.results.document import Results
from proctor_api.results.figures import Difference, Estimate
from proctor_api.results.findings import Problem, ReviewFinding
from proctor_api.results.variants import VariantResult
from proctor_scorer.attempts import Variant
from proctor_scorer.scoring import pairing
from proctor_scorer.scoring.answers import answer_of
from proctor_scorer.scoring.calibration import calibration_of, suite_check_of
from proctor_scorer.scoring.frontiers import DIGITS, frontier
from proctor_scorer.scoring.publishing import DEFAULT_MAX_ERROR_SHARE
from proctor_scorer.scoring.reviews import finding_of
from proctor_scorer.scoring.scores import Scored, result_of
from proctor_scorer.scoring.sweeps import sweep_of


def score(
    variants: Sequence[Variant], max_error_share: float = DEFAULT_MAX_ERROR_SHARE, notes: Sequence[str] = ()
) -> Results:
    """The results of variants whose names differ. The order of the variants and of their attempts does not matter."""
    scored = {variant.name: Scored(variant) for variant in variants}
    sources = {source.name: source for variant in variants for source in variant.sources}
    answer = answer_of(list(scored.values()))
    best = answer and answer.best
    rows = sorted(
        (result_of(item, max_error_share) for item in scored.values()), key=lambda row: (row.name != best, _place(row))
    )
    ordered = [scored[row.name] for row in rows]
    differences = [pairing.difference_of(upper, lower) for upper, lower in combinations(ordered, 2)]
    # Rank 1 must not go to another variant merely because the best one was stopped.
    ranked = [row for row in rows if row.publishable and (not best or rows[0].publishable)]
    if not pairing.ran_the_same([scored[row.name] for row in ranked]):
        ranked = []
        notes = [*notes, "No variant is ranked, because they did not run the same suite."]
    # A lone variant has beaten nobody.
    names = {row.name for row in ranked if len(ranked) > 1}
    among_ranked = [item for item in differences if {item.variant, item.baseline} <= names]
    return Results(
        answer=answer,
        variants=[_with_standing(row, ranked, among_ranked) if row.name in names else row for row in rows],
        differences=differences,
        mismatches=pairing.mismatches(ordered),
        shared_tasks=None if pairing.ran_the_same(ordered) else pairing.on_shared_tasks(ordered),
        problems=[problem for item in ordered for problem in _problems(item)],
        sources=[sources[name] for name in sorted(sources)],
        review_findings=[finding for item in ordered for finding in _review_findings(item)],
        calibration=None if any(variant.stop for variant in variants) else calibration_of(ordered, differences),
        suite_check=suite_check_of(ordered),
        sweep=sweep_of(ordered),
        max_error_share=max_error_share,
        notes=list(notes),
    )


def _place(row: VariantResult) -> tuple[bool, float, str]:
    return not row.publishable, 1 if row.score.value is None else -round(row.score.value, DIGITS), row.name


def _with_standing(row: VariantResult, ranked: Sequence[VariantResult], pairs: Sequence[Difference]) -> VariantResult:
    behind = [_reversed(pair) for pair in pairs if pair.baseline == row.name]
    ahead = [pair for pair in pairs if pair.variant == row.name]
    return row.model_copy(
        update={
            "rank": 1 + sum(pair.distinguishable for pair in behind),
            "tied_with": [pair.baseline for pair in behind + ahead if not pair.distinguishable],
            "versus_leader": next((pair for pair in behind if pair.baseline == ranked[0].name), None),
            "on_cost_frontier": _on_frontier(row, ranked, "cost_usd"),
            "on_time_frontier": _on_frontier(row, ranked, "agent_seconds"),
        }
    )


def _reversed(pair: Difference) -> Difference:
    value, low, high = (None if x is None else 0 - x for x in (pair.index.value, pair.index.high, pair.index.low))
    index = Estimate(value=value, low=low, high=high)
    return pair.model_copy(update={"variant": pair.baseline, "baseline": pair.variant, "index": index})


def _on_frontier(row: VariantResult, ranked: Sequence[VariantResult], measure: str) -> bool | None:
    whole = [other for other in ranked if other.index.value is not None]
    return frontier(whole, {other.name: getattr(other.efficiency, measure) for other in whole}).get(row.name)


def _review_findings(scored: Scored) -> list[ReviewFinding]:
    found = [
        finding_of(scored.variant.name, attempt, standing)
        for attempt, standing in zip(scored.variant.attempts, scored.standings, strict=True)
        if standing and (standing.ruling != Ruling.CLEARED or standing.overruling)
    ]
    return sorted(found, key=lambda finding: (finding.ruling != Ruling.FLAGGED, finding.attempt))


def _problems(scored: Scored) -> list[Problem]:
    found = [
        Problem(variant=scored.variant.name, attempt=attempt.name, cause=verdict.cause, message=attempt.problem)
        for attempt, verdict in scored.verdicts
        if attempt.problem
    ]
    return sorted(found, key=lambda problem: problem.attempt)
