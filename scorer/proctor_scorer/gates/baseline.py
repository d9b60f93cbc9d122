"""Chooses the runs that a run is held against, and freezes their scores in its folder."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from proctor_api.clients.store import Objects, read, write_once
from proctor_api.ledger import layout
from proctor_api.ledger.grading import AGENTS_OWN
from proctor_api.plans.plan import Plan, RunId
from proctor_api.resources.gates import Regression
from proctor_api.results.series import Baseline, Baselines, SeriesEntry, pinned_run, read_series
from proctor_scorer.scoring.intervals import mean
from proctor_scorer.scoring.pairing import shared_tasks
from proctor_scorer.scoring.scores import Scored, TaskKey
from proctor_scorer.sources.runs.variants import read_run


@dataclass
class Pool:
    judged: Scored
    _scores: dict[TaskKey, list[float]] = field(default_factory=lambda: defaultdict(list))
    _differences: set[str] = field(default_factory=set)

    def add(self, earlier: Scored) -> None:
        judged = self.judged
        shared = set(shared_tasks([judged, earlier]))
        for attempt, verdict in earlier.verdicts:
            # An earlier run's bad luck must not lower the bar.
            if (attempt.benchmark, attempt.task) in shared and verdict.outcome in AGENTS_OWN:
                self._scores[attempt.benchmark, attempt.task].append(verdict.score)
        for benchmark, task in shared:
            if judged.benchmarks[benchmark].images.get(task) != earlier.benchmarks[benchmark].images.get(task):
                self._differences.add("task images")
        before = earlier.variant.conditions
        self._differences |= {name for name, now in judged.variant.conditions.items() if before.get(name, now) != now}

    def baseline(self, runs: Sequence[RunId], *, has_other_runs: bool = False) -> Baseline:
        scores: dict[str, dict[str, float]] = defaultdict(dict)
        for (benchmark, task), own in sorted(self._scores.items()):
            scores[benchmark][task] = mean(own)
        differences = sorted(self._differences)
        return Baseline(runs=list(runs), has_other_runs=has_other_runs, scores=scores, differences=differences)


def _earlier_entries(store: Objects, plan: Plan, regression: Regression) -> list[SeriesEntry]:
    return [
        entry
        for entry in read_series(store, plan.run.namespace, plan.series or "")
        if entry.started_at < plan.created_at and (regression.since is None or entry.started_at >= regression.since)
    ]


def _good_runs(earlier: Sequence[SeriesEntry], plan: Plan, variant: str, regression: Regression) -> list[RunId]:
    """The last ones, oldest first. A worse agent passes on a few tasks easily, so such runs set no bar for all."""
    runs = [
        entry.run
        for entry in earlier
        if not entry.is_narrower_than(plan) and any(item.name == variant and item.is_good for item in entry.variants)
    ]
    return runs[-regression.last_runs :]


def baselines_of(store: Objects, plan: Plan, regression: Regression, judged: Mapping[str, Scored]) -> Baselines:
    """The first scoring chooses them, so that what happens to other runs afterwards cannot move this verdict."""
    key = layout.baseline(plan.run)
    return read(store, key, Baselines) or write_once(store, key, _gather(store, plan, regression, judged))


def _gather(store: Objects, plan: Plan, regression: Regression, judged: Mapping[str, Scored]) -> Baselines:
    pinned, has_other_runs = regression.pinned, False
    if pinned:
        chosen = {name: [pinned_run(pinned.evidence)] for name in judged}
    else:
        entries = _earlier_entries(store, plan, regression)
        chosen = {name: _good_runs(entries, plan, name, regression) for name in judged}
        has_other_runs = any(item.is_sound for entry in entries for item in entry.variants)
    pools = {name: Pool(scored) for name, scored in judged.items()}
    # One run at a time, so that memory does not grow with their number.
    for run in dict.fromkeys(run for runs in chosen.values() for run in runs):
        earlier_plan = read(store, layout.plan(run), Plan)
        earlier = {variant.name: variant for variant in read_run(store, earlier_plan)} if earlier_plan else {}
        for name, pool in pools.items():
            if run in chosen[name] and (variant := earlier.get((pinned and pinned.variant) or name)):
                pool.add(Scored(variant))
    return Baselines(
        variants={name: pool.baseline(chosen[name], has_other_runs=has_other_runs) for name, pool in pools.items()}
    )
