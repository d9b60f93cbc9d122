"""Reads a run's plan and records as variants to score."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from proctor_api.clients.store import Objects
from proctor_api.ledger.follow_ups import with_late_judges
from proctor_api.ledger.stops import findings_in
from proctor_api.plans.plan import Plan, PlannedBenchmark
from proctor_api.plans.prepared import Needs, PreparedTask
from proctor_api.plans.variants import PlannedVariant
from proctor_api.resources.run import Fit
from proctor_api.wording import counted, seconds, some_of
from proctor_scorer.attempts import TIMING_BOUNDARY, Asked, Attempt, Benchmark, Variant, prompt_of
from proctor_scorer.sources.runs.ledger import RunLedger, read_ledger
from proctor_scorer.sources.runs.method import judge_of, review_conditions, source_of
from proctor_scorer.sources.runs.records import attempts_of


def read_run(store: Objects, plan: Plan) -> list[Variant]:
    variants = variants_of_ledger(plan, read_ledger(store, plan))
    return [replace(variant, read=store.get, locate=store.url) for variant in variants]


def variants_of_ledger(plan: Plan, ledger: RunLedger) -> list[Variant]:
    plan = with_late_judges(plan, ledger.repairs)
    attempts: dict[str, list[Attempt]] = defaultdict(list)
    unfinished: dict[str, list[Attempt]] = defaultdict(list)
    needless, saved = ledger.needless(plan), []
    for attempt_id, attempt in attempts_of(plan, ledger, plan.attempts()):
        if attempt_id not in needless:
            (unfinished if ledger.cancellation and attempt.problem else attempts)[attempt_id.variant].append(attempt)
        elif attempt.problem:
            saved.append(attempt_id)
        elif not attempt.deciding.origin:
            unfinished[attempt_id.variant].append(attempt)
    benchmarks = [_benchmark(plan, benchmark) for benchmark in plan.benchmarks]
    source = source_of(plan, ledger)
    conditions, objections, notes = (
        _conditions(plan) | review_conditions(source),
        [*_alterations(plan)],
        [*_notes(plan), *_late_keys(ledger)],
    )
    is_partial = bool(ledger.cancellation or needless)
    baselines = ledger.baselines.variants if ledger.baselines else {}
    was_amended = bool(ledger.repairs) or any(attempt.annotations for own in attempts.values() for attempt in own)
    asked = Asked(plan, ledger.stops, baselines, saved, was_amended)
    stopped = {attempt.variant for attempt in needless}
    stops = {finding.variant: finding for finding in findings_in(ledger.stops) if finding.variant in stopped}
    return [
        Variant(
            name=variant.name,
            digest=variant.digest,
            agent=variant.spec.agent.name,
            agent_versions=[variant.version] if variant.version else [],
            model=variant.spec.model.name if variant.spec.model else None,
            settings=_settings(variant),
            benchmarks=_as_far_as_run(benchmarks, attempts[variant.name]) if is_partial else benchmarks,
            attempts=attempts[variant.name],
            unfinished=unfinished[variant.name],
            sources=[source],
            conditions=conditions | {"prompt": _prompt(variant)},
            attempts_asked=plan.suite_attempts_per_task,
            objections=[
                *([_cancelled(attempts[variant.name], unfinished[variant.name])] if ledger.cancellation else []),
                *objections,
                *_incomplete_uploads(attempts[variant.name]),
            ],
            notes=[*notes, *_waits(attempts[variant.name])],
            prices=variant.prices,
            asked=asked if plan.stop_when else None,
            stop=stops.get(variant.name),
        )
        for variant in plan.variants
    ]


def _cancelled(finished: Sequence[Attempt], unfinished: Sequence[Attempt]) -> str:
    planned = counted(len(finished) + len(unfinished), "attempt")
    return f"The run was cancelled with {len(finished):,} of {planned} finished. Only those are scored."


def _as_far_as_run(benchmarks: Sequence[Benchmark], attempts: Sequence[Attempt]) -> list[Benchmark]:
    ran = {(attempt.benchmark, attempt.task) for attempt in attempts}
    return [
        replace(item, tasks={task: digest for task, digest in item.tasks.items() if (item.name, task) in ran})
        for item in benchmarks
    ]


def _benchmark(plan: Plan, planned: PlannedBenchmark) -> Benchmark:
    return Benchmark(
        name=planned.name,
        tasks={task.name: task.digest for task in planned.tasks},
        suite_tasks=planned.suite_tasks,
        weight=planned.weight,
        rule=planned.scoring.rule,
        needs_review=planned.review is not None,
        excluded=frozenset(exclusion.task for exclusion in planned.excluded),
        images={task.name: _images(task) for task in planned.tasks},
        judge=judge_of(plan, planned),
    )


def _images(task: PreparedTask) -> str:
    # The same image from a mirror is the same image.
    return " ".join(sandbox.image.pinned.rpartition("@")[2] for sandbox in (task.main, task.verifier) if sandbox)


def _settings(variant: PlannedVariant) -> dict[str, object]:
    return variant.spec.model_dump(mode="json", exclude_defaults=True)


def _prompt(variant: PlannedVariant) -> str:
    return prompt_of(variant.spec.agent.settings, [file.to_json_data() for file in variant.files])


def _conditions(plan: Plan) -> dict[str, str]:
    judges = {item.name: item.verifier and item.verifier.model for item in plan.benchmarks}
    return {
        **{f"judge of {name}": model.name if model else "none" for name, model in judges.items()},
        "timing boundary": TIMING_BOUNDARY,
        "resource policy": _spelled(plan.fit) or "the tasks' own",
        "kind of task digest": "Proctor's",
        "network wall": "on" if plan.wall.enabled else "off",
    }


def _spelled(fit: Fit) -> str:
    return ", ".join(f"{name}={value}" for name, value in fit.model_dump(exclude_defaults=True).items())


def _alterations(plan: Plan) -> Iterator[str]:
    if plan.fit.timeout_multiplier != 1:
        yield f"The tasks' timeouts were multiplied by {plan.fit.timeout_multiplier:g}."
    if plan.fit.limit_multiplier != 1:
        yield f"The tasks' resource limits were multiplied by {plan.fit.limit_multiplier:g}."
    tasks = [(benchmark.name, task) for benchmark in plan.benchmarks for task in benchmark.tasks]
    if squeezed := [f"{name}/{task.name}" for name, task in tasks if _is_squeezed(task, plan.fit)]:
        yield f"The caps in fit gave {counted(len(squeezed), 'task')} less than asked for: {some_of(squeezed)}."


def _incomplete_uploads(attempts: Sequence[Attempt]) -> Iterator[str]:
    # A try that the infrastructure ended may leave nothing, and counts toward the share of errors instead.
    if names := [item.name for item in attempts if item.deciding.outcome.is_final and not item.deciding.has_evidence]:
        yield f"The evidence of {counted(len(names), 'attempt')} was not uploaded in full: {some_of(names)}."


def _waits(attempts: Sequence[Attempt]) -> Iterator[str]:
    """A mean would hide the one attempt that was given much more time."""
    if waits := [(wait, item.name) for item in attempts if (wait := item.deciding.seen.timing.provider_wait_seconds)]:
        longest, name = max(waits)
        yield (
            f"{counted(len(waits), 'attempt')} waited for a provider, which lengthens the time limit and is left out "
            f"of the times. The longest wait was {seconds(longest)}, in {name}."
        )


def _is_squeezed(task: PreparedTask, fit: Fit) -> bool:
    return any(_exceeds(sandbox.needs, fit) for sandbox in (task.main, task.verifier) if sandbox)


def _exceeds(needs: Needs, fit: Fit) -> bool:
    """Disk is only reserved, so a cap on it takes nothing from the agent."""
    pairs = ((needs.cpus, fit.max_cpus), (needs.memory_mb, fit.max_memory_mb))
    return any(need is not None and cap is not None and need > cap for need, cap in pairs)


def _notes(plan: Plan) -> Iterator[str]:
    if fit := _spelled(plan.fit):
        yield f"The tasks were fitted to the cluster: {fit}."
    if excluded := [f"{item.name}/{exclusion.task}" for item in plan.benchmarks for exclusion in item.excluded]:
        yield f"The suite excludes {counted(len(excluded), 'task')}: {some_of(excluded)}."
    if skipped := [f"{item.name}/{task}" for item in plan.benchmarks for task in item.skipped_as_oversized]:
        yield f"The run skipped {counted(len(skipped), 'task')} as oversized: {some_of(skipped)}."


def _late_keys(ledger: RunLedger) -> Iterator[str]:
    for repair in ledger.repairs:
        for benchmark, key in repair.reward_keys.items():
            yield f"The rewardKey {key} of {benchmark} was chosen after the run had begun."
