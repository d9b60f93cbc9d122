"""Has the cluster build one image for each set of dependencies, and says which could not be built."""

import shlex
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import batched
from pathlib import Path, PurePosixPath

from proctor_api.clients.store import require
from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.plans.prepared import PreparedSuite
from proctor_api.resources.suite import BenchmarkSuiteStatus
from proctor_cli.authoring import task_files
from proctor_cli.authoring.mining.toolchain import Toolchain
from proctor_cli.authoring.repository import Clone
from proctor_cli.cluster.connection import Connection
from proctor_cli.runs.evalruns import POLL_SECONDS, STRICT
from proctor_cli.starting.task_folder import TaskFolder

HISTORY_DEPTH = 50
_BUILD_SECONDS = 1800
_PATHS_A_LINE = 200


@dataclass(frozen=True)
class Order:
    toolchain: Toolchain
    commit: str  # no later than the start of any task that uses the image, so that it holds no solution


@dataclass(frozen=True)
class Built:
    image: str | None  # by digest
    problem: str = ""


def write_image_task(task: Path, clone: Clone, order: Order) -> None:
    """A task for the sake of its image, which keeps what the set-up made and none of the commit's own files."""
    files = clone.files(order.commit)
    folders = sorted({str(parent) for path in files for parent in PurePosixPath(path).parents} - {"."}, reverse=True)
    clear = [
        "rm -rf .git /clear.sh",
        *(f"rm -rf -- {shlex.join(some)}" for some in batched(files, _PATHS_A_LINE)),
        *(f"rmdir -- {shlex.join(some)} 2>/dev/null || true" for some in batched(folders, _PATHS_A_LINE)),
    ]
    clone.pack(order.commit, task / "environment/repository.tar.gz", HISTORY_DEPTH)
    task_files.write_lines(task / "environment/clear.sh", clear)
    dockerfile = task_files.dockerfile(order.toolchain.image, order.toolchain.setup)
    task_files.write(task / "environment/Dockerfile", f"{dockerfile}COPY clear.sh /\nRUN sh -e /clear.sh\n")
    task_files.write(task / "task.toml", f"[environment]\nbuild_timeout_sec = {_BUILD_SECONDS}\n")
    task_files.write(task / "instruction.md", "Nothing is to be done.\n")
    task_files.write(task / "tests/test.sh", "#!/bin/sh\nexit 1\n")


def build_images(
    connection: Connection, clone: Clone, orders: Mapping[str, Order], scratch: Path, at_once: int
) -> Iterator[tuple[str, Built]]:
    """As they end. Each is a suite of its own, since one failed build stalls a whole suite."""
    waiting, under_way = list(orders), dict[str, str]()
    while waiting or under_way:
        while waiting and len(under_way) < at_once:
            key = waiting.pop(0)
            write_image_task(scratch / key / "mine-image", clone, orders[key])
            folder = TaskFolder.read(scratch / key / "mine-image")
            if connection.get("BenchmarkSuite", folder.suite_name) is None:
                folder.push(connection.store)
                connection.api.request("POST", connection.path("BenchmarkSuite"), folder.suite, STRICT)
            under_way[key] = folder.suite_name
        time.sleep(POLL_SECONDS)
        for key, name in list(under_way.items()):
            if built := _outcome(connection, name):
                connection.api.request("DELETE", connection.path("BenchmarkSuite", under_way.pop(key)))
                yield key, built


def _outcome(connection: Connection, name: str) -> Built | None:
    if (suite := connection.get("BenchmarkSuite", name)) is None:
        raise ProctorError(f"BenchmarkSuite {name} was deleted while its image was built. Run the command again.")
    status = BenchmarkSuiteStatus.model_validate(suite.get("status", {}))
    holding = {condition.type: condition for condition in status.conditions if condition.status == "True"}
    if stall := holding.get("Stalled"):
        return Built(None, stall.message.partition("Its log ends:")[2].strip() or stall.message)
    if "Ready" not in holding or not status.digest:
        return None
    prepared = require(connection.store, layout.prepared_suite(status.digest), PreparedSuite)
    return Built(prepared.benchmarks[0].tasks[0].main.image.pinned)
