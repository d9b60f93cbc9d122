"""The model that an agent or a verifier calls: where it is, how to sign in, and what it costs."""

import re
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path

from pydantic import Field
from pydantic.alias_generators import to_camel

from proctor_api.base import ObjectName
from proctor_api.errors import ProctorError
from proctor_api.mount_paths import SECRETS_FOLDER
from proctor_api.resources.validation import Rule, Spec, exactly_one_of, keyed_by

_PRICE_LIMIT = 1e6


class ModelProtocol(StrEnum):
    ANTHROPIC = "Anthropic"
    OPENAI = "OpenAI"  # Chat Completions and Responses: the agent chooses
    GEMINI = "Gemini"


KNOWN_PROVIDERS = {
    "anthropic": (ModelProtocol.ANTHROPIC, "https://api.anthropic.com"),
    "gemini": (ModelProtocol.GEMINI, "https://generativelanguage.googleapis.com"),
    "google": (ModelProtocol.GEMINI, "https://generativelanguage.googleapis.com"),
    "openai": (ModelProtocol.OPENAI, "https://api.openai.com/v1"),
    "openrouter": (ModelProtocol.OPENAI, "https://openrouter.ai/api/v1"),
}
_KNOWN_NAME = f"^({'|'.join(KNOWN_PROVIDERS)})/"


class SecretKeyRef(Spec):
    name: ObjectName = Field(description="A Secret in the same namespace.")
    key: str = Field(max_length=253, pattern=r"^\.?[-_A-Za-z0-9][-._A-Za-z0-9]*$", description="A key of that Secret.")

    def __str__(self) -> str:
        return f"key {self.key} of Secret {self.name}"

    def read(self, folder: Path = SECRETS_FOLDER) -> str:
        """The value, without the line end that `echo` and editors add."""
        try:
            value = (folder / self.name / self.key).read_text(encoding="utf-8-sig").strip()
        except (OSError, UnicodeDecodeError):
            raise ProctorError(f"The {self} is missing or is not text. Add it to the Secret.") from None
        if not value:
            raise ProctorError(f"The {self} is empty. Give it a value.")
        return value


class Header(Spec):
    name: str = Field(max_length=128, pattern=r"^[-_A-Za-z0-9]+$", description="The header's name.")
    value: str | None = Field(
        default=None,
        max_length=4096,
        pattern=r"^[ -~]*$",
        description="Its value. It is stored with the results: put no secret here.",
    )
    secret_ref: SecretKeyRef | None = Field(default=None, description="Where its value is, if that is secret.")

    rules = (exactly_one_of("value", "secret_ref"),)


class SecretVariable(Spec):
    name: str = Field(max_length=128, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$", description="The variable's name.")
    secret_ref: SecretKeyRef = Field(description="Where its value is.")


class Direct(Spec):
    env: list[SecretVariable] = Field(
        default_factory=list,
        max_length=16,
        description="Credentials, as environment variables. Everything in the sandbox can read them.",
        json_schema_extra=keyed_by("name"),
    )


class RatesSpec(Spec):
    input: float = Field(ge=0, le=_PRICE_LIMIT, description="USD per million input tokens.")
    output: float = Field(ge=0, le=_PRICE_LIMIT, description="USD per million output or reasoning tokens.")
    cache_read: float | None = Field(
        default=None, ge=0, le=_PRICE_LIMIT, description="USD per million tokens read from cache. As input if left out."
    )
    cache_write: float | None = Field(
        default=None,
        ge=0,
        le=_PRICE_LIMIT,
        description="USD per million tokens written to cache for the default lifetime. As input if left out.",
    )
    long_cache_write: float | None = Field(
        default=None,
        ge=0,
        le=_PRICE_LIMIT,
        description="The same for the long lifetime (Anthropic's hour, OpenAI's 12 hours). If left out, it is as input "
        "where cacheWrite is left out too, and otherwise unknown.",
    )


class LongContextRates(RatesSpec):
    above_tokens: int = Field(
        ge=1, le=1_000_000_000, description="A request with more input tokens, cached ones included, pays these rates."
    )


def _stated_in_every_tier(rate: str) -> Rule:
    """A tier that left it out would bill cached tokens as input, at up to ten times their price."""
    name = to_camel(rate)
    return Rule(
        f"!has(self.{name}) || !has(self.longContext) || self.longContext.all(tier, has(tier.{name}))",
        f"give {name} in every longContext tier, since the base price has it",
        lambda price: (
            getattr(price, rate) is None or all(getattr(tier, rate) is not None for tier in price.long_context)
        ),
    )


class Price(RatesSpec):
    long_context: list[LongContextRates] = Field(
        default_factory=list,
        max_length=8,
        description="Rates for long prompts. They apply to all of a request's tokens. Each tier states every cache "
        "rate that the base price states.",
        json_schema_extra=keyed_by("aboveTokens"),
    )

    rules = tuple(map(_stated_in_every_tier, ("cache_read", "cache_write", "long_cache_write")))


class HelperPrice(Price):
    model: str = Field(
        min_length=1, max_length=200, description="The name that requests carry. It covers its dated snapshots."
    )


class ModelSpec(Spec):
    name: str = Field(
        max_length=256,
        pattern=r"^[a-z0-9][-_a-z0-9]*/[!-~]+$",
        description="provider/model, such as anthropic/claude-sonnet-5. The provider chooses the price list, and "
        f"for {', '.join(KNOWN_PROVIDERS)} also the address.",
    )
    api_key_secret_ref: SecretKeyRef | None = Field(
        default=None, description="The API key, which never enters the sandbox. Leave it out for a keyless endpoint."
    )
    base_url: str | None = Field(
        default=None,
        max_length=2048,
        pattern=r"^https?://[-._A-Za-z0-9:\[\]]+(/[-._~%+=:@/A-Za-z0-9]*)?$",
        description="The endpoint, as the protocol's own SDK takes it: for OpenAI it usually ends in /v1. "
        "It has no user name, password or query.",
    )
    protocol: ModelProtocol | None = Field(
        default=None,
        description="What the endpoint speaks. If left out: Anthropic for anthropic, Gemini for gemini and google, "
        "and OpenAI for any other provider.",
    )
    headers: list[Header] = Field(
        default_factory=list,
        max_length=32,
        description="Added to every request, outside the sandbox. They replace the agent's headers of the same "
        "name, and the one that carries the key.",
        json_schema_extra=keyed_by("name"),
    )
    price: Price | None = Field(
        default=None, description="This model's price, in place of the list price. Zero is allowed."
    )
    helper_prices: list[HelperPrice] = Field(
        default_factory=list,
        max_length=32,
        description="Prices of other models that the agent or its subagents call, in place of their list prices.",
        json_schema_extra=keyed_by("model"),
    )
    direct: Direct | None = Field(
        default=None,
        description="Bypasses the gateway, for agents and providers that cannot use it. The credentials enter the "
        "sandbox, and usage is what the agent's trajectory says.",
    )

    rules = (
        Rule(
            f"has(self.direct) || has(self.baseUrl) || self.name.matches('{_KNOWN_NAME}')",
            f"give baseUrl or direct: an address is known only for {', '.join(KNOWN_PROVIDERS)}",
            lambda model: model.direct is not None or bool(model.base_url or re.match(_KNOWN_NAME, model.name)),
        ),
        Rule(
            "!has(self.direct) || !(has(self.apiKeySecretRef) || has(self.baseUrl) || has(self.protocol)"
            " || has(self.headers) && size(self.headers) > 0)",
            "apiKeySecretRef, baseUrl, protocol and headers are for the gateway: with direct, use direct.env",
            lambda model: (
                model.direct is None
                or not (model.api_key_secret_ref or model.base_url or model.protocol or model.headers)
            ),
        ),
    )

    @property
    def provider(self) -> str:
        return self.name.partition("/")[0]

    @property
    def model_id(self) -> str:
        """The name that requests carry."""
        return self.name.partition("/")[2]

    @property
    def effective_protocol(self) -> ModelProtocol:
        return self.protocol or KNOWN_PROVIDERS.get(self.provider, (ModelProtocol.OPENAI, ""))[0]

    @property
    def effective_base_url(self) -> str:
        """Not for direct mode, where the agent alone knows the address."""
        return (self.base_url or KNOWN_PROVIDERS[self.provider][1]).rstrip("/")

    def secret_keys(self) -> list[SecretKeyRef]:
        """Every Secret key that must be mounted, each once."""
        holders: Iterable[Header | SecretVariable] = self.direct.env if self.direct else self.headers
        references = [self.api_key_secret_ref, *(holder.secret_ref for holder in holders)]
        return list(dict.fromkeys(reference for reference in references if reference))

    def direct_env(self, folder: Path = SECRETS_FOLDER) -> dict[str, str]:
        """The credentials that direct mode hands to the sandbox. Empty when the gateway is used."""
        return {variable.name: variable.secret_ref.read(folder) for variable in self.direct.env} if self.direct else {}
