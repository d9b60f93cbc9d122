"""Usage where there is no gateway: what the agent's trajectories say, at the variant's own price if that can be."""

import math
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Any

from proctor_api.errors import RefusedError
from proctor_api.evidence import atif
from proctor_api.evidence.trajectories import Trajectory, TrajectoryReader
from proctor_api.ledger.records import Measurements, Usage
from proctor_api.plans.prices import ModelPrice, PriceTable, Tokens
from proctor_api.reading.files import read_file
from proctor_api.reading.loose_json import text_at
from proctor_api.resources.model import ModelSpec, Price
from proctor_runner.pod.log_parsing import bounded_memory

# Where these are not split out they are a part of another count, so a step that lacks them spoils no sum.
_SPLIT_OUT = ("cache_read_tokens", "cache_write_tokens", "reasoning_tokens")


def with_reported_usage(seen: Measurements, trial_folder: Path, model: ModelSpec | None) -> Measurements:
    steps = sorted(trial_folder.glob("steps/*/"))
    reader = TrajectoryReader(lambda name: read_file(trial_folder / name))
    # Harbor moves the logs to a step's folder when the step ends, so those of one that was cut short are at the top.
    folders = [*(f"steps/{step.name}" for step in steps), ""]
    read = [found for folder in folders if (found := _read(reader, folder, model))]
    if not read:
        return seen
    usages = [usage for usage, _ in read]
    warnings = list(dict.fromkeys(warning for _, warning in read if warning))
    total = Usage(**{name: _sum(usages, name) for name in Usage.model_fields})
    if len(read) < len(steps):
        total = Usage()
        warnings.append(f"Usage is missing: only {len(read)} of {len(steps)} steps have a trajectory that gives it.")
    costs = [usage.cost_usd for usage in usages if usage.cost_usd is not None]
    return seen.model_copy(
        update={
            "usage": total,
            "usage_source": "Trajectory",
            "spend_usd": math.fsum(costs) if costs else None,
            "warnings": [*seen.warnings, *warnings],
        }
    )


def _sum(usages: Sequence[Usage], name: str) -> Any:
    known = [value for usage in usages if (value := getattr(usage, name)) is not None]
    return sum(known) if known and (name in _SPLIT_OUT or len(known) == len(usages)) else None


def _read(reader: TrajectoryReader, folder: str, model: ModelSpec | None) -> tuple[Usage, str | None] | None:
    """The usage, and a warning about its cost."""
    try:
        with bounded_memory():
            trajectory = reader.read(folder)
            usage = atif.usage_of(trajectory)
            if usage == Usage():
                return None
            return _priced(usage, trajectory, model, model.price) if model and model.price else (usage, None)
    except (RefusedError, ValueError, RecursionError, MemoryError):
        return None


def _priced(usage: Usage, trajectory: Trajectory, model: ModelSpec, price: Price) -> tuple[Usage, str | None]:
    def unused(reason: str) -> tuple[Usage, str]:
        return usage, f"model.price was not used, and any cost is the trajectory's own: {reason}."

    if price.long_context:
        return unused("long-context rates cannot be applied to a trajectory's totals")
    if usage.input_tokens is None or usage.output_tokens is None:
        return unused("the trajectory lacks token counts")
    # Adapters write the name with or without its providers.
    names = (model.name, model.model_id, model.name.rpartition("/")[2])
    table = PriceTable(source="model.price", as_of=date.min, overrides=[ModelPrice.override(n, price) for n in names])
    if other := next((name for name in _models_in(trajectory) if not table.has_price(name)), None):
        return unused(f"the trajectory also names the model {other[:100]!a}")
    long_writes = sum(request.long_cache_writes for request in atif.requests_of(trajectory))
    tokens = Tokens(
        input=usage.input_tokens,
        cache_read=usage.cache_read_tokens,
        cache_write=usage.cache_write_tokens,
        reasoning=usage.reasoning_tokens,
        output=usage.output_tokens,
        long_cache_write=min(long_writes, usage.cache_write_tokens or 0),
    )
    if (cost := table.cost_of(tokens, model.name)) is None:
        return unused("it has no longCacheWrite, and the agent made such writes")
    pairs = ((tokens.cache_read, price.cache_read), (tokens.cache_write, price.cache_write))
    warning = None
    if any(count is None and rate not in (None, price.input) for count, rate in pairs):
        warning = "Cost is an estimate: cache reads or writes were not counted apart, and were priced as input."
    return usage.model_copy(update={"cost_usd": cost}), warning


def _models_in(trajectory: Trajectory) -> Iterator[str]:
    names = [request.model for request in atif.requests_of(trajectory)]
    for part in trajectory.parts():
        names.append(text_at(part.document, "agent", "model_name"))
        # Not the steps with counts of 0, as which Claude Code writes its own notices, under a made-up model.
        names += [text_at(step, "model_name") for step in part.steps if not step.get("metrics")]
    return filter(None, names)
