"""A compose file's hosts and name servers, a task's own secret, and a slip that kubectl lets through."""

import socket
import socketserver
import threading
from contextlib import contextmanager

import dns.message
import dns.rrset
import pytest
import yaml

from tests.e2e.support.lab import OBEDIENT, manifest
from tests.e2e.support.tasks import demo_image, write_task

SECRET = 'of-the-task-"$1'
COMPOSE = "environment/docker-compose.yaml"
LOOK_UP = (
    "for name in own.test pinned.test store; do echo $name=$(getent ahostsv4 $name | head -1 | cut -d' ' -f1); done"
)
REACH = "(exec 3<>/dev/tcp/pinned.test/{port}) 2>/dev/null && echo reached || echo refused"
SAME = '[ "$(printf %s "${name}" | wc -c)" = {length} ]'


@contextmanager
def name_server(cluster, address):
    """Knows own.test alone. Yields the names that it was asked for."""
    asked = []

    def answer(request, client, _):
        query = dns.message.from_wire(request[0])
        response, question = dns.message.make_response(query, recursion_available=True), query.question[0]
        asked.append(str(question.name))
        if asked[-1] == "own.test.":
            response.answer.append(dns.rrset.from_text(question.name, 1, "IN", "A", address))
        request[1].sendto(response.to_wire(), client)

    with socketserver.UDPServer((address, 53), answer, bind_and_activate=False) as server:
        server.socket.close()
        server.socket = cluster.open_socket(socket.SOCK_DGRAM)
        server.server_bind()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield asked
        server.shutdown()


def write_hosts_task(folder, image, address, port, mode):
    main = {"dns": address, "extra_hosts": [f"pinned.test:{address}"], "links": ["db:store"]}
    services = {"main": main, "db": {"image": image, "command": "sleep infinity"}}
    work = f"({LOOK_UP}; {REACH.format(port=port)}; getent hosts {mode}.test) >/logs/agent/seen"
    allowed = '\nallowed_hosts = ["pinned.test"]' if mode == "allowlist" else ""
    files = {COMPOSE: yaml.safe_dump({"services": services})}
    write_task(folder, image, instruction=work, environment=f'network_mode = "{mode}"{allowed}', files=files)


def write_secret_task(folder, image, compose):
    def has(name):
        return SAME.format(name=name, length=len(SECRET))

    files = {COMPOSE: "services: {main: {environment: ['OF_COMPOSE=${OWN_TOKEN}']}}"} if compose else {}
    write_task(
        folder,
        image,
        top='solution.env.OF_SOLUTION = "${OWN_TOKEN}"',
        environment='env.OF_TASK = "${OWN_TOKEN}"',
        verifier='env.OF_VERIFIER = "${OWN_TOKEN}"',
        instruction="env >/logs/agent/seen",
        solution=f"env; {has('OF_SOLUTION')} && {has('OF_COMPOSE' if compose else 'OF_TASK')} && touch /tmp/done",
        test=f"env; {has('OF_VERIFIER')} && [ -f /tmp/done ] && r=1; echo ${{r:-0}} >/logs/verifier/reward.txt",
        files=files,
    )


@pytest.fixture(scope="module")
def image(cluster):
    return demo_image(cluster)


def test_hosts_and_name_servers_work_and_open_nothing(lab, cluster, image, tmp_path):
    with cluster.extra_address() as address, name_server(cluster, address) as asked, cluster.open_socket() as listener:
        listener.bind((address, 0))
        listener.listen()
        for mode in ("public", "allowlist", "no-network"):
            write_hosts_task(tmp_path / mode, image, address, listener.getsockname()[1], mode)
        run = lab.start("hosts", tmp_path, {"hosts": OBEDIENT}, parallelism=2).finish()
    fixed = [f"pinned.test={address}", "store=127.0.0.1"]
    assert run.evidence("hosts", "public", "agent/seen").split() == [f"own.test={address}", *fixed, "reached"]
    for mode in ("allowlist", "no-network"):
        assert run.evidence("hosts", mode, "agent/seen").split() == ["own.test=", *fixed, "refused"]
    assert set(asked) == {"own.test.", "public.test."}


def test_a_secret_reaches_only_those_who_ask_and_is_stored_nowhere(lab, image, tmp_path):
    lab.apply({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "own"}, "stringData": {"token": SECRET}})
    for name in ("plain", "compose"):
        write_secret_task(tmp_path / name, image, name == "compose")
    secrets = [{"name": "OWN_TOKEN", "secretRef": {"name": "own", "key": "token"}}]
    variants = {"secret-oracle": {"agent": {"name": "oracle"}}, "secret-agent": OBEDIENT}
    run = lab.start("secret", tmp_path, variants, benchmark={"secrets": secrets}, parallelism=2).finish()
    for task, names in (("plain", ["OF_TASK"]), ("compose", ["OF_COMPOSE", "OF_TASK"])):
        assert run.record("secret-oracle", task)["reward"] == 1
        seen = run.evidence("secret-agent", task, "agent/seen").splitlines()
        assert sorted(line for line in seen if "[redacted]" in line) == [f"{name}=[redacted]" for name in names]
    assert [key for key in run.stored() if "of-the-task" in run.text(key)] == []


def test_a_number_that_kubectl_cut_at_its_comma_starts_nothing(lab, image, tmp_path):
    write_task(tmp_path / "a", image)
    suite = {"attemptsPerTask": 1, "benchmarks": [{"name": "bench", "source": lab.push(tmp_path)}]}
    lab.apply(manifest("BenchmarkSuite", "comma", suite), manifest("AgentVariant", "comma", {"agent": {"name": "nop"}}))
    # What `{usd: 1,000}` is to YAML.
    lab.apply(manifest("EvalRun", "comma", {"suite": "comma", "variants": ["comma"], "budget": {"usd": 1, "0": None}}))
    assert "spec.budget.0, which is no field" in lab.wait_for_reason("evalrun", "comma", "InvalidSpec")
    lab.apply(manifest("EvalRun", "comma", {"suite": "comma", "variants": ["comma"], "budget": {"usd": 1000}}))
    lab.wait_for_reason("evalrun", "comma", "Scored")
