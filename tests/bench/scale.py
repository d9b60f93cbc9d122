"""The operator with 20,000 attempts, 2,000 at once. Only the node is simulated."""

import asyncio
import json
import multiprocessing
import os
import re
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from proctor_api.resources import API_VERSION
from proctor_cli.local import LocalCluster
from tests.bench import processes
from tests.bench.bare_client import bare_client, for_each
from tests.bench.simulated_node import STEERING, TASK_CPUS, Flow, simulated_node
from tests.e2e.support.lab import Lab, command_agent, manifest
from tests.e2e.support.tasks import demo_image, write_task

NAMESPACE = "bench-scale"
PODS = f"/api/v1/namespaces/{NAMESPACE}/pods"
VARIANTS = [f"variant-{number}" for number in range(20)]
ATTEMPTS_PER_TASK = 4
# The sizes follow from this one, which may be lowered for a quick look. The figures then say so.
AT_ONCE = int(os.environ.get("PROCTOR_BENCH_AT_ONCE", "2000"))
LARGE = 10 * AT_ONCE
SMALL, SMALL_AT_ONCE = 80, 8
BARE_AT_ONCE = (16, 64)
_PATIENCE_SECONDS = 3600
_REPORT_SECONDS = 30
_ATTEMPTS = "evals.proctor.dev/role=attempt"
_PER_TASK = len(VARIANTS) * ATTEMPTS_PER_TASK
# The API server counts what passes through a FlowSchema, so the operator's own word is not needed.
_FLOW_SCHEMA = {
    "apiVersion": "flowcontrol.apiserver.k8s.io/v1",
    "kind": "FlowSchema",
    "metadata": {"name": NAMESPACE},
    "spec": {
        "matchingPrecedence": 8000,
        "priorityLevelConfiguration": {"name": "workload-low"},
        "rules": [
            {
                "subjects": [{"kind": "Group", "group": {"name": f"system:serviceaccounts:{NAMESPACE}"}}],
                "resourceRules": [
                    {"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"], "namespaces": ["*"], "clusterScope": True}
                ],
                "nonResourceRules": [{"verbs": ["*"], "nonResourceURLs": ["*"]}],
            }
        ],
    },
}


def measure():
    assert AT_ONCE % _PER_TASK == 0, f"PROCTOR_BENCH_AT_ONCE must be a multiple of {_PER_TASK}"
    with ExitStack() as cleanup:
        cluster = cleanup.enter_context(LocalCluster().running())
        cluster.install(NAMESPACE)
        cleanup.callback(cluster.kubectl, "delete", "namespace", NAMESPACE, "--wait=false")
        cleanup.callback(cluster.kubectl, "delete", "pods", "--all", "--force", "--wait=false", "-n", NAMESPACE)
        lab = Lab(cluster, NAMESPACE)
        cleanup.callback(lab.clean_up)
        folder, image = Path(cleanup.enter_context(tempfile.TemporaryDirectory())), demo_image(cluster)
        for number in range(LARGE // _PER_TASK):
            write_task(folder / f"task-{number}", image, environment=f"cpus = {TASK_CPUS}")
        suite = {"attemptsPerTask": ATTEMPTS_PER_TASK, "benchmarks": [{"name": "bench", "source": lab.push(folder)}]}
        variants = (manifest("AgentVariant", name, command_agent(f"echo {name}")) for name in VARIANTS)
        lab.apply(_FLOW_SCHEMA, manifest("BenchmarkSuite", "suite", suite), *variants)
        lab.wait_for_reason("benchmarksuite", "suite", "Prepared")
        return {"scale": asyncio.run(_measure(lab))}


async def _measure(lab):
    async with (
        bare_client(lab.cluster) as client,
        simulated_node(client, lab.store, NAMESPACE) as node,
        asyncio.timeout(_PATIENCE_SECONDS),
        asyncio.TaskGroup() as tasks,
    ):
        bench = _Bench(lab, client, node, tasks)
        reporting = tasks.create_task(bench.report_progress())
        figures = await bench.one_wave()
        _say(figures)
        figures |= await bench.large_run(figures["smallerCpuSeconds"])
        reporting.cancel()
        return figures


def _say(step):
    print(time.strftime("%T"), step, file=sys.stderr)


async def _until(probe):
    while not (value := probe()):  # noqa: ASYNC110 - the probes read plain state
        await asyncio.sleep(0.05)
    return value


class _Bench:
    def __init__(self, lab, client, node, tasks):
        self._lab, self._client, self._node, self._tasks = lab, client, node, tasks
        self._statuses, self._largest_status = {}, 0

    async def report_progress(self):
        while True:
            await asyncio.sleep(_REPORT_SECONDS)
            for name, status in self._statuses.items():
                _say(f"{name}: {status.get('progress')} {status.get('conditions', [{}])[0].get('message')}")

    async def one_wave(self):
        """As many attempts as run at once: the launch rate, and the smaller of the two CPU times."""
        _say(f"Launching {AT_ONCE} Pods")
        operator = _operator()
        cpu = processes.cpu_seconds(operator)
        creations = self._tasks.create_task(self._creation_seconds(_ATTEMPTS))
        flow, following = await self._start("wave", Flow(AT_ONCE, stop_after=0), AT_ONCE)
        seconds = await creations
        await _until(lambda: flow.started == AT_ONCE)
        pods = [_bare_copy(pod) for pod in flow.running]
        await self._let_end(flow, "wave")
        cpu = processes.cpu_seconds(operator) - cpu
        await self._drop("wave", following)
        await self._wait_until_gone(_ATTEMPTS)

        bare = min([await self._bare_seconds(pods, at_once) for at_once in BARE_AT_ONCE])
        return {
            "atOnce": AT_ONCE,
            "launchesPerSecond": round(AT_ONCE / seconds),
            "bareLaunchesPerSecond": round(AT_ONCE / bare),
            "launchOverBareClient": round(bare / seconds, 2),
            "smallerCpuSeconds": round(cpu, 1),
        }

    async def large_run(self, smaller_cpu):
        alone, _ = await self._small_run("alone")
        _say(f"Running {LARGE} attempts")
        operator, requests, began = _operator(), await self._requests(), time.monotonic()
        cpu = processes.cpu_seconds(operator)
        flow = Flow(LARGE, keep_running=AT_ONCE * 19 // 20, stop_after=LARGE - 1)
        _, following = await self._start("large", flow, AT_ONCE)
        await _until(lambda: flow.finished >= AT_ONCE)
        beside, unstarted = await self._small_run("beside", lambda: LARGE - flow.started)
        _say(f"A small run took {alone:.1f} s alone, and {beside:.1f} s beside it, with {unstarted} still to start")
        await _until(lambda: self._statuses["large"]["progress"] == f"{LARGE - 1}/{LARGE}")
        cpu, peak = processes.cpu_seconds(operator) - cpu, processes.peak_mb(operator)
        requests, seconds = await self._requests() - requests, time.monotonic() - began

        _say(f"{cpu:.0f} CPU-s, {peak:.0f} MB and {requests:.0f} requests in {seconds:.0f} s. Restarting the operator")
        began = time.monotonic()
        await asyncio.to_thread(self._lab.kubectl, "delete", "pod", "-l", "app.kubernetes.io/name=proctor")
        await self._let_end(flow, "large")
        resume = time.monotonic() - began
        _say(f"Resumed in {resume:.1f} s")
        await _until(lambda: self._statuses["large"]["phase"] == "Complete")
        counts, peak = self._statuses["large"]["attempts"], max(peak, processes.peak_mb(_operator()))
        assert (counts["graded"], counts["discardedTries"], flow.started) == (LARGE, 0, LARGE), counts
        await self._drop("large", following)
        return {
            "attempts": LARGE,
            "seconds": round(seconds),
            "cpuSeconds": round(cpu, 1),
            "growth": round(cpu / smaller_cpu, 1),
            "peakMb": round(peak),
            "requestsPerAttempt": round(requests / LARGE, 2),
            "statusKb": round(self._largest_status / 1000, 1),
            "resumeSeconds": round(resume, 1),
            "smallRunAloneSeconds": round(alone, 1),
            "smallRunBesideSeconds": round(beside, 1),
            # At 0 the small run may have had to wait for the large one, and its time shows nothing.
            "largeUnstartedAfterSmallRun": unstarted,
        }

    async def _start(self, name, flow, parallelism):
        self._node.flows[name], self._statuses[name] = flow, {}
        spec = {"suite": "suite", "variants": VARIANTS, "parallelism": parallelism, "pod": STEERING}
        run = manifest("EvalRun", name, spec | {"tasks": {"sample": flow.planned // _PER_TASK}})
        await asyncio.to_thread(self._lab.apply, run)
        return flow, self._tasks.create_task(self._follow(name))

    async def _follow(self, name):
        runs = f"/apis/{API_VERSION}/namespaces/{NAMESPACE}/evalruns"
        async for _, run in self._client.watch(runs, fieldSelector=f"metadata.name={name}"):
            self._statuses[name] = run["status"]
            self._largest_status = max(self._largest_status, len(json.dumps(run["status"], separators=(",", ":"))))

    async def _let_end(self, flow, name):
        flow.stop_after = None
        self._node.release(flow)
        await _until(lambda: self._statuses[name].get("phase") in ("Scoring", "Complete"))

    async def _drop(self, name, following):
        following.cancel()
        await asyncio.to_thread(self._lab.kubectl, "delete", "evalrun", name, "--cascade=foreground")
        del self._statuses[name]

    async def _small_run(self, name, at_its_end=lambda: None):
        """The seconds from apply to its last Pod's end, so that a wait for its first Pod counts too."""
        began = time.monotonic()
        flow, following = await self._start(name, Flow(SMALL), SMALL_AT_ONCE)
        await _until(lambda: flow.finished == SMALL)
        seen = at_its_end()
        await self._drop(name, following)
        return flow.last_end_at - began, seen

    async def _creation_seconds(self, selector):
        """From the first Pod to the last, as a watch sees them come."""
        moments = {}
        async for _, pod in self._client.watch(PODS, labelSelector=selector):
            moments.setdefault(pod["metadata"]["uid"], time.monotonic())
            if len(moments) == AT_ONCE:
                break
        return max(moments.values()) - min(moments.values())

    async def _bare_seconds(self, pods, at_once):
        """The node starts these too, so that the API server has the same other work."""
        _say(f"Creating the same Pods with a bare client, {at_once} at a time")
        owner = {"metadata": {"name": f"bare-{at_once}"}}
        owner = json.loads(await self._client.send("POST", f"/api/v1/namespaces/{NAMESPACE}/configmaps", owner))
        reference = {"apiVersion": "v1", "kind": "ConfigMap"} | {key: owner["metadata"][key] for key in ("name", "uid")}
        flow = self._node.flows[reference["name"]] = Flow(AT_ONCE, stop_after=0)
        for pod in pods:
            pod["metadata"]["ownerReferences"] = [reference]
        creations = self._tasks.create_task(self._creation_seconds("bare"))
        # In a process of its own, as the operator is.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            await asyncio.wrap_future(process.submit(_create_bare, pods, at_once))
        seconds = await creations
        await _until(lambda: flow.started == AT_ONCE)
        # One request for all of them could outlast the API server's limit of a minute.
        paths = [f"{PODS}/{pod['metadata']['name']}?gracePeriodSeconds=0" for pod in pods]
        await for_each(paths, lambda path: self._client.send("DELETE", path), at_once)
        await self._wait_until_gone("bare")
        return seconds

    async def _wait_until_gone(self, selector):
        """From the API server's cache too: while that lags, a watch sees the next Pods late and in a burst."""
        cached = f"{PODS}?resourceVersion=0&labelSelector={selector}"
        while (await self._client.get(cached))["items"]:  # noqa: ASYNC110 - there is no event to wait for
            await asyncio.sleep(1)

    async def _requests(self):
        metrics = (await self._client.send("GET", "/metrics")).decode()
        pattern = rf'^apiserver_flowcontrol_dispatched_requests_total{{flow_schema="{NAMESPACE}".*}} (.+)'
        (count,) = re.findall(pattern, metrics, re.MULTILINE)
        return float(count)


def _create_bare(pods, at_once):
    async def create():
        async with bare_client(LocalCluster()) as client:
            await for_each(pods, lambda pod: client.send("POST", PODS, pod), at_once)

    asyncio.run(create())


def _operator():
    process = processes.find(command=["proctor_operator"], environment=[f'"namespace":"{NAMESPACE}"'])
    assert process, "the operator is not running"
    return process


def _bare_copy(pod):
    """With other labels, so that the operator does not watch it."""
    metadata = pod["metadata"]
    labels = {key.replace("proctor", "bare"): value for key, value in metadata["labels"].items()} | {"bare": "true"}
    spec = {key: value for key, value in pod["spec"].items() if key not in ("nodeName", "priority")}
    return {
        "metadata": {"name": metadata["name"], "labels": labels, "annotations": metadata["annotations"]},
        "spec": spec,
    }
