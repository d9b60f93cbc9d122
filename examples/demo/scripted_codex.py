"""The demo's fourth variant: the real Codex, talking to a model whose replies are scripted."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from proctor_api.resources import API_VERSION
from proctor_cli.local import LocalCluster
from scripted.listening import listener_in
from scripted.package_index import VERSIONS, PackageIndex
from scripted.provider import Counts, Script, ScriptedProvider, Step

NAME = "codex-scripted"
NOTE = f"{NAME} is the real Codex with a scripted model. Its score, tokens and cost say nothing about any real model."
# Whatever the task, the model asks for these. They solve two of the terminal tasks.
COMMANDS = (
    "ls",
    "cat NOTES.md",
    "[ ! -f scores.csv ] || sort -t, -k2,2nr scores.csv >sorted.csv",
    "[ ! -f words.txt ] || sort words.txt | uniq -d >repeats.txt",
)
SCRIPT = Script(
    [Step(command, Counts(input=2000, output=50, reasoning=100)) for command in COMMANDS],
    final_usage=Counts(input=500, output=100, cache_read=8000),
)


@contextmanager
def scripted_variant(cluster: LocalCluster) -> Iterator[str]:
    """Installs Proctor and the variant, and serves Codex's package and its model while the block runs."""
    with ExitStack() as servers:
        first, second = (servers.enter_context(listener_in(cluster)) for _ in range(2))
        index = servers.enter_context(PackageIndex(first))
        provider = servers.enter_context(ScriptedProvider(SCRIPT, key=None, sock=second))
        cluster.install("proctor", {"packages": {"npmRegistry": index.npm_url, "pypiIndex": index.pypi_url}})
        spec = {
            "agent": {"name": "codex", "version": VERSIONS["codex"]},
            "model": {"name": "openai/gpt-5.1", "baseUrl": f"{provider.url}/v1"},
        }
        variant = {"apiVersion": API_VERSION, "kind": "AgentVariant", "metadata": {"name": NAME}, "spec": spec}
        cluster.kubectl("apply", "-f", "-", stdin=json.dumps(variant))
        yield NAME
        # Neither outlives the servers.
        cluster.kubectl("delete", "agentvariant", NAME)
    cluster.install("proctor", wait=False)
