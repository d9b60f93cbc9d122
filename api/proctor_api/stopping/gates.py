"""Whether the first attempts make certain what the gates would say of the whole run."""

from collections.abc import Iterator, Mapping, Sequence
from math import log, sqrt
from typing import Any

import numpy as np

from proctor_api.ledger.stops import Finding, StopReason
from proctor_api.plans.plan import Plan, task_matches
from proctor_api.resources.gates import CheckResult, Regression, Verdict
from proctor_api.results.series import Baseline
from proctor_api.stopping.paired import upper_end_of_difference
from proctor_api.stopping.sample import Sample, Seen, Values
from proctor_api.wording import dollars


class Certainty:
    """Each check is Passed or Regressed once it is certain, and Inconclusive until then."""

    def __init__(self, plan: Plan, sample: Sample, baselines: Mapping[str, Baseline]) -> None:
        assert plan.gates
        self._plan, self._gates, self._sample, self._baselines = plan, plan.gates, sample, baselines
        self._gated = set(plan.gates.variants or (variant.name for variant in plan.variants))
        # A single look would need 1.64 standard errors. Each variant is one more chance of a false alarm.
        self._errors = 3 + 0.3 * log(len(self._gated))
        patterns, self._order = plan.gates.must_pass, plan.task_order
        self._required = np.array([any(task_matches(name, *task) for name in patterns) for task in self._order])

    def look(self, running: Sequence[str], seen: Seen) -> list[Finding]:
        found: dict[str, Finding] = {}
        for row, name in enumerate(running):
            if name in self._gated and (finding := self._judge(name, Seen(*(part[row : row + 1] for part in seen)))):
                found[name] = finding
        has_regressed = any(finding.reason == StopReason.REGRESSED for finding in found.values())
        if has_regressed or found.keys() >= self._gated.intersection(running):
            return [found.get(name) or Finding(variant=name, reason=StopReason.NOT_NEEDED) for name in running]
        return list(found.values())

    def _judge(self, name: str, seen: Seen) -> Finding | None:
        checks = list(self._checks(name, seen))
        if failed := [check for check in checks if check.verdict == Verdict.REGRESSED]:
            return Finding(variant=name, reason=StopReason.REGRESSED, checks=failed)
        doubtful = (seen.low != seen.high).mean()
        is_sound = not doubtful or doubtful < self._gates.max_error_share
        if is_sound and all(check.verdict == Verdict.PASSED for check in checks):
            return Finding(variant=name, reason=StopReason.PASSED, checks=checks)
        return None

    def _checks(self, name: str, seen: Seen) -> Iterator[CheckResult]:
        gates = self._gates
        if gates.regression:
            yield self._regression(name, seen, gates.regression)
        if gates.min_score is not None:
            yield self._min_score(name, seen, gates.min_score)
        if gates.must_pass:
            yield self._must_pass(name, seen)
        if gates.max_cost_per_attempt_usd is not None:
            yield self._max_cost(name, seen, gates.max_cost_per_attempt_usd)

    def _range(self, sample: Sample, low: Values, high: Values, about: float) -> tuple[float, float]:
        """Where the whole run's mean will lie."""
        least = sample.index(low) - self._errors * sample.error(low, about)
        most = sample.index(high) + self._errors * sample.error(high, about)
        return least.item(), most.item()

    def _min_score(self, name: str, seen: Seen, limit: float) -> CheckResult:
        least, most = self._range(self._sample, seen.low, seen.high, about=limit)
        message = (
            f"The whole run's index would be {max(0, least):.1%} to {min(1, most):.1%}, "
            f"and the minimum is {limit * 100:g}%."
        )
        has_index = all(benchmark.tasks for benchmark in self._plan.benchmarks)
        verdict = _verdict(fails=has_index and most < limit, passes=has_index and least >= limit > 0)
        value = self._sample.index(seen.low).item()
        return _result(name, "MinScore", verdict, message, value=value, limit=limit)

    def _must_pass(self, name: str, seen: Seen) -> CheckResult:
        required = np.flatnonzero(np.resize(self._required, self._sample.size))
        made = required[required < seen.attempts]
        failed = sorted({"/".join(self._order[place % len(self._order)]) for place in made[seen.high[0, made] < 1]})
        passes = len(made) == len(required) and bool((seen.low[0, made] == 1).all())
        message = f"The required task {failed[0]} failed." if failed else "Every attempt at a required task passed."
        verdict = _verdict(fails=bool(failed), passes=passes)
        return _result(name, "MustPass", verdict, message, value=len(failed), limit=0)

    def _max_cost(self, name: str, seen: Seen, limit: float) -> CheckResult:
        # Costs are pooled over attempts, whatever the benchmarks weigh.
        pooled = Sample([""] * self._sample.tasks, {"": 1}, self._plan.attempts_per_task)
        unit = limit or 1
        known = np.nan_to_num(seen.cost) / unit
        least, most = (end * unit for end in self._range(pooled, known, known, about=limit / unit))
        # A cost has no upper end, and one task may cost as much as all the others.
        is_complete = seen.attempts >= pooled.tasks and not np.isnan(seen.cost).any()
        message = f"An attempt would cost {dollars(max(0, least))} to {dollars(most)}, and the maximum is ${limit:g}."
        verdict = _verdict(fails=least > limit, passes=is_complete and most <= limit)
        return _result(name, "MaxCost", verdict, message, value=pooled.index(known).item() * unit, limit=limit)

    def _regression(self, name: str, seen: Seen, regression: Regression) -> CheckResult:
        limit, order = 0 - regression.tolerance, self._order
        baseline = self._baselines.get(name, Baseline(runs=[]))
        before = np.array([baseline.score_of(task) for task in order], dtype=float)
        shared = ~np.isnan(before)
        columns = np.resize(shared, seen.attempts)
        benchmarks = [benchmark for (benchmark, _), is_shared in zip(order, shared, strict=True) if is_shared]
        weights = {benchmark.name: benchmark.weight for benchmark in self._plan.benchmarks}
        sample = Sample(benchmarks, weights, self._plan.attempts_per_task) if benchmarks else None
        if sample is None or columns.sum() < sample.fewest:
            return _result(name, "Regression", Verdict.INCONCLUSIVE, "Nothing has been compared.")
        low, high = ((scores - np.resize(before, seen.attempts))[:, columns] for scores in (seen.low, seen.high))
        least, most = np.clip(self._range(sample, low, high, about=0), -1, 1).tolist()
        # The gate tests the whole run's change against its interval, whose width depends on how many tasks will differ.
        # Repeats even out some of the differences seen so far, and further tasks may differ more.
        means = sample.task_means(np.concatenate([low, high]))
        differing = sample.over_tasks(means**2).tolist()
        fewest = min(differing) * low.shape[1] / sample.size
        most_differing = max(differing) + self._errors * sqrt(max(differing) / means.shape[1])
        tasks = sample.telling_tasks
        changed = self._sample.index(np.array([~shared], dtype=float)).item()
        # A gate that not even a run of zeros would fail does not pass either.
        to_lose = sample.index(before[None, shared]).item()
        can_judge = upper_end_of_difference(-to_lose, to_lose, tasks) < limit
        verdict = _verdict(
            fails=upper_end_of_difference(most, most_differing, tasks) < limit,
            passes=can_judge
            and changed <= regression.max_changed_tasks
            and upper_end_of_difference(least, fewest, tasks) >= limit,
        )
        told = "is" if verdict == Verdict.REGRESSED else "is not"
        message = (
            f"The whole run would differ from its baseline by {least * 100:+.1f} to {most * 100:+.1f} points, "
            f"which {told} a drop beyond chance{' and the tolerance' * bool(limit)}."
        )
        value = sample.index(low).item()
        return _result(name, "Regression", verdict, message, value=value, low=least, high=most, limit=limit)


def _verdict(*, fails: bool, passes: bool) -> Verdict:
    return Verdict.REGRESSED if fails else Verdict.PASSED if passes else Verdict.INCONCLUSIVE


def _result(variant: str, check: Any, verdict: Verdict, message: str, **numbers: float) -> CheckResult:
    return CheckResult(variant=variant, check=check, verdict=verdict, message=message, **numbers)
