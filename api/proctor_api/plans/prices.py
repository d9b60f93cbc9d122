"""Prices as a plan freezes them, and what one request costs at those prices."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from typing import Self

from pydantic import Field

from proctor_api.base import Model
from proctor_api.resources.model import Price

WEB_SEARCH, FILE_SEARCH = "web_search", "file_search"

_DATE = re.compile(r"[-@](20\d\d)-?(\d\d)-?(\d\d)(?=$|[-:])")
# What providers call the service that has the ordinary price.
_STANDARD_SERVICE = (None, "auto", "default", "on_demand", "scale", "standard", "unspecified")


class Tokens(Model):
    """Five counts that do not overlap. None means that the provider does not split that count out."""

    input: int = Field(default=0, description="Prompt tokens that were neither read from a cache nor written to one.")
    cache_read: int | None = Field(default=None, description="Prompt tokens that were read from a cache.")
    cache_write: int | None = Field(default=None, description="Prompt tokens that were written to a cache.")
    reasoning: int | None = Field(default=None, description="Tokens of the model's reasoning.")
    output: int = Field(default=0, description="Tokens of the reply, besides its reasoning.")
    long_cache_write: int | None = Field(
        default=None, description="The part of `cacheWrite` that has the long lifetime. It is not a sixth count."
    )

    @property
    def prompt(self) -> int:
        return self.input + (self.cache_read or 0) + (self.cache_write or 0)


class Rates(Model):
    """USD per million tokens, for all tokens of a request whose prompt is longer than `above_tokens`."""

    above_tokens: int = 0
    input: float
    output: float
    cache_read: float | None = None  # as input if None
    cache_write: float | None = None  # as input if None
    long_cache_write: float | None = None  # as input if cache_write is None too, and otherwise unknown
    reasoning: float | None = None  # as output if None

    def cost_of(self, tokens: Tokens) -> float | None:
        long_writes = tokens.long_cache_write or 0
        if long_writes and self.long_cache_write is None and self.cache_write is not None:
            return None
        items = (
            (tokens.input, self.input, self.input),
            (tokens.cache_read or 0, self.cache_read, self.input),
            ((tokens.cache_write or 0) - long_writes, self.cache_write, self.input),
            (long_writes, self.long_cache_write, self.input),
            (tokens.reasoning or 0, self.reasoning, self.output),
            (tokens.output, self.output, self.output),
        )
        # In decimal, so that the log shows 0.0045 and not 0.0045000000000000005.
        return float(sum(count * Decimal(str(usual if rate is None else rate)) for count, rate, usual in items) / 10**6)


class ModelPrice(Model):
    model: str
    pattern: str  # a regular expression, matched from the start of a name in lower case
    rates: list[Rates]  # by rising above_tokens. Empty for a model that is listed but not priced by the token.
    service_tiers: dict[str, list[Rates]] = Field(default_factory=dict)  # such as flex, priority and fast
    tool_fees: dict[str, float] = Field(default_factory=dict)  # USD per thousand calls of a provider-side tool

    @classmethod
    def override(cls, name: str, price: Price) -> Self:
        """A user's own price for the model of exactly this name."""
        tiers = [price, *sorted(price.long_context, key=lambda tier: tier.above_tokens)]
        rates = [Rates.model_validate(tier.to_json_data()) for tier in tiers]
        return cls(model=name, pattern=re.escape(name.lower()) + "$", rates=rates)


class PriceTable(Model):
    """The prices of one provider's models. In each list the first match wins."""

    source: str
    as_of: date
    overrides: list[ModelPrice] = Field(default_factory=list)
    listed: list[ModelPrice] = Field(default_factory=list)

    def rates_of(self, requested: str | None, served: str | None = None, tier: str | None = None) -> list[Rates]:
        """Empty when the price is unknown.

        A list price goes by the model that answered. An override also goes by the name that was asked for, because
        a private server may answer with any name, and it holds for every service tier.
        """
        if override := _find(self.overrides, served) or _find(self.overrides, requested):
            return override.rates
        if listed := _find(self.listed, served or requested):
            return listed.rates if tier in _STANDARD_SERVICE else listed.service_tiers.get(tier or "", [])
        return []

    def tool_fees_of(self, requested: str | None, served: str | None) -> dict[str, float]:
        """Always the list's, since an override is a price for tokens."""
        listed = _find(self.listed, served) or _find(self.listed, requested)
        return listed.tool_fees if listed else {}

    def is_overridden(self, *names: str | None) -> bool:
        return any(_find(self.overrides, name) for name in names)

    def has_price(self, model: str) -> bool:
        return bool(self.rates_of(model))

    def cost_of(
        self, tokens: Tokens, requested: str | None, served: str | None = None, tier: str | None = None
    ) -> float | None:
        """The cost of ONE request, in USD. Tokens summed over several would reach a long-context tier too soon."""
        tiers = self.rates_of(requested, served, tier)
        reached = [rates for rates in tiers if rates.above_tokens == 0 or tokens.prompt > rates.above_tokens]
        return reached[-1].cost_of(tokens) if reached else None


def _find(prices: Sequence[ModelPrice], name: str | None) -> ModelPrice | None:
    spellings = dict.fromkeys(_spellings(name.lower())) if name else {}
    return next((price for spelling in spellings for price in prices if re.match(price.pattern, spelling)), None)


def _spellings(name: str) -> Iterator[str]:
    """From the most exact to the least: proxies put a provider in front, and snapshots put a date behind."""
    for spelling in (name, name.rpartition("/")[2]):
        yield spelling
        yield _DATE.sub(r"-\1-\2-\3", spelling)
        yield _DATE.sub("", spelling)
