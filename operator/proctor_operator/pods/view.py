"""A Pod, read once from its JSON into the little that decisions need."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from proctor_api.clients.kube import Json
from proctor_api.ledger.imposed_limits import DISK, PLANNED_ANNOTATION, imposed
from proctor_api.ledger.records import PodId
from proctor_api.pods import pod_layout
from proctor_operator.pods import sizing

START_ERRORS = ("StartError", "ContainerCannotRun")


@dataclass(frozen=True, slots=True)
class Trouble:
    """Why a container waits, or how it ended."""

    container: str
    image: str
    reason: str
    message: str
    exit_code: int | None = None


@dataclass(frozen=True, slots=True)
class PodView:
    id: PodId
    created_at: datetime
    deleted_at: datetime | None = None  # when its grace period ends
    phase: str = "Pending"
    reason: str = ""
    message: str = ""
    disruption: tuple[str, str] | None = None  # reason and message
    unschedulable: str | None = None
    is_gated: bool = False  # held back from the scheduler, as by Kueue
    scheduled_at: datetime | None = None
    waiting: tuple[Trouble, ...] = ()
    ended: tuple[Trouble, ...] = ()
    has_stopped: bool = False  # every container has, which is known a second or two before the phase says so
    sandbox_came_first: bool = False  # and could not start, as the runner had not yet brought its tools
    is_gone: bool = False
    limits: tuple[tuple[str, str], ...] = ()  # container and resource; read only once the Pod has been evicted
    imposed: tuple[tuple[str, str, float], ...] = ()  # container, resource and limit; read only after a kill

    @classmethod
    def parse(cls, pod: Json, *, is_gone: bool = False) -> Self:
        metadata, status = pod["metadata"], pod.get("status", {})
        conditions = {(item["type"], item["status"]): item for item in status.get("conditions", ())}
        # The second is Kueue's word for it.
        disruption = conditions.get(("DisruptionTarget", "True")) or conditions.get(("TerminationTarget", "True"))
        scheduled_at = conditions.get(("PodScheduled", "True"), {}).get("lastTransitionTime")
        unscheduled = conditions.get(("PodScheduled", "False"), {})
        containers = [*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())]
        deleted_at = metadata.get("deletionTimestamp")
        ended = _troubles(containers, "terminated")
        was_killed = status.get("reason") == "Evicted" or any(ending.reason == "OOMKilled" for ending in ended)
        return cls(
            id=PodId(name=metadata["name"], uid=metadata["uid"], node=pod["spec"].get("nodeName")),
            created_at=datetime.fromisoformat(metadata["creationTimestamp"]),
            deleted_at=deleted_at and datetime.fromisoformat(deleted_at),
            phase=status.get("phase", "Pending"),
            reason=status.get("reason", ""),
            message=status.get("message", ""),
            disruption=(disruption.get("reason", "Disrupted"), disruption.get("message", "")) if disruption else None,
            unschedulable=unscheduled.get("message"),
            is_gated=unscheduled.get("reason") == "SchedulingGated",
            scheduled_at=scheduled_at and datetime.fromisoformat(scheduled_at),
            waiting=_troubles(containers, "waiting"),
            ended=ended,
            has_stopped=_has_stopped(pod),
            sandbox_came_first=_sandbox_came_first(status),
            is_gone=is_gone,
            limits=_limits(pod["spec"]) if status.get("reason") == "Evicted" else (),
            imposed=imposed_on(pod) if was_killed else (),
        )

    @property
    def runner_ending(self) -> Trouble | None:
        return next((ending for ending in self.ended if ending.container == pod_layout.RUNNER), None)

    @property
    def has_started(self) -> bool:
        """A Pod is Pending until each of its containers has run."""
        return self.phase != "Pending"

    @property
    def has_succeeded(self) -> bool:
        return self.has_stopped and all(ending.exit_code == 0 for ending in self.ended)

    @property
    def hold_up(self) -> str | None:
        """Why it is not starting, if there is a reason."""
        if self.unschedulable:
            return f"Pod {self.id.name} cannot be scheduled: {self.unschedulable}"
        stuck = next((wait for wait in self.waiting if wait.message), None)
        return f"Pod {self.id.name}: {stuck.reason}: {stuck.message}" if stuck else None


def _has_stopped(pod: Json) -> bool:
    endings = _troubles(pod.get("status", {}).get("containerStatuses", ()), "terminated")
    return 0 < len(endings) == len(pod["spec"].get("containers", ()))


def _sandbox_came_first(status: Json) -> bool:
    if status.get("initContainerStatuses"):
        return False
    states = {item["name"]: item.get("state", {}) for item in status.get("containerStatuses", ())}
    if (runner := states.pop(pod_layout.RUNNER, None)) is None:
        return False
    # The kubelet may have pulled the runner's image and started it since.
    runner_started_at = (runner.get("running") or runner.get("terminated") or {}).get("startedAt") or ""
    for state in states.values():
        ending = state.get("terminated") or {}
        failed_at = (ending.get("finishedAt") or "") if ending.get("reason") in START_ERRORS else None
        # CRI-O finds that the command is missing when it creates the container, and containerd when it starts it.
        has_failed = failed_at is not None or (state.get("waiting") or {}).get("reason") == "CreateContainerError"
        if (has_failed and "waiting" in runner) or (failed_at and failed_at < runner_started_at):
            return True
    return False


def _limits(spec: Json) -> tuple[tuple[str, str], ...]:
    containers = spec.get("containers", ())
    return tuple((item["name"], name) for item in containers for name in item.get("resources", {}).get("limits", ()))


def imposed_on(pod: Json) -> tuple[tuple[str, str, float], ...]:
    planned = json.loads(pod["metadata"].get("annotations", {}).get(PLANNED_ANNOTATION, "{}"))
    return tuple(
        (container, *limit)
        for container, got in sizing.limits_in(pod["spec"]).items()
        for limit in imposed(planned.get(container, {}), got).items()
        # The disk limit of a container that the cluster added binds ours too.
        if container in planned or (planned and limit[0] == DISK)
    )


def _troubles(containers: list[Json], state: str) -> tuple[Trouble, ...]:
    return tuple(
        Trouble(item["name"], item["image"], found.get("reason", ""), found.get("message", ""), found.get("exitCode"))
        for item in containers
        if (found := item.get("state", {}).get(state)) is not None
    )
