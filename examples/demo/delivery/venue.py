"""The cluster and the namespace in which the demo runs."""

import os
import subprocess
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from proctor_api.clients.kube_blocking import ApiServer
from proctor_api.errors import ProctorError
from proctor_cli.cluster.connection import Connection
from proctor_cli.cluster.kubeconfig import Access

DEMO = Path(__file__).resolve().parents[1]
ROOT = DEMO.parents[1]
_WAIT_SECONDS = 600
_EVENTS_SHOWN = 8


@dataclass(frozen=True)
class Venue:
    access: Access
    tools: dict[str, str] = field(default_factory=dict)  # what kubectl and helm need in their environment

    @cached_property
    def connection(self) -> Connection:
        return Connection(ApiServer(self.access.configuration), self.access.namespace)

    def kubectl(self, *argv: str | Path, stdin: str = "") -> str:
        return self._run("kubectl", f"--context={self.access.context}", *argv, stdin=stdin)

    def helm(self, *argv: str | Path, stdin: str = "") -> str:
        return self._run("helm", f"--kube-context={self.access.context}", *argv, stdin=stdin)

    def wait_for(self, workload: str, remedy: str) -> None:
        try:
            self.kubectl("rollout", "status", workload, f"--timeout={_WAIT_SECONDS}s")
        except ProctorError:
            warnings = self.kubectl("get", "events", "--field-selector=type=Warning", "--sort-by=lastTimestamp")
            latest = "\n".join(warnings.splitlines()[-_EVENTS_SHOWN:])
            raise ProctorError(f"{workload} did not become ready. {remedy}\n{latest}") from None

    def _run(self, program: str, *argv: str | Path, stdin: str) -> str:
        # HELM_KUBEAPISERVER and the like would lead to another cluster than the one that the user agreed to.
        env = {name: value for name, value in os.environ.items() if not name.startswith("HELM_KUBE")}
        env |= self.tools | {"KUBECONFIG": self.access.files}
        command = [program, f"--namespace={self.access.namespace}", *argv]
        done = subprocess.run(command, input=stdin, env=env, text=True, capture_output=True)
        if done.returncode:
            raise ProctorError(f"{program} failed: {done.stderr.strip()}")
        return done.stdout
