"""The scorer Job's work. It reads no clock, so doing it again changes nothing."""

from proctor_api import kube, layout
from proctor_api.plan import Plan, RunId
from proctor_api.resources.kinds import RUN
from proctor_api.results import Results
from proctor_api.store import Objects, require
from proctor_scorer.leaderboard import score
from proctor_scorer.runs import read_run
from proctor_scorer.status import status_of


def write_results(store: Objects, run: RunId) -> Results:
    plan = require(store, layout.plan(run), Plan)
    results = score(read_run(store, plan))
    encoded = results.encode()
    if store.get(layout.results(run)) != encoded:
        store.put(layout.results(run), encoded)
    return results


async def write_status(cluster: kube.Cluster, run: RunId, results: Results) -> None:
    try:
        await kube.set_status(cluster, RUN.path(run.namespace, run.name), run.uid, status_of(results))
    except kube.KubeError as error:
        raise kube.KubeError(
            error.status,
            error.reason,
            f"results.json is written, but the status of EvalRun {run.namespace}/{run.name} is not: {error} "
            "Check that the run still exists and that the scorer's service account may patch evalruns/status.",
        ) from error
