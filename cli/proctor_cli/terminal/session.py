"""Starts the run, hands each of its steps to the person, and shows the verifier's verdict."""

import os
import secrets
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.ledger.catalog import SHELL_PREFIX
from proctor_api.plans.plan import TryId
from proctor_api.reading.files import read_text
from proctor_api.reading.loose_json import object_at, objects_at
from proctor_api.resources.reuse import FRESH
from proctor_cli.cluster import kubeconfig, target
from proctor_cli.runs import attempt_logs
from proctor_cli.runs.evalruns import EvalRun, follow
from proctor_cli.runs.stored_runs import StoredRun, find_stored
from proctor_cli.runs.work_pods import pods_of
from proctor_cli.starting import applying
from proctor_cli.starting.objects import manifest
from proctor_cli.starting.submission import Request, Submission, compose
from proctor_cli.starting.task_folder import TaskFolder
from proctor_cli.terminal import janitor, keyboard
from proctor_cli.terminal.sandbox import Sandbox, agent_command, programs
from proctor_cli.ui.terminal import note, one_line
from proctor_runner.tasks import push_tasks

TIMEOUT_MULTIPLIER = 10  # a person is slower than an agent
_GREETING = (
    "You are the agent. The instruction is in $PROCTOR_INSTRUCTION_FILE.\n"
    "`solve` runs the solution, `verify` ends your turn and runs the verifier, and `exit` leaves."
)


def open_shell(task: Path) -> None:
    if not (task / "task.toml").is_file():
        raise ProctorError(f"{task} has no task.toml. Name the folder of one task.")
    if os.name != "posix":
        raise ProctorError("A shell needs a Unix terminal. On Windows, run this command in WSL.")
    if not sys.stdin.isatty():
        raise ProctorError("A shell needs a terminal. To run a command, use an AgentVariant with agent.command.")
    TaskFolder.read(task)
    name = SHELL_PREFIX + secrets.token_hex(4)
    submission = _submission(name)
    connection = submission.connection
    kubectl = _kubectl(connection.namespace)
    applying.require_operator(connection, pushes=True)
    with janitor.removed_afterwards(name, connection.namespace):
        push_tasks(connection.store, task, janitor.source_prefix(name))
        run = applying.start(submission, overwrite=False)
        config = tomllib.loads(read_text(task, "task.toml"))
        steps = [task / "steps" / step["name"] for step in objects_at(config, "steps")] or [task]
        scripts = programs(os.environ.get("TERM", "xterm"), object_at(config, "solution", "env"))
        while True:
            found, work, sandbox = _next_turn(submission, run, kubectl)
            if sandbox is None:
                attempt_logs.show(found, work, follow=False)
                return
            solutions = [folder / "solution" for folder in (steps.pop(0) if steps else task, task)]
            sandbox.furnish(scripts, next(filter(Path.is_dir, solutions), None))
            note(_GREETING)
            with sandbox.connect() as relay:
                keyboard.converse(relay)
                said = relay.communicate()[1].decode(errors="replace")
            if relay.returncode:
                note("" if said.rstrip().endswith("exit code 1") else f"\nThe connection ended. {one_line(said)}")
                return
            note("\nThe verifier is running.")


def _submission(name: str) -> Submission:
    benchmark = {"name": "shell", "source": {"s3": {"prefix": janitor.source_prefix(name)}}}
    objects = [
        manifest("BenchmarkSuite", name, {"benchmarks": [benchmark]}),
        manifest("AgentVariant", name, {"agent": {"name": "command", "command": agent_command()}}),
    ]
    spec = {"attemptsPerTask": 1, "maxTries": 1, "fit": {"timeoutMultiplier": TIMEOUT_MULTIPLIER}} | FRESH
    return compose(Request(suite=name, name=name, objects=objects, spec=spec))


def _kubectl(namespace: str) -> list[str]:
    if not shutil.which("kubectl"):
        raise ProctorError("A shell needs kubectl. Install it.")
    kubectl = ["kubectl", *kubeconfig.kubectl_options(target.chosen()), f"--namespace={namespace}"]
    asked = subprocess.run([*kubectl, "auth", "can-i", "create", "pods", "--subresource=exec"], capture_output=True)
    if asked.returncode:
        said = one_line((asked.stdout + asked.stderr).decode(errors="replace"))
        raise ProctorError(f"A shell needs the right to create pods/exec in {namespace}, and kubectl says: {said}")
    return kubectl


def _next_turn(submission: Submission, run: EvalRun, kubectl: list[str]) -> tuple[StoredRun, TryId, Sandbox | None]:
    """Waits until the agent is waiting, or, with no sandbox, until the attempt has ended."""
    found, states = None, follow(submission.connection, run)
    while True:
        run = next(states)
        if run.status.evidence:
            found = found or find_stored(f"{run.namespace}/{run.name}/{run.uid}")
            work = TryId(next(iter(found.plan.attempts())), 1)
            if found.store.exists(layout.record(found.plan.run, work)):
                return found, work, None
            if (pod := pods_of(found).get(work)) and (sandbox := Sandbox(kubectl, pod["name"])).is_waiting():
                return found, work, sandbox
        if run.has_ended or (run.is_current and run.condition("Stalled")):
            cause = run.condition("Stalled") or run.condition("Ready")
            raise ProctorError(f"The sandbox cannot start. {one_line(cause.message) if cause else ''}")
