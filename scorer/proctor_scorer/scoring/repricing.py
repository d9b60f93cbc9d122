"""Prices the same attempts again, request by request."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date
from math import fsum
from typing import Literal, NamedTuple

from proctor_api.errors import ProctorError
from proctor_api.evidence import atif, metering
from proctor_api.evidence.trajectories import Trajectory, TrajectoryReader
from proctor_api.ledger.records import Usage
from proctor_api.plans.prices import ModelPrice, PriceTable, Rates, Tokens
from proctor_api.reading.loose_json import text_at
from proctor_api.resources.model import HelperPrice
from proctor_api.wording import counted, some_of
from proctor_scorer.attempts import Attempt, Benchmark, Try, Variant

_READERS = 16
_FIELDS = {metering.AGENT_ROUTE: "usage", metering.VERIFIER_ROUTE: "verifier_usage"}

type _Basis = Literal["requests", "totals", "recorded", "unknown"]
_NOTES: dict[_Basis, str] = {
    "requests": "The given prices were applied to {}, request by request.",
    "totals": "The given prices were applied to the token totals of {}, for want of single requests.",
    "recorded": "The recorded cost stands for {}, because the given prices name no model that was used.",
    "unknown": "The cost of {} is missing, because a price or a count of tokens is.",
}


class _Priced(NamedTuple):
    try_: Try
    basis: _Basis
    models: set[str]
    cache_as_input: bool = False  # the cache has its own price, and its tokens were not counted apart


def at_prices(variants: Sequence[Variant], prices: Sequence[HelperPrice]) -> list[Variant]:
    results = [_repriced(variant, prices) for variant in variants]
    idle = [price.model for price in prices if not any(_is_used(price, variant, models) for variant, models in results)]
    if len(idle) == len(prices):
        used = {model for _, models in results for model in models}
        choices = f"Name one of: {some_of(used)}." if used else "They name no model, so leave out --prices."
        raise ProctorError(f"The prices are for no model that these attempts used. {choices}")
    notes = [f"These prices are for no model that was used: {some_of(idle)}."] if idle else []
    return [replace(variant, notes=[*variant.notes, *notes]) for variant, _ in results]


def _is_used(price: HelperPrice, variant: Variant, models: set[str]) -> bool:
    buyers = [variant, *(_as_judge(variant, benchmark) for benchmark in variant.benchmarks if benchmark.judge)]
    return any(any(map(_table([price], buyer).has_price, models)) for buyer in buyers)


def _table(prices: Sequence[HelperPrice], variant: Variant) -> PriceTable:
    """Requests carry a model's name without its provider, and two providers may sell one model at two prices."""
    own = f"/{variant.model or ''}".lower()
    first, last = [], []
    for price in prices:
        if bare := price.model.lower().partition("/")[2]:
            if own.endswith(f"/{price.model.lower()}"):
                first.append(ModelPrice.override(bare, price))
            elif own == f"/{bare}" or not own.endswith(f"/{bare}"):
                last.append(ModelPrice.override(bare, price))
    exact = [ModelPrice.override(price.model, price) for price in prices]
    return PriceTable(source="given", as_of=date.min, overrides=[*first, *exact, *last])


def _repriced(variant: Variant, prices: Sequence[HelperPrice]) -> tuple[Variant, set[str]]:
    given = _table(prices, variant)
    # A judge has a model, and so a provider and frozen prices, of its own.
    judges = {benchmark.name: _as_judge(variant, benchmark) for benchmark in variant.benchmarks}
    tables = {name: _table(prices, judge) for name, judge in judges.items()}

    def price_all(attempt: Attempt) -> list[_Priced]:
        own = [_price(variant, try_, given) for try_ in (attempt.deciding, *attempt.discarded, *attempt.regrades)]
        return own + [_price(judges[attempt.benchmark], try_, tables[attempt.benchmark]) for try_ in attempt.reviews]

    everything = [*variant.attempts, *variant.unfinished]
    with ThreadPoolExecutor(_READERS) as pool:
        priced = list(pool.map(price_all, everything))
    attempts = list(map(_with_tries, everything, priced))
    models = {model for tries in priced for item in tries for model in item.models}
    finished = len(variant.attempts)
    priced = priced[:finished]
    bases = Counter(tries[0].basis for tries in priced if tries[0].try_.seen.usage != Usage())
    notes = [note.format(counted(bases[basis], "attempt")) for basis, note in _NOTES.items() if bases[basis]]
    if blurred := sum(tries[0].cache_as_input for tries in priced):
        notes.append(
            f"The cost of {counted(blurred, 'attempt')} is only an estimate: "
            "cache reads or writes were not counted apart, and were priced as input."
        )
    if replaced := sum(_stated(old) > _stated(new) for old, new in zip(variant.attempts, attempts, strict=False)):
        notes.append(f"In {counted(replaced, 'attempt')}, they replace costs that the provider had stated.")
    if bases["unknown"] and (unpriced := [model for model in models if not given.has_price(model)]):
        notes.append(f"No price was given for {some_of(unpriced)}.")
    notes = [*variant.notes, *notes]
    return replace(variant, attempts=attempts[:finished], unfinished=attempts[finished:], notes=notes), models


def _stated(attempt: Attempt) -> float:
    parts = attempt.deciding.seen.cost_parts
    return parts.stated_usd if parts else 0


def _as_judge(variant: Variant, benchmark: Benchmark) -> Variant:
    judge = benchmark.judge
    model = judge.spec.model.name if judge and judge.spec.model else None
    return replace(variant, model=model, prices=judge.prices if judge else None)


def _with_tries(attempt: Attempt, priced: Sequence[_Priced]) -> Attempt:
    tries = (item.try_ for item in priced)
    deciding = next(tries)
    discarded, regrades = ([next(tries) for _ in part] for part in (attempt.discarded, attempt.regrades))
    return replace(attempt, deciding=deciding, discarded=discarded, regrades=regrades, reviews=list(tries))


def _price(variant: Variant, try_: Try, given: PriceTable) -> _Priced:
    if not try_.location:
        return _Priced(try_, "recorded", set())
    where = f"{try_.location}/{metering.LOG_NAME}"
    log = metering.read_log(variant.read(where) or b"", where) if variant.sources[0].run else []
    models = {name for line in log for name in _models_of(line)}
    priced = _from_log(try_, log, given, variant.prices) if any(map(given.has_price, models)) else try_
    if any(line.route == metering.AGENT_ROUTE for line in log):
        own = {name for line in log if line.route == metering.AGENT_ROUTE for name in _models_of(line)}
        if not any(map(given.has_price, own)):
            return _Priced(priced, "recorded", models)
        return _Priced(priced, "unknown" if priced.seen.usage.cost_usd is None else "requests", models)
    result = _from_trajectory(variant, priced, given)
    return result._replace(models=result.models | models)


def _models_of(line: metering.Exchange) -> Iterator[str]:
    yield from filter(None, (line.requested_model, line.served_model, *(part.model for part in line.parts)))


def _from_log(try_: Try, log: Sequence[metering.Exchange], given: PriceTable, frozen: PriceTable | None) -> Try:
    # A request for several models may need the run's own prices for some of them.
    table = frozen.model_copy(update={"overrides": given.overrides + frozen.overrides}) if frozen else given
    lines = [
        line.priced(table, takes_statement=False) if any(map(given.has_price, _models_of(line))) else line
        for line in log
    ]
    for route, field in _FIELDS.items():
        if any(line.route == route for line in lines):
            try_ = _with_cost(try_, metering.usage_of(lines, route).cost_usd, field)
    spend = {
        "spend_usd": metering.known_spend(lines),
        "stand_in_usd": None,
        "cost_parts": metering.cost_parts_of(lines),
    }
    return replace(try_, seen=try_.seen.model_copy(update=spend))


def _from_trajectory(variant: Variant, try_: Try, given: PriceTable) -> _Priced:
    trajectory = TrajectoryReader(lambda name: variant.read(f"{try_.location}/{name}")).read()
    main = variant.model or text_at(trajectory.document, "agent", "model_name")
    requests = [*_requests(trajectory, main)]
    models = {model for model, _ in requests if model} or {main} - {""}
    if not any(map(given.has_price, models)):
        return _Priced(try_, "recorded", models)
    total = _tokens(try_.seen.usage, sum(tokens.long_cache_write or 0 for _, tokens in requests))
    costs: list[float | None] = [None]
    basis: _Basis = "requests"
    if total and requests and _sizes([tokens for _, tokens in requests]) == _sizes([total]):
        costs = [given.cost_of(tokens, model) for model, tokens in requests]
    elif total and len(models) == 1 and _is_flat(given.rates_of(min(models)), total):
        costs, basis = [given.cost_of(total, min(models))], "totals"
    cost = None if None in costs else fsum(cost or 0 for cost in costs)
    if total is None or cost is None:
        return _Priced(_with_cost(try_, None), "unknown", models)
    tiers = [rates for model in models for rates in given.rates_of(model)]
    return _Priced(_with_cost(try_, cost), basis, models, any(_hides_cache(rates, total) for rates in tiers))


def _hides_cache(rates: Rates, total: Tokens) -> bool:
    pairs = ((total.cache_read, rates.cache_read), (total.cache_write, rates.cache_write))
    return any(count is None and rate not in (None, rates.input) for count, rate in pairs)


def _requests(trajectory: Trajectory, main: str) -> Iterator[tuple[str, Tokens]]:
    default = text_at(trajectory.document, "agent", "model_name")
    for request in atif.requests_of(trajectory):
        if tokens := _tokens(request.usage, request.long_cache_writes):
            yield main if request.model == default else request.model or main, tokens


def _tokens(usage: Usage, long_writes: int) -> Tokens | None:
    if usage.input_tokens is None or usage.output_tokens is None:
        return None
    return Tokens(
        input=usage.input_tokens,
        cache_read=usage.cache_read_tokens,
        cache_write=usage.cache_write_tokens,
        reasoning=usage.reasoning_tokens,
        output=usage.output_tokens,
        long_cache_write=max(0, min(long_writes, usage.cache_write_tokens or 0)),
    )


def _sizes(requests: Sequence[Tokens]) -> list[int]:
    total = metering.total_tokens(requests)
    return [total.input, total.cache_read or 0, total.cache_write or 0, total.output + (total.reasoning or 0)]


def _is_flat(tiers: Sequence[Rates], total: Tokens) -> bool:
    """Whether no request can have reached a long-context rate. Summed tokens must never be given one."""
    return all(total.prompt <= rates.above_tokens for rates in tiers[1:])


def _with_cost(try_: Try, cost_usd: float | None, field: str = "usage") -> Try:
    usage = (getattr(try_.seen, field) or Usage()).model_copy(update={"cost_usd": cost_usd})
    return replace(try_, seen=try_.seen.model_copy(update={field: usage, "spend_usd": None}))
