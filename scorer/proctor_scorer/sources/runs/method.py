"""How a run was done, as its results disclose it."""

from proctor_api.base import digest_of
from proctor_api.plans.plan import Plan, PlannedBenchmark
from proctor_api.plans.variants import PlannedVariant
from proctor_api.resources.run import RepairAction
from proctor_api.results.sources import BenchmarkOrigin, RepairMade, ReviewMethod, RunMethod, Source
from proctor_scorer.sources.runs.ledger import RunLedger


def source_of(plan: Plan, ledger: RunLedger) -> Source:
    origins = [
        BenchmarkOrigin(
            name=benchmark.name,
            origin=benchmark.origin,
            tasks_digest=digest_of({task.name: task.digest for task in benchmark.tasks}),
            excluded=benchmark.excluded,
            skipped_as_oversized=benchmark.skipped_as_oversized,
            review=_review_method(plan, benchmark, ledger),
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
        repairs=[
            RepairMade(
                name=item.name, action=item.action, all=item.all, begun_at=item.begun_at, attempts=len(item.after)
            )
            for item in ledger.repairs
            if item.action != RepairAction.RESCORE
        ],
        cancelled_at=ledger.cancellation.cancelled_at if ledger.cancellation else None,
        stop_when=plan.stop_when,
    )
    return Source(name=f"{plan.run.namespace}/{plan.run.name}/{plan.run.uid}", kind="Run", run=method)


def judge_of(plan: Plan, benchmark: PlannedBenchmark) -> PlannedVariant | None:
    """A plan from before there were reviews may ask for one and have no judge."""
    review = benchmark.review
    return next((judge for judge in plan.judges if review and judge.name == review.agent_variant), None)


def review_conditions(source: Source) -> dict[str, str]:
    conditions = {}
    for benchmark in source.run.benchmarks if source.run else ():
        review = benchmark.review
        judge = (
            f"by {review.model or review.agent} ({review.judge_digest[:8]})" if review and review.judge_digest else ""
        )
        conditions[f"review of {benchmark.name}"] = judge or "none"
        if review and review.rubric_digests:
            conditions[f"review rubric of {benchmark.name}"] = ", ".join(item[:8] for item in review.rubric_digests)
    return conditions


def _review_method(plan: Plan, benchmark: PlannedBenchmark, ledger: RunLedger) -> ReviewMethod | None:
    if benchmark.review is None:
        return None
    judge = judge_of(plan, benchmark)
    histories = (history for attempt, history in ledger.histories.items() if attempt.benchmark == benchmark.name)
    return ReviewMethod(
        judge=benchmark.review.agent_variant,
        judge_digest=judge.digest if judge else None,
        agent=judge.spec.agent.name if judge else None,
        agent_version=judge.version if judge else None,
        model=judge.spec.model.name if judge and judge.spec.model else None,
        rubric_digests=sorted({found.rubric_digest for history in histories if (found := history.judgement)}),
    )
