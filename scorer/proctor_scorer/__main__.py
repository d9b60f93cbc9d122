"""The scorer Job: `python -m proctor_scorer NAMESPACE NAME UID [OWNER | baseline]`.

UID names the run's folder. OWNER is the UID of its EvalRun, which is another if that restores a deleted one.
With `baseline` it only writes baseline.json.
"""

import asyncio
import sys
from contextlib import suppress
from pathlib import Path

from proctor_api.clients.kube_async import AsyncApiServer
from proctor_api.clients.store import Store, StoreSettings, require
from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.plans.plan import Plan, RunId
from proctor_api.pods import pod_layout
from proctor_api.results.document import Results
from proctor_scorer.gates.recording import choose_baselines
from proctor_scorer.job.report import store_report
from proctor_scorer.job.status import index_summary
from proctor_scorer.job.writing import score_run, write_status

TERMINATION_LOG = Path(pod_layout.TERMINATION_LOG)


async def _report(run: RunId, results: Results) -> None:
    cluster = AsyncApiServer("proctor-scorer")
    try:
        await write_status(cluster, run, results)
    finally:
        await cluster.close()


def main(arguments: list[str]) -> int:
    try:
        if len(arguments) not in (3, 4):
            raise ProctorError("Name the run: python -m proctor_scorer NAMESPACE NAME UID [OWNER | baseline]")
        run = RunId(namespace=arguments[0], name=arguments[1], uid=arguments[2])
        store = Store(StoreSettings.from_env())
        if arguments[3:] == ["baseline"]:
            choose_baselines(store, require(store, layout.plan(run), Plan))
            return 0
        plan, variants, results = score_run(store, run)
        asyncio.run(_report(run.model_copy(update={"uid": arguments[-1]}), results))
        store_report(store, plan, variants, results)
    except ProctorError as error:
        print(error, file=sys.stderr)
        # Only the kubelet makes this file.
        with suppress(OSError), TERMINATION_LOG.open("r+") as log:
            log.write(str(error))
        return 1
    print(index_summary(results))
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
