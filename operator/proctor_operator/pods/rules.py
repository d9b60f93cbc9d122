"""What a namespace's LimitRanges, quotas and admission demand of the requests and limits in a Pod. No I/O."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

from proctor_api.clients.kube import Json
from proctor_api.ledger.imposed_limits import CPU, DISK, MEMORY
from proctor_operator.pods import quotas
from proctor_operator.pods.sizing import as_numbers


@dataclass(frozen=True)
class Rule:
    """For one resource, in cores or bytes."""

    least: float = 0
    most: float | None = None
    least_in_pod: float = 0
    most_in_pod: float | None = None
    ratio: float | None = None  # the largest, of a limit to its request
    default: float | None = None  # limit
    is_demanded: bool = False  # a quota counts the limit
    is_pinned: bool = False  # admission lowers the limit to the request, as on GKE Autopilot

    @property
    def needs_limit(self) -> bool:
        return any((self.most, self.most_in_pod, self.ratio, self.default, self.is_demanded, self.is_pinned))


type Rules = Mapping[str, Rule]

NO_RULES: Rules = dict.fromkeys((CPU, MEMORY, DISK), Rule())


def rules_of(limit_ranges: Iterable[Json], resource_quotas: Iterable[Json]) -> Rules:
    items = [item for limit_range in limit_ranges for item in limit_range["spec"].get("limits") or ()]
    counted = {name for quota in resource_quotas for name in quota["spec"].get("hard") or ()}

    def given(field: str, resource: str, *types: str) -> list[float]:
        amounts = (as_numbers(item.get(field) or {}) for item in items if item["type"] in types)
        return [amount[resource] for amount in amounts if resource in amount]

    return {
        resource: Rule(
            least=max(given("min", resource, "Container"), default=0),
            most=min(given("max", resource, "Container"), default=None),
            least_in_pod=max(given("min", resource, "Pod"), default=0),
            most_in_pod=min(given("max", resource, "Pod"), default=None),
            ratio=min(given("maxLimitRequestRatio", resource, "Container", "Pod"), default=None),
            default=max(given("default", resource, "Container"), default=None),
            # A quota lets a Pod go without a disk limit.
            is_demanded=resource != DISK and f"limits.{resource}" in counted,
        )
        for resource in NO_RULES
    }


def with_pinned(rules: Rules, pinned: Iterable[str]) -> Rules:
    return {**rules, **{resource: replace(rules[resource], is_pinned=True) for resource in pinned}}


@dataclass(frozen=True)
class Lessons:
    """What only the refusal of a run's own Pod tells."""

    demanded: frozenset[str] = frozenset()  # a quota may have scopes that leave the run's Pods out
    most_disk: float | None = None

    def after(self, refusal: str) -> Self:
        most = min(filter(None, (self.most_disk, quotas.most_disk(refusal))), default=None)
        return replace(self, demanded=self.demanded | quotas.demanded_limits(refusal), most_disk=most)

    def applied_to(self, rules: Rules) -> Rules:
        known = {
            name: replace(rule, is_demanded=rule.is_demanded and name in self.demanded) for name, rule in rules.items()
        }
        return known | {DISK: replace(known[DISK], most_in_pod=self.most_disk)} if self.most_disk else known
