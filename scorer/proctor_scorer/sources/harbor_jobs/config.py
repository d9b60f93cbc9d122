"""What a trial's configuration says of its variant and of the resources that it had."""

import re
from typing import Any, NamedTuple

from proctor_api.base import digest_of
from proctor_api.reading.loose_json import Json, object_at, text_at

# These change neither what the agent does nor what it is given.
_NOT_SETTINGS = ("n_concurrent", "concurrency_group", "include_logs", "exclude_logs", "model_api_key_name")
_SECRET_NAME = re.compile(r"(^|[-_])(api-?key|key|secret|token|password|credentials?|auth|authorization)($|[-_])", re.I)
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")
_AMOUNT = re.compile(r"-?\d{1,7}(\.\d+)?k?|true|false", re.I)
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/@\s]+@")
_URL_PARAMETER = re.compile(r"(?<=[?&])([-\w]+)=([^&\s]*)")
_LIMITS = {
    "": ("timeout_multiplier", "agent_timeout_multiplier", "verifier_timeout_multiplier"),
    "agent": ("override_timeout_sec", "max_timeout_sec"),
    "verifier": ("override_timeout_sec", "max_timeout_sec"),
    "environment": ("override_cpus", "override_memory_mb", "override_storage_mb", "override_gpus"),
}


class Identity(NamedTuple):
    digest: str
    agent: str  # its name, or the path of its class
    model: str | None
    settings: dict[str, Any]


def identity_of(config: Json, result: Json) -> Identity | None:
    """The configured agent, model and settings. The version that a trial reports is no part of it."""
    # Harbor leaves defaults out of config.json in some versions and not in others, and later ones add fields.
    given = {name: value for name, value in object_at(config, "agent").items() if value and name not in _NOT_SETTINGS}
    agent = text_at(given, "import_path") or text_at(given, "name")
    model = text_at(given, "model_name")
    if not agent:
        # Harbor's default agent is the oracle.
        agent = text_at(result, "agent_info", "name") or ("oracle" if object_at(config, "task") else "")
        reported = [text_at(result, "agent_info", "model_info", part) for part in ("provider", "name")]
        model = model or "/".join(filter(None, reported))
    if not agent:
        return None
    given |= {name: config.get(name) for name in ("extra_instructions", "extra_instruction_paths", "user_agent")}
    # The agent sees the sandbox's variables as it does its own.
    given["env"] = {**object_at(config, "environment", "env"), **object_at(given, "env")}
    settings = {
        name: value
        for name, value in sorted(_without_secrets(given).items())
        if value and name not in ("name", "import_path", "model_name")
    }
    digest = digest_of([agent, model, settings])
    if env := object_at(settings, "env"):
        # Any variable may hold a secret, and results are passed around.
        settings["env"] = sorted(env)
    return Identity(digest, agent, model or None, settings)


def resource_policy_of(config: Json) -> str:
    """How the tasks' timeouts and resources were changed. Empty if they were not."""
    changes = []
    for section, names in _LIMITS.items():
        for name in names:
            value = (object_at(config, section) if section else config).get(name)
            if isinstance(value, int | float) and not (name.endswith("multiplier") and value == 1):
                changes.append(f"{section}.{name}={value}".removeprefix(".").removesuffix(".0"))
    return ", ".join(changes)


def _without_secrets(value: Any) -> Any:
    """A key that was rotated makes no new variant."""
    if isinstance(value, dict):
        return {name: _without_secrets(item) for name, item in sorted(value.items()) if not _is_secret(name, item)}
    if isinstance(value, list):
        return [_without_secrets(item) for item in value]
    if not isinstance(value, str):
        return value
    text = _URL_CREDENTIALS.sub("", value)
    return _URL_PARAMETER.sub(lambda match: f"{match[1]}=" if _is_secret(match[1], match[2]) else match[0], text)


def _is_secret(name: str, value: object) -> bool:
    words = _WORD_START.sub("_", name)
    if not _SECRET_NAME.search(words):
        return False
    # An amount or a switch is a setting, as `thinking_token_budget` is. Only a password may be that short.
    return "password" in words.lower() or not _AMOUNT.fullmatch(str(value))
