"""Finds the EvalRun that an argument names. It needs no store."""

import re

from proctor_api.base import UID
from proctor_api.errors import ProctorError
from proctor_cli.cluster.connection import Connection, connect
from proctor_cli.runs.evalruns import EvalRun, require_run
from proctor_cli.ui.terminal import note


def locate(reference: str) -> tuple[Connection, str, str]:
    """The connection to the reference's namespace, the run's name, and its UID if one is given."""
    if not reference:
        connection = connect()
        return connection, _newest(connection), ""
    parts = reference.removeprefix("evalrun/").split("/")
    if len(parts) > 3 or not all(parts):
        raise ProctorError(f"{reference!r} names no run. Write NAME, NAMESPACE/NAME or NAMESPACE/NAME/UID.")
    if len(parts) == 1 or (len(parts) == 2 and re.fullmatch(UID, parts[1])):
        return connect(), parts[0], "".join(parts[1:])
    return connect(parts[0]), parts[1], "".join(parts[2:])


def _newest(connection: Connection) -> str:
    runs = [run["metadata"] for run in connection.all("EvalRun", metadata_only=True)]
    if not runs:
        raise ProctorError(f"Namespace {connection.namespace} has no EvalRun. Name a run, or check --namespace.")
    name = str(max(runs, key=lambda run: run["creationTimestamp"])["name"])
    note(f"The newest run is {name}.")
    return name


def find_live(reference: str) -> tuple[Connection, EvalRun]:
    connection, name, uid = locate(reference)
    run = require_run(connection, name)
    if uid not in ("", run.uid, run.run_id.uid):
        raise ProctorError(f"The EvalRun with the UID {uid} was deleted, and {name} is now another run.")
    return connection, run
