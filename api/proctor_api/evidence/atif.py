"""Reads tokens and cost from an ATIF trajectory, which an agent wrote and which may hold anything."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from proctor_api.ledger.records import Usage
from proctor_api.reading.loose_json import Json, object_at, objects_at

TRAJECTORY = "agent/trajectory.json"  # within a trial's folder

# ATIF has no field for these two counts, so each of Harbor's adapters has its own name for them under `extra`.
_CACHE_WRITE_NAMES = ("cache_creation_input_tokens", "cache_write_input_tokens", "cache_write_tokens")
_REASONING_NAMES = ("reasoning_output_tokens", "reasoning_tokens", "thoughts_tokens")
# Most adapters count them within the prompt and the completion. These count them on top.
_CACHE_WRITES_ON_TOP = ("mimo", "openclaw", "opencode", "rovodev-cli")
_REASONING_ON_TOP = ("mimo", "opencode", "qwen-coder")
# Beyond this a float holds no exact count, and sums could overflow.
_LARGEST = 2**53


class Totals(NamedTuple):
    """Usage as Harbor counts it: the prompt includes the cached tokens."""

    prompt: int | None = None
    cached: int | None = None
    completion: int | None = None
    cost_usd: float | None = None

    @classmethod
    def of(cls, prompt: object, cached: object, completion: object, cost_usd: object) -> "Totals":
        counts = [_count(prompt), _count(cached), _count(completion)]
        # Adapters write 0 where they measured nothing, and where they knew no price.
        prompt_count, cached_count, completion_count = counts if any(counts) else (None, None, None)
        return cls(prompt_count or None, cached_count, completion_count, _amount(cost_usd) or None)


def has_agent_step(trajectory: object) -> bool:
    return any(step.get("source") == "agent" for step in objects_at(trajectory, "steps"))


def usage_of(trajectory: object, known: Totals | None = None) -> Usage:
    """The five token counts, which do not overlap, and the cost. What cannot be read is missing.

    Each of the totals in `known` takes the place of the trajectory's own, unless it is 0.
    """
    root = object_at(trajectory)
    final = object_at(root, "final_metrics")
    steps = _step_metrics(root)
    stated = Totals.of(
        *(final.get(f"total_{name}") for name in ("prompt_tokens", "cached_tokens", "completion_tokens", "cost_usd"))
    )
    prompt, cached, completion, cost_usd = (
        # A 0 beside a count is an adapter's default, not a measurement.
        next(filter(None, choices), 0 if 0 in choices else None)
        for choices in zip(known or Totals(), stated, _summed(steps), strict=True)
    )
    totals = Totals.of(prompt, cached, completion, cost_usd)
    agent = object_at(root, "agent").get("name")
    cache_write = None if totals.prompt is None else _extra_count(final, steps, _CACHE_WRITE_NAMES)
    reasoning = None if totals.completion is None else _extra_count(final, steps, _REASONING_NAMES)
    uncached = _without(totals.prompt, totals.cached, on_top=False)
    return Usage(
        cost_usd=totals.cost_usd,
        input_tokens=_without(uncached, cache_write, on_top=agent in _CACHE_WRITES_ON_TOP),
        cache_read_tokens=totals.cached,
        cache_write_tokens=cache_write,
        reasoning_tokens=reasoning,
        output_tokens=_without(totals.completion, reasoning, on_top=agent in _REASONING_ON_TOP),
    )


def _without(whole: int | None, part: int | None, on_top: bool) -> int | None:
    # A part that exceeds the whole was never in it: older Harbors left cache writes out of Claude Code's prompt.
    if whole is None or part is None or on_top or part > whole:
        return whole
    return whole - part


def _step_metrics(root: Json) -> list[Json]:
    # A copied step belongs to an earlier session, which paid for it.
    own = [step for step in objects_at(root, "steps") if not step.get("is_copied_context")]
    return [metrics for step in own if (metrics := object_at(step, "metrics"))]


def _summed(steps: Sequence[Json]) -> Totals:
    costs = [_amount(step.get("cost_usd")) for step in steps if step.get("prompt_tokens") or step.get("cost_usd")]
    prompt, cached, completion = (
        _sum([step.get(name) for step in steps]) for name in ("prompt_tokens", "cached_tokens", "completion_tokens")
    )
    # The cost of some requests is not the cost of all.
    return Totals.of(prompt, cached, completion, None if None in costs else math.fsum(cost or 0 for cost in costs))


def _extra_count(final: Json, steps: Sequence[Json], names: Sequence[str]) -> int | None:
    extra = object_at(final, "extra")
    stated = [_count(extra.get(prefix + name)) for name in names for prefix in ("total_", "")]
    summed = [_sum([object_at(step, "extra").get(name) for step in steps]) for name in names]
    return next((count for count in stated + summed if count is not None), None)


def _sum(values: Sequence[object]) -> int | None:
    """Adapters leave out a step's count where it is 0. One that is there but is no count spoils the sum."""
    counts = [_count(value) for value in values if value is not None]
    return None if not counts or None in counts else _count(sum(count or 0 for count in counts))


def _amount(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if 0 <= value < _LARGEST else None


def _count(value: object) -> int | None:
    amount = _amount(value)
    return int(amount) if amount is not None and amount.is_integer() else None
