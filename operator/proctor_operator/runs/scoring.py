"""Has a run scored by its Job, which writes the results to the store and to the run's status."""

import asyncio

from proctor_api.clients import kube
from proctor_api.clients.kube import Json
from proctor_api.resources.run import EvalRunSpec
from proctor_operator.pods.common import Mounts, child_name
from proctor_operator.pods.job import build_job
from proctor_operator.reconciling.jobs import JobDriver
from proctor_operator.reconciling.worker import Context
from proctor_operator.resource import Resource, run_id
from proctor_operator.states import StalledError


class Scoring:
    def __init__(self, context: Context, run: Resource[EvalRunSpec], repairs: int) -> None:
        self._context = context
        # After a repair the Job has another name, so that an earlier one's success is not taken for its own.
        name = child_name(f"score-{run.name}", run.uid, *([repairs] if repairs else []))
        self._job = JobDriver(context, name, "Scoring", "Scoring")
        self._status: Json | None = None

    async def finish(self, run: Resource[EvalRunSpec]) -> Json:
        """The run's status as the Job left it. Until then, raises NotReadyError."""
        self._status = self._status or await self._job.finish(
            lambda: _build(self._context, self._job, run, run.uid), lambda: self._collect(run)
        )
        return self._status

    async def see_through(self, run: Resource[EvalRunSpec]) -> None:
        """Raises NotReadyError while there is a Job, which an earlier operator may have started. Starts none."""
        if await self._job.exists():
            await self.finish(run)

    async def _collect(self, run: Resource[EvalRunSpec]) -> Json:
        live = await kube.get(self._context.cluster, run.path)
        status: Json = (live or {}).get("status", {})
        if not status.get("results"):
            raise StalledError("JobFailed", f"Job {self._job.name} left no results, and will be run again.")
        return status


class BaselineChoice:
    """Has the scorer write baseline.json before the first attempt."""

    def __init__(self, context: Context, run: Resource[EvalRunSpec]) -> None:
        self._context = context
        self._job = JobDriver(context, child_name(f"baseline-{run.name}", run.uid), "Preparing", "Choosing baselines")

    async def finish(self, run: Resource[EvalRunSpec]) -> None:
        """Until it is written, raises NotReadyError."""
        await self._job.finish(lambda: _build(self._context, self._job, run, "baseline"), lambda: asyncio.sleep(0))


async def _build(context: Context, job: JobDriver, run: Resource[EvalRunSpec], last_argument: str) -> Json:
    settings = context.settings
    return build_job(
        job.name,
        "score",
        ["proctor_scorer", run.namespace, run.name, run_id(run).uid, last_argument],
        owner=run,
        settings=settings,
        steering=run.spec.pod,
        mounts=Mounts(),
        service_account=settings.scorer_service_account,
    )
