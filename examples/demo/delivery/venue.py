"""The cluster and the namespace in which the demo runs."""

import os
import subprocess
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from proctor_api.clients.kube_blocking import ApiServer
from proctor_api.errors import ProctorError
from proctor_cli.cluster.connection import Connection
from proctor_cli.cluster.kubeconfig import Access
from proctor_cli.ui.terminal import one_line, say

DEMO = Path(__file__).resolve().parents[1]
ROOT = DEMO.parents[1]
_LOOKS, _LOOK_SECONDS = 15, 40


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
        """A slow pull cannot be told from a fault, so the cluster's warnings are shown while the wait goes on."""
        for _ in range(_LOOKS):
            with suppress(ProctorError):
                self.kubectl("rollout", "status", workload, f"--timeout={_LOOK_SECONDS}s")
                return
            events = self.connection.api.items(self.connection.path("Event"), fields="type=Warning")
            ours = [each for each in events if each["involvedObject"]["name"].startswith(workload.partition("/")[2])]
            latest = max(ours, key=lambda each: each.get("lastTimestamp") or "", default={})
            say(f"Still waiting for {workload}. {one_line(latest.get('message', ''))}")
        raise ProctorError(f"{workload} did not become ready. {remedy}")

    def _run(self, program: str, *argv: str | Path, stdin: str) -> str:
        # HELM_KUBEAPISERVER and the like would lead to another cluster than the one that the user agreed to.
        env = {name: value for name, value in os.environ.items() if not name.startswith("HELM_KUBE")}
        env |= self.tools | {"KUBECONFIG": self.access.files}
        command = [program, f"--namespace={self.access.namespace}", *argv]
        done = subprocess.run(command, input=stdin, env=env, text=True, capture_output=True)
        if done.returncode:
            raise ProctorError(f"{program} failed: {done.stderr.strip()}")
        return done.stdout
