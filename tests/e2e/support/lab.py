"""A namespace with an operator in it, driven through kubectl and read through the store, as a user would."""

import json
import os
import time
import uuid
from functools import cached_property

import yaml
from kubernetes import client, config

from proctor_api.resources import API_VERSION, GROUP, VERSION
from proctor_api.resources.kinds import KINDS
from proctor_api.resources.reuse import FRESH
from proctor_runner.tasks import push_tasks

PATIENCE_SECONDS = 900
SHARED_NAMESPACE = "proctor"
# Tests that run side by side have an operator each, so that they may reuse names and restart it.
NAMESPACE = os.environ.get("PYTEST_XDIST_WORKER", SHARED_NAMESPACE)


def until(probe, what, seconds=PATIENCE_SECONDS):
    """The probe's first true value. `what` may be a function, to describe the state at the time of failure."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < deadline, f"gave up waiting for {what() if callable(what) else what}"
        time.sleep(0.5)
    return value


def manifest(kind, name, spec):
    # The bucket outlives a test, whose next run must not take up the attempts of its last.
    if kind == "EvalRun":
        spec = {field: value for field, value in (FRESH | spec).items() if value is not None}
    return {"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec}


def command_agent(command, **spec):
    return {"agent": {"name": "command", "command": command}, **spec}


class Lab:
    def __init__(self, cluster, namespace=NAMESPACE):
        self.cluster = cluster
        self.namespace = namespace
        self.store = cluster.bucket.open()
        self._applied = []

    def kubectl(self, *arguments, **options):
        return self.cluster.kubectl("-n", self.namespace, *arguments, **options)

    def apply(self, *manifests):
        self._applied += manifests
        self.kubectl("apply", "-f", "-", stdin=yaml.safe_dump_all(manifests))

    def clean_up(self):
        if self._applied:
            text = yaml.safe_dump_all(self._applied)
            self.kubectl("delete", "--ignore-not-found", "--wait=false", "-f", "-", stdin=text)

    def push(self, folder):
        """Upload a folder of tasks, and return the source that names it."""
        prefix = f"sources/test-{uuid.uuid4().hex}"
        push_tasks(self.store, folder, prefix)
        return {"s3": {"prefix": prefix}}

    def start(self, name, tasks, variants, *, benchmark=None, suite=None, **run):
        """Apply a suite with one benchmark, `bench`, the variants (specs by name), and a run of them."""
        benchmarks = [{"name": "bench", "source": self.push(tasks)} | (benchmark or {})]
        self.kubectl("delete", "evalrun", name, "--ignore-not-found")
        self.apply(
            manifest("BenchmarkSuite", name, {"attemptsPerTask": 1, "benchmarks": benchmarks} | (suite or {})),
            *(manifest("AgentVariant", variant, spec) for variant, spec in variants.items()),
            manifest("EvalRun", name, {"suite": name, "variants": list(variants)} | run),
        )
        return Run(self, name)

    @cached_property
    def _objects(self):
        return client.CustomObjectsApi(config.new_client_from_config(str(self.cluster.kubeconfig)))

    def get(self, kind, name):
        # Tests poll these, and starting kubectl each time would take a fifth of a core.
        if any(ours.plural == f"{kind}s" for ours in KINDS):
            return self._objects.get_namespaced_custom_object(GROUP, VERSION, self.namespace, f"{kind}s", name)
        return json.loads(self.kubectl("get", kind, name, "-o", "json"))

    def condition(self, kind, name, type_="Ready"):
        found = self.get(kind, name)
        current = [
            c
            for c in found["status"].get("conditions", [])
            if c["observedGeneration"] == found["metadata"]["generation"]
        ]
        return next((condition for condition in current if condition["type"] == type_), {})

    def wait_for_reason(self, kind, name, reason):
        """The Ready condition's message, once it gives this reason."""

        def message():
            ready = self.condition(kind, name)
            return ready.get("reason") == reason and ready["message"]

        return until(message, lambda: f"{kind} {name} to say {reason}, not {self.condition(kind, name)}")


class Run:
    def __init__(self, lab, name):
        self.lab = lab
        self.name = name
        self.uid = lab.get("evalrun", name)["metadata"]["uid"]
        self.folder = f"runs/{lab.namespace}/{name}/{self.uid}"

    @property
    def status(self):
        return self.lab.get("evalrun", self.name)["status"]

    def wait_for_reason(self, reason):
        return self.lab.wait_for_reason("evalrun", self.name, reason)

    def finish(self):
        self.wait_for_reason("Scored")
        return self

    def edit(self, **spec):
        self.lab.kubectl("patch", "evalrun", self.name, "--type=merge", "-p", json.dumps({"spec": spec}))

    def pods(self, role="attempt"):
        selector = f"evals.proctor.dev/owner-uid={self.uid},evals.proctor.dev/role={role}"
        return json.loads(self.lab.kubectl("get", "pods", "-l", selector, "-o", "json"))["items"]

    def stored(self):
        return [key.removeprefix(f"{self.folder}/") for key, _ in self.lab.store.sizes(f"{self.folder}/")]

    def text(self, key):
        data = self.lab.store.get(f"{self.folder}/{key}")
        assert data is not None, f"{key} is not among {self.stored()}"
        return data.decode(errors="replace")

    def json(self, key):
        return json.loads(self.text(key))

    def records(self):
        return [self.json(key) for key in self.stored() if key.count("/") == 6 and key.endswith("/record.json")]

    def record(self, variant, task, attempt=1, try_=1):
        return self.json(f"attempts/{variant}/bench/{task}/{attempt}/{try_}/record.json")

    def evidence(self, variant, task, file, attempt=1, try_=1):
        return self.text(f"attempts/{variant}/bench/{task}/{attempt}/{try_}/trial/{file}")


# Each task's instruction is the script for this agent to run.
OBEDIENT = command_agent('. "$PROCTOR_INSTRUCTION_FILE"')
