"""Removes a shell's run. It is a process of its own, which outlives even a command that is killed."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from proctor_api.clients.kube_blocking import ApiServer
from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_cli.cluster import kubeconfig, target
from proctor_cli.cluster.connection import Connection
from proctor_cli.runs.work_pods import OWNER_LABEL
from proctor_cli.ui.terminal import note

_POD_SECONDS = 600
_QUIET_SECONDS = 5


def source_prefix(name: str) -> str:
    return f"sources/{name}"


@contextmanager
def removed_afterwards(name: str, namespace: str) -> Iterator[None]:
    command = [sys.executable, "-P", "-m", __name__, name, namespace, json.dumps(asdict(target.chosen()))]
    # Leaving this block closes the pipe and waits. Dying closes it too.
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True):
        try:
            yield
        finally:
            note("Removing the sandbox. That goes on if you press Ctrl-C.")


def remove(connection: Connection, name: str) -> None:
    run = connection.get("EvalRun", name)
    for kind in ("EvalRun", "AgentVariant", "BenchmarkSuite"):
        if connection.get(kind, name):
            connection.api.request("DELETE", connection.path(kind, name), query={"propagationPolicy": "Foreground"})
    # A Pod writes to the store until it ends.
    deadline = time.monotonic() + _POD_SECONDS
    while run and connection.all("Pod", f"{OWNER_LABEL}={run['metadata']['uid']}", metadata_only=True):
        if time.monotonic() > deadline:
            raise ProctorError("Its Pod does not end. Check the Pod's node.")
        time.sleep(1)
    # So does the operator, for a moment longer.
    folders = (f"{layout.runs_of(connection.namespace)}/{name}/", f"{source_prefix(name)}/")
    while keys := [key for folder in folders for key, _ in connection.store.sizes(folder)]:
        for key in keys:
            connection.store.delete(key)
        time.sleep(_QUIET_SECONDS)


if __name__ == "__main__":
    sys.stdin.read()
    try:
        access = kubeconfig.load(target.Target(**json.loads(sys.argv[3])))
        remove(Connection(ApiServer(access.configuration), sys.argv[2]), sys.argv[1])
    except ProctorError as error:
        sys.exit(f"Not all that is named {sys.argv[1]} could be removed from the cluster and the store. {error}")
