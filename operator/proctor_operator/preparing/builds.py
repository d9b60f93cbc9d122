"""Has the images built that a prepare Job found missing, a few at a time. The build Jobs are the only state."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import urlencode

from proctor_api.clients import kube
from proctor_api.clients.kube import Json, KubeError
from proctor_api.plans import builds
from proctor_api.plans.builds import BuildOrder
from proctor_api.plans.sandboxes import WallSettings
from proctor_operator.pods.build import BUILD_ROLE, KEPT_SECONDS, build_image_job, job_name
from proctor_operator.pods.common import ROLE_LABEL
from proctor_operator.pods.view import PodView
from proctor_operator.reconciling.jobs import refusal_of
from proctor_operator.reconciling.worker import Context
from proctor_operator.resource import Resource
from proctor_operator.states import Health, NotReadyError, StalledError, State, WaitingError

type Outcome = Literal["running", "built", "failed"]

_FAILURES_SHOWN = 2
_ENDING_LIMIT = 1650
_TRIED_AGAIN = (
    "No further build starts until the chart's values change, or that Job is deleted or expires after "
    f"{KEPT_SECONDS // 60} minutes."
)
# Suites and runs share one limit, so they take turns to count the Jobs and add to them.
_counting = asyncio.Lock()


@dataclass(frozen=True)
class Progress:
    """Names of Jobs."""

    to_start: list[str]
    queued: list[str]
    running: list[str]
    failed: list[str]

    @property
    def unfinished(self) -> int:
        return len(self.to_start) + len(self.queued) + len(self.running)


def outcome_of(job: Json) -> Outcome:
    holding = {item["type"] for item in job["status"].get("conditions", ()) if item["status"] == "True"}
    # These come as soon as the outcome is known, and the final ones only when the Pod has been torn down.
    if holding & {"FailureTarget", "Failed"}:
        return "failed"
    return "built" if holding & {"SuccessCriteriaMet", "Complete"} else "running"


def decide(wanted: Sequence[str], outcomes: Mapping[str, Outcome], parallelism: int) -> Progress:
    """`outcomes` has every build Job of the namespace, whoever wants it."""
    absent = [name for name in wanted if name not in outcomes]
    room = max(0, parallelism - list(outcomes.values()).count("running"))
    running, failed = ([name for name in wanted if outcomes.get(name) == each] for each in ("running", "failed"))
    return Progress(absent[:room], absent[room:], running, failed)


def explain(job: Json, pods: Sequence[PodView]) -> str:
    pod = max(pods, key=lambda pod: pod.created_at, default=None)
    ending = next((ending for ending in pod.ended if ending.exit_code), None) if pod else None
    if pod and pod.reason:
        return f"{pod.reason}: {pod.message} Check the chart's builds.resources."
    if ending and ending.reason == "OOMKilled":
        value = "builds.resources" if ending.container == builds.BUILD else "jobs.resources"
        return f"It ran out of memory. Raise {value} in the chart."
    if ending and ending.message:
        return ending.message[-_ENDING_LIMIT:].strip()
    return " ".join(dict.fromkeys(item.get("message", "") for item in job["status"].get("conditions", ())))


class Builds:
    """What one asker has seen of the builds for one suite."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._jobs = kube.path_of("jobs", context.settings.namespace)
        # Finished Jobs expire, perhaps long before the last build has ended.
        self._ended: dict[str, Outcome] = {}
        self._failures: dict[str, str] = {}
        self._on_unfit_nodes: set[str] = set()
        self._used_up: set[str] = set()

    async def finish(
        self, orders: Sequence[BuildOrder], pull_secrets: Sequence[str], *, subject: str, owner: Resource[Any]
    ) -> None:
        """Returns once every image is built. Raises StalledError only when nothing is left to wait for."""
        settings = self._context.settings
        wanted = {job_name(order, settings): order for order in orders}
        async with _counting:
            jobs = await self._list(wanted)
            outcomes = self._ended | {name: outcome_of(job) for name, job in jobs.items()}
            progress = decide(list(wanted), outcomes, settings.builds.parallelism)
            await self._explain_new(progress.failed, wanted, jobs)
            # The other builds would each fetch their bases, and then fail in the same way.
            if unfit := [name for name in progress.failed if name in self._on_unfit_nodes]:
                message = f"{subject}: {self._failures[unfit[0]]} {_TRIED_AGAIN}"
                self._ended, self._failures, self._on_unfit_nodes = {}, {}, set()
                raise StalledError("BuildFailed", message)
            for name in progress.to_start:
                nodes = await self._context.surroundings.nodes()
                order = wanted[name].model_copy(update={"wall": WallSettings(denied_cidrs=nodes.public_ranges)})
                await self._create(build_image_job(order, pull_secrets, owner=owner, settings=settings))
        self._ended = {name: outcomes[name] for name in wanted if outcomes.get(name) in ("built", "failed")}
        failures = [self._failures[name] for name in progress.failed]
        if not progress.unfinished:
            self._ended, self._failures = {}, {}
            if failures:
                raise StalledError("BuildFailed", _failure_message(subject, failures, len(wanted)))
            self._used_up = {jobs[name]["metadata"]["uid"] for name in wanted if name in jobs}
            return
        if failures:
            raise NotReadyError(State(Health.STALLED, "BuildFailed", _failure_message(subject, failures, len(wanted))))
        hold_ups = [hold_up for name in progress.running[:1] if (hold_up := await self._hold_up(jobs[name]))]
        done = len(wanted) - progress.unfinished
        raise WaitingError(
            "Building", " ".join([f"{subject}: {done} of {len(wanted)} missing images are built.", *hold_ups[:1]])
        )

    async def _hold_up(self, job: Json) -> str:
        if pods := await self._pods(job):
            return next((pod.hold_up for pod in pods if pod.hold_up), "")
        return await refusal_of(self._context, job)

    async def _explain_new(
        self, failed: Sequence[str], wanted: Mapping[str, BuildOrder], jobs: dict[str, Json]
    ) -> None:
        for name in failed:
            if name not in self._failures:
                order, pods = wanted[name], await self._pods(jobs[name])
                cause = explain(jobs[name], pods)
                self._failures[name] = f'task "{order.task}": {order.build.dockerfile}, in Job {name}: {cause}'
                if any(ending.exit_code == builds.NODE_IS_UNFIT for pod in pods for ending in pod.ended):
                    self._on_unfit_nodes.add(name)

    async def _list(self, wanted: Mapping[str, BuildOrder]) -> dict[str, Json]:
        query = urlencode({"labelSelector": f"{ROLE_LABEL}={BUILD_ROLE}"})
        listed = await self._context.cluster.request("GET", f"{self._jobs}?{query}")
        jobs = {}
        for job in listed["items"]:
            name, uid = job["metadata"]["name"], job["metadata"]["uid"]
            if name in wanted and uid in self._used_up:
                # It succeeded, and yet its image was found missing afterwards: the registry has dropped it.
                await kube.delete(self._context.cluster, f"{self._jobs}/{name}", uid)
            else:
                jobs[name] = job
        return jobs

    async def _create(self, job: Json) -> None:
        try:
            await kube.create(self._context.cluster, self._jobs, await self._context.surroundings.fitted(job))
        except KubeError as error:
            if error.is_refusal:
                remedy = "Correct the chart's builds values, or the namespace's rules."
                raise StalledError("JobRefused", f"{error}. {remedy}") from None
            raise

    async def _pods(self, job: Json) -> list[PodView]:
        selector = f"batch.kubernetes.io/controller-uid={job['metadata']['uid']}"
        pods = kube.list_pods(self._context.cluster, job["metadata"]["namespace"], selector)
        return [PodView.parse(pod) async for pod in pods]


def _failure_message(subject: str, failures: Sequence[str], total: int) -> str:
    head = (
        f"{subject}: {len(failures)} of {total} builds failed. Each is tried again when its task changes, or when its "
        f"Job is deleted or expires after {KEPT_SECONDS // 60} minutes."
    )
    if len(failures) > _FAILURES_SHOWN:
        head += f" See all with `kubectl get jobs -l {ROLE_LABEL}={BUILD_ROLE} --show-labels`."
    return "\n".join([head, *failures[:_FAILURES_SHOWN]])
