"""The stopping rule: a pure function of the variants' first attempts, which is applied at places fixed in advance."""

from collections.abc import Iterator, Mapping, Sequence
from math import log, sqrt

import numpy as np

from proctor_api.ledger.stops import Finding, StopReason
from proctor_api.plans.plan import Plan
from proctor_api.resources.stopping import DEFAULT_MARGIN_POINTS, Question
from proctor_api.results.series import Baseline
from proctor_api.stopping.gates import Certainty
from proctor_api.stopping.sample import Sample, Seen

_FIRST_LOOK = 6
# From look to look, the attempts made over the attempts left grow by this factor, so a large run has few more looks.
_LOOK_GROWTH = 1.15
_LAST_LOOK_SHARE = 0.93
# A single look would need 1.96 standard errors. tests/unit/api/stopping holds this to the stated confidence.
_INDEX_ERRORS = 2.3
# Equal means that were summed from other parts may differ in their last bits.
_DIGITS = 10


class StoppingRule:
    def __init__(self, plan: Plan, baselines: Mapping[str, Baseline] | None = None) -> None:
        assert plan.stop_when
        self.question, self._margin = plan.stop_when.question, plan.stop_when.points / 100
        self.variants = sorted(variant.name for variant in plan.variants)
        weights = {benchmark.name: benchmark.weight for benchmark in plan.benchmarks}
        self.sample = Sample([benchmark for benchmark, _ in plan.task_order], weights, plan.attempts_per_task)
        self.looks = [count for count in _looks(self.sample.size) if count >= self.sample.fewest]
        self._gates = Certainty(plan, self.sample, baselines or {}) if self.question == Question.GATES else None

    def running(self, earlier: Sequence[Finding]) -> list[str]:
        stopped = {finding.variant for finding in earlier}
        return [name for name in self.variants if name not in stopped]

    def look(self, seen: Seen, earlier: Sequence[Finding]) -> list[Finding]:
        """The variants that need no further attempts. `seen` has a row for each that is still running."""
        running = self.running(earlier)
        if self._gates:
            return self._gates.look(running, seen)
        return self._best(running, seen, earlier) if self.question == Question.BEST else self._measured(running, seen)

    def _best(self, running: Sequence[str], seen: Seen, earlier: Sequence[Finding]) -> list[Finding]:
        first = int(self.sample.index(seen.low).round(_DIGITS).argmax())
        leader = running[first]
        # Every doubt is settled against the leader.
        gains = seen.high - seen.low[first]
        errors = _errors_to_be_beaten(len(running) - 1, self._margin, self.sample.size)
        most_ahead = self.sample.index(gains) + errors * self.sample.error(gains, about=0)
        # Whoever beats a former leader answers for those that it has beaten too, or margins would add up.
        used = {name: max([0, *(item.margin_used for item in earlier if item.by == name)]) for name in running}
        beaten = [
            Finding(variant=name, reason=StopReason.BEATEN, by=leader, margin_used=max(0, total))
            for name, ahead in zip(running, most_ahead.tolist(), strict=True)
            if name != leader and (total := round(ahead + used[name], _DIGITS)) <= round(self._margin, _DIGITS)
        ]
        is_last = len(beaten) == len(running) - 1
        return [*beaten, Finding(variant=leader, reason=StopReason.BEST)] if is_last else beaten

    def _measured(self, running: Sequence[str], seen: Seen) -> list[Finding]:
        error = np.maximum(self.sample.error(seen.low, about=None), self.sample.error(seen.high, about=None))
        reach = self.sample.index(seen.high - seen.low) + _INDEX_ERRORS * error
        return [
            Finding(variant=name, reason=StopReason.MEASURED)
            for name, own in zip(running, reach.tolist(), strict=True)
            if own <= self._margin
        ]


def _looks(size: int) -> Iterator[int]:
    count = _FIRST_LOOK
    while count <= _LAST_LOOK_SHARE * size:
        yield count
        odds = _LOOK_GROWTH * count / (size - count)
        count = max(count + 1, round(size * odds / (1 + odds)))


def _errors_to_be_beaten(rivals: int, margin: float, size: int) -> float:
    """Calibrated by simulation, and held to the stated confidence by tests/unit/api/stopping.

    Each rival is one more chance of a lucky leader. And where the whole run's own noise is small beside the margin, a
    variant can stay just beyond the margin through many looks, each of which is one more chance to drop it.
    """
    sharpness = 3 * margin * sqrt(size)
    return 2.2 + 0.15 * log(max(1, rivals)) + min(1, 0.7 * log(max(1, sharpness)))


def question_problem(plan: Plan) -> str | None:
    """Why this run cannot be asked its question, if so."""
    assert plan.stop_when
    oracles = [variant.name for variant in plan.variants if variant.spec.agent.name == "oracle"]
    if oracles and plan.stop_when.question == Question.BEST:
        return f"spec.stopWhen: {oracles[0]} runs the tasks' solutions, so it would be the best. Leave it out."
    rule, points = StoppingRule(plan), plan.stop_when.points
    size = rule.sample.size
    start = f"spec.stopWhen: with {size:,} attempt{'s' * (size > 1)} for each variant,"
    more = "run more tasks or attempts, or leave the question out."
    if points < min(DEFAULT_MARGIN_POINTS, step := 100 / size):
        return (
            f"{start} one attempt moves the index by {step:.2g} points, so a margin of {points:g} cannot be shown. "
            f"Give a wider margin, {more}"
        )
    if not rule.looks:
        return f"{start} no answer can come before the run's end. {more.capitalize()}"
    if rule.question == Question.GATES:
        return None
    # The clearest case there can be: one variant passes every attempt, and the others none.
    scores = np.zeros((len(rule.variants), rule.looks[-1]))
    scores[0] = 1
    if len(rule.look(Seen(scores, scores, scores), [])) < len(rule.variants):
        return f"{start} a margin of {points:g} points cannot be shown before the run's end. Give a wider one, {more}"
    return None
