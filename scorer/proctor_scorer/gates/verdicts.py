"""Each gate, as a pure function of one variant's attempts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from math import fsum
from typing import Any

from proctor_api.ledger.grading import AGENTS_OWN, Bounds
from proctor_api.plans.plan import task_matches
from proctor_api.resources.gates import CheckResult, GateChecks, Regression, Verdict
from proctor_api.resources.stopping import Answer
from proctor_api.results.figures import Estimate
from proctor_api.results.series import Baseline
from proctor_api.wording import counted, dollars, percent, points, some_of
from proctor_scorer.gates.bounds import bounds_of
from proctor_scorer.scoring.intervals import difference_interval, mean
from proctor_scorer.scoring.pairing import strata_of
from proctor_scorer.scoring.scores import Scored, TaskKey

# A mean that equals its limit may be summed to one bit beside it.
_SLACK = 1e-9
_DOUBT = "attempts with no trustworthy score"
NO_BASELINE = (
    "Nothing was compared: none of the series' earlier runs is a good one of this variant on these tasks. "
    "The next run is compared with this one, if its other checks passed. To compare with another variant, "
    "set gates.regression.pinned."
)

_TOO_WEAK = "The baseline scores so little that no drop from it could be told from chance."
WEAK_BASELINE = f"{_TOO_WEAK} This run joins it, if its other checks passed."
_NOTHING_ELSE = (
    "Nothing was compared: the series has no good run, or only attempts that this run reused because its agent is "
    "the same. Give --again to run it afresh."
)


class Checks:
    def __init__(self, scored: Scored) -> None:
        self._scored = scored
        self._is_cancelled = any(source.run and source.run.cancelled_at for source in scored.variant.sources)
        self._bounds = bounds_of(scored)
        self._lowest = self._by_task(lambda attempt: attempt.low)
        self._highest = self._by_task(lambda attempt: attempt.high)

    def all_of(self, gates: GateChecks, baseline: Baseline | None, answer: Answer | None) -> Iterator[CheckResult]:
        yield self.evidence(gates.max_error_share)
        # The attempts that end first are no fair sample.
        if self._is_cancelled:
            return
        if self._scored.variant.stop:
            yield from self._certain(answer)
            return
        if gates.regression and baseline:
            yield self.regression(gates.regression, baseline)
        if gates.min_score is not None:
            yield self.min_score(gates.min_score)
        if gates.must_pass:
            yield self.must_pass(gates.must_pass)
        if gates.max_cost_per_attempt_usd is not None:
            yield self.max_cost(gates.max_cost_per_attempt_usd)

    def evidence(self, limit: float) -> CheckResult:
        attempts = [attempt for own in self._bounds.values() for attempt in own]
        if self._is_cancelled:
            planned = counted(len(attempts) + len(self._scored.variant.unfinished), "attempt")
            message = f"The run was cancelled after {len(attempts):,} of {planned}."
            return self._result("Evidence", Verdict.INCONCLUSIVE, message)
        doubtful = sum(not attempt.is_known for attempt in attempts)
        share = doubtful / len(attempts)
        if doubtful and share >= limit:
            message = (
                f"{doubtful:,} of {counted(len(attempts), 'attempt')} ({percent(share)}) were lost to the "
                f"infrastructure or the verifier, or await a review, and that must stay under {limit * 100:g}%. "
                "Repair the run, and it is judged again."
            )
            return self._result("Evidence", Verdict.INCONCLUSIVE, message, value=share, limit=limit)
        message = f"{len(attempts) - doubtful:,} of {counted(len(attempts), 'attempt')} have a trustworthy score."
        return self._result("Evidence", Verdict.PASSED, message, value=share, limit=limit)

    def _certain(self, answer: Answer | None) -> list[CheckResult]:
        """The checks that a variant was stopped for. Those of a whole run would be wrong on a part of one."""
        variant = self._scored.variant
        assert variant.stop
        assert answer
        if not answer.answered:
            return [self._result("Evidence", Verdict.INCONCLUSIVE, answer.message)]
        unjudged = "It was stopped before its gates were certain, since another variant had settled the verdict."
        return variant.stop.checks or [self._result("Evidence", Verdict.INCONCLUSIVE, unjudged)]

    def min_score(self, limit: float) -> CheckResult:
        if empty := [name for name, benchmark in self._scored.benchmarks.items() if not benchmark.tasks]:
            message = f"There is no index, because no task ran of {some_of(empty)}. Select tasks of every benchmark."
            return self._result("MinScore", Verdict.INCONCLUSIVE, message, limit=limit)
        if limit <= _SLACK:
            message = "No index is below a minimum of 0%, so this check cannot fail. Raise minScore, or remove it."
            return self._result("MinScore", Verdict.INCONCLUSIVE, message, limit=limit)
        lowest, highest = self._index(self._lowest), self._index(self._highest)
        verdict = _verdict(fails_at_best=highest < limit - _SLACK, fails_at_worst=lowest < limit - _SLACK)
        index = percent(lowest) if lowest == highest else f"{percent(lowest)} to {percent(highest)}, given the {_DOUBT}"
        message = f"The index is {index}, and the minimum is {limit * 100:g}%."
        return self._result("MinScore", verdict, message, value=lowest, limit=limit)

    def must_pass(self, patterns: Sequence[str]) -> CheckResult:
        tasks = [task for task in self._bounds if any(task_matches(pattern, *task) for pattern in patterns)]
        failed = ["/".join(task) for task in tasks if any(attempt.high < 1 for attempt in self._bounds[task])]
        unsure = ["/".join(task) for task in tasks if any(attempt.low < 1 for attempt in self._bounds[task])]
        required = counted(len(tasks), "required task")
        if failed:
            message = f"{len(failed):,} of {required} failed: {some_of(failed)}."
        elif unsure:
            message = f"There are {_DOUBT} at {len(unsure):,} of {required}: {some_of(unsure)}."
        else:
            message = f"Every attempt at {required} passed."
        verdict = _verdict(fails_at_best=bool(failed), fails_at_worst=bool(unsure or not tasks))
        return self._result("MustPass", verdict, message, value=len(failed), limit=0)

    def max_cost(self, limit: float) -> CheckResult:
        # A lost attempt's cost is that of part of one, and the evidence check bounds how many there are.
        own = [attempt for attempt, verdict in self._scored.verdicts if verdict.outcome in AGENTS_OWN]
        costs = [cost for attempt in own if (cost := attempt.deciding.seen.usage.cost_usd) is not None]
        least, missing = fsum(costs) / max(1, len(own)), len(own) - len(costs)
        verdict = _verdict(fails_at_best=least > limit + _SLACK, fails_at_worst=bool(missing or not own))
        amount = f"at least {dollars(least)}" if missing else dollars(least)
        message = f"An attempt cost {amount}, and the maximum is ${limit:g}." if costs else "No cost was measured."
        if missing:
            message += f" It is missing for {missing:,} of {counted(len(own), 'attempt')}: check the model's price."
        return self._result("MaxCost", verdict, message, value=least if costs else None, limit=limit)

    def regression(self, regression: Regression, baseline: Baseline) -> CheckResult:
        limit = 0 - regression.tolerance
        if baseline.is_borrowed and not baseline.runs:
            return self._result("Regression", Verdict.INCONCLUSIVE, _NOTHING_ELSE, limit=limit)
        before = {task: score for task in self._bounds if (score := baseline.score_of(task)) is not None}
        compared = before if baseline.runs else self._bounds
        renew = "pin a newer run" if regression.pinned else "set gates.regression.since to start a new baseline"
        renew = "wait until the series has run these tasks" if baseline.is_borrowed else renew
        if compared and not self._could_drop_from(dict.fromkeys(compared, 1), limit):
            is_all = len(compared) == len(self._bounds)
            remedy = "Run more tasks" if is_all else f"The baseline lacks the others: {renew}"
            message = f"No drop could be told from chance on {counted(len(compared), 'task')}. {remedy}."
            return self._result("Regression", Verdict.INCONCLUSIVE, message, limit=limit)
        if not baseline.runs and not self._could_drop_from(self._lowest, limit):
            return self._too_low(limit)
        # Or giving a worse agent a new name would pass it.
        if not baseline.runs and baseline.has_other_runs:
            return self._result("Regression", Verdict.INCONCLUSIVE, NO_BASELINE, limit=limit)
        if not baseline.runs:
            message = "Nothing was compared: this run starts the series' baseline."
            return self._result("Regression", Verdict.PASSED, message, limit=limit)

        worst, best = self._change(self._lowest, before), self._change(self._highest, before)
        changed = self._index({task: float(task not in before) for task in self._bounds})
        is_stale = not before or changed > regression.max_changed_tasks + _SLACK
        verdict = _verdict(fails_at_best=_is_below(best, limit), fails_at_worst=_is_below(worst, limit) or is_stale)
        if verdict == Verdict.PASSED and not self._could_drop_from(before, limit):
            if not self._could_drop_from(self._lowest, limit):
                return self._too_low(limit)
            message = _TOO_WEAK if baseline.is_borrowed else WEAK_BASELINE
            return self._result("Regression", Verdict.INCONCLUSIVE, message, limit=limit)
        sentences = [self._comparison(worst, before, baseline, regression)] if before else []
        if _is_below(worst, limit) and not _is_below(best, limit):
            sentences.append(f"The {_DOUBT} could explain that.")
        if lacking := ["/".join(task) for task in self._bounds if task not in before]:
            sentences.append(f"The baseline lacks {counted(len(lacking), 'new or changed task')}: {some_of(lacking)}.")
        if is_stale:
            sentences.append(f"That is too many: {renew}.")
        if baseline.differences:
            sentences.append(f"The runs also differ in: {some_of(baseline.differences)}.")
        return self._result("Regression", verdict, " ".join(sentences), limit=limit, **dict(worst))

    def _could_drop_from(self, before: Mapping[TaskKey, float], limit: float) -> bool:
        """Whether a run that failed every task would be called Regressed."""
        return _is_below(self._change(dict.fromkeys(before, 0), before), limit)

    def _too_low(self, limit: float) -> CheckResult:
        message = (
            f"The index is {percent(self._index(self._lowest))}, and no drop from so little could be told from chance. "
            "Check that the agent works, or add tasks that it passes."
        )
        return self._result("Regression", Verdict.INCONCLUSIVE, message, limit=limit)

    def _comparison(
        self, change: Estimate, before: Mapping[TaskKey, float], baseline: Baseline, regression: Regression
    ) -> str:
        now = self._index({task: self._lowest[task] for task in before})
        runs = baseline.runs[0].name if len(baseline.runs) == 1 else counted(len(baseline.runs), "good run")
        tolerated = f", and {points(-regression.tolerance)} is tolerated" if regression.tolerance else ""
        return (
            f"{percent(now)} against {percent(self._index(before))} in {runs}, on {counted(len(before), 'task')}: "
            f"{points(change.value)} points (95% interval {points(change.low)} to {points(change.high)}){tolerated}."
        )

    def _by_task(self, end: Callable[[Bounds], float]) -> dict[TaskKey, float]:
        return {task: mean([end(attempt) for attempt in attempts]) for task, attempts in self._bounds.items()}

    def _index(self, values: Mapping[TaskKey, float]) -> float:
        strata = strata_of(values, [self._scored])
        return fsum(weight * mean(own) for weight, own in strata) / fsum(weight for weight, _ in strata)

    def _change(self, now: Mapping[TaskKey, float], before: Mapping[TaskKey, float]) -> Estimate:
        return difference_interval(strata_of({task: now[task] - before[task] for task in before}, [self._scored]))

    def _result(self, check: Any, verdict: Verdict, message: str, **numbers: float | None) -> CheckResult:
        return CheckResult(variant=self._scored.variant.name, check=check, verdict=verdict, message=message, **numbers)


def _is_below(change: Estimate, limit: float) -> bool:
    return change.high is not None and change.high < limit


def _verdict(*, fails_at_best: bool, fails_at_worst: bool) -> Verdict:
    if fails_at_best:
        return Verdict.REGRESSED
    return Verdict.INCONCLUSIVE if fails_at_worst else Verdict.PASSED
