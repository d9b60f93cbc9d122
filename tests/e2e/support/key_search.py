"""Looks for an AgentLab's key, from inside a sandbox and in the bucket."""

import gzip

from tests.e2e.support.agent_lab import KEY_PREFIX

# A pattern, since the key itself must not be in the command that looks for it.
ANY_REAL_KEY = f"{KEY_PREFIX}[0-9a-f]{{24}}"
# Defines `search PATTERN`, which lists the files, and the processes' variables and arguments, that match.
SEARCH = r"""
search() {
  grep -rlas -D skip --exclude-dir=proc --exclude-dir=sys --exclude-dir=dev -E "$1" /
  grep -las -E "$1" /proc/[0-9]*/{environ,cmdline,maps,mountinfo}
}
"""


def objects_with_the_key(lab, prefix=""):
    def holds_it(name):
        data = lab.store.get(name) or b""
        is_packed_evidence = name.startswith(f"runs/{lab.namespace}/") and name.endswith(".gz")
        return lab.key.encode() in (gzip.decompress(data) if is_packed_evidence else data)

    # Kits are made by a Job that has no Secret.
    return [name for name, _ in lab.store.sizes(prefix) if not name.endswith(".tar.zst") and holds_it(name)]
