"""Freezes a provider's list prices and a model's overrides. Only Jobs import this: genai-prices is slow to load."""

import re
from datetime import datetime, time
from decimal import Decimal
from importlib.metadata import version

from genai_prices import types
from genai_prices.data import providers
from genai_prices.data_snapshot import find_provider_by_id

from proctor_api.plans.prices import FILE_SEARCH, WEB_SEARCH, ModelPrice, PriceTable, Rates
from proctor_api.resources.model import ModelSpec

_RATE_NAMES = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cache_read": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
    "long_cache_write": "cache_write_1h_mtok",
    "reasoning": "output_reasoning_mtok",
}
_FEE_NAMES = {WEB_SEARCH: "web_searches_kcount", FILE_SEARCH: "storage_searches_kcount"}
# The names that Harbor and LiteLLM use, where genai-prices has others.
_PROVIDER_IDS = {"bedrock": "aws", "fireworks_ai": "fireworks", "moonshot": "moonshotai", "together_ai": "together"}


def freeze_prices(model: ModelSpec, now: datetime) -> PriceTable:
    """All models of the provider are in the table, since an agent may call any of them as a helper."""
    own = [(model.model_id, model.price)] if model.price else []
    overrides = [*own, *((price.model, price) for price in model.helper_prices)]
    return PriceTable(
        source=f"genai-prices {version('genai-prices')}",
        as_of=now.date(),
        overrides=[ModelPrice.override(name, price) for name, price in overrides],
        listed=[_listed(info, now) for info in _models_of(model.provider)],
    )


def _models_of(name: str) -> list[types.ModelInfo]:
    provider = find_provider_by_id(providers, _PROVIDER_IDS.get(name, name))
    if provider is None:
        return []
    resold = [find_provider_by_id(providers, other) for other in provider.fallback_model_providers or []]
    return [info for seller in (provider, *resold) if seller for info in seller.models]


def _listed(info: types.ModelInfo, now: datetime) -> ModelPrice:
    # Where the price varies by the hour, a score must not depend on when the run began: the dearest hour counts.
    hours = [datetime.combine(now.date(), time(hour), now.tzinfo) for hour in range(24)]
    moment = max(hours, key=lambda hour: _rate(info.get_prices(hour).output_mtok, 0) or 0)
    service_tiers = {
        tier: _rates(info.get_prices(moment, variant.when))
        for variant in info.price_variants or []
        if len(variant.when) == 1 and (tier := variant.when.get("service_tier") or variant.when.get("speed"))
        if tier != "default" and (variant.constraint is None or variant.constraint.active(moment))
    }
    price = info.get_prices(moment)
    fees = {tool: fee for tool, name in _FEE_NAMES.items() if (fee := _rate(getattr(price, name), 0)) is not None}
    return ModelPrice(
        model=info.id, pattern=_pattern(info.match), rates=_rates(price), service_tiers=service_tiers, tool_fees=fees
    )


def _rates(price: types.ModelPrice) -> list[Rates]:
    given = {ours: getattr(price, theirs) for ours, theirs in _RATE_NAMES.items()}
    # An entry with no rates may be a free model or an unpriced one, and only the user can tell.
    if given["input"] is None or given["output"] is None:
        return []
    starts = {tier.start for rate in given.values() if isinstance(rate, types.TieredPrices) for tier in rate.tiers}
    return [
        Rates.model_validate({"above_tokens": start} | {name: _rate(rate, start) for name, rate in given.items()})
        for start in sorted({0, *starts})
    ]


def _rate(rate: Decimal | types.TieredPrices | None, above_tokens: int) -> float | None:
    if isinstance(rate, types.TieredPrices):
        return float([rate.base, *(tier.price for tier in rate.tiers if tier.start <= above_tokens)][-1])
    return None if rate is None else float(rate)


def _pattern(clause: types.MatchLogic) -> str:
    match clause:
        case types.ClauseEquals():
            return re.escape(clause.equals.lower()) + "$"
        case types.ClauseStartsWith():
            return re.escape(clause.starts_with.lower())
        case types.ClauseEndsWith():
            return f".*{re.escape(clause.ends_with.lower())}$"
        case types.ClauseContains():
            return f".*{re.escape(clause.contains.lower())}"
        case types.ClauseRegex():
            return f".*?(?:{clause.regex})"
        case types.ClauseOr():
            return "|".join(_pattern(option) for option in clause.or_)
        case types.ClauseAnd():
            return "".join(f"(?={_pattern(part)})" for part in clause.and_)
