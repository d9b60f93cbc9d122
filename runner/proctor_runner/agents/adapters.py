"""Finds the class that drives an agent, and corrects what Harbor's adapters would do behind the gateway."""

import difflib
import sys

from proctor_api.errors import ProctorError
from proctor_api.mount_paths import KIT_FOLDER
from proctor_api.plans.variants import IMAGE_AGENT_FOLDER
from proctor_api.resources.variant import IN_HOUSE_AGENTS, Agent
from proctor_runner.agents.command import CommandAgent
from proctor_runner.harbor.agents import AgentFactory, AgentName, BaseAgent, import_class
from proctor_runner.harbor.no_litellm import stand_in_for_litellm
from proctor_runner.kits.recipes import RECIPES


def adapter_of(agent: Agent) -> type[BaseAgent]:
    if agent.command:
        stand_in_for_litellm()
        return CommandAgent
    if agent.import_path:
        return _imported(agent.import_path)
    names = AgentFactory.registered_names()
    if agent.name not in names:
        close = difflib.get_close_matches(agent.name, [*names, *IN_HOUSE_AGENTS], n=1)
        remedy = f"Did you mean {close[0]}?" if close else f"Use one of: {', '.join([*IN_HOUSE_AGENTS, *names])}."
        raise ProctorError(f"spec.agent.name: there is no agent named {agent.name}. {remedy}")
    if agent.name in RECIPES:
        stand_in_for_litellm()
    return AgentFactory.get_agent_class(AgentName(agent.name))


def _imported(import_path: str) -> type[BaseAgent]:
    # Last, so that it cannot replace a package that the runner uses.
    sys.path.append(str(KIT_FOLDER / "python"))
    try:
        return import_class(import_path, base=BaseAgent, label="agent")
    except Exception as error:  # importing runs the user's code, which may raise anything
        raise ProctorError(
            f"spec.agent.importPath: {error}. Put a subclass of Harbor's BaseAgent, and the packages that it needs, "
            f"under {IMAGE_AGENT_FOLDER}/python in the image."
        ) from error
