"""From a planned variant to Harbor's AgentConfig."""

import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from proctor_api.errors import ProctorError
from proctor_api.plans.variants import PlannedVariant
from proctor_api.resources.variant import LATEST, REFERENCE_AGENTS, AgentVariantSpec, McpServer, McpTransport
from proctor_runner.agents import routing
from proctor_runner.agents.access import Access
from proctor_runner.agents.adapters import adapter_of
from proctor_runner.agents.kit_agent import KitAgent
from proctor_runner.agents.settings import adapter_arguments, refusal
from proctor_runner.agents.variant_agent import VariantAgent
from proctor_runner.harbor.agents import (
    CORRECTIONS,
    AgentConfig,
    AgentFactory,
    BaseAgent,
    BaseInstalledAgent,
    MCPServerConfig,
)
from proctor_runner.kits.recipes import RECIPES

# Harbor takes a class only by its import path. A runner has one agent, and this is its class.
ChosenAgent: type[BaseAgent] | None = None


def harbor_agent(variant: PlannedVariant, access: Access) -> AgentConfig:
    """Call it after `fetch_kit`. Raises ProctorError for what is the variant's fault."""
    global ChosenAgent
    spec = variant.spec
    if spec.agent.name in REFERENCE_AGENTS:
        return AgentConfig(name=spec.agent.name, extra_allowed_hosts=spec.allowed_hosts)

    adapter = adapter_of(spec.agent)
    if spec.mcp_servers and not adapter.capabilities.mcp_servers:
        raise ProctorError(f"spec.mcpServers: {spec.agent.name} cannot use MCP servers. Remove them.")
    arguments = adapter_arguments(variant, adapter)
    if spec.agent.command:
        arguments["command"] = spec.agent.command
    if issubclass(adapter, BaseInstalledAgent) and variant.version not in (None, LATEST):
        arguments["version"] = variant.version

    kit = (KitAgent,) if spec.agent.name in RECIPES else ()
    bases = (VariantAgent, *kit, *CORRECTIONS.get(spec.agent.name, ()), adapter)
    fields = {"variant": variant, "literal_env": _env(spec, access), "gateway_host": urlsplit(access.root).hostname}
    ChosenAgent = type(adapter.__name__, bases, fields)
    return AgentConfig(
        import_path=f"{__name__}:ChosenAgent",
        kwargs=arguments,
        mcp_servers=[_mcp_server(server) for server in spec.mcp_servers],
        extra_allowed_hosts=spec.allowed_hosts,
        **(routing.route(spec.agent, adapter, spec.model, access) if spec.model else {}),
    )


def check_agent(variant: PlannedVariant) -> None:
    """Makes the agent as an attempt would, to find out now what would go wrong there."""
    model = variant.spec.model
    if model and model.direct:
        access = Access(direct_env={variable.name: "placeholder" for variable in model.direct.env})
    else:
        access = Access(base_url="http://127.0.0.1:1", api_key="placeholder")
    config = harbor_agent(variant, access)
    with tempfile.TemporaryDirectory() as folder:
        agent = AgentFactory.create_agent_from_config(config, logs_dir=Path(folder))
        try:
            if model and not variant.spec.agent.command:
                routing.check_route(agent, model, access)
        except ValueError as error:
            raise refusal(error) from error


def _env(spec: AgentVariantSpec, access: Access) -> dict[str, str]:
    model_env = access.env(spec.model)
    if taken := sorted(model_env.keys() & spec.env.keys()):
        raise ProctorError(f"spec.env.{taken[0]}: spec.model sets this variable. Remove it from env.")
    recipe = RECIPES.get(spec.agent.name)
    patience = recipe.gateway_env if recipe and access.base_url else {}
    return {**patience, **routing.restored_defaults(spec.agent, spec.model, access), **spec.env, **model_env}


def _mcp_server(server: McpServer) -> MCPServerConfig:
    if server.command:
        return MCPServerConfig(name=server.name, transport="stdio", command=server.command, args=server.args)
    is_sse = server.transport == McpTransport.SSE
    return MCPServerConfig(name=server.name, transport="sse" if is_sse else "streamable-http", url=server.url)
