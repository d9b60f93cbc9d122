"""Disk, ping and low ports, and the cluster's public ranges. Every target is an address that the test was lent."""

import json

from tests.e2e.support.commands import Shell
from tests.e2e.support.lab import OBEDIENT
from tests.e2e.support.listeners import web_server
from tests.e2e.support.tasks import BASE_DOCKERFILE, build_image, write_task

# Ubuntu, and Debian before 13, give ping's file this capability.
IMAGE = BASE_DOCKERFILE + (
    "RUN apt-get update && apt-get install --yes --no-install-recommends iputils-ping libcap2-bin "
    "&& setcap cap_net_raw+ep /usr/bin/ping && chmod 777 /app\nUSER nobody\n"
)
LISTEN = """perl -MIO::Socket::INET -e 'IO::Socket::INET->new(LocalPort => 80, Listen => 1) or die $!'"""
PING = "ping -c 1 -W 5"


def rewards_of(run):
    return {record["task"]: record.get("reward", record["message"]) for record in run.records()}


def test_a_sandbox_may_outgrow_its_storage_and_any_user_may_listen_and_ping_within_the_wall(cluster, lab, tmp_path):
    image = build_image(cluster, tmp_path / "image", "pinging", IMAGE)
    with cluster.extra_address() as address:
        tasks = {
            # The kubelet measures disks every ten seconds.
            "outgrows": ("head -c 64M /dev/zero >/app/fill && sleep 35", "storage_mb = 16"),
            "open": (f"{LISTEN} && {PING} {address}", ""),
            "closed": (f"{PING} 127.0.0.1 && ! {PING} {address}", 'network_mode = "no-network"'),
        }
        for name, (script, environment) in tasks.items():
            instruction = f"{script} && touch /app/done"
            write_task(tmp_path / "tasks" / name, image, instruction=instruction, environment=environment)
        run = lab.start("like-docker", tmp_path / "tasks", {"obedient": OBEDIENT}).finish()
    assert rewards_of(run) == dict.fromkeys(tasks, 1)


def test_the_wall_closes_a_nodes_public_pod_range_and_pods_go_to_their_architecture(cluster, lab, tmp_path):
    image = build_image(cluster, tmp_path / "image", "plain")
    with (
        cluster.extra_address() as inside,
        cluster.extra_address() as outside,
        web_server(cluster, "0.0.0.0", tmp_path) as server,
    ):
        visits = [
            f"(exec 3<>/dev/tcp/{address}/{server.port} && printf 'GET /{name} HTTP/1.0\\r\\n\\r\\n' >&3 && cat <&3)"
            for name, address in (("inside", inside), ("outside", outside))
        ]
        write_task(tmp_path / "tasks" / "visit", image, instruction="; ".join([*visits, "touch /app/done"]))
        spec = {"unschedulable": True, "podCIDRs": [f"{inside}/32"], "podCIDR": f"{inside}/32"}
        node = json.dumps(
            {"apiVersion": "v1", "kind": "Node", "metadata": {"name": f"no-kubelet-{lab.namespace}"}, "spec": spec}
        )
        cluster.kubectl("apply", "-f", "-", stdin=node)
        try:
            cluster.install(lab.namespace, {"readNodes": True})
            lab.kubectl("rollout", "restart", "deployment/proctor")
            lab.kubectl("rollout", "status", "deployment/proctor", "--timeout=300s")
            run = lab.start("ranges", tmp_path / "tasks", {"obedient": OBEDIENT}).finish()
            assert "Pods and nodes are closed" in " ".join(Shell(lab)("doctor").stdout.split())
        finally:
            cluster.kubectl("delete", "-f", "-", stdin=node)
            # The operator would remember the node for a while, and close its address to the next test that gets it.
            lab.kubectl("rollout", "restart", "deployment/proctor")
            cluster.install(lab.namespace)
    assert (rewards_of(run), server.paths) == ({"visit": 1}, ["/outside"])
    assert run.json("plan.json")["architecture"] in cluster.kubectl("get", "nodes", "--show-labels")
