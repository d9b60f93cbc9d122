"""The answer to a run's question, and what stopping has saved."""

from collections import defaultdict
from collections.abc import Sequence

from proctor_api.ledger.stops import CONFIDENCE, Finding, StopReason, findings_in
from proctor_api.plans.plan import AttemptId, Plan
from proctor_api.resources.stopping import Answer, Question
from proctor_api.stopping.race import Known
from proctor_api.stopping.rule import StoppingRule
from proctor_api.stopping.sample import Seen
from proctor_api.wording import counted, dollars, some_of
from proctor_scorer.attempts import Variant
from proctor_scorer.scoring.intervals import mean
from proctor_scorer.scoring.scores import Scored

_UNKNOWN: Known = (0, 1, None)


def answer_of(scored: Sequence[Scored]) -> Answer | None:
    """Only where these are all the variants of one run, which asked a question."""
    variants = [item.variant for item in scored]
    asked = variants[0].asked if variants else None
    if asked is None or len(variants) != len(asked.plan.variants) or any(item.asked is not asked for item in variants):
        return None
    rule, known = StoppingRule(asked.plan, asked.baselines), _known(asked.plan, scored)

    def look(count: int, earlier: Sequence[Finding]) -> list[Finding]:
        running = rule.running(earlier)
        return rule.look(Seen.of([known[name][:count] for name in running]), earlier) if running else []

    stops = asked.stops if any(variant.stop for variant in variants) else ()
    overturned = []
    for number, stop in enumerate(stops if asked.was_amended else ()):
        again = {(item.variant, item.reason) for item in look(stop.after, findings_in(stops[:number]))}
        overturned += [item.variant for item in stop.findings if (item.variant, item.reason) not in again]
    findings = findings_in(stops)
    # The variants that ran to the end leave nothing to forecast, and their gates are judged as in any run.
    if rule.question == Question.GATES:
        unended = {item.name for item in variants if item.unfinished or any(each.problem for each in item.attempts)}
        open_ = [name for name in rule.running(findings) if name in unended]
    else:
        findings += look(rule.sample.size, findings)
        open_ = rule.running(findings)
    return _answer(asked.plan, findings, open_, overturned, asked.saved, _usd_of(asked.saved, variants), bool(stops))


def _known(plan: Plan, variants: Sequence[Scored]) -> dict[str, list[Known]]:
    by_address = {
        attempt.address: (*bounds, attempt.deciding.seen.usage.cost_usd)
        for scored in variants
        for attempt, bounds in zip(scored.variant.attempts, scored.bounds(), strict=True)
    }
    known: dict[str, list[Known]] = defaultdict(list)
    for attempt in plan.attempts():
        known[attempt.variant].append(by_address.get(str(attempt), _UNKNOWN))
    return known


def _usd_of(saved: Sequence[AttemptId], variants: Sequence[Variant]) -> float | None:
    costs: dict[tuple[str, str], list[float]] = defaultdict(list)
    for variant in variants:
        for attempt in variant.attempts:
            if (cost := attempt.deciding.seen.usage.cost_usd) is not None:
                costs[variant.name, attempt.benchmark].append(cost)
    means = {key: mean(own) for key, own in costs.items()}
    paying = {variant.name for variant in variants if variant.model}
    keys = [(item.variant, item.benchmark) for item in saved if item.variant in paying]
    return round(sum(means[key] for key in keys), 6) if means and means.keys() >= set(keys) else None


def _answer(
    plan: Plan,
    findings: Sequence[Finding],
    open_: Sequence[str],
    overturned: Sequence[str],
    saved: Sequence[AttemptId],
    usd: float | None,
    is_forecast: bool,
) -> Answer:
    assert plan.stop_when
    question, points = plan.stop_when.question, plan.stop_when.points
    is_answered = not (overturned or open_)
    best = next((item.variant for item in findings if item.reason == StopReason.BEST and is_answered), None)
    if overturned:
        message = (
            f"There is no answer: with the scores as they now stand, {some_of(overturned)} would not have been "
            "stopped. `proctor extend` completes the run."
        )
    elif not is_answered:
        message = f"There is no answer: errors, pending reviews or missing attempts leave it open for {some_of(open_)}."
    else:
        message = _told(question, best, f"to within {points:g} point{'s' * (points != 1)}", is_forecast=is_forecast)
    worth = f", worth about {dollars(usd)}" if usd else ""
    saving = f"Stopping saved {len(saved):,} of {counted(plan.attempt_count, 'attempt')}{worth}."
    return Answer(
        question=question,
        answered=is_answered,
        message=f"{message} {saving if saved else 'No attempt was saved.'}",
        best=best,
        margin_points=None if question == Question.GATES else points,
        confidence=(CONFIDENCE if is_forecast else 1) if is_answered else None,
        attempts_in_full=plan.attempt_count,
        attempts_saved=len(saved),
        usd_saved=usd,
    )


def _told(question: Question, best: str | None, within: str, *, is_forecast: bool) -> str:
    if is_forecast:
        claim = {
            Question.BEST: f"{best} is the best, {within}",
            Question.INDEX: f"Each score is the whole run's index, {within}",
            Question.GATES: "The gates' verdict is the one that the whole run would get",
        }
        return f"{claim[question]}, with {CONFIDENCE:.0%} confidence."
    if question == Question.BEST:
        # Another may score the same.
        return f"No variant scores higher than {best} in the whole run. The paired differences show whether it leads."
    return "It took the whole run to answer the question."
