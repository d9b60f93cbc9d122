"""Gives the variants of several sources names that differ."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from proctor_api.reading.loose_json import object_at
from proctor_scorer.attempts import Variant

_SETTINGS_LIMIT = 60


def distinctly_named(variants: Sequence[Variant]) -> list[Variant]:
    """Where names clash, adds the first thing that tells their variants apart."""
    named = list(variants)
    marks: tuple[Callable[[Variant, Sequence[Variant]], str], ...] = (_settings, _digest, _source, _run_uid, _position)
    for mark in marks:
        namesakes: dict[str, list[Variant]] = defaultdict(list)
        for variant in named:
            namesakes[variant.name].append(variant)
        suffixes = {id(variant): mark(variant, group) for group in namesakes.values() for variant in group}
        telling = {name for name, group in namesakes.items() if len({suffixes[id(item)] for item in group}) > 1}
        named = [replace(item, name=item.name + suffixes[id(item)]) if item.name in telling else item for item in named]
    return named


def _settings(variant: Variant, namesakes: Sequence[Variant]) -> str:
    """The options of a Harbor job's agent, such as its effort, that not all of them share."""
    own = object_at(variant.settings, "kwargs")
    text = "".join(
        f",{name}={value if isinstance(value, str) else json.dumps(value)}"
        for name, value in own.items()
        if any(object_at(other.settings, "kwargs").get(name) != value for other in namesakes)
    )
    return text if len(text) <= _SETTINGS_LIMIT else ""


def _digest(variant: Variant, namesakes: Sequence[Variant]) -> str:
    return "" if variant.sources[0].run else f",{variant.digest[:8]}"


def _source(variant: Variant, namesakes: Sequence[Variant]) -> str:
    source = variant.sources[0]
    return f"@{source.run.id.name if source.run else source.name}"


def _run_uid(variant: Variant, namesakes: Sequence[Variant]) -> str:
    run = variant.sources[0].run
    return f"@{run.id.uid[:8]}" if run else ""


def _position(variant: Variant, namesakes: Sequence[Variant]) -> str:
    return f"@{[id(other) for other in namesakes].index(id(variant)) + 1}"
