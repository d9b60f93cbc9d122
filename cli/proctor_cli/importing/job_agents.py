"""A Harbor job's agents as AgentVariants."""

import re

from proctor_api.clients.kube import Json
from proctor_api.errors import ProctorError
from proctor_api.resources.model import ModelProtocol
from proctor_api.resources.variant import LATEST, REFERENCE_AGENTS, AgentVariantSpec, McpTransport
from proctor_cli.importing.credentials import may_be_secret
from proctor_cli.starting.agents import USUAL_PROVIDERS, objects_for, variables_of
from proctor_cli.starting.objects import label_of, manifest, slug, spec_of
from proctor_cli.validating.variants import problems_of
from proctor_runner.harbor.job_config import AgentConfig

# The fields that variant_of reads.
CARRIED = (
    "name",
    "import_path",
    "model_name",
    "base_url",
    "model_api_format",
    "n_concurrent",
    "kwargs",
    "env",
    "extra_allowed_hosts",
    "mcp_servers",
)
_UNKNOWN = "replace-me.invalid"
_PROTOCOLS = {"openai": ModelProtocol.OPENAI, "anthropic": ModelProtocol.ANTHROPIC, "google": ModelProtocol.GEMINI}
_LOCAL_FILE = re.compile(r".*_(path|file|dir)|config")


def variant_of(agent: AgentConfig, place: str, lost: list[str], steps: list[str]) -> Json:
    """Adds to `lost` what does not carry over, and to `steps` what the user must do before a run."""
    settings, env = dict(agent.kwargs), dict(agent.env)
    import_path = agent.import_path or (agent.name if ":" in (agent.name or "") else None)
    name = "custom" if import_path else agent.name or "oracle"
    spec: Json = {"agent": {"name": name}}
    title = import_path.partition(":")[2] if import_path else name
    if name in REFERENCE_AGENTS:
        lost += [f"{place}.{key}: {name} takes none." for key in ("kwargs", "env") if getattr(agent, key)]
        return manifest("AgentVariant", name, spec)
    if import_path:
        spec["agent"] |= {"importPath": import_path, "image": f"{_UNKNOWN}/agent"}
        steps.append(f"Put the code of {import_path} into an image, under /agent/python, and name it in agent.image.")
    elif version := settings.pop("version", None):
        spec["agent"]["version"] = str(version)
    if agent.model_name or not import_path:
        spec["model"] = _model(agent, name, settings, env, steps)
        title += f" {spec['model']['name'].partition('/')[2]}"
    for key, value in list(settings.items()):
        if key == "skip_install" or (isinstance(value, str) and _LOCAL_FILE.fullmatch(key)):
            lost.append(f"{place}.kwargs.{key}: it depends on local files. See the variant's `files`.")
            del settings[key]
    if settings := without_secrets(settings, f"{place}.kwargs", lost):
        spec["agent"]["settings"] = settings
    optional = {
        "env": without_secrets(env, f"{place}.env", lost),
        "mcpServers": _mcp_servers(agent, place, lost),
        "allowedHosts": list(dict.fromkeys(agent.extra_allowed_hosts)),
        "maxConcurrency": agent.n_concurrent,
    }
    return manifest("AgentVariant", slug(title), spec | {key: value for key, value in optional.items() if value})


def fit_to_adapters(variants: list[Json]) -> list[str]:
    """Writes `latest` where Harbor would have installed that, and returns what `proctor validate` still objects to."""

    def problems() -> list[list[str]]:
        return problems_of([spec_of(AgentVariantSpec, variant) for variant in variants])

    found = problems()
    agents = [variant["spec"]["agent"] for variant in variants]
    unpinned = [
        agent
        for agent, own in zip(agents, found, strict=True)
        if "version" not in agent and any(problem.startswith("spec.agent.version") for problem in own)
    ]
    for agent in unpinned:
        agent["version"] = LATEST
    found = problems() if unpinned else found
    return [f"{label_of(variant)}: {each}" for variant, own in zip(variants, found, strict=True) for each in own]


def without_secrets(values: Json, place: str, lost: list[str]) -> Json:
    secret = [name for name, value in values.items() if value is not None and may_be_secret(value, name)]
    lost += [
        f"{place}.{name}: it may be a secret, or comes from the shell. Add it if it is no secret." for name in secret
    ]
    return {name: value for name, value in values.items() if value is not None and name not in secret}


def _model(agent: AgentConfig, agent_name: str, settings: Json, env: dict[str, str], steps: list[str]) -> Json:
    """Takes the model's address and key out of `settings` and `env`."""
    name = agent.model_name or "unnamed"
    if "/" not in name:
        name = f"{USUAL_PROVIDERS.get(agent_name, 'provider')}/{name}"
    if not agent.model_name:
        steps.append(f"The job names no model for {agent_name}. Write one in place of {name}.")
    provider = name.partition("/")[0]
    key_variables, address_variable = variables_of(provider)
    addresses = [agent.base_url, settings.pop("base_url", None), settings.pop("api_base", None)]
    addresses += [env.pop(variable, None) for variable in (address_variable, f"{provider.upper()}_API_BASE")]
    for variable in key_variables:
        env.pop(variable, None)

    def model_at(address: str) -> Json:
        if may_be_secret(address):
            raise ProctorError("The address may hold a secret.")
        variant = objects_for(f"agent:{name}", {key_variables[0]: "unused", address_variable: address})[-1]
        return dict(variant["spec"]["model"])

    try:
        model = model_at(str(next(filter(None, addresses), "")))
    except ProctorError:
        model = model_at(f"https://{_UNKNOWN}")
        steps.append(f"For {name}, give in model.baseUrl an address that the cluster can reach, or use model.direct.")
    if agent.model_api_format and (protocol := _PROTOCOLS.get(agent.model_api_format.partition("_")[0])):
        model["protocol"] = protocol.value
    secret = model["apiKeySecretRef"]
    steps.append(f"kubectl create secret generic {secret['name']} --from-literal={secret['key']}=${key_variables[0]}")
    return model


def _mcp_servers(agent: AgentConfig, place: str, lost: list[str]) -> list[Json]:
    servers = []
    for index, server in enumerate(agent.mcp_servers):
        if server.headers or may_be_secret([server.url, server.command, server.args]):
            lost.append(f"{place}.mcp_servers[{index}]: it has headers, or may hold a secret.")
        elif server.transport == "stdio":
            servers.append({"name": server.name, "command": server.command, "args": server.args})
        else:
            transport = McpTransport.SSE if server.transport == "sse" else McpTransport.STREAMABLE_HTTP
            servers.append({"name": server.name, "url": server.url, "transport": transport.value})
    return servers
