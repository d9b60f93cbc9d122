"""Lets Harbor fill a task's `${NAME}` with the task's secrets.

They are not put into the process's environment, where an agent's adapter would take them for its own keys.
"""

import os
from collections import ChainMap
from collections.abc import Mapping
from types import SimpleNamespace

from harbor.agents import base
from harbor.agents.mcp_headers import resolve_mcp_header_env
from harbor.utils import env


def fill_templates_from(secrets: Mapping[str, str]) -> None:
    """For good: a runner has only the one task."""
    vars(env)["os"] = SimpleNamespace(environ=ChainMap(dict(secrets), os.environ))
    vars(base)["resolve_mcp_header_env"] = lambda servers, of_agent: resolve_mcp_header_env(
        servers, lambda name: secrets.get(name) or of_agent(name)
    )
