"""Reads tokens and cost from an ATIF trajectory, which an agent wrote and which may hold anything."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from proctor_api.evidence.trajectories import Trajectory
from proctor_api.ledger.records import Usage
from proctor_api.reading.loose_json import Json, object_at, text_at, value_at

_COUNTS = ("prompt_tokens", "cached_tokens", "completion_tokens")
# ATIF has no field for these two counts, so each of Harbor's adapters has its own name for them under `extra`.
_CACHE_WRITE_NAMES = ("cache_creation_input_tokens", "cache_write_input_tokens", "cache_write_tokens")
_REASONING_NAMES = ("reasoning_output_tokens", "reasoning_tokens", "thoughts_tokens")
# Most adapters count them within the prompt and the completion. These count them on top.
_CACHE_WRITES_ON_TOP = ("mimo", "openclaw", "opencode", "rovodev-cli")
_REASONING_ON_TOP = ("mimo", "opencode", "qwen-coder")
# Beyond this a float holds no exact count, and sums could overflow.
_LARGEST = 2**53
# Adapters round their totals.
_NEARLY = 1 - 1e-4


class Totals(NamedTuple):
    """Usage as ATIF counts it: the prompt includes the cached tokens."""

    prompt: float | None = None
    cached: float | None = None
    completion: float | None = None
    cost_usd: float | None = None
    cache_write: float | None = None
    reasoning: float | None = None

    @classmethod
    def of(cls, prompt: object, cached: object, completion: object, cost_usd: object) -> Self:
        counts = [_count(prompt), _count(cached), _count(completion)]
        # Adapters write 0 where they measured nothing, and where they knew no price.
        prompt_count, cached_count, completion_count = counts if any(counts) else (None, None, None)
        return cls(prompt_count or None, cached_count, completion_count, _amount(cost_usd) or None)

    def otherwise(self, other: "Totals") -> "Totals":
        # A 0 beside a count is an adapter's default, not a measurement.
        pairs = zip(self, other, strict=True)
        return Totals(*(own or (own if theirs is None else theirs) for own, theirs in pairs))


class Request(NamedTuple):
    model: str  # empty if the trajectory names none
    usage: Usage
    long_cache_writes: int


def usage_of(trajectory: Trajectory, known: Totals | None = None) -> Usage:
    """The five token counts, which do not overlap, and the cost. What cannot be read is missing.

    Each of the totals in `known`, which are for the whole, takes the place of the trajectory's own unless it is 0.
    """
    repeats = _summed([step for part in trajectory.parts() for step in part.repeats])
    steps = [step for part in trajectory.parts() for step in part.steps]
    given = _without_repeats(known or Totals(), _summed(steps), repeats)
    return _split(given.otherwise(_whole(trajectory)), trajectory.agent, steps)


def requests_of(trajectory: Trajectory) -> Iterator[Request]:
    """The steps that used tokens, each once."""
    for part in trajectory.parts():
        for step in part.steps:
            usage = _split(_summed([step]), part.agent, [step])
            long_writes = value_at(step, "metrics", "extra", "cache_creation", "ephemeral_1h_input_tokens")
            if usage != Usage():
                model = text_at(step, "model_name") or text_at(part.document, "agent", "model_name")
                yield Request(model, usage, _count(long_writes) or 0)


def _whole(trajectory: Trajectory) -> Totals:
    """Adapters differ in whether a document's totals include its subagents and earlier documents. Its steps tell."""
    explained = _summed(trajectory.steps)
    stated = _without_repeats(_stated(trajectory.document), explained, _summed(trajectory.repeats))
    if trajectory.lacks_end or (trajectory.lacks_subagent and stated.prompt is None):
        return Totals()
    own = explained
    groups = [(_added([*map(_whole, trajectory.subagents)]), True)] if trajectory.subagents else []
    for part, is_subagent in groups + ([(_whole(trajectory.earlier), False)] if trajectory.earlier else []):
        explained = _added([explained, part]) if any(explained) else part
        has_tokens = own.prompt is not None and _covers(stated.prompt, explained.prompt or own.prompt)
        # By the specification a total cost includes the subagents'.
        has_cost = has_tokens or (is_subagent and _covers(stated.cost_usd, explained.cost_usd or part.cost_usd))
        more = _added([stated, part]) if any(stated) else stated
        stated = (stated if has_tokens else more)._replace(cost_usd=(stated if has_cost else more).cost_usd)
    return stated.otherwise(explained)


def _covers(total: float | None, part: float | None) -> bool:
    return total is not None and total >= (part or 0) * _NEARLY


def _without_repeats(totals: Totals, own: Totals, repeats: Totals) -> Totals:
    """Totals that were summed over all steps, repeats too, give way to the sum of the others."""
    if not repeats.prompt or not _covers(totals.prompt, (own.prompt or 0) + repeats.prompt):
        return totals
    triples = zip(totals, own, repeats, strict=True)
    return Totals(*(t - r if t and r and _covers(t, (o or 0) + r) else t for t, o, r in triples))


def _stated(document: Json) -> Totals:
    final = object_at(document, "final_metrics")
    cache_write, reasoning = (
        _first([_count(value_at(final, "extra", prefix + name)) for name in names for prefix in ("total_", "")])
        for names in (_CACHE_WRITE_NAMES, _REASONING_NAMES)
    )
    totals = Totals.of(*(final.get(f"total_{name}") for name in (*_COUNTS, "cost_usd")))
    return totals._replace(cache_write=cache_write, reasoning=reasoning)


def _summed(steps: Sequence[Json]) -> Totals:
    metrics = [found for step in steps if (found := object_at(step, "metrics"))]
    costs = [_amount(each.get("cost_usd")) for each in metrics if each.get("prompt_tokens") or each.get("cost_usd")]
    prompt, cached, completion = (_sum([each.get(name) for each in metrics]) for name in _COUNTS)
    cache_write, reasoning = (
        _first([_sum([value_at(each, "extra", name) for each in metrics]) for name in names])
        for names in (_CACHE_WRITE_NAMES, _REASONING_NAMES)
    )
    # The cost of some requests is not the cost of all.
    totals = Totals.of(prompt, cached, completion, None if None in costs else math.fsum(cost or 0 for cost in costs))
    return totals._replace(cache_write=cache_write, reasoning=reasoning)


def _added(parts: Sequence[Totals]) -> Totals:
    def total(name: str) -> float | None:
        known = [value for part in parts if (value := getattr(part, name)) is not None]
        # Where the others are not split out they lie within these, so a part that lacks them spoils no sum.
        is_spoilt = name in ("prompt", "completion", "cost_usd") and len(known) < len(parts)
        return None if is_spoilt or not known else _amount(math.fsum(known))

    return Totals(*map(total, Totals._fields))


def _split(totals: Totals, agent: str, steps: Sequence[Json]) -> Usage:
    measured = Totals.of(*totals[:4])
    prompt, cached, completion = map(_count, measured[:3])
    cache_write = None if prompt is None else _count(totals.cache_write)
    reasoning = None if completion is None else _count(totals.reasoning)
    # A part that exceeds the whole was never in it, and one step that shows this speaks for the adapter.
    each = [counts for counts in (totals, *(_summed([step]) for step in steps)) if counts.prompt]
    cached_on_top = any((counts.cached or 0) > (counts.prompt or 0) for counts in each)
    writes_on_top = agent in _CACHE_WRITES_ON_TOP or any(
        (counts.cache_write or 0) + (0 if cached_on_top else counts.cached or 0) > (counts.prompt or 0)
        for counts in each
    )
    return Usage(
        cost_usd=measured.cost_usd,
        input_tokens=_without(_without(prompt, cached, cached_on_top), cache_write, writes_on_top),
        cache_read_tokens=cached,
        cache_write_tokens=cache_write,
        reasoning_tokens=reasoning,
        output_tokens=_without(completion, reasoning, agent in _REASONING_ON_TOP),
    )


def _without(whole: int | None, part: int | None, on_top: bool) -> int | None:
    return whole if whole is None or part is None or on_top or part > whole else whole - part


def _first(counts: Sequence[int | None]) -> int | None:
    return next((count for count in counts if count is not None), None)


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
