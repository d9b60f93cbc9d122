"""The files by which Harbor knows a job and its trials, made from a run's records."""

import uuid
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from proctor_api.ledger.follow_ups import History
from proctor_api.ledger.records import Judgement, Outcome, Record, Usage
from proctor_api.plans.plan import Plan, TryId
from proctor_api.reading.loose_json import Json, object_at
from proctor_api.results.document import Results
from proctor_scorer.sources.harbor_jobs import analysis
from proctor_scorer.sources.runs.folder import trial_name


def standing_record(history: History) -> Record | None:
    """The grading that counts, with the usage of the agent that it grades."""
    grading = history.grading
    return grading and grading.model_copy(update={"usage": history.tries[-1].usage})


def trial_analysis(try_id: TryId, judgement: Judgement) -> dict[str, Any]:
    """Harbor's viewer shows this beside the verifier's reward."""
    outcome = next(word for word, ruling in analysis.RULINGS.items() if ruling == judgement.ruling)
    return {
        "trial_name": trial_name(try_id),
        "summary": f"Reviewed by {judgement.judge}.",
        "checks": {analysis.CRITERION: {"outcome": outcome, "explanation": judgement.explanation}},
    }


def trial_result(plan: Plan, try_id: TryId, record: Record | None, original: Json) -> dict[str, Any]:
    """Harbor's own result where there is one, with the names, the outcome and the usage of the ledger."""
    attempt, name = try_id.attempt, trial_name(try_id)
    variant = plan.variant_of(attempt)
    model = variant.spec.model
    ended_at = (record.finished_at if record else plan.created_at).isoformat()
    # Given an import path, Harbor's viewer groups by that, and the runner starts every agent through the same class.
    agent = {**object_at(original, "config", "agent"), "name": variant.name, "import_path": None}
    config: dict[str, Any] = {**object_at(original, "config"), "agent": agent}
    config |= {"task": {"path": attempt.task, "source": attempt.benchmark}, "trial_name": name, "job_id": _id(plan)}
    result: dict[str, Any] = {"task_checksum": plan.task_of(attempt).digest, "finished_at": ended_at, **original}
    result |= {
        "id": _id(plan, str(try_id)),
        "task_name": attempt.task,
        "task_id": {"path": attempt.task},
        "trial_name": name,
        "trial_uri": name,
        "source": attempt.benchmark,
        "config": config,
        # Harbor groups by this name, and two variants may share an agent and a model.
        "agent_info": {
            "name": variant.name,
            "version": variant.version or object_at(original, "agent_info").get("version") or "unknown",
            "model_info": model and {"provider": model.provider, "name": model.model_id},
        },
        "agent_result": record and _agent_result(record.usage),
    }
    if record and record.outcome == Outcome.GRADED:
        return result | {"verifier_result": {"rewards": {"reward": record.reward} | record.rewards}}
    exception = {
        "exception_type": (record.cause or record.outcome) if record else "NoRecord",
        "exception_message": record.message if record else "The attempt has no record.",
        "exception_traceback": "",
        "occurred_at": ended_at,
    }
    return result | {"verifier_result": None, "exception_info": exception}


def job_config(plan: Plan, name: str) -> dict[str, Any]:
    return {
        "job_name": name,
        "n_attempts": plan.attempts_per_task,
        "agents": [
            {"name": variant.name, "model_name": variant.spec.model and variant.spec.model.name}
            for variant in plan.variants
        ],
        "datasets": [{"path": benchmark.name} for benchmark in plan.benchmarks],
    }


def job_result(plan: Plan, results: Results, deciding: Sequence[Record]) -> dict[str, Any]:
    """Its means are Proctor's pass@1."""
    graded: dict[tuple[str, str], int] = defaultdict(int)
    for record in deciding:
        graded[record.variant, record.benchmark] += record.outcome == Outcome.GRADED
    evals = {
        "__".join(filter(None, (row.name, row.model and row.model.partition("/")[2], benchmark.name))): {
            "n_trials": graded[row.name, benchmark.name],
            "n_errors": benchmark.attempts - graded[row.name, benchmark.name],
            "metrics": [{"mean": benchmark.pass_at_1.value}],
        }
        for row in results.variants
        for benchmark in row.benchmarks
        if benchmark.tasks
    }
    attempts = sum(row.attempts for row in results.variants)
    return {
        "id": _id(plan),
        "started_at": plan.created_at.isoformat(),
        "finished_at": max((record.finished_at for record in deciding), default=plan.created_at).isoformat(),
        "n_total_trials": attempts if any(row.estimate for row in results.variants) else plan.attempt_count,
        "stats": {
            "n_completed_trials": attempts,
            "n_errored_trials": attempts - sum(graded.values()),
            "evals": evals,
        },
    }


def _agent_result(usage: Usage) -> dict[str, Any]:
    return {
        "n_input_tokens": _sum(usage.input_tokens, usage.cache_read_tokens, usage.cache_write_tokens),
        "n_cache_tokens": usage.cache_read_tokens,
        "n_output_tokens": _sum(usage.output_tokens, usage.reasoning_tokens),
        "cost_usd": usage.cost_usd,
    }


def _sum(main: int | None, *split_out: int | None) -> int | None:
    return None if main is None else main + sum(count or 0 for count in split_out)


def _id(plan: Plan, part: str = "") -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"proctor:{plan.run.uid}/{part}"))
