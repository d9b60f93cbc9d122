"""Keeps LiteLLM out of the runner, where importing it takes 8 CPU-seconds and 200 MB.

The adapters of the five main agents call no model themselves. They ask LiteLLM to split `provider/model`, which a
variant always spells out, and to estimate costs, which the gateway measures.
"""

import sys
from types import ModuleType
from typing import Any

from harbor.agents.agent_auth_resolution import PROVIDERS, provider_aliases


class _StandIn(ModuleType):
    def __init__(self) -> None:
        super().__init__("litellm")
        self.provider_list = [*PROVIDERS, *provider_aliases()]
        self.model_cost: dict[str, Any] = {}

    @staticmethod
    def get_llm_provider(model: str) -> tuple[str, str, None, None]:
        provider, slash, model_id = model.partition("/")
        if not slash:
            raise ValueError(f"{model} names no provider")
        return model_id, provider, None, None


def stand_in_for_litellm() -> None:
    """For good: call it only in a process that runs one of the five, or a command."""
    sys.modules.setdefault("litellm", _StandIn())
