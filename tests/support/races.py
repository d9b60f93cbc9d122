"""Replays the stopping rule on made-up outcomes, with attempts in flight that end in an order of their own."""

import heapq
from typing import NamedTuple

import numpy as np

from proctor_api.ledger.stops import Stop, findings_in
from proctor_api.resources.stopping import StopWhen
from proctor_api.stopping.race import Race
from proctor_api.stopping.sample import Seen
from tests.support.builders import NOW, a_benchmark, a_plan


def a_plan_that_asks(question, variants, tasks, attempts=3, margin=None, **fields):
    """`tasks` is their number, or a list of each benchmark's."""
    sizes = [tasks] if isinstance(tasks, int) else tasks
    benchmarks = [a_benchmark(f"b{n}", [f"t{task}" for task in range(size)]) for n, size in enumerate(sizes)]
    names = [f"v{number:02}" for number in range(variants)]
    return a_plan(benchmarks, names, attempts, stop_when=StopWhen(question=question, margin_points=margin), **fields)


def pass_rates(draw, agents, tasks, spread):
    """By agent and task. As in real results, most are near 0 or 1, and each agent has tasks that suit it."""
    skill, ease = draw.normal(0, spread, (agents, 1)), draw.normal(-0.5, 3, (1, tasks))
    return 1 / (1 + np.exp(-(skill + ease + draw.normal(0, 1.5, (agents, tasks)))))


def with_means(rates, means):
    """Each agent's skill is moved until its mean pass rate is the given one."""
    odds = np.log(rates / (1 - rates))
    for _ in range(8):
        rates = 1 / (1 + np.exp(-odds))
        odds += np.clip((means - rates.mean(axis=1)) / (rates * (1 - rates)).mean(axis=1), -2, 2)[:, None]
    return rates


def whole_run(draw, rates, attempts=3):
    """Each variant's scores, in an order of the tasks that is drawn anew."""
    shuffled = np.tile(rates[:, draw.permutation(rates.shape[1])], attempts)
    return (draw.random(shuffled.shape) < shuffled).astype(float)


def durations(draw, scores):
    """They vary widely, and a failure takes twice as long as a pass."""
    return draw.lognormal(0, 0.7, scores.shape) * (2 - scores)


class Replay(NamedTuple):
    stops: list[Stop]
    begun: list[int]  # attempts, by variant
    seconds: float

    @property
    def findings(self):
        return findings_in(self.stops)


def replay(rule, scores, seconds, at_once=20):
    rows = {name: row for row, name in enumerate(rule.variants)}
    scores, seconds = scores.tolist(), seconds.tolist()
    known, begun, in_flight, now = {}, [0] * len(rows), [], 0.0
    race = Race(rule, lambda name, place: known.get((rows[name], place)))
    while True:
        while decision := race.decide():
            after, findings = decision
            kept = {finding.variant: begun[rows[finding.variant]] for finding in findings}
            race.add(Stop(decided_at=NOW, after=after, findings=findings, kept=kept))
        while race.running and len(in_flight) < at_once:
            place, row = min((begun[rows[name]], rows[name]) for name in race.running)
            if place >= race.allowed(at_once):
                break
            heapq.heappush(in_flight, (now + seconds[row][place], row, place))
            begun[row] += 1
        if not in_flight:
            return Replay(race.stops, begun, now)
        now, row, place = heapq.heappop(in_flight)
        known[row, place] = (scores[row][place], scores[row][place], None)


def findings_of(rule, seen):
    """With no attempts in flight. Also gives the number of attempts at which the last variant stopped."""
    findings = []
    for count in rule.looks:
        rows = [rule.variants.index(name) for name in rule.running(findings)]
        findings += rule.look(Seen(*(part[rows, :count] for part in seen)), findings)
        if not rule.running(findings):
            return findings, count
    return findings, rule.sample.size


def winner_of(rule, scores, findings):
    """The row of the variant that was found best, or else of the best of those that ran to the end."""
    left = [item.variant for item in findings if item.reason == "Best"] or rule.running(findings)
    return max((rule.variants.index(name) for name in left), key=lambda row: rule.sample.index(scores)[row])
