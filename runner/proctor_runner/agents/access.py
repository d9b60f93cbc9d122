"""How an agent reaches its model."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from proctor_api.resources.model import ModelProtocol, ModelSpec

# The provider's name for each protocol, as Harbor and LiteLLM spell it.
PROTOCOL_PROVIDERS = {
    ModelProtocol.ANTHROPIC: "anthropic",
    ModelProtocol.OPENAI: "openai",
    ModelProtocol.GEMINI: "gemini",
}


@dataclass(frozen=True)
class Access:
    """The gateway's loopback address and placeholder key, or direct mode's credentials, or nothing."""

    base_url: str | None = None
    api_key: str = field(default="", repr=False)
    direct_env: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def root(self) -> str:
        """The gateway's address with no API version. Clients disagree on whether a base URL has one."""
        return (self.base_url or "").rstrip("/").removesuffix("/v1")

    def env(self, model: ModelSpec | None) -> dict[str, str]:
        """The variables that the providers' own SDKs read, and LiteLLM."""
        if model is None or self.base_url is None:
            return dict(self.direct_env)
        match model.effective_protocol:
            case ModelProtocol.ANTHROPIC:
                return {"ANTHROPIC_API_KEY": self.api_key, "ANTHROPIC_BASE_URL": self.root}
            case ModelProtocol.OPENAI:
                url = f"{self.root}/v1"
                return {"OPENAI_API_KEY": self.api_key, "OPENAI_BASE_URL": url, "OPENAI_API_BASE": url}
            case ModelProtocol.GEMINI:
                return {
                    "GEMINI_API_KEY": self.api_key,
                    "GOOGLE_GEMINI_BASE_URL": self.root,
                    "GEMINI_API_BASE": f"{self.root}/v1beta",
                }
