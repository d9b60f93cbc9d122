"""The base of everything that users write, and the rules that span its fields."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from pydantic import ConfigDict, model_validator
from pydantic.alias_generators import to_camel

from proctor_api.base import Model


@dataclass(frozen=True)
class Rule:
    """One rule, in CEL for the API server and in Python for checks made without a cluster."""

    cel: str
    message: str
    holds: Callable[[Any], bool] | None  # None for a rule about an update, which only the API server sees
    field: str | None = None


def exactly_one_of(*fields: str) -> Rule:
    names = [to_camel(field) for field in fields]
    return Rule(
        cel=f"[{', '.join(f'has(self.{name})' for name in names)}].exists_one(given, given)",
        message=f"give exactly one of: {', '.join(names)}",
        holds=lambda spec: sum(getattr(spec, field) is not None for field in fields) == 1,
    )


def unchangeable(field: str, remedy: str) -> Rule:
    name = to_camel(field)
    return Rule(
        cel=f"has(self.{name}) ? has(oldSelf.{name}) && self.{name} == oldSelf.{name} : !has(oldSelf.{name})",
        message=f"cannot be changed: {remedy}",
        holds=None,
        field=name,
    )


class Spec(Model):
    model_config = ConfigDict(extra="forbid")

    rules: ClassVar[tuple[Rule, ...]] = ()

    @model_validator(mode="after")
    def _obey_rules(self) -> Self:
        broken = [rule.message for rule in self.rules if rule.holds and not rule.holds(self)]
        if broken:
            raise ValueError("; ".join(broken))
        return self


def keyed_by(*keys: str) -> dict[str, Any]:
    """Schema for a list whose entries the API server keeps unique, and merges, by these keys."""
    return {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": list(keys)}


UNIQUE: dict[str, Any] = {"x-kubernetes-list-type": "set"}
