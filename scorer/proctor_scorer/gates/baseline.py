"""Chooses the runs that a run is held against, and freezes their scores in its folder."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from proctor_api.clients.store import Objects, read, write_once
from proctor_api.ledger import layout
from proctor_api.ledger.grading import AGENTS_OWN
from proctor_api.plans.plan import Plan, RunId
from proctor_api.resources.gates import Regression
from proctor_api.results.series import Baseline, Baselines, baseline_variant, earlier_entries, good_runs, pinned_run
from proctor_scorer.scoring.intervals import mean
from proctor_scorer.scoring.pairing import other_models, shared_tasks
from proctor_scorer.scoring.scores import Scored, TaskKey
from proctor_scorer.sources.runs.variants import read_run


@dataclass
class Pool:
    judged: Scored
    _scores: dict[TaskKey, list[float]] = field(default_factory=lambda: defaultdict(list))
    _differences: set[str] = field(default_factory=set)
    _counted: set[str] = field(init=False)  # a reused attempt has the same location in every run that holds it

    def __post_init__(self) -> None:
        # An attempt on both sides would hide a drop.
        self._counted = {attempt.deciding.location for attempt in self.judged.variant.attempts}

    def add(self, earlier: Scored) -> bool:
        """Whether it had any attempt that was not counted already."""
        judged = self.judged
        new = [
            pair for pair in earlier.verdicts if not (place := pair[0].deciding.location) or place not in self._counted
        ]
        if earlier.verdicts and not new:
            return False
        self._counted |= {attempt.deciding.location for attempt, _ in new}
        shared = set(shared_tasks([judged, earlier]))
        for attempt, verdict in new:
            # An earlier run's bad luck must not lower the bar.
            if (attempt.benchmark, attempt.task) in shared and verdict.outcome in AGENTS_OWN:
                self._scores[attempt.benchmark, attempt.task].append(verdict.score)
        for benchmark, task in shared:
            if judged.benchmarks[benchmark].images.get(task) != earlier.benchmarks[benchmark].images.get(task):
                self._differences.add("task images")
        if models := other_models(earlier, judged):
            self._differences.add(models)
        before = earlier.variant.conditions
        self._differences |= {name for name, now in judged.variant.conditions.items() if before.get(name, now) != now}
        return True

    def baseline(self, runs: Sequence[RunId], *, has_other_runs: bool = False, is_borrowed: bool = False) -> Baseline:
        scores: dict[str, dict[str, float]] = defaultdict(dict)
        for (benchmark, task), own in sorted(self._scores.items()):
            scores[benchmark][task] = mean(own)
        differences = sorted(self._differences)
        return Baseline(
            runs=list(runs),
            has_other_runs=has_other_runs,
            is_borrowed=is_borrowed,
            scores=scores,
            differences=differences,
        )


def baselines_of(store: Objects, plan: Plan, regression: Regression, judged: Mapping[str, Scored]) -> Baselines:
    """The first scoring chooses them, so that what happens to other runs afterwards cannot move this verdict."""
    key = layout.baseline(plan.run)
    return read(store, key, Baselines) or write_once(store, key, _gather(store, plan, regression, judged))


def _gather(store: Objects, plan: Plan, regression: Regression, judged: Mapping[str, Scored]) -> Baselines:
    pinned = regression.pinned
    entries = [] if pinned else earlier_entries(store, plan, regression)
    runs = [pinned_run(pinned.evidence)] if pinned else [entry.run for entry in entries]
    theirs = {name: baseline_variant(plan, regression, name) for name in judged}
    good = {name: set(runs) if pinned else good_runs(entries, plan, theirs[name]) for name in judged}
    others = {name: {entry.run for entry in entries if any(row.is_sound for row in entry.variants)} for name in judged}
    pools = {name: Pool(scored) for name, scored in judged.items()}
    chosen: dict[str, list[RunId]] = {name: [] for name in judged}
    # One run at a time, so that memory does not grow with their number.
    for run in reversed(runs):
        names = [name for name in judged if run in good[name] and (pinned or len(chosen[name]) < regression.last_runs)]
        earlier_plan = read(store, layout.plan(run), Plan) if names else None
        earlier = {variant.name: variant for variant in read_run(store, earlier_plan)} if earlier_plan else {}
        for name in names:
            variant = earlier.get(theirs[name])
            if variant is None or pools[name].add(Scored(variant)) or pinned:
                chosen[name].insert(0, run)
            else:
                # It is the same measurement under another name, and neither a baseline nor another run.
                others[name].discard(run)
    return Baselines(
        variants={
            name: pool.baseline(chosen[name], has_other_runs=bool(others[name]), is_borrowed=plan.against is not None)
            for name, pool in pools.items()
        }
    )
