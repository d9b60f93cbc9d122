"""Cost, tokens and time, pooled over attempts. What is missing is left out, never taken as zero."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import fsum, inf, isfinite

from proctor_api.evidence.metering import MODELS_KEPT
from proctor_api.ledger.records import CostParts, Measurements, Usage
from proctor_api.results.figures import Efficiency, Mean, Spend
from proctor_scorer.attempts import Attempt, Try


def efficiency_of(scored: Sequence[tuple[Try, float]]) -> Efficiency:
    """From each attempt's deciding try and its score."""
    usages = [deciding.seen.usage for deciding, _ in scored]
    timings = [deciding.seen.timing for deciding, _ in scored]
    return Efficiency(
        cost_usd=_mean(usage.cost_usd for usage in usages),
        agent_seconds=_mean(timing.agent_seconds for timing in timings),
        task_seconds=_mean(timing.task_seconds for timing in timings),
        setup_seconds=_mean(timing.setup_seconds for timing in timings),
        provider_wait_seconds=_mean(timing.provider_wait_seconds for timing in timings),
        input_tokens=_mean(usage.input_tokens for usage in usages),
        cache_read_tokens=_mean(usage.cache_read_tokens for usage in usages),
        cache_write_tokens=_mean(usage.cache_write_tokens for usage in usages),
        reasoning_tokens=_mean(usage.reasoning_tokens for usage in usages),
        output_tokens=_mean(usage.output_tokens for usage in usages),
        cache_hit_rate=_ratio((usage.cache_read_tokens, _prompt_tokens(usage)) for usage in usages),
        cost_per_solved_task_usd=_ratio((deciding.seen.usage.cost_usd, score) for deciding, score in scored),
    )


def discarded_tries(attempts: Sequence[Attempt], unfinished: Sequence[Attempt]) -> list[Try]:
    cut_short = [attempt.deciding for attempt in unfinished if attempt.deciding.location]
    return [try_ for attempt in (*attempts, *unfinished) for try_ in attempt.discarded] + cut_short


def spend_of(attempts: Sequence[Attempt], unfinished: Sequence[Attempt] = ()) -> Spend:
    deciding, discarded = [attempt.deciding for attempt in attempts], discarded_tries(attempts, unfinished)
    reviews = [try_ for attempt in attempts for try_ in attempt.reviews]
    regrades = [try_ for attempt in attempts for try_ in attempt.regrades]
    reused = [try_ for try_ in (*deciding, *reviews, *regrades) if try_.origin]
    deciding, reviews, regrades = ([try_ for try_ in own if not try_.origin] for own in (deciding, reviews, regrades))
    return Spend(
        reused_usd=_total(map(_spent, reused)),
        total_usd=_total(map(_spent, [*deciding, *discarded, *reviews, *regrades])),
        attempts_usd=_total(map(_cost, deciding)),
        discarded_tries_usd=_total(map(_cost, discarded)),
        verifier_usd=_total(map(_verifier_cost, deciding + discarded)),
        tries_without_cost=[*map(_cost, deciding + discarded)].count(None),
        review_usd=_total(map(_spent, reviews)),
        regrade_usd=_total(map(_spent, regrades)),
        reviews_without_cost=[*map(_cost, reviews)].count(None),
    )


def cost_parts_of(attempts: Sequence[Attempt]) -> CostParts | None:
    parts = [part for attempt in attempts if (part := _cost_parts(attempt.deciding.seen))]
    sums = {name: fsum(getattr(part, name) for part in parts) for name in CostParts.model_fields}
    return CostParts(**sums) if parts else None


def _cost_parts(seen: Measurements) -> CostParts | None:
    cost = seen.usage.cost_usd
    if cost is None:
        return None
    return (
        (seen.cost_parts or CostParts(listed_usd=cost))
        if seen.usage_source == "Gateway"
        else CostParts(reported_usd=cost)
    )


def served_models_of(attempts: Iterable[Attempt]) -> dict[str, int]:
    """How many attempts each answered in, the commonest first."""
    names = sorted(name for attempt in attempts for name in attempt.deciding.seen.served_models)
    return dict(Counter(names).most_common(MODELS_KEPT))


def _cost(try_: Try) -> float | None:
    return try_.seen.usage.cost_usd


def _verifier_cost(try_: Try) -> float | None:
    return try_.seen.verifier_usage.cost_usd if try_.seen.verifier_usage else None


def _spent(try_: Try) -> float | None:
    # One unpriced request makes a try's cost missing, but what its other requests cost was still spent.
    costs = _total([try_.seen.usage.cost_usd, _verifier_cost(try_)])
    known = round((try_.seen.spend_usd or 0) - (try_.seen.stand_in_usd or 0), 12)
    return max(costs or 0, known) if known > 0 else costs


def _prompt_tokens(usage: Usage) -> int | None:
    if usage.input_tokens is None or usage.cache_read_tokens is None:
        return None
    # Where cache writes are not split out, they are part of the input.
    return usage.input_tokens + usage.cache_read_tokens + (usage.cache_write_tokens or 0)


def _mean(values: Iterable[float | None]) -> Mean:
    known = [value for value in values if value is not None]
    return Mean(mean=fsum(known) / len(known) if known else None, attempts=len(known))


def _ratio(pairs: Iterable[tuple[float | None, float | None]]) -> Mean:
    known = [(above, below) for above, below in pairs if above is not None and below is not None]
    divisor = fsum(below for _, below in known)
    ratio = fsum(above for above, _ in known) / divisor if divisor else inf
    # A reward next to 0 overflows it, and is as little to divide by as 0 itself.
    return Mean(mean=ratio if isfinite(ratio) else None, attempts=len(known))


def _total(costs: Iterable[float | None]) -> float | None:
    known = [cost for cost in costs if cost is not None]
    return fsum(known) if known else None
