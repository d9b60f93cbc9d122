"""Two variants, task by task."""

from collections.abc import Sequence

from proctor_api.errors import ProctorError
from proctor_api.results.comparison import BenchmarkChange, Change, Comparison, TaskChange
from proctor_api.results.figures import Efficiency, Mean
from proctor_api.results.unfinished import is_unfinished
from proctor_api.wording import counted
from proctor_scorer.attempts import Variant
from proctor_scorer.scoring import pairing
from proctor_scorer.scoring.efficiency import efficiency_of
from proctor_scorer.scoring.intervals import Stratum, difference_interval, mean
from proctor_scorer.scoring.publishing import DEFAULT_MAX_ERROR_SHARE, unpublishable_reasons
from proctor_scorer.scoring.scores import Scored, TaskKey


def compare(baseline: Variant, variant: Variant) -> Comparison:
    before, after = both = Scored(baseline), Scored(variant)
    _require_finished(baseline)
    _require_finished(variant)
    shared = pairing.shared_tasks(both)
    if not shared:
        why = " ".join(pairing.mismatches(both))
        raise ProctorError(f"No task is the same for both. {why} Run both on one suite, or score both with --suite.")
    indexes = pairing.on_shared_tasks(both).variants
    old, new = (_efficiency(scored, set(shared)) for scored in both)
    changes = [
        TaskChange(benchmark=key[0], task=key[1], baseline=before.task_scores[key], variant=after.task_scores[key])
        for key in shared
    ]
    mismatches = pairing.mismatches(both)
    if models := pairing.other_models(before, after):
        mismatches.append(f"Against {baseline.name}, {variant.name} differed in {models}.")
    return Comparison(
        difference=pairing.difference_of(after, before),
        baseline_index=indexes[0].index,
        variant_index=indexes[1].index,
        benchmarks=[
            _benchmark_change(name, [change for change in changes if change.benchmark == name])
            for name in sorted({name for name, _ in shared})
        ],
        flipped=sorted((item for item in changes if item.variant != item.baseline), key=_gain),
        cost_usd=_change(old.cost_usd, new.cost_usd),
        agent_seconds=_change(old.agent_seconds, new.agent_seconds),
        task_seconds=_change(old.task_seconds, new.task_seconds),
        mismatches=mismatches,
        notes=[*_notes(before), *_notes(after)],
    )


def _require_finished(variant: Variant) -> None:
    """A variant that is merely slower would look worse. A Harbor job with unfinished trials is still a result."""
    awaited = sum(is_unfinished(attempt.deciding.cause, attempt.problem) for attempt in variant.attempts)
    if awaited and any(source.run for source in variant.sources):
        raise ProctorError(
            f"{variant.name} cannot be compared yet: its run has {counted(awaited, 'attempt')} of it to finish. "
            "Wait with `proctor watch`, or finish a deleted run with `proctor extend`."
        )


def _notes(scored: Scored) -> list[str]:
    reasons = unpublishable_reasons(scored.variant, scored.verdicts, DEFAULT_MAX_ERROR_SHARE)
    return [f"{scored.variant.name}: {sentence}" for sentence in (*reasons, *scored.variant.notes)]


def _gain(task: TaskChange) -> float:
    return task.variant - task.baseline


def _benchmark_change(name: str, tasks: Sequence[TaskChange]) -> BenchmarkChange:
    return BenchmarkChange(
        name=name,
        tasks=len(tasks),
        baseline=mean([task.baseline for task in tasks]),
        variant=mean([task.variant for task in tasks]),
        difference=difference_interval([Stratum(1, [*map(_gain, tasks)])]),
    )


def _efficiency(scored: Scored, tasks: set[TaskKey]) -> Efficiency:
    return efficiency_of(
        [(item.deciding, verdict.score) for item, verdict in scored.verdicts if (item.benchmark, item.task) in tasks]
    )


def _change(baseline: Mean, variant: Mean) -> Change:
    change = None if baseline.mean is None or variant.mean is None else variant.mean - baseline.mean
    return Change(baseline=baseline, variant=variant, change=change)
