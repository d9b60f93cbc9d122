"""What the operator and the runner agree on about the inside of a Pod.

A run keeps the runner image that it started with, so a later operator must still build Pods to these terms.
"""

from datetime import datetime

from proctor_api.base import Model
from proctor_api.plan import RunId, TryId
from proctor_api.prepared import PreparedTask, Sandbox

RUNNER = "runner"
MAIN = "main"
VERIFIER = "verifier"

TOOLS_IN_IMAGE = "/opt/proctor/sandbox"
TOOLS = "/proctor/tools"
BUSYBOX = f"{TOOLS}/busybox"
SUPERVISOR = f"{TOOLS}/supervisor"
KIT = "/proctor/kit"

STORE_CREDENTIALS = "/var/run/proctor/store"
SECRETS = "/var/run/proctor/secrets"
PULL_SECRETS = "/var/run/proctor/pull-secrets"
CONFIG_MAPS = "/var/run/proctor/configmaps"
CA_BUNDLE = "/var/run/proctor/ca/ca.crt"
TERMINATION_LOG = "/dev/termination-log"


class Assignment(Model):
    """The runner's argument. It holds names only: all else is in the plan."""

    run: RunId
    try_path: str
    launched_at: datetime
    has_wall: bool

    @property
    def try_id(self) -> TryId:
        return TryId.parse(self.try_path)


def socket_of(container: str) -> str:
    """The abstract socket on which the runner waits for a container's supervisor."""
    return f"proctor-{container}"


def sandboxes_of(task: PreparedTask) -> dict[str, Sandbox]:
    """Every container that runs a supervisor, by name."""
    return {MAIN: task.main} | ({VERIFIER: task.verifier} if task.verifier else {})
