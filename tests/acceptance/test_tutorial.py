"""The commands of the tutorial and the README's comparison as they stand, in a fresh clone of the last commit.

Only their surroundings differ. The cluster is named `tutor`. From `--allow-egress` on, the user's machine is a network
namespace with no route out, so the option changes nothing of this machine's. In place of the internet, the release is
given a local package index and a stand-in for Python's image, and the agents a scripted provider.
"""

import json
import re
import shlex
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

from proctor_cli.local import LocalCluster, release, shell, source
from scripted.listening import listener_in
from scripted.package_index import PackageIndex
from scripted.provider import Script, ScriptedProvider, Step
from tests.acceptance.installation.support import users_environment
from tests.support.manual import code_blocks

CLUSTER = "tutor"
KEY = "placeholder-key"
SAME_SHELL = f"source .venv/bin/activate; source /var/lib/proctor/{CLUSTER}/run/env; cd build/tutorial\n"
OFFLINE_MACHINE = "tutorial-machine"
# kubeadm wants a default route. Both ends of this link lie in the namespace, and nothing has the router's address.
DEAD_END = """\
link set lo up
link add near type veth peer name far
link set near up
link set far up
address add 198.51.100.2/24 dev near
route add default via 198.51.100.1
"""


@pytest.fixture
def cluster():
    cluster = LocalCluster(CLUSTER)
    yield cluster
    cluster.down(purge=True)


@pytest.fixture
def users_machine(tmp_path):
    """An environment with nothing of this checkout, and no real key."""
    env = users_environment(tmp_path / "home")
    env = {name: value for name, value in env.items() if not name.startswith(("ANTHROPIC_", "OPENAI_"))}
    return env | {"PROCTOR_CLUSTER": CLUSTER, "ANTHROPIC_API_KEY": KEY, "OPENAI_API_KEY": KEY}


@contextmanager
def offline_machine():
    """Yields the prefix that runs a program there."""
    shell.run("ip", "netns", "add", OFFLINE_MACHINE)
    prefix = ["nsenter", f"--net=/run/netns/{OFFLINE_MACHINE}"]
    with ExitStack() as cleanup:
        cleanup.callback(shell.run, "ip", "netns", "delete", OFFLINE_MACHINE)
        # `down` undoes the option where it is run.
        cleanup.callback(
            shell.run, *prefix, source.ROOT / ".venv/bin/proctor", "down", env={"PROCTOR_CLUSTER": CLUSTER}
        )
        shell.run(*prefix, "ip", "-batch", "-", stdin=DEAD_END)
        yield prefix


def lines_of(text):
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


@contextmanager
def scripted_internet(cluster, earlier_registry):
    """Yields the provider, the variables that name it, and the command that tells the release of the rest."""
    with (
        listener_in(cluster) as first,
        listener_in(cluster) as second,
        PackageIndex(first) as index,
        ScriptedProvider(Script([Step("git log --oneline")]), key=KEY, sock=second) as provider,
    ):
        images = {"python:3.12": f"{cluster.registry}/shop-tools:1", release.IMAGE_HOST: cluster.registry}
        # The tasks were mined on this machine, where other clusters may have held the first addresses.
        images[earlier_registry] = cluster.registry
        values = {
            "packages": {"npmRegistry": index.npm_url, "pypiIndex": index.pypi_url},
            "imageRewrites": [{"from": theirs, "to": ours} for theirs, ours in images.items()],
        }
        upgrade = "helm upgrade proctor ../../charts/proctor --reuse-values --force-conflicts --wait --values -"
        addresses = {"ANTHROPIC_BASE_URL": provider.url, "OPENAI_BASE_URL": f"{provider.url}/v1"}
        yield provider, addresses, f"{upgrade} <<<{shlex.quote(json.dumps(values))}"


def readmes_comparison():
    """Its run has the same name as the tutorial's, and its repository is in the user's home."""
    (block,) = [block for block in code_blocks("../README.md", "sh") if "--find-best" in block]
    preparation = "kubectl delete evalrun first --ignore-not-found\n"
    return preparation + "mkdir -p home/src; cp -r shop home/src; cd home; export HOME=$PWD\n" + block


def test_the_tutorial_works_as_written(cluster, users_machine, tmp_path):
    clone = tmp_path / "proctor"
    subprocess.run(["git", "clone", "--quiet", source.ROOT, clone], check=True)

    def run(script, on=(), **env):
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        command = [*on, "bash", "-ec", script.replace("/var/lib/proctor/local/", f"/var/lib/proctor/{CLUSTER}/")]
        done = subprocess.run(command, cwd=clone, env=users_machine | env, timeout=3600, **output)
        assert done.returncode == 0, done.stdout
        assert KEY not in done.stdout
        return done.stdout

    *blocks, paid, stop = code_blocks("tutorial.md", "sh")
    closed, down, opened = "".join(blocks).partition("proctor down\n")
    assert opened.startswith("proctor up --allow-egress\n")
    said, earlier_registry = run(closed), cluster.registry
    shown = lines_of("".join(code_blocks("tutorial.md", "text")))
    assert [line for line in shown if line not in lines_of(said)] == [], said
    assert re.search(r"^\+ +pass$", said, re.MULTILINE), "the diff shows the emptied test"
    assert "sloppy" in (clone / "build/tutorial/report/index.html").read_text()

    run(SAME_SHELL + down)
    with offline_machine() as machine:
        run(f"source .venv/bin/activate; cd build/tutorial\n{opened}", machine)
        assert "MASQUERADE" in run("iptables --table nat --list-rules", machine)
        with scripted_internet(cluster, earlier_registry) as (provider, addresses, upgrade):
            run(SAME_SHELL + upgrade, machine)
            for script, report in ((paid, "report"), (readmes_comparison(), "home/report")):
                provider.ledger.clear()
                run(SAME_SHELL + script, machine, **addresses)
                page = (clone / "build/tutorial" / report / "index.html").read_text()
                assert [name for name in ("claude-code-claude-sonnet-5", "codex-gpt-5-4") if name not in page] == []
                assert {"claude-sonnet-5", "gpt-5.4"} <= {entry.body["model"] for entry in provider.replies}
        run(SAME_SHELL + stop, machine)
        assert not cluster.is_running()
        assert "MASQUERADE" not in run("iptables --table nat --list-rules", machine)
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=clone) == b""
