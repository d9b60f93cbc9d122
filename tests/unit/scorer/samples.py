"""Small runs and Harbor jobs, and the commands that read them."""

import json
from itertools import count

from typer.testing import CliRunner

from proctor_api.errors import ProctorError
from proctor_api.evidence.metering import Exchange
from proctor_api.ledger import layout
from proctor_api.ledger.follow_ups import History, Repair
from proctor_api.ledger.records import FollowUp, Judgement, Outcome, Usage
from proctor_api.plans.plan import AttemptId
from proctor_api.plans.prices import Tokens
from proctor_api.resources.suite import Review
from proctor_cli.main import app
from proctor_scorer.job.writing import score_run
from proctor_scorer.sources.runs.ledger import RunLedger
from proctor_scorer.sources.runs.variants import variants_of_ledger
from tests.support.builders import NOW, RUN, a_benchmark, a_plan, a_record, a_variant
from tests.support.store import MemoryStore

_SERIAL = count()


def stored(plan, records, store=None):
    store = store or MemoryStore()
    store.put(layout.plan(plan.run), plan.encode())
    for record in records:
        store.put(layout.record(plan.run, record.work_id), record.encode())
    return store


def at(task, variant="agent", number=1):
    return AttemptId(variant, "bench", task, number)


def reviewed_plan(tasks, **fields):
    benchmark = a_benchmark(tasks=tasks, review=Review(agent_variant="judge"))
    return a_plan([benchmark], **{"judges": [a_variant("judge")]} | fields)


def a_review(attempt, ruling, number=1, rubric="rubric", **fields):
    """With no ruling, one that failed."""
    judge = {"rubric_digest": rubric, "judge": "judge", "judge_digest": "digest-of-judge"}
    usual = {
        "outcome": Outcome.GRADED if ruling else Outcome.INFRASTRUCTURE_ERROR,
        "judgement": ruling and Judgement(ruling=ruling, explanation=f"It is {ruling}.", **judge),
        "usage": Usage(cost_usd=0.25),
    }
    return a_record(attempt, follow_up=FollowUp(kind="review", number=number), **usual | fields)


def a_regrade(attempt, reward):
    outcome = Outcome.VERIFIER_ERROR if reward is None else Outcome.GRADED
    follow_up = FollowUp(kind="regrade", number=1)
    return a_record(attempt, outcome=outcome, reward=reward, follow_up=follow_up, verifier_usage=Usage(cost_usd=0.5))


def a_request(model="large", prompt=100_000, route="agent"):
    tokens = Tokens(input=prompt, output=1000)
    fields = {"path": "/", "started_at": NOW, "seconds": 1, "status": 200, "billable": True, "cost_usd": 7}
    return Exchange(route=route, requested_model=model, tokens=tokens, **fields)


def put_repair(store, number, action, after):
    store.put(layout.repair(RUN, number), Repair(name=f"r{number}", action=action, begun_at=NOW, after=after).encode())


def variants_of(plan, fields=lambda attempt: {}):
    """`fields` gives what is particular to an attempt's one record."""
    return variants_of_run(plan, [(attempt, [a_record(attempt, **fields(attempt))]) for attempt in plan.attempts()])


def write_trial(job, task="task", reward=1, agent=None, dataset="set", config=None, files=None, **fields):
    """A finished trial, with the fields that every version of Harbor and Pier writes."""
    serial = next(_SERIAL)
    folder = job / f"{task.rpartition('/')[2][:32]}__{serial:07}"
    agent = {"name": "coder", "model_name": "acme/large", "kwargs": {}} | (agent or {})
    config = {"task": {"path": f"tasks/{task}", "source": dataset}, "agent": agent} | (config or {})
    result = {
        "id": f"trial-{serial}",
        "task_name": task,
        "source": dataset,
        "task_checksum": f"checksum-of-{task}",
        "config": config,
        "agent_info": {"name": agent["name"], "version": "1.0"},
        "agent_result": {"n_output_tokens": 1},
        "verifier_result": {"rewards": {"reward": reward}},
        "started_at": "2026-01-01T00:00:00Z",
        "agent_execution": {"started_at": "2026-01-01T00:00:10Z", "finished_at": "2026-01-01T00:01:10Z"},
        "verifier": {"started_at": "2026-01-01T00:01:10Z", "finished_at": "2026-01-01T00:01:30Z"},
        "finished_at": "2026-01-01T00:02:00Z",
    } | fields
    for name, content in ({"config.json": config, "result.json": result} | (files or {})).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    return folder


def no_cluster(namespace=None):
    raise ProctorError("There is no cluster.")


def proctor(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def scored(*arguments):
    return json.loads(proctor("score", *arguments, "--json"))


def by_name(results):
    return {row["name"]: row for row in results["variants"]}


def variants_of_run(plan, ledger):
    """From pairs of an attempt and the records of its tries."""
    histories = {attempt: History(sorted(records, key=lambda record: record.try_)) for attempt, records in ledger}
    return variants_of_ledger(plan, RunLedger(histories))


def write_results(store, run):
    return score_run(store, run).results
