"""12 attempts of real Claude Code, 4 at a time: Proctor from apply to scored, beside Harbor's own back end.

Both install it from the same index: Proctor once in each round, by its kit Job, and Harbor in each attempt.
"""

import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from proctor_cli.local import LocalCluster, bucket
from scripted.package_index import VERSIONS
from tests.bench.contest import Contest
from tests.bench.runner import MODEL, SCRIPT, TURNS, claude_code
from tests.e2e.support.agent_lab import agent_lab
from tests.e2e.support.lab import until
from tests.e2e.support.tasks import BASE_DOCKERFILE, build_image
from tests.support.paths import ROOT

NAMESPACE = "bench-agents"
TASKS, ATTEMPTS_PER_TASK, AT_ONCE = 4, 3, 4
# What Harbor's adapter would otherwise install in each attempt, before the agent. Proctor needs none of it.
_IMAGE = BASE_DOCKERFILE + "RUN apt-get update && apt-get install --yes --no-install-recommends curl npm procps\n"


def measure():
    with LocalCluster().running() as cluster:
        return {"agents": measure_in(cluster)}


def measure_in(cluster):
    # A bucket of its own, so that its kit can be deleted before each round.
    own_bucket = replace(cluster.bucket, name=NAMESPACE)
    until(lambda: bucket.warm(own_bucket), "the bucket")
    with ExitStack() as cleanup:
        lab = cleanup.enter_context(agent_lab(cluster, NAMESPACE, own_bucket))
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        contest, provider = Contest(lab, folder, TASKS, ATTEMPTS_PER_TASK, AT_ONCE), lab.serve(SCRIPT)
        image = cluster.pullable(build_image(cluster, folder / "image", "with-npm", _IMAGE))
        contest.write_tasks(image, memory_mb=1024, storage_mb=2048)
        _forget_kits(lab)

        def proctor(name):
            return _with_tally(contest.proctor(name, claude_code(provider)), contest, provider, installs=1)

        def harbor(name):
            agent = "--agent=tests.bench.harbor_agent:ClaudeCodeFromNpm"
            options = (agent, f"--model={MODEL}", f"--ak=version={VERSIONS['claude-code']}")
            env = {"ANTHROPIC_BASE_URL": provider.url, "ANTHROPIC_API_KEY": lab.key}
            env |= {"NPM_CONFIG_REGISTRY": lab.index.npm_url, "PYTHONPATH": str(ROOT)}
            return _with_tally(contest.harbor(name, *options, **env), contest, provider, installs=contest.attempts)

        return contest.figures({"proctor": proctor, "harbor": harbor}, {"overHarbor": "harbor"})


def _with_tally(check, contest, provider, installs):
    """The check, and that the contender did all of the work. It leaves nothing behind for the next one."""
    downloads = contest.lab.index.downloads

    def check_all():
        check()
        replies = [entry for entry in provider.replies if entry.body.get("tools")]
        assert len(replies) == contest.attempts * (TURNS + 1), len(replies)
        assert downloads.count(f"claude-code-{VERSIONS['claude-code']}.tgz") == installs, downloads
        provider.ledger.clear()
        downloads.clear()
        _forget_kits(contest.lab)

    return check_all


def _forget_kits(lab):
    for key, _ in list(lab.store.sizes("kits/")):
        lab.store.delete(key)
