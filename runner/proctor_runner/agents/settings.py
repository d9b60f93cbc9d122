"""A variant's settings, as arguments for its adapter."""

import tempfile
from pathlib import Path, PurePosixPath
from typing import Any

from proctor_api.errors import ProctorError
from proctor_api.plans.variants import PlannedVariant
from proctor_runner.harbor.agents import BaseAgent

_RESERVED = {
    "version": "spec.agent.version",
    "base_url": "spec.model.baseUrl",
    "api_base": "spec.model.baseUrl",
    "skip_install": "spec.agent.image, with a command",
}
# Adapters open these in the runner. A file there is no part of the variant's identity, and may be a Secret.
_RUNNER_PATHS = (
    "binary_path",
    "config",
    "config_file",
    "litellm_model_registry_file",
    "plugin_tarball_path",
    "prompt_template_path",
    "registry_entry_path",
    "tarball_path",
)


def refusal(error: Exception) -> ProctorError:
    """An adapter's complaint, without its pointer to Harbor's own command."""
    if "--base-url overrides" in str(error):
        return ProctorError(
            "spec.model: with this env and these settings the agent cannot use the gateway. "
            "Remove what chooses another back end, or give the credentials in spec.model.direct."
        )
    lines = [line.strip() for line in str(error).splitlines()]
    reasons = " ".join(line for line in lines if not line.startswith(("Invalid kwargs for", "See harbor agent")))
    return ProctorError(f"spec.agent.settings: {reasons.rstrip('.')}. Correct or remove the setting.")


def adapter_arguments(variant: PlannedVariant, adapter: type[BaseAgent]) -> dict[str, Any]:
    settings = dict(variant.spec.agent.settings)
    for name, value in settings.items():
        if name in _RESERVED:
            raise ProctorError(f"spec.agent.settings.{name}: Proctor sets this. Use {_RESERVED[name]}.")
        if name in _RUNNER_PATHS and isinstance(value, str):
            settings[name] = _local_copy(variant, name, value)
    try:
        adapter.parse_options(settings, variant.spec.env)
    except ValueError as error:
        options = adapter.options_model.model_fields if adapter.options_model else {}
        known = ", ".join(sorted(options.keys() - _RESERVED.keys()))
        hint = f" The settings of {variant.spec.agent.name} are: {known}." if "Unknown option" in str(error) else ""
        raise ProctorError(f"{refusal(error)}{hint}") from None
    return settings


def _local_copy(variant: PlannedVariant, setting: str, path: str) -> str:
    file = next((file for file in variant.files if file.path == path), None)
    if file is None:
        raise ProctorError(f"spec.agent.settings.{setting}: {path} is not one of spec.files. Add it there.")
    copy = Path(tempfile.mkdtemp(prefix="proctor-setting-"), PurePosixPath(path).name)
    copy.write_text(file.text, encoding="utf-8")
    return str(copy)
