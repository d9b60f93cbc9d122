"""What the runner itself uses in a Claude Code attempt, in a real Pod: from its first import to its exit."""

import os
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from proctor_cli.local import LocalCluster
from tests.e2e.support.agent_lab import KEY_REF, agent_lab
from tests.e2e.support.lab import until
from tests.e2e.support.tasks import build_image, write_task
from tests.support.package_index import VERSIONS
from tests.support.provider import Script, Step

ATTEMPTS = 3
TURNS = 10
_POLL_SECONDS = 0.005


def measure():
    cluster = LocalCluster()
    with ExitStack() as stack:
        if not cluster.is_running():
            stack.callback(cluster.down)
        cluster.up()
        lab = stack.enter_context(agent_lab(cluster, "bench-runner"))
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        image = build_image(cluster, folder / "image", "bench-task")
        write_task(folder / "tasks/solve", image, environment='network_mode = "no-network"')
        provider = lab.serve(Script([Step("ls -l /usr/bin; touch /app/done")] * TURNS))
        variant = {
            "agent": {"name": "claude-code", "version": VERSIONS["claude-code"]},
            "model": {"name": "anthropic/claude-sonnet-4-5", "baseUrl": provider.url, "apiKeySecretRef": KEY_REF},
        }
        suite = {"attemptsPerTask": ATTEMPTS}
        run = lab.start("bench", folder / "tasks", {"claude-code": variant}, suite=suite, parallelism=1)
        uses = [_watch(until(lambda: _runner_of(run), lambda: f"a runner: {run.status}")) for _ in range(ATTEMPTS)]
        records = run.finish().records()
        assert [record.get("reward") for record in records] == [1] * ATTEMPTS, records
    seconds, megabytes = zip(*uses, strict=True)
    return {"runner.cpuSeconds": round(statistics.median(seconds), 2), "runner.peakMb": round(max(megabytes), 1)}


def _runner_of(run):
    """The node's processes are visible from here. A runner's argument names its run."""
    for process in Path("/proc").glob("[0-9]*"):
        try:
            command = (process / "cmdline").read_bytes()
        except OSError:
            continue
        if b"proctor_runner\0attempt\0" in command and run.uid.encode() in command:
            return process
    return None


def _watch(process):
    """CPU time, with that of its children (tar, nft), and the peak of resident memory, as last seen before its end."""
    ticks = kibibytes = 0
    while True:
        try:
            ticks = sum(map(int, (process / "stat").read_text().rpartition(")")[2].split()[11:15]))
            peak = (process / "status").read_text().partition("VmHWM:")[2].split()
        except OSError:
            assert ticks, "the runner ended before it was seen"
            return ticks / os.sysconf("SC_CLK_TCK"), kibibytes * 1024 / 1e6
        kibibytes = int(peak[0]) if peak else kibibytes
        time.sleep(_POLL_SECONDS)
