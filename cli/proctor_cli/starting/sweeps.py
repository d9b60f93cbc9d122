"""Turns `--sweep FIELD=A,B` into a variant for each combination of the values."""

import copy
import json
import re
from collections.abc import Iterator, Sequence
from itertools import product
from math import prod

from pydantic import ValidationError

from proctor_api.clients.kube import Json
from proctor_api.errors import ProctorError, describe_invalid
from proctor_api.resources.run import VARIANT_LIMIT
from proctor_api.resources.variant import AgentVariantSpec
from proctor_cli.starting.objects import manifest, name_of, slug

type Sweep = dict[str, list[str]]

_MODEL = "model"
_NUMBER_OR_FLAG = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?|true|false")
_EXAMPLE = "Write FIELD=A,B, such as reasoning_effort=low,high."


def sweep_of(options: Sequence[str]) -> Sweep:
    sweep: Sweep = {}
    for option in options:
        field, _, listed = (part.strip() for part in option.partition("="))
        values = [value.strip() for value in listed.split(",")]
        if not re.fullmatch(r"(env\.)?\w+", field) or not all(values):
            raise ProctorError(f"--sweep {option} lacks a field or a value. {_EXAMPLE}")
        known = sweep.setdefault(field, [])
        known += values
    for field, values in sweep.items():
        if len({slug(value) for value in values}) < len(values):
            raise ProctorError(f"--sweep {field}: two of {', '.join(values)} would give the same name. Keep one.")
    # The model comes first in names, whatever the order of the options.
    return dict(sorted(sweep.items(), key=lambda item: item[0] != _MODEL))


def agent_options(options: Sequence[str], sweep: Sweep) -> list[str]:
    """`--agent` once for each model, since each provider has its own key and address."""
    if _MODEL not in sweep:
        return list(options)
    if named := [option for option in options if ":" in option]:
        raise ProctorError(f"--agent {named[0]} names a model, and so does --sweep. Remove one.")
    return [f"{option}:{model}" for option in options for model in sweep[_MODEL]]


def swept(composed: Sequence[Json], named: Sequence[Json], sweep: Sweep, held: Sequence[Json] = ()) -> list[Json]:
    """`composed` is what the other options have made, whose variants have their models. `named` are further ones.

    `held` are those that the run has anyway. No variant is made that is the same as one of them, or as another.
    """
    without_model = {field: values for field, values in sweep.items() if field != _MODEL}
    bases = [(each, without_model) for each in composed if each["kind"] == "AgentVariant"]
    bases += [(each, sweep) for each in named]
    if (count := sum(prod(map(len, own.values())) for _, own in bases)) > VARIANT_LIMIT:
        raise ProctorError(f"--sweep makes {count:,} variants, and a run holds {VARIANT_LIMIT}. Give fewer values.")
    others = [each for each in composed if each["kind"] != "AgentVariant"]
    made: list[Json] = []
    specs = [AgentVariantSpec.model_validate(each["spec"]) for each in held]
    for variant in (variant for base, own in bases for variant in _variants(base, own)):
        if (spec := AgentVariantSpec.model_validate(variant["spec"])) not in specs:
            specs.append(spec)
            made.append(variant)
    return others + made


def _variants(base: Json, sweep: Sweep) -> Iterator[Json]:
    for values in product(*sweep.values()):
        spec, words = copy.deepcopy(base["spec"]), [_stem(base, sweep)]
        for field, value in zip(sweep, values, strict=True):
            _set(spec, field, value, name_of(base))
            words.append(_words_for(field, value))
        try:
            AgentVariantSpec.model_validate(spec)
        except ValidationError as error:
            raise ProctorError(f"--sweep on {name_of(base)}: {'; '.join(describe_invalid(error))}.") from None
        yield manifest("AgentVariant", slug(" ".join(words)), spec)


def _words_for(field: str, value: str) -> str:
    # A bare number or flag would not say what it is.
    return f"{field.removeprefix('env.')} {value}" if _NUMBER_OR_FLAG.fullmatch(value) else value


def _stem(base: Json, sweep: Sweep) -> str:
    """Its name without the values that are replaced, or codex-low would become codex-low-high."""
    spec, stem = base["spec"], name_of(base)
    values = spec["agent"].get("settings", {}) | {f"env.{name}": value for name, value in spec.get("env", {}).items()}
    values |= {"version": spec["agent"].get("version"), "maxCostUsd": spec.get("maxCostUsd")}
    values |= {_MODEL: spec.get(_MODEL, {}).get("name", "").partition("/")[2]}
    for field in (field for field in sweep if values.get(field) not in (None, "")):
        old = values[field] if isinstance(values[field], str) else json.dumps(values[field])
        stem = re.sub(rf"-{slug(_words_for(field, old))}(?=-|$)", "", stem, count=1)
    return stem


def _set(spec: Json, field: str, value: str, base: str) -> None:
    typed = json.loads(value) if _NUMBER_OR_FLAG.fullmatch(value) else value
    if field == _MODEL:
        spec[_MODEL] = _other_model(spec.get(_MODEL), value, base)
    elif field == "version":
        spec["agent"]["version"] = value
    elif field == "maxCostUsd":
        spec[field] = typed
    elif field.startswith("env."):
        spec.setdefault("env", {})[field.removeprefix("env.")] = value
    else:
        spec["agent"].setdefault("settings", {})[field] = typed


def _other_model(model: Json | None, name: str, base: str) -> Json:
    start = f"--sweep model={name}: AgentVariant {base}"
    if model is None:
        raise ProctorError(f"{start} has no model. Give it one, or use --agent.")
    provider = model["name"].partition("/")[0]
    name = name if "/" in name else f"{provider}/{name}"
    if not name.startswith(f"{provider}/"):
        raise ProctorError(f"{start} has the key and address of {provider}. Write {provider}/MODEL, or use --agent.")
    if "price" in model and name != model["name"]:
        raise ProctorError(f"{start} states the price of {model['name']}. Give each model's in helperPrices instead.")
    return model | {"name": name}
