"""48 trivial attempts, 8 at a time: Proctor from apply to scored, beside Harbor's own back end and bare Pods."""

import asyncio
import tempfile
from contextlib import ExitStack
from pathlib import Path

from proctor_cli.local import LocalCluster
from tests.bench.bare_client import bare_client, for_each
from tests.bench.contest import REQUESTS, Contest
from tests.e2e.support.lab import PATIENCE_SECONDS, Lab
from tests.e2e.support.tasks import build_image

NAMESPACE = "bench-attempts"
TASKS, ATTEMPTS_PER_TASK, AT_ONCE = 16, 3, 8
_PODS = f"/api/v1/namespaces/{NAMESPACE}/pods"


def measure():
    with ExitStack() as cleanup:
        cluster = cleanup.enter_context(LocalCluster().running())
        cluster.install(NAMESPACE)
        cleanup.callback(cluster.kubectl, "delete", "namespace", NAMESPACE, "--wait=false")
        lab, folder = Lab(cluster, NAMESPACE), Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        image = cluster.pullable(build_image(cluster, folder / "image", "plain"))
        contest = Contest(lab, folder, TASKS, ATTEMPTS_PER_TASK, AT_ONCE)
        contest.write_tasks(image, memory_mb=128, storage_mb=64)
        contenders = {
            "proctor": lambda name: contest.proctor(name, {"agent": {"name": "oracle"}}),
            "barePods": lambda name: asyncio.run(_bare_pods(cluster, image, name, contest.attempts)),
            "harbor": lambda name: contest.harbor(name, "--agent=oracle"),
        }
        return {"attempts": contest.figures(contenders, {"overHarbor": "harbor", "overBarePods": "barePods"})}


async def _bare_pods(cluster, image, name, count):
    """Each runs `true`, and is deleted when a watch shows that it has."""
    loop = asyncio.get_running_loop()
    endings = {f"{name}-{number}": loop.create_future() for number in range(count)}
    container = {"name": "main", "image": image, "command": ["true"], "resources": {"requests": REQUESTS}}
    spec = {"restartPolicy": "Never", "automountServiceAccountToken": False, "containers": [container]}

    async def follow():
        async for _, pod in client.watch(_PODS, labelSelector=f"bare={name}"):
            phase, ending = pod["status"]["phase"], endings[pod["metadata"]["name"]]
            if phase in ("Succeeded", "Failed") and not ending.done():
                ending.set_result(phase)

    async def run(pod):
        await client.send("POST", _PODS, {"metadata": {"name": pod, "labels": {"bare": name}}, "spec": spec})
        await endings[pod]
        await client.send("DELETE", f"{_PODS}/{pod}")

    async with bare_client(cluster) as client, asyncio.timeout(PATIENCE_SECONDS), asyncio.TaskGroup() as tasks:
        following = tasks.create_task(follow())
        await for_each(endings, run, AT_ONCE)
        following.cancel()

    def check():
        assert [ending.result() for ending in endings.values()] == ["Succeeded"] * count

    return check
