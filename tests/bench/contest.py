"""Times Proctor and Harbor's own Kubernetes back end on the same tasks, in turns."""

import json
import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from tests.bench import processes
from tests.e2e.support.lab import PATIENCE_SECONDS, Lab, Run, manifest, until
from tests.e2e.support.tasks import write_task

ROUNDS = int(os.environ.get("PROCTOR_BENCH_ROUNDS", "3"))
# Each sandbox reserves the same CPU, little enough that eight fit on the node.
REQUESTS = {"cpu": "100m", "memory": "128Mi"}
_SETTLING_SECONDS = 5


@dataclass
class Contest:
    """A contender takes the round's name, does the work, and returns a function that checks it."""

    lab: Lab
    folder: Path
    tasks: int
    attempts_per_task: int
    at_once: int

    @property
    def attempts(self):
        return self.tasks * self.attempts_per_task

    def write_tasks(self, image, *, memory_mb, storage_mb):
        # Harbor asks Kubernetes for "NoneMi" of whatever a task does not state.
        needs = f"cpus = 1\nmemory_mb = {memory_mb}\nstorage_mb = {storage_mb}"
        # Harbor's back end insists on a Dockerfile, though it too runs the image that task.toml names.
        files = {"environment/Dockerfile": f"FROM {image}\n"}
        for number in range(self.tasks):
            write_task(self.folder / f"tasks/task-{number}", image, environment=needs, files=files)
        self._source = self.lab.push(self.folder / "tasks")
        # So that no contender pays for pulling the image.
        self.lab.kubectl("run", "warm", f"--image={image}", "--restart=Never", "--command", "--", "true")
        self.lab.kubectl("wait", "pod/warm", "--for=jsonpath={.status.phase}=Succeeded", "--timeout=600s")
        self.lab.kubectl("delete", "pod/warm")

    def figures(self, contenders, ratios):
        """`ratios` names each contender over whose time Proctor's is given. They are taken within a round."""
        rounds = [{who: self._timed(who, run, f"round-{n}") for who, run in contenders.items()} for n in range(ROUNDS)]
        figures = {
            f"{who}{unit}": round(statistics.median(each[who][unit] for each in rounds), 1)
            for unit in ("Seconds", "CpuSeconds")
            for who in contenders
        }
        for name, who in ratios.items():
            shares = [each["proctor"]["Seconds"] / each[who]["Seconds"] for each in rounds]
            figures[name] = round(statistics.median(shares), 2)
        return figures | {"rounds": ROUNDS}

    def proctor(self, name, variant):
        """The suite and the variant are new, so their Jobs count, as do the evidence, the scorer Job and its report."""
        suite = {"attemptsPerTask": self.attempts_per_task, "benchmarks": [{"name": "bench", "source": self._source}]}
        spec = {"suite": name, "variants": [name], "parallelism": self.at_once, "fit": {"requestMultiplier": 0.1}}
        specs = {"BenchmarkSuite": suite, "AgentVariant": variant, "EvalRun": spec}
        self.lab.apply(*(manifest(kind, name, spec) for kind, spec in specs.items()))
        self.lab.kubectl("wait", f"evalrun/{name}", "--for=condition=Ready", f"--timeout={PATIENCE_SECONDS}s")

        def check():
            assert [record["reward"] for record in Run(self.lab, name).records()] == [1] * self.attempts

        return check

    def harbor(self, name, *agent_options, **agent_env):
        cluster, jobs = self.lab.cluster, self.folder / "jobs"
        # Harbor's Pods are privileged unless told otherwise, which these tasks do not need.
        container = {"resources": {"requests": REQUESTS}, "securityContext": {"privileged": False}}
        options = {"namespace": self.lab.namespace, "kubeconfig": cluster.kubeconfig, "skip_image_check": "true"}
        options["pod_overrides"] = json.dumps({"spec": {"containers": [container]}})
        command = [Path(sys.executable).with_name("harbor"), "run", "--path", self.folder / "tasks", "-e", "ack"]
        command += ["-k", self.attempts_per_task, "-n", self.at_once, "--jobs-dir", jobs, "--job-name", name]
        command += [word for option, value in options.items() for word in ("--ek", f"{option}={value}")]
        # Harbor would hand the agent any provider's key or address that it finds in its environment.
        env = {"PATH": os.environ["PATH"], "HOME": str(self.folder)} | cluster.env | agent_env
        env |= {"HARBOR_TELEMETRY": "0", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
        # In the cluster's network, which has no route out.
        command = cluster.in_network(*command, *agent_options, "--quiet", "--yes")
        done = subprocess.run(command, env=env, input="", capture_output=True, text=True, timeout=2 * PATIENCE_SECONDS)

        def check():
            rewards = [file.read_text().strip() for file in jobs.glob(f"{name}/*/verifier/reward.txt")]
            errors = [file.read_text()[-2000:] for file in jobs.glob(f"{name}/*/exception.txt")]
            told = "\n".join([str(rewards), done.stdout, done.stderr, *errors[:2]])
            assert (rewards, errors) == (["1"] * self.attempts, []), told

        return check

    def _timed(self, who, run, name):
        until(lambda: self.lab.kubectl("get", "pods", "-o", "name").count("pod/") == 1, "only the operator to be left")
        # The kubelet is still clearing up after the one before.
        time.sleep(_SETTLING_SECONDS)
        began, cpu = time.monotonic(), processes.machine_cpu_seconds()
        check = run(name)
        seconds, cpu = time.monotonic() - began, processes.machine_cpu_seconds() - cpu
        print(f"{name}: {who} took {seconds:.1f} s and {cpu:.0f} CPU-s", file=sys.stderr)
        check()
        return {"Seconds": seconds, "CpuSeconds": cpu}
