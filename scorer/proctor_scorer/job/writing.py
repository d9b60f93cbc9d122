"""The scorer Job's work. It reads no clock, so doing it again changes nothing."""

from itertools import count
from typing import NamedTuple

from proctor_api.clients import kube
from proctor_api.clients.store import Objects, require
from proctor_api.ledger import layout
from proctor_api.ledger.gathered import write_final_tries
from proctor_api.ledger.records import Record
from proctor_api.plans.plan import Plan, RunId
from proctor_api.resources.kinds import RUN
from proctor_api.results.document import Results
from proctor_scorer.attempts import Variant
from proctor_scorer.gates.recording import judge_run
from proctor_scorer.job.status import status_of
from proctor_scorer.scoring.leaderboard import score
from proctor_scorer.scoring.same_task import encoded_records
from proctor_scorer.sources.runs.variants import read_run


class ScoredRun(NamedTuple):
    plan: Plan
    variants: list[Variant]
    results: Results


def score_run(store: Objects, run: RunId) -> ScoredRun:
    """Writes results.json, same-task.json and the verdict of any gates."""
    plan = require(store, layout.plan(run), Plan)
    while True:
        unwritten = next(key for n in count(1) if store.get(key := layout.annotation(run, n)) is None)
        variants = read_run(store, plan)
        results = score(variants)
        _replace_results(store, run, results.encode())
        store.put(layout.same_task_records(run), encoded_records(variants))
        # Whoever annotated meanwhile may have written newer results, which these have just replaced.
        if store.get(unwritten) is None:
            break
    tries = ((item.first_grading or item.deciding).seen for variant in variants for item in variant.attempts)
    write_final_tries(store, plan, (seen for seen in tries if isinstance(seen, Record)))
    judge_run(store, plan, variants, results)
    return ScoredRun(plan, variants, results)


def _replace_results(store: Objects, run: RunId, new: bytes) -> None:
    old = store.get(layout.results(run))
    if old == new:
        return
    if old is not None:
        _keep(store, run, old)
    store.put(layout.results(run), new)


def _keep(store: Objects, run: RunId, old: bytes) -> None:
    latest = None
    for number in count(1):
        key = layout.earlier_results(run, number)
        kept = store.get(key)
        # A scorer that died before it replaced them has kept them already.
        if kept is None and (latest == old or store.create(key, old)):
            return
        latest = kept or store.get(key)


async def write_status(cluster: kube.Cluster, run: RunId, results: Results) -> None:
    try:
        await kube.set_status(cluster, kube.path_of(RUN.plural, run.namespace, run.name), run.uid, status_of(results))
    except kube.KubeError as error:
        raise kube.KubeError(
            error.status,
            error.reason,
            f"results.json is written, but the status of EvalRun {run.namespace}/{run.name} is not: {error} "
            "Check that the run still exists and that the scorer's service account may patch evalruns/status.",
        ) from error
