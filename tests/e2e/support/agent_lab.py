"""A namespace whose operator can install real agents, and scripted providers for them to call."""

import secrets
from contextlib import ExitStack, contextmanager

from scripted.listening import listener_in
from scripted.package_index import PackageIndex
from scripted.provider import ScriptedProvider
from tests.e2e.support.lab import Lab

KEY_PREFIX = "placeholder-hidden-key-"
KEY_REF = {"name": "provider", "key": "api-key"}


class AgentLab(Lab):
    def __init__(self, cluster, namespace, stack):
        super().__init__(cluster, namespace)
        self._stack = stack
        # New each time, so that finding it anywhere can have only one explanation.
        self.key = KEY_PREFIX + secrets.token_hex(12)
        self.index = stack.enter_context(PackageIndex(self._listener()))

    def serve(self, script, kind=ScriptedProvider):
        return self._stack.enter_context(kind(script, key=self.key, sock=self._listener()))

    def _listener(self):
        return self._stack.enter_context(listener_in(self.cluster))


@contextmanager
def agent_lab(cluster, namespace, bucket=None):
    with ExitStack() as stack:
        lab = AgentLab(cluster, namespace, stack)
        bucket = bucket or cluster.bucket
        lab.store = bucket.open()
        packages = {"npmRegistry": lab.index.npm_url, "pypiIndex": lab.index.pypi_url}
        # Tests wait longest for the kits, and a Pod's share of the cores follows its request.
        jobs = {"resources": {"requests": {"cpu": "150m"}}}
        cluster.install(namespace, {"packages": packages, "jobs": jobs, "store": {"bucket": bucket.name}})
        stack.callback(cluster.helm, "uninstall", "proctor", "-n", namespace)
        stack.callback(lab.clean_up)
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": KEY_REF["name"]}}
        lab.apply(secret | {"stringData": {KEY_REF["key"]: lab.key}})
        yield lab
