"""The means to spoil a node: its link and its images."""

import json
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

from proctor_cli.local import shell
from tests.chaos.provider import BEHAVE
from tests.e2e.support.plain_pods import start_pod


def waiting_on(stage, node, label):
    """Once every place is taken, so that no Pod is on its way."""
    return [start for start in stage.all_waiting(label) if stage.pod(start.pod)["spec"]["nodeName"] == node.name]


def target_on_last_node(stage, label):
    first, *_, last = stage.cluster.instance.nodes
    if not waiting_on(stage, last, label):
        moved = stage.next_target(label)
        with cordoned(stage, first):
            moved.start.is_interrupted = True
            stage.delete_pod(moved.name)
            stage.wait_for_object(moved, "record.json")
            moved.start.fates = [BEHAVE]
            stage.all_waiting(label)
    return stage.next_target(label, among=waiting_on(stage, last, label))


@contextmanager
def cordoned(stage, node):
    stage.kubectl("cordon", node.name)
    try:
        yield
    finally:
        stage.kubectl("uncordon", node.name)


def wait_until_tainted(stage, node, *, is_tainted=True):
    def has_taints():
        return bool(json.loads(stage.core.read_node(node.name, _preload_content=False).data)["spec"].get("taints"))

    stage.until(lambda: has_taints() == is_tainted, f"{node.name} to be {'lost' if is_tainted else 'back'}")


@contextmanager
def cut_off(stage, node):
    """Drops all that passes the node's link. Yields a function that lets the traffic with one URL through again."""
    iptables = stage.cluster.in_network("iptables", "--wait", "--table=mangle")
    with ExitStack() as rules:

        def add(verdict, inward="", outward=""):
            for rule in (f"PREROUTING -i {node.name} {inward}", f"POSTROUTING -o {node.name} {outward}"):
                shell.run(*iptables, "--insert", *rule.split(), "-j", verdict)
                rules.callback(shell.run, *iptables, "--delete", *rule.split(), "-j", verdict)

        def let_through(url):
            add("ACCEPT", f"-p tcp --dport {urlsplit(url).port}", f"-p tcp --sport {urlsplit(url).port}")

        add("DROP")
        yield let_through
    wait_until_tainted(stage, node, is_tainted=False)


def pull_everywhere(stage, image):
    for node in stage.cluster.instance.nodes:
        pod = start_pod(stage.cluster, image, "true", node=node.name)
        has_run = ("--for=jsonpath={.status.phase}=Succeeded", f"--timeout={stage.patience}s")
        stage.cluster.kubectl("wait", pod, "--namespace=default", *has_run)
        stage.cluster.kubectl("delete", pod, "--namespace=default", "--wait=false")


def remove_everywhere(stage, image):
    """Under each of its names."""
    for node in stage.cluster.instance.nodes:
        digests = {row[0]: row[2] for row in map(str.split, stage.ctr(node, "images", "list").splitlines())}
        if names := [name for name, digest in digests.items() if digest == digests.get(image)]:
            stage.ctr(node, "images", "remove", *names)
