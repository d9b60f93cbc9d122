"""What the runner itself uses in a Claude Code attempt, in a real Pod: from its first import to its exit."""

import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from proctor_cli.local import LocalCluster
from scripted.package_index import VERSIONS
from scripted.provider import Script, Step
from tests.bench import processes
from tests.e2e.support.agent_lab import KEY_REF, agent_lab
from tests.e2e.support.lab import until
from tests.e2e.support.tasks import build_image, write_task

ATTEMPTS = 3
TURNS = 10
SCRIPT = Script([Step("ls -l /usr/bin; touch /app/done")] * TURNS)
MODEL = "anthropic/claude-sonnet-4-5"
_POLL_SECONDS = 0.005


def claude_code(provider):
    return {
        "agent": {"name": "claude-code", "version": VERSIONS["claude-code"]},
        "model": {"name": MODEL, "baseUrl": provider.url, "apiKeySecretRef": KEY_REF},
    }


def measure():
    with ExitStack() as stack:
        cluster = stack.enter_context(LocalCluster().running())
        lab = stack.enter_context(agent_lab(cluster, "bench-runner"))
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        image = build_image(cluster, folder / "image", "bench-task")
        write_task(folder / "tasks/solve", image, environment='network_mode = "no-network"')
        variant = claude_code(lab.serve(SCRIPT))
        suite = {"attemptsPerTask": ATTEMPTS}
        run = lab.start("bench", folder / "tasks", {"claude-code": variant}, suite=suite, parallelism=1)
        uses = [_watch(until(lambda: _runner_of(run), lambda: f"a runner: {run.status}")) for _ in range(ATTEMPTS)]
        records = run.finish().records()
        assert [record.get("reward") for record in records] == [1] * ATTEMPTS, records
    seconds, megabytes = zip(*uses, strict=True)
    return {"runner.cpuSeconds": round(statistics.median(seconds), 2), "runner.peakMb": round(max(megabytes), 1)}


def _runner_of(run):
    return processes.find(command=["proctor_runner\0attempt\0", run.uid])


def _watch(process):
    """CPU time, with that of its children (tar, nft), and the peak of resident memory, as last seen before its end."""
    seconds = megabytes = 0
    while True:
        try:
            seconds, megabytes = processes.cpu_seconds(process), processes.peak_mb(process) or megabytes
        except OSError:
            assert seconds, "the runner ended before it was seen"
            return seconds, megabytes
        time.sleep(_POLL_SECONDS)
