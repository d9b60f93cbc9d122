"""Reads a run's plan and records as variants to score."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from proctor_api import layout
from proctor_api.base import digest_of
from proctor_api.ledger import read_attempts
from proctor_api.plan import AttemptId, Plan, PlannedBenchmark
from proctor_api.prepared import Needs, PreparedTask
from proctor_api.records import Outcome, Record, is_settled
from proctor_api.resources.run import Fit
from proctor_api.results import BenchmarkOrigin, RunMethod, Source
from proctor_api.store import Objects
from proctor_api.variants import PlannedVariant
from proctor_scorer.evidence import TIMING_BOUNDARY, Attempt, Benchmark, Try, Variant, prompt_of
from proctor_scorer.wording import counted, some_of


def read_run(store: Objects, plan: Plan) -> list[Variant]:
    return [replace(variant, read=store.get) for variant in variants_of_run(plan, read_attempts(store, plan))]


def variants_of_run(plan: Plan, ledger: Iterable[tuple[AttemptId, Sequence[Record]]]) -> list[Variant]:
    """`ledger` holds attempts with their records. A planned attempt that it lacks has no record."""
    found = {attempt: _attempt(plan, attempt, records) for attempt, records in ledger}
    attempts: dict[str, list[Attempt]] = defaultdict(list)
    for attempt in plan.attempts():
        attempts[attempt.variant].append(found.get(attempt) or _attempt(plan, attempt, []))
    benchmarks = [_benchmark(benchmark) for benchmark in plan.benchmarks]
    source, conditions, objections, notes = _source(plan), _conditions(plan), [*_alterations(plan)], [*_notes(plan)]
    return [
        Variant(
            name=variant.name,
            digest=variant.digest,
            agent=variant.spec.agent.name,
            agent_versions=[variant.version] if variant.version else [],
            model=variant.spec.model.name if variant.spec.model else None,
            settings=_settings(variant),
            benchmarks=benchmarks,
            attempts=attempts[variant.name],
            sources=[source],
            conditions=conditions | {"prompt": _prompt(variant)},
            attempts_asked=plan.suite_attempts_per_task,
            objections=[*objections, *_incomplete_uploads(attempts[variant.name])],
            notes=notes,
            prices=variant.prices,
        )
        for variant in plan.variants
    ]


def _attempt(plan: Plan, attempt: AttemptId, records: Sequence[Record]) -> Attempt:
    tries = [_try(plan, record) for record in sorted(records, key=lambda record: record.try_)]
    name = f"{attempt.benchmark}/{attempt.task}/{attempt.number}"
    if not tries:
        missing = Try(Outcome.INFRASTRUCTURE_ERROR, "NoRecord")
        return Attempt(attempt.benchmark, attempt.task, name, missing, problem="It has no record.")
    deciding = next((try_ for try_ in tries if try_.outcome.is_final), tries[-1])
    settled = is_settled([try_.outcome for try_ in tries], plan.max_tries)
    return Attempt(
        attempt.benchmark,
        attempt.task,
        name,
        deciding,
        discarded=[try_ for try_ in tries if try_ is not deciding],
        problem=None if settled else "Its last try was lost, and the next has no record.",
    )


def _try(plan: Plan, record: Record) -> Try:
    folder = layout.trial_folder(plan.run, record.try_id)
    return Try(record.outcome, record.cause, record.reward, record, folder, record.evidence_complete)


def _benchmark(planned: PlannedBenchmark) -> Benchmark:
    return Benchmark(
        name=planned.name,
        tasks={task.name: task.digest for task in planned.tasks},
        suite_tasks=planned.suite_tasks,
        weight=planned.weight,
        rule=planned.scoring.rule,
        needs_review=planned.review is not None,
        excluded=frozenset(exclusion.task for exclusion in planned.excluded),
        images={task.name: _images(task) for task in planned.tasks},
    )


def _images(task: PreparedTask) -> str:
    # The same image from a mirror is the same image.
    return " ".join(sandbox.image.pinned.rpartition("@")[2] for sandbox in (task.main, task.verifier) if sandbox)


def _settings(variant: PlannedVariant) -> dict[str, object]:
    return variant.spec.model_dump(mode="json", exclude_defaults=True)


def _prompt(variant: PlannedVariant) -> str:
    return prompt_of(variant.spec.agent.settings, [file.to_json_data() for file in variant.files])


def _source(plan: Plan) -> Source:
    origins = [
        BenchmarkOrigin(
            name=benchmark.name,
            origin=benchmark.origin,
            tasks_digest=digest_of({task.name: task.digest for task in benchmark.tasks}),
            excluded=benchmark.excluded,
            skipped_as_oversized=benchmark.skipped_as_oversized,
        )
        for benchmark in plan.benchmarks
    ]
    method = RunMethod(
        id=plan.run,
        created_at=plan.created_at,
        proctor_version=plan.proctor_version,
        runner_image=plan.runner_image,
        suite=plan.suite,
        suite_digest=plan.suite_digest,
        attempts_per_task=plan.attempts_per_task,
        suite_attempts_per_task=plan.suite_attempts_per_task,
        max_tries=plan.max_tries,
        selection=plan.selection,
        fit=plan.fit,
        benchmarks=origins,
    )
    return Source(name=f"{plan.run.namespace}/{plan.run.name}/{plan.run.uid}", kind="Run", run=method)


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


def _is_squeezed(task: PreparedTask, fit: Fit) -> bool:
    return any(_exceeds(sandbox.needs, fit) for sandbox in (task.main, task.verifier) if sandbox)


def _exceeds(needs: Needs, fit: Fit) -> bool:
    pairs = ((needs.cpus, fit.max_cpus), (needs.memory_mb, fit.max_memory_mb), (needs.storage_mb, fit.max_storage_mb))
    return any(need is not None and cap is not None and need > cap for need, cap in pairs)


def _notes(plan: Plan) -> Iterator[str]:
    if fit := _spelled(plan.fit):
        yield f"The tasks were fitted to the cluster: {fit}."
    if excluded := [f"{item.name}/{exclusion.task}" for item in plan.benchmarks for exclusion in item.excluded]:
        yield f"The suite excludes {counted(len(excluded), 'task')}: {some_of(excluded)}."
    if skipped := [f"{item.name}/{task}" for item in plan.benchmarks for task in item.skipped_as_oversized]:
        yield f"The run skipped {counted(len(skipped), 'task')} as oversized: {some_of(skipped)}."
