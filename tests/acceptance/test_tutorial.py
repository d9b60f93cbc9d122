"""The commands of the tutorial and the README's comparison, in a fresh clone of the last commit.

They run as they stand, but for these:

- The cluster is `tutor`, or the one that PROCTOR_CLUSTER names. If it was running before, `proctor down` is left out.
- `--allow-egress` is left out, since it would change this machine's firewall. In place of the internet, the release is
  given a local package index, the agents a scripted provider, and the README's `tasks mine` the tutorial's image.
"""

import os
import re
import subprocess
from contextlib import contextmanager

import pytest

from proctor_cli.local import LocalCluster, source
from scripted.listening import listener_in
from scripted.package_index import PackageIndex
from scripted.provider import Script, ScriptedProvider, Step
from tests.acceptance.installation.support import users_environment
from tests.support.manual import code_blocks

CLUSTER = os.environ.get("PROCTOR_CLUSTER") or "tutor"
KEY = "placeholder-key"
SUBSTITUTIONS = {"/var/lib/proctor/local/": f"/var/lib/proctor/{CLUSTER}/", " --allow-egress": ""}
SAME_SHELL = f"source .venv/bin/activate; source /var/lib/proctor/{CLUSTER}/run/env; cd build/tutorial\n"


@pytest.fixture
def was_running():
    cluster = LocalCluster(CLUSTER)
    is_running, is_new = cluster.is_running(), not cluster.instance.home.exists()
    yield is_running
    if not is_running:
        cluster.down(purge=is_new)


@pytest.fixture
def users_machine(tmp_path):
    """An environment with nothing of this checkout, and no real key."""
    env = users_environment(tmp_path / "home")
    env = {name: value for name, value in env.items() if not name.startswith(("ANTHROPIC_", "OPENAI_"))}
    return env | {"PROCTOR_CLUSTER": CLUSTER, "ANTHROPIC_API_KEY": KEY, "OPENAI_API_KEY": KEY}


def lines_of(text):
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


@contextmanager
def scripted_internet(cluster):
    """Yields the provider, and the variables that name it."""
    with (
        listener_in(cluster) as first,
        listener_in(cluster) as second,
        PackageIndex(first) as index,
        ScriptedProvider(Script([Step("git log --oneline")]), key=KEY, sock=second) as provider,
    ):
        packages = f"--set=packages.npmRegistry={index.npm_url},packages.pypiIndex={index.pypi_url}"
        cluster.helm("upgrade", "proctor", source.CHART, "--reuse-values", "--force-conflicts", packages, "--wait")
        yield provider, {"ANTHROPIC_BASE_URL": provider.url, "OPENAI_BASE_URL": f"{provider.url}/v1"}


def readmes_comparison():
    """Its run has the same name as the tutorial's, and its repository is in the user's home."""
    (block,) = [block for block in code_blocks("../README.md", "sh") if "--find-best" in block]
    assert "~/src/shop -o tasks" in block
    preparation = "kubectl delete evalrun first --ignore-not-found\n"
    preparation += "mkdir -p home/src; cp -r shop home/src; cd home; export HOME=$PWD\n"
    return preparation + block.replace("-o tasks", "-o tasks --image proctor.local/shop-tools:1")


def test_the_tutorial_works_as_written(was_running, users_machine, tmp_path):
    clone = tmp_path / "proctor"
    subprocess.run(["git", "clone", "--quiet", source.ROOT, clone], check=True)

    def run(script, **env):
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(["bash", "-ec", script], cwd=clone, env=users_machine | env, timeout=3600, **output)
        assert done.returncode == 0, done.stdout
        assert KEY not in done.stdout
        return done.stdout

    *blocks, paid, stop = code_blocks("tutorial.md", "sh")
    free = "".join(blocks)
    for theirs, ours in (SUBSTITUTIONS | ({"proctor down\n": ""} if was_running else {})).items():
        assert theirs in free
        free = free.replace(theirs, ours)
    said = run(free)
    shown = lines_of("".join(code_blocks("tutorial.md", "text")))
    assert [line for line in shown if line not in lines_of(said)] == [], said
    assert re.search(r"^\+ +pass$", said, re.MULTILINE), "the diff shows the emptied test"
    assert "sloppy" in (clone / "build/tutorial/report/index.html").read_text()

    with scripted_internet(LocalCluster(CLUSTER)) as (provider, addresses):
        for script, report in ((paid, "report"), (readmes_comparison(), "home/report")):
            provider.ledger.clear()
            run(SAME_SHELL + script, **addresses)
            page = (clone / "build/tutorial" / report / "index.html").read_text()
            assert [name for name in ("claude-code-claude-sonnet-5", "codex-gpt-5-4") if name not in page] == []
            assert {"claude-sonnet-5", "gpt-5.4"} <= {entry.body["model"] for entry in provider.replies}

    if not was_running:
        run(SAME_SHELL + stop)
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=clone) == b""
    assert LocalCluster(CLUSTER).is_running() == was_running
