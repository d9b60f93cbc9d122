"""The agents' classes, and corrections of what Harbor's adapters would do behind the gateway."""

import logging
from typing import Any, override

from harbor.agents.agent_auth_resolution import ResolvedModelConnection
from harbor.agents.base import BaseAgent
from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.factory import AgentFactory
from harbor.agents.installed.base import BaseInstalledAgent, NonZeroAgentExitCodeError
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext
from harbor.models.agent.name import AgentName
from harbor.models.model_api_format import ModelApiFormat
from harbor.models.task.config import MCPServerConfig
from harbor.models.trajectories import Agent, Step, Trajectory
from harbor.models.trial.config import AgentConfig
from harbor.utils.import_path import import_class


async def detect_version(agent: BaseInstalledAgent, environment: BaseEnvironment) -> str | None:
    return await agent._detect_version(environment)


class _OwnHelperModels:
    """Given any base URL, the claude-code adapter makes the main model stand in for Haiku and for subagents."""

    def _model_alias_env(self, model: str, *, all_aliases: bool) -> dict[str, str]:
        return {}


CORRECTIONS: dict[str, tuple[type[Any], ...]] = {"claude-code": (_OwnHelperModels,)}


class UnadvertisedConnection(ResolvedModelConnection):
    """Harbor's Trial opens the wall to this host, even a guessed one. Only the task and allowedHosts may open it."""

    @property
    @override
    def inference_base_url(self) -> None:
        return None


def is_not_about_inference_hosts(record: logging.LogRecord) -> bool:
    return "no inference hosts were automatically added" not in str(record.msg)
