"""Turns `--agent AGENT[@VERSION]:MODEL` and the environment into an AgentVariant and its Secret."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from pydantic import ValidationError

from proctor_api.clients.kube import Json
from proctor_api.errors import ProctorError, describe_invalid
from proctor_api.resources.model import KNOWN_PROVIDERS
from proctor_api.resources.variant import IN_HOUSE_AGENTS, REFERENCE_AGENTS, AgentVariantSpec
from proctor_cli.starting.objects import hashed, manifest, slug

SECRET_KEY = "api-key"
USUAL_PROVIDERS = {"claude-code": "anthropic", "codex": "openai", "gemini-cli": "google"}
_GOOGLE = (("GEMINI_API_KEY", "GOOGLE_API_KEY"), "GOOGLE_GEMINI_BASE_URL")


def objects_for(option: str, env: Mapping[str, str]) -> list[Json]:
    """The Secret, if the environment has a key, and then the variant."""
    versioned, _, model = option.strip().partition(":")
    agent, _, version = versioned.partition("@")
    if agent in IN_HOUSE_AGENTS:
        raise ProctorError(f"--agent {agent} needs more than a name. Write an AgentVariant, and give -f and --variant.")
    if model and "/" not in model and agent in USUAL_PROVIDERS:
        model = f"{USUAL_PROVIDERS[agent]}/{model}"
    if "/" not in model and agent not in REFERENCE_AGENTS:
        raise ProctorError(f"--agent {option} needs a model with its provider. Write {versioned}:PROVIDER/MODEL.")
    spec: Json = {"agent": {"name": agent} | ({"version": version} if version else {})}
    secrets: list[Json] = []
    if model:
        spec["model"], secrets = _model(model, env)
    try:
        AgentVariantSpec.model_validate(spec)
    except ValidationError as error:
        raise ProctorError(f"--agent {option}: {'; '.join(describe_invalid(error))}.") from None
    name = slug(f"{versioned} {model.removeprefix(f'{USUAL_PROVIDERS.get(agent)}/')}")
    return [*secrets, manifest("AgentVariant", name, spec)]


def variables_of(provider: str) -> tuple[tuple[str, ...], str]:
    """The names of those that may hold the key, and of the one for the address."""
    stem = provider.upper().replace("-", "_")
    return _GOOGLE if provider in ("gemini", "google") else ((f"{stem}_API_KEY",), f"{stem}_BASE_URL")


def _model(name: str, env: Mapping[str, str]) -> tuple[Json, list[Json]]:
    provider = name.partition("/")[0]
    key_variables, address_variable = variables_of(provider)
    key = next(filter(None, (env.get(variable, "").strip() for variable in key_variables)), "")
    address = env.get(address_variable, "").strip().rstrip("/")
    if address == KNOWN_PROVIDERS.get(provider, (None, None))[1]:
        address = ""
    if not address and provider not in KNOWN_PROVIDERS:
        raise ProctorError(
            f"No address is known for the provider of {name}. Set {address_variable}, "
            f"or begin the model's name with one of: {', '.join(KNOWN_PROVIDERS)}."
        )
    if address and _is_this_machine(address):
        raise ProctorError(
            f"{address_variable} names this machine's loopback, which no Pod can reach. "
            "Give an address that the cluster can reach, or unset it."
        )
    model: Json = {"name": name} | ({"baseUrl": address} if address else {})
    # Another address has a Secret of its own, so that a key is never sent where it was not meant to go.
    secret = hashed(slug(provider), address) if address else slug("gemini" if provider == "google" else provider)
    if key or not address:
        model["apiKeySecretRef"] = {"name": secret, "key": SECRET_KEY}
    holder = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": secret}, "stringData": {SECRET_KEY: key}}
    return model, [holder] if key else []


def _is_this_machine(address: str) -> bool:
    try:
        host = urlsplit(address).hostname or ""
    except ValueError:
        return False  # the variant's own check refuses it
    return host in ("localhost", "::1", "0.0.0.0") or host.startswith("127.")
