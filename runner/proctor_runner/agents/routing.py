"""Points an adapter at the gateway, and makes sure that it will go there."""

from typing import Any
from urllib.parse import urlsplit

from proctor_api.errors import ProctorError
from proctor_api.resources.model import ModelProtocol, ModelSpec
from proctor_api.resources.variant import Agent
from proctor_runner.agents.access import PROTOCOL_PROVIDERS, Access
from proctor_runner.harbor.agents import BaseAgent, ModelApiFormat

_PROTOCOLS = {
    ModelApiFormat.ANTHROPIC_MESSAGES: ModelProtocol.ANTHROPIC,
    ModelApiFormat.OPENAI_CHAT_COMPLETIONS: ModelProtocol.OPENAI,
    ModelApiFormat.OPENAI_RESPONSES: ModelProtocol.OPENAI,
    ModelApiFormat.GOOGLE_GENERATE_CONTENT: ModelProtocol.GEMINI,
}
# Claude Code takes the gateway for another provider, and gives up its tool search, its long context and some betas.
# The versions that do not know the first variable need the second.
_AS_WITH_ANTHROPIC = {"_CLAUDE_CODE_ASSUME_FIRST_PARTY_BASE_URL": "1", "ENABLE_TOOL_SEARCH": "true"}
# These have a client of its own for OpenRouter, which knows its models, their reasoning and their caches.
_KNOW_OPENROUTER = ("opencode", "mini-swe-agent", "terminus-2")


def restored_defaults(agent: Agent, model: ModelSpec | None, access: Access) -> dict[str, str]:
    """Variables with which an agent behaves behind the gateway as it does with its provider."""
    if model is None or model.direct:
        return {}
    if _calls_openrouter(agent, model):
        return {"OPENROUTER_API_KEY": access.api_key, "OPENROUTER_API_BASE": f"{access.root}/v1"}
    return _AS_WITH_ANTHROPIC if (agent.name, model.provider) == ("claude-code", "anthropic") else {}


def _calls_openrouter(agent: Agent, model: ModelSpec) -> bool:
    is_openrouters = (model.provider, model.effective_protocol) == ("openrouter", ModelProtocol.OPENAI)
    return is_openrouters and agent.name in _KNOW_OPENROUTER


def route(agent: Agent, adapter: type[BaseAgent], model: ModelSpec, access: Access) -> dict[str, Any]:
    """Fields of Harbor's AgentConfig. Every agent also gets `access.env`."""
    if model.direct:
        return {"model_name": model.name}
    if _calls_openrouter(agent, model):
        return {"model_name": model.name} | (
            {} if agent.name == "mini-swe-agent" else {"base_url": f"{access.root}/v1"}
        )
    protocol = model.effective_protocol
    provider = PROTOCOL_PROVIDERS[protocol]
    fields: dict[str, Any] = {"model_name": f"{provider}/{model.model_id}"}
    connection = adapter.MODEL_CONNECTION
    # mini-swe-agent's adapter refuses a base URL beside a `config` setting, but takes one from the environment.
    if connection is None or not adapter.capabilities.base_url or agent.name == "mini-swe-agent":
        return fields
    if agent.name == "opencode" and protocol == ModelProtocol.OPENAI and model.provider != provider:
        # Told `openai`, it would use Responses, which few other servers have.
        fields = {"model_name": model.name, "model_api_format": ModelApiFormat.OPENAI_CHAT_COMPLETIONS}
    if agent.name == "pi" and protocol != ModelProtocol.GEMINI and "model_api" not in agent.settings:
        # It takes a base URL only together with a format.
        fields["model_api_format"] = next(api for api, spoken in _PROTOCOLS.items() if spoken == protocol)
    # The adapter's own default shows whether its client expects the API version in the base URL.
    default = connection.default_base_url(provider) or ""
    return fields | {"base_url": access.root + urlsplit(default).path}


def check_route(agent: BaseAgent, model: ModelSpec, access: Access) -> None:
    """An agent that went round the gateway would fail at the wall, or be counted as free."""
    if model.direct:
        return
    connection = agent.model_connection
    if not (connection.execution_base_url or "").startswith(access.root):
        raise ProctorError(
            f"spec.model: {agent.name()} cannot be pointed at the gateway. Give its credentials in spec.model.direct."
        )
    spoken = _PROTOCOLS.get(connection.model_api_format) if connection.model_api_format else None
    if spoken and spoken != model.effective_protocol:
        raise ProctorError(
            f"spec.model: {agent.name()} speaks the {spoken} protocol, and {model.name} is served over "
            f"{model.effective_protocol}. Choose another model, or set baseUrl and protocol to a server that speaks it."
        )
