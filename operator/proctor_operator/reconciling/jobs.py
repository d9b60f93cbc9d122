"""Sees a Job through to its success, and runs it again after a pause when it fails."""

from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta

from proctor_api.clients import kube
from proctor_api.clients.kube import Json, KubeError
from proctor_operator.pods import quotas
from proctor_operator.pods.view import PodView
from proctor_operator.reconciling.worker import Context
from proctor_operator.states import StalledError, WaitingError, back_off

LONGEST_PAUSE_SECONDS = 1800
_LOG_TAIL = 1500
_POD_DUE = timedelta(seconds=10)


async def refusal_of(context: Context, job: Json) -> str:
    """For a Job that has no Pod."""
    is_overdue = context.now() > datetime.fromisoformat(job["metadata"]["creationTimestamp"]) + _POD_DUE
    return await context.surroundings.refusal_of(job) if is_overdue else ""


class JobDriver:
    def __init__(self, context: Context, name: str, activity: str, doing: str) -> None:
        """`activity` is the reason that the status gives while it runs, and `doing` the message."""
        self.name = name
        self._context = context
        self._activity, self._doing = activity, doing
        self._jobs = kube.path_of("jobs", context.settings.namespace)
        self._failures = 0
        self._failure: tuple[str, str] | None = None
        self._retry_at: datetime | None = None

    async def finish[T](self, build: Callable[[], Awaitable[Json]], collect: Callable[[], Awaitable[T]]) -> T:
        """Returns what `collect` finds once the Job has succeeded. Until then, raises NotReadyError.

        `collect` may reject the Job's work by raising StalledError, which counts as a failure of the Job.
        """
        job = await kube.get(self._context.cluster, f"{self._jobs}/{self.name}")
        if job is None:
            if self._retry_at is None or self._context.now() >= self._retry_at:
                await self._create(await build())
            raise self._not_yet()
        conditions = {item["type"]: item for item in job["status"].get("conditions", ()) if item["status"] == "True"}
        # These come as soon as the outcome is known, and the final ones only when the Pod has been torn down.
        failed = conditions.get("FailureTarget") or conditions.get("Failed")
        refusal = ""
        if not failed and not conditions.keys() & {"SuccessCriteriaMet", "Complete"}:
            pods = await self._pods(job)
            refusal = "" if pods else await refusal_of(self._context, job)
            if quotas.is_full(refusal) or not (refusal or any(pod.has_succeeded for pod in pods)):
                raise self._not_yet(*[pod.hold_up for pod in pods if pod.hold_up][:1] or [refusal])
        try:
            if refusal:
                # The next one is fitted to the rules as they are by then.
                raise StalledError(
                    "JobRefused", f"{refusal}. Correct jobs.resources in the chart, or the namespace's rules."
                )
            if failed:
                raise StalledError("JobFailed", await self._explain(job, failed))
            result = await collect()
        except StalledError as error:
            await self._delete(job)
            self._failures += 1
            self._failure = (error.state.reason, error.state.message)
            pause = back_off(self._failures, longest=LONGEST_PAUSE_SECONDS)
            self._retry_at = self._context.now() + timedelta(seconds=pause)
            raise
        await self._delete(job)
        return result

    async def exists(self) -> bool:
        return await kube.get(self._context.cluster, f"{self._jobs}/{self.name}") is not None

    async def abandon(self) -> None:
        if job := await kube.get(self._context.cluster, f"{self._jobs}/{self.name}"):
            await self._delete(job)

    def _not_yet(self, hold_up: str = "") -> Exception:
        # The last failure stays in view while the next try runs, so that the status does not flap.
        if self._failure:
            return StalledError(*self._failure)
        return WaitingError(self._activity, f"{self._doing} in Job {self.name}. {hold_up}".strip())

    async def _create(self, job: Json) -> None:
        try:
            await kube.create(self._context.cluster, self._jobs, await self._context.surroundings.fitted(job))
        except KubeError as error:
            if error.is_refusal:
                raise StalledError("JobRefused", f"{error}. Correct spec.pod, or the namespace's rules.") from None
            raise

    async def _delete(self, job: Json) -> None:
        await kube.delete(self._context.cluster, f"{self._jobs}/{self.name}", job["metadata"]["uid"])

    async def _pods(self, job: Json) -> list[PodView]:
        selector = f"batch.kubernetes.io/controller-uid={job['metadata']['uid']}"
        pods = kube.list_pods(self._context.cluster, job["metadata"]["namespace"], selector)
        return [PodView.parse(pod) async for pod in pods]

    async def _explain(self, job: Json, failed: Json) -> str:
        endings = [ending for pod in await self._pods(job) for ending in pod.ended if ending.exit_code]
        if endings and endings[-1].reason == "OOMKilled":
            return f"Job {self.name} ran out of memory. Raise jobs.resources in the chart."
        detail = (
            (endings[-1].message[-_LOG_TAIL:].strip() or f"It ended with code {endings[-1].exit_code}.")
            if endings
            else ""
        )
        return f"Job {self.name} failed, and will be run again: {detail or failed.get('message', '')}"
