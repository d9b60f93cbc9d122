"""48 trivial attempts, 8 at a time: Proctor from apply to scored, beside Harbor's own back end and bare Pods."""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from proctor_cli.local import LocalCluster
from tests.bench import processes
from tests.bench.bare_client import bare_client, for_each
from tests.e2e.support.lab import PATIENCE_SECONDS, Lab, Run, manifest, until
from tests.e2e.support.tasks import build_image, write_task

NAMESPACE = "bench-attempts"
TASKS, ATTEMPTS_PER_TASK, AT_ONCE = 16, 3, 8
ATTEMPTS = TASKS * ATTEMPTS_PER_TASK
ROUNDS = int(os.environ.get("PROCTOR_BENCH_ROUNDS", "3"))
# Harbor asks Kubernetes for "NoneMi" of whatever a task does not state.
_NEEDS = "cpus = 1\nmemory_mb = 128\nstorage_mb = 64"
# Each sandbox reserves the same CPU, little enough that eight fit on the node.
_REQUESTS = {"cpu": "100m", "memory": "128Mi"}
_SETTLING_SECONDS = 5
_PODS = f"/api/v1/namespaces/{NAMESPACE}/pods"


def measure():
    with ExitStack() as cleanup:
        cluster = cleanup.enter_context(LocalCluster().running())
        cluster.install(NAMESPACE)
        cleanup.callback(cluster.kubectl, "delete", "namespace", NAMESPACE, "--wait=false")
        lab, folder = Lab(cluster, NAMESPACE), Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        image = cluster.pullable(build_image(cluster, folder / "image", "plain"))
        # Harbor's back end insists on a Dockerfile, though it too runs the image that task.toml names.
        files = {"environment/Dockerfile": f"FROM {image}\n"}
        for number in range(TASKS):
            write_task(folder / f"tasks/task-{number}", image, environment=_NEEDS, files=files)
        # So that none of the three pays for pulling the image.
        asyncio.run(_bare_pods(cluster, image, "warm", 1))
        source = lab.push(folder / "tasks")
        contenders = {
            "proctor": lambda name: _proctor(lab, source, name),
            "barePods": lambda name: asyncio.run(_bare_pods(cluster, image, name, ATTEMPTS)),
            "harbor": lambda name: _harbor(cluster, folder, name),
        }
        rounds = [{who: _timed(lab, who, run, f"round-{n}") for who, run in contenders.items()} for n in range(ROUNDS)]
    figures = {
        f"{who}{unit}": round(statistics.median(each[who][unit] for each in rounds), 1)
        for unit in ("Seconds", "CpuSeconds")
        for who in contenders
    }
    for name, who in (("overHarbor", "harbor"), ("overBarePods", "barePods")):
        ratios = [each["proctor"]["Seconds"] / each[who]["Seconds"] for each in rounds]
        figures[name] = round(statistics.median(ratios), 2)
    return {"attempts": figures | {"rounds": ROUNDS}}


def _timed(lab, who, run, name):
    until(lambda: lab.kubectl("get", "pods", "-o", "name").count("pod/") == 1, "only the operator's Pod to be left")
    # The kubelet is still clearing up after the one before.
    time.sleep(_SETTLING_SECONDS)
    began, cpu = time.monotonic(), processes.machine_cpu_seconds()
    check = run(name)
    seconds, cpu = time.monotonic() - began, processes.machine_cpu_seconds() - cpu
    print(f"{name}: {who} took {seconds:.1f} s and {cpu:.0f} CPU-s", file=sys.stderr)
    check()
    return {"Seconds": seconds, "CpuSeconds": cpu}


def _proctor(lab, source, name):
    """The suite is new each time, so the prepare Job counts, as do the evidence, the scorer Job and its report."""
    suite = {"attemptsPerTask": ATTEMPTS_PER_TASK, "benchmarks": [{"name": "bench", "source": source}]}
    spec = {"suite": name, "variants": ["oracle"], "parallelism": AT_ONCE, "fit": {"requestMultiplier": 0.1}}
    oracle = manifest("AgentVariant", "oracle", {"agent": {"name": "oracle"}})
    lab.apply(manifest("BenchmarkSuite", name, suite), oracle, manifest("EvalRun", name, spec))
    lab.kubectl("wait", f"evalrun/{name}", "--for=condition=Ready", f"--timeout={PATIENCE_SECONDS}s")

    def check():
        assert [record["reward"] for record in Run(lab, name).records()] == [1] * ATTEMPTS

    return check


def _harbor(cluster, folder, name):
    # Harbor's Pods are privileged unless told otherwise, which these tasks do not need.
    container = {"resources": {"requests": _REQUESTS}, "securityContext": {"privileged": False}}
    overrides = {"spec": {"containers": [container]}}
    options = {"namespace": NAMESPACE, "kubeconfig": cluster.kubeconfig, "skip_image_check": "true"}
    options["pod_overrides"] = json.dumps(overrides)
    command = [
        Path(sys.executable).with_name("harbor"),
        "run",
        "--path",
        folder / "tasks",
        "--agent=oracle",
        "-e",
        "ack",
    ]
    command += ["-k", str(ATTEMPTS_PER_TASK), "-n", str(AT_ONCE), "--jobs-dir", folder / "jobs", "--job-name", name]
    command += [word for option, value in options.items() for word in ("--ek", f"{option}={value}")]
    env = (
        {key: value for key, value in os.environ.items() if not key.lower().endswith("_proxy")}
        | cluster.env
        | {"HARBOR_TELEMETRY": "0", "LITELLM_LOCAL_MODEL_COST_MAP": "True", "HOME": str(folder)}
    )
    # In the cluster's network, which has no route out.
    command = cluster.in_network(*command, "--quiet", "--yes")
    done = subprocess.run(command, env=env, input="", capture_output=True, text=True, timeout=PATIENCE_SECONDS)

    def check():
        rewards = [file.read_text().strip() for file in folder.glob(f"jobs/{name}/*/verifier/reward.txt")]
        errors = [file.read_text()[-2000:] for file in folder.glob(f"jobs/{name}/*/exception.txt")]
        assert rewards == ["1"] * ATTEMPTS, "\n".join([str(rewards), done.stdout, done.stderr, *errors[:2]])

    return check


async def _bare_pods(cluster, image, name, count):
    """Each runs `true`, and is deleted when a watch shows that it has."""
    loop = asyncio.get_running_loop()
    endings = {f"{name}-{number}": loop.create_future() for number in range(count)}
    container = {"name": "main", "image": image, "command": ["true"], "resources": {"requests": _REQUESTS}}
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
