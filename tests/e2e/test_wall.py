"""What a sandbox can reach in each phase. Every target is a listener that this test started."""

import json
import subprocess
from types import SimpleNamespace

import pytest

from tests.e2e.support.lab import OBEDIENT, Lab
from tests.e2e.support.listeners import web_server
from tests.e2e.support.tasks import demo_image, write_task

VISIT = (
    'visit() { (exec 3<>/dev/tcp/$1/$2 && printf "GET /$3 HTTP/1.0\\r\\n\\r\\n" >&3 && cat <&3) >/dev/null 2>&1; }\n'
)
PASS = "\necho 1 >/logs/verifier/reward.txt"
CLOSED = 'network_mode = "no-network"'


@pytest.fixture(scope="module")
def world(cluster, tmp_path_factory):
    folder, image, lab = tmp_path_factory.mktemp("wall"), demo_image(cluster), Lab(cluster)
    subprocess.run(["git", "init", "-q", "--bare", folder / "site/repo.git"], check=True)
    subprocess.run(["git", "-C", folder / "site/repo.git", "update-server-info"], check=True)
    with (
        cluster.extra_address("listed.example", "files.wild.example") as listed,
        cluster.extra_address("other.example") as other,
        cluster.extra_address() as bare,
        web_server(cluster, "0.0.0.0", folder / "site") as server,
    ):

        def visits(label, **targets):
            return VISIT + "\n".join(f"visit {to} {server.port} {label}-{name}" for name, to in targets.items())

        def task(name, instruction, test="", **sections):
            write_task(folder / "tasks" / name, image, instruction=instruction, test=test + PASS, **sections)

        both = {"name": "listed.example", "address": listed}
        task("public", visits("public", node=cluster.address, **both))
        task(
            "closed-agent",
            # The loop outlives the agent, and goes on through the collect hook and into the verifier's phase.
            visits("closed", **both)
            + f"\n(while [ ! -f /tests/test.sh ]; do visit {listed} {server.port} leftover; sleep 0.1; done) &"
            + "\ngrep CapBnd /proc/self/status",
            visits("verifier", **both),
            environment=f'[environment.healthcheck]\ncommand = """{visits("setup", **both).replace("\\", "\\\\")}"""',
            agent=CLOSED,
            verifier='[[verifier.collect]]\ncommand = "sleep 2; mkdir /tests; touch /tests/test.sh; sleep 1"',
        )
        task(
            "closed-verifier",
            visits("open-agent", **both),
            visits("closed-verifier", **both),
            verifier=f'environment_mode = "separate"\n{CLOSED}',
        )
        task(
            "allowlist",
            visits("allow", name="listed.example", wildcard="files.wild.example", cidr=bare, node=cluster.address)
            + "\n"
            + visits("unlisted", name="other.example", address=other)
            + f"\ngit ls-remote http://listed.example:{server.port}/repo.git && echo git works",
            agent='network_mode = "allowlist"\n'
            f'allowed_hosts = ["listed.example", "*.wild.example", "{bare}/32", "{cluster.address}"]',
        )
        run = lab.start("wall", folder / "tasks", {"obedient": OBEDIENT}).finish()
        assert [record["reward"] for record in run.records()] == [1] * 4
        yield SimpleNamespace(run=run, reached={path[1:] for path in server.paths}, port=server.port, other=other)
    lab.clean_up()


def reached(world, prefix):
    return {path.removeprefix(prefix) for path in world.reached if path.startswith(prefix)}


def test_a_public_phase_reaches_the_outside_but_not_the_cluster(world):
    assert reached(world, "public-") == {"name", "address"}


def test_a_closed_agent_cannot_reach_what_its_set_up_and_its_verifier_can(world):
    assert reached(world, "setup-") == reached(world, "verifier-") == {"name", "address"}
    assert reached(world, "closed-") == set()


def test_the_wall_does_not_widen_between_the_agent_and_the_verifier(world):
    assert "leftover" not in world.reached


def test_a_closed_separate_verifier_cannot_reach_what_its_agent_could(world):
    assert reached(world, "open-agent-") == {"name", "address"}
    assert reached(world, "closed-verifier-") == set()


def test_root_in_the_sandbox_can_neither_change_the_rules_nor_mark_a_socket(world):
    capabilities = int(world.run.evidence("obedient", "closed-agent", "agent/command.txt").split()[-1], 16)
    setuid, net_admin, net_raw = (capabilities >> bit & 1 for bit in (7, 12, 13))
    assert (setuid, net_admin, net_raw) == (1, 0, 0)


def test_an_allowlist_opens_its_hosts_wildcards_and_ranges_but_never_the_cluster(world):
    assert reached(world, "allow-") == {"name", "wildcard", "cidr"}
    assert reached(world, "unlisted-") == set()
    assert "git works" in world.run.evidence("obedient", "allowlist", "agent/command.txt")


def test_the_evidence_lists_what_was_reached_and_refused(world):
    lines = [json.loads(line) for line in world.run.evidence("obedient", "allowlist", "network.jsonl").splitlines()]
    log = {(line["phase"], line["verdict"], line["host"] or line["address"], line["port"]) for line in lines}
    assert ("agent", "Refused", "other.example", None) in log
    assert ("agent", "Refused", world.other, world.port) in log
    assert {host for _, verdict, host, _ in log if verdict == "Reached"} & {"listed.example", "files.wild.example"}
