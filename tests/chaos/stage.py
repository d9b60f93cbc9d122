"""A release whose store, watches and provider are ours to spoil, and the means to reach its Pods."""

import json
import time
import uuid
from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial

from kubernetes import client, config

from proctor_api.pods.pod_layout import RUNNER
from proctor_cli.local import programs, shell
from proctor_cli.local.instance import API_PORT
from proctor_operator.pods.common import OWNER_LABEL, ROLE_LABEL, TRY_ANNOTATION, WORK_ROLES
from tests.chaos import watch_proxy
from tests.chaos.listeners import Listeners
from tests.chaos.provider import PRICE, Provider, Start
from tests.chaos.store_proxy import StoreProxy
from tests.chaos.workload import AGENT
from tests.e2e.support.lab import PATIENCE_SECONDS, Lab, Run, command_agent, manifest, until

SUITE = "chaos"
OPERATORS = "app.kubernetes.io/name=proctor"
# Out of reach, but every Pod then needs its allowances, whatever the faults.
BUDGET = {"usd": 100_000, "maxOvershoot": 0.25, "waitSeconds": 600}
_KEY = {"name": "chaos", "key": "key"}


@dataclass
class Target:
    """An agent that waits for its model, with its Pod as it was then."""

    start: Start
    pod: dict

    @property
    def name(self):
        return self.start.pod

    @property
    def folder(self):
        return f"attempts/{self.pod['metadata']['annotations'][TRY_ANNOTATION]}"


class Stage(Lab):
    def __init__(self, cluster, namespace, listeners, patience):
        super().__init__(cluster, namespace)
        self.listeners, self.patience = listeners, patience
        self.provider = Provider()
        self.store_proxy = StoreProxy(cluster.bucket.endpoint)
        self.watch_proxy = watch_proxy.WatchProxy(cluster.address, API_PORT)
        self.core = client.CoreV1Api(config.new_client_from_config(str(cluster.kubeconfig)))
        self.run = None
        self.provider_url = listeners.serve_http(self.provider.handle)
        self.store_url = listeners.serve_http(self.store_proxy.handle)
        self.model = {"name": "acme/big", "baseUrl": f"{self.provider_url}/v1", "apiKeySecretRef": _KEY, "price": PRICE}

    def until(self, probe, what):
        return until(probe, what, self.patience)

    def struck(self, trap):
        self.until(lambda: trap.has_struck, f"a request like {trap.pattern}")
        return str(trap)

    def apply_suite(self, tasks, **benchmark):
        benchmarks = [{"name": "bench", "source": self.push(tasks)} | benchmark]
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": _KEY["name"]}}
        self.apply(
            secret | {"stringData": {_KEY["key"]: "placeholder-key-of-the-chaos-run"}},
            manifest("BenchmarkSuite", SUITE, {"attemptsPerTask": 1, "benchmarks": benchmarks}),
        )

    def begin(self, name, labels, parallelism, **spec):
        """With a variant for each label, whose agents tell it to the provider, since two runs may have one name."""
        spec |= {"suite": SUITE, "variants": labels, "parallelism": parallelism, "maxTries": 20, "budget": BUDGET}
        agent = partial(command_agent, AGENT, model=self.model)
        self.apply(
            *(manifest("AgentVariant", label, agent(env={"RUN": label})) for label in labels),
            manifest("EvalRun", name, spec),
        )
        self.run = Run(self, name)
        return self.run

    def wait_until_scored(self, attempts=0):
        """`attempts` is how many may still have to be made."""
        seconds = self.patience + 60 * attempts
        until(lambda: self.reason() == "Scored", f"{self.run.name} to be scored", seconds)

    def starts(self, label):
        return [start for start in self.provider.starts if start.run == label]

    def waiting(self, label):
        return [start for start in self.starts(label) if start.is_waiting]

    def next_target(self, label, among=None):
        """Of the waiting agents, one whose attempt has had the fewest tries, since each adds to its pause."""
        waiting = among or self.until(lambda: self.waiting(label), "an agent to wait")
        tries = Counter(start.task for start in self.starts(label))
        start = min(waiting, key=lambda start: tries[start.task])
        # An agent may be at work before the kubelet has told of its containers.
        self.until(lambda: self.pod(start.pod)["status"]["phase"] == "Running", f"{start.pod} to be running")
        target = Target(start, self.pod(start.pod))
        self.until(lambda: self.wait_for_object(target, "spend.json")["measurements"]["spendUsd"], "its spend")
        return target

    def all_waiting(self, label):
        """The agents, once one waits in each of the run's places."""
        places = self.get("evalrun", self.run.name)["spec"]["parallelism"]
        self.until(lambda: len(self.waiting(label)) == places, "an agent to wait in each place")
        return self.waiting(label)

    def counted_usd(self):
        """What the records hold, and what the provider has billed to the agents that wait."""
        live = {pod["metadata"]["name"] for pod in self.pods_of_run()}
        waiting = (start.answers for start in self.provider.starts if start.is_waiting and start.pod in live)
        return sum(record["spendUsd"] or 0 for record in self.run.records()) + sum(waiting)

    def allowance_of(self, target):
        """The one that its runner has said it keeps to."""
        return self.wait_for_object(target, f"allowance-{self.wait_for_object(target, 'spend.json')['allowance']}.json")

    def wait_for_object(self, target, name):
        key = f"{self.run.folder}/{target.folder}/{name}"
        return json.loads(self.until(lambda: self.store.get(key), key))

    def pods(self, labels="", fields=""):
        options = {"label_selector": labels, "field_selector": fields, "_preload_content": False}
        return json.loads(self.core.list_namespaced_pod(self.namespace, **options).data)["items"]

    def pod(self, name):
        return next(iter(self.pods(fields=f"metadata.name={name}")), None)

    def selector(self, *roles):
        return f"{OWNER_LABEL}={self.run.uid},{ROLE_LABEL} in ({','.join(roles)})"

    def pods_of_run(self):
        return self.pods(self.selector(*WORK_ROLES))

    def reason(self):
        return self.condition("evalrun", self.run.name).get("reason")

    def delete_pod(self, name, grace=None):
        self.core.delete_namespaced_pod(name, self.namespace, grace_period_seconds=grace, _preload_content=False)

    def wait_for_ending(self, target):
        def has_ended():
            pod = self.pod(target.name)
            return pod is None or "terminated" in container_of(pod, RUNNER)["state"]

        self.until(has_ended, f"the runner of {target.name} to end")

    def node_of(self, pod):
        return next(node for node in self.cluster.instance.nodes if node.name == pod["spec"]["nodeName"])

    def ctr(self, node, *arguments):
        address = f"--address={node.run}/containerd.sock"
        return shell.run("ctr", address, "--namespace=k8s.io", *arguments, env={"PATH": programs.PATH})

    def signal(self, pod, container, name="KILL"):
        """Kubernetes has no way to end a process without warning, so the runtime is asked, by the container's id."""
        assert pod["metadata"]["namespace"] == self.namespace
        self.ctr(self.node_of(pod), "tasks", "kill", f"--signal=SIG{name}", runtime_id(pod, container))

    def running(self, labels, container, count=1):
        def found():
            pods = [pod for pod in self.pods(labels) if "deletionTimestamp" not in pod["metadata"]]
            pods = [pod for pod in pods if "running" in container_of(pod, container).get("state", {})]
            return len(pods) == count and pods

        return self.until(found, f"{count} running of {labels}")

    def operators(self, count=1):
        return self.running(OPERATORS, "operator", count)

    def kill_operator(self):
        (pod,) = self.operators()
        name, before = pod["metadata"]["name"], container_of(pod, "operator")
        self.signal(pod, "operator")

        def ending():
            now = container_of(self.pod(name), "operator")
            endings = (now[state].get("terminated", {}) for state in ("state", "lastState"))
            return next((item for item in endings if item.get("containerID") == before["containerID"]), None)

        code = self.until(ending, "the operator to die")["exitCode"]
        # The kubelet would wait twice as long after each further death.
        if before["restartCount"] >= 2:
            self.delete_pod(name)
        return f"the operator ended with code {code}"

    @contextmanager
    def without_operator(self):
        self.kubectl("scale", "deployment/proctor", "--replicas=0")
        try:
            self.until(lambda: not self.pods(OPERATORS), "the operator to go")
            yield
        finally:
            self.kubectl("scale", "deployment/proctor", "--replicas=1")
        self.operators()

    def linger(self):
        """Gives the operator time to do the wrong thing. No check depends on how long this is."""
        time.sleep(3)


def container_of(pod, name):
    return next((item for item in pod["status"].get("containerStatuses", ()) if item["name"] == name), {})


def runtime_id(pod, container):
    return container_of(pod, container)["containerID"].partition("//")[2]


@contextmanager
def staged(cluster, patience=PATIENCE_SECONDS):
    namespace = f"chaos-{uuid.uuid4().hex[:6]}"
    with ExitStack() as stack:
        address = stack.enter_context(cluster.extra_address())
        listeners = stack.enter_context(Listeners(cluster))
        stage = Stage(cluster, namespace, listeners, patience)
        listeners.serve_tcp(stage.watch_proxy.handle, address, watch_proxy.API_PORT)
        # The first node is never lost.
        placement = {"nodeSelector": {"kubernetes.io/hostname": cluster.instance.first_node.name}}
        values = {"store": {"endpoint": stage.store_url}, "operator": {"pod": placement}}
        cluster.install(namespace, values, wait=False)
        stack.callback(cluster.kubectl, "delete", "namespace", namespace, "--wait=false", check=False)
        stack.callback(cluster.helm, "uninstall", "proctor", "-n", namespace, check=False)
        stack.callback(stage.clean_up)
        aliases = {
            "spec": {"template": {"spec": {"hostAliases": [{"ip": address, "hostnames": [watch_proxy.API_NAME]}]}}}
        }
        stage.kubectl("patch", "deployment/proctor", "-p", json.dumps(aliases))
        stage.kubectl("rollout", "status", "deployment/proctor", f"--timeout={patience}s")
        yield stage
