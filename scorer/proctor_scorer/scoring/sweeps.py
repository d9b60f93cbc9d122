"""Groups a run's variants by what was varied, where they hold every combination of some values once."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import prod
from typing import Any

from proctor_api.results.document import SweepAxis, SweepGroup
from proctor_api.results.figures import Estimate
from proctor_scorer.scoring.efficiency import efficiency_of
from proctor_scorer.scoring.intervals import mean, score_interval
from proctor_scorer.scoring.pairing import ran_the_same, shared_tasks, strata_of
from proctor_scorer.scoring.scores import Scored

_UNSET = "default"
# Two agents or two commands side by side are a plain comparison.
_AGENT_ITSELF = ("agent", "command", "image", "importPath")


def sweep_of(variants: Sequence[Scored]) -> list[SweepAxis]:
    """The values come in the order of their first variant."""
    sources = {source.name: source for scored in variants for source in scored.variant.sources}
    if [source.kind for source in sources.values()] != ["Run"]:
        return []
    axes = _axes([dict(_fields(scored.variant.settings)) for scored in variants])
    combinations = set(zip(*axes.values(), strict=True))
    is_grid = len(variants) == len(combinations) == prod(len(set(values)) for values in axes.values())
    if not is_grid or (len(axes) == 1 and any(len(names) > 1 or names[0] in _AGENT_ITSELF for names in axes)):
        return []
    return [
        SweepAxis(
            varied=" and ".join(names),
            groups=[
                _group(value, [scored for scored, own in zip(variants, values, strict=True) if own == value])
                for value in dict.fromkeys(values)
            ],
        )
        for names, values in axes.items()
    ]


def _fields(spec: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """By the names that `--sweep` takes. A model's address, key and price go with its name."""
    agent = dict(spec.get("agent", {}))
    yield "agent", agent.pop("name", None)
    yield "model", spec.get("model", {}).get("name")
    yield from agent.pop("settings", {}).items()
    yield from agent.items()
    yield from ((f"env.{name}", value) for name, value in spec.get("env", {}).items())
    yield from (item for item in spec.items() if item[0] not in ("agent", "model", "env", "maxConcurrency"))


def _axes(variants: Sequence[Mapping[str, Any]]) -> dict[tuple[str, ...], list[str]]:
    """Each variant's value on each. Fields that always change together are one axis."""
    together: dict[tuple[int, ...], dict[str, list[str]]] = defaultdict(dict)
    for name in dict.fromkeys(name for fields in variants for name in fields):
        values = [_spelled(fields.get(name)) for fields in variants]
        if len(set(values)) > 1:
            together[tuple(map(values.index, values))][name] = values
    return {tuple(fields): [*map(", ".join, zip(*fields.values(), strict=True))] for fields in together.values()}


def _spelled(value: object) -> str:
    return _UNSET if value is None else value if isinstance(value, str) else json.dumps(value, sort_keys=True)


def _group(value: str, members: Sequence[Scored]) -> SweepGroup:
    is_estimate = any(scored.variant.stop for scored in members) or not ran_the_same(members)
    tasks = {key: mean([scored.task_scores[key] for scored in members]) for key in shared_tasks(members)}
    attempts = [(attempt.deciding, verdict.score) for scored in members for attempt, verdict in scored.verdicts]
    return SweepGroup(
        value=value,
        variants=[scored.variant.name for scored in members],
        score=_mean_of_estimates(members) if is_estimate else score_interval(strata_of(tasks, members)),
        is_estimate=is_estimate,
        cost_usd=efficiency_of(attempts).cost_usd,
    )


def _mean_of_estimates(members: Sequence[Scored]) -> Estimate:
    """They ran different tasks, so there is no interval."""
    values = [scored.index().value for scored in members]
    return Estimate(value=None if None in values else mean([value or 0 for value in values]))
