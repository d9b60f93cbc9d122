"""What the operator and the runner agree on about the inside of a Pod.

A run keeps the runner image that it started with, so a later operator must still build Pods to these terms.
"""

import re
from datetime import datetime
from pathlib import PurePosixPath

from pydantic import Field

from proctor_api.base import Model
from proctor_api.mount_paths import TOOLS
from proctor_api.plans.plan import RunId, TryId, WorkId, parse_work
from proctor_api.plans.prepared import PreparedTask, Sandbox

RUNNER = "runner"
MAIN = "main"
VERIFIER = "verifier"

TOOLS_IN_IMAGE = "/opt/proctor/sandbox"
SUPERVISOR = f"{TOOLS}/supervisor"
# A volume whose parts are mounted in the sandboxes, one file or folder at a time.
FILES = "/proctor/files"
# The containers of a Pod share these. A sandbox gets copies, or it could misdirect the runner and the verifier.
HOSTS_FILE = "/etc/hosts"
RESOLVER_SETTINGS = "/etc/resolv.conf"
RESOLVER_FILES = (HOSTS_FILE, RESOLVER_SETTINGS)

STORE_CREDENTIALS = "/var/run/proctor/store"
CA_BUNDLE = "/var/run/proctor/ca/ca.crt"
TERMINATION_LOG = "/dev/termination-log"


class Assignment(Model):
    """The runner's argument. All that the run has frozen is in the plan."""

    run: RunId
    try_path: str  # or a follow-up's
    launched_at: datetime
    has_wall: bool
    cluster_ranges: list[str] = Field(default_factory=list)  # the public ones, as they were at the launch
    budget_wait_seconds: int | None = None  # given if the run has a budget: then nothing is spent without an allowance
    # The variant has lost a try for want of an answer, and has never had one.
    is_unanswered: bool = False

    @property
    def try_id(self) -> TryId:
        work = self.work_id
        return work if isinstance(work, TryId) else work.try_id

    @property
    def work_id(self) -> WorkId:
        return parse_work(self.try_path)


def socket_of(container: str) -> str:
    """The abstract socket on which the runner waits for a container's supervisor."""
    return f"proctor-{container}"


def service_containers(task: PreparedTask) -> dict[str, str]:
    """Each service's container. The number keeps apart names that differ only in what a container's cannot hold."""
    return {
        service.name: f"service-{number}-{re.sub(r'[^a-z0-9]+', '-', service.name.lower())[:40]}".rstrip("-")
        for number, service in enumerate(task.services, 1)
    }


def sandboxes_of(task: PreparedTask) -> dict[str, Sandbox]:
    """Every container that runs a supervisor, by name."""
    services: dict[str, Sandbox] = dict(zip(service_containers(task).values(), task.services, strict=True))
    return services | {MAIN: task.main} | ({VERIFIER: task.verifier} if task.verifier else {})


def own_copy(container: str, resolver_file: str) -> str:
    """Its place in FILES."""
    return f"{container}/{PurePosixPath(resolver_file).name}"


def task_files(container: str, mount_index: int) -> str:
    """The place in FILES of what a container mounts from the task's folder."""
    return f"{container}/mount-{mount_index}"
