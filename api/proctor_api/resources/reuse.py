"""Which earlier runs' attempts a run takes up instead of paying for them again."""

import re
from datetime import timedelta
from enum import StrEnum

from pydantic import Field

from proctor_api.base import Name
from proctor_api.resources.validation import UNIQUE, Rule, Spec

FROM_LIMIT = 50
_UNITS = {"d": "days", "h": "hours", "m": "minutes", "s": "seconds"}


class ReusePolicy(StrEnum):
    SAME_NAME = "SameName"
    ANY = "Any"
    NEVER = "Never"


class Reuse(Spec):
    policy: ReusePolicy = Field(
        default=ReusePolicy.SAME_NAME,
        description="SameName takes from earlier runs of this name in this namespace. Any also takes from every run "
        "of the namespace that began within maxAge. Never takes none, as with a schedule's runs, "
        "`proctor run --again` and `proctor check`.",
    )
    from_: list[Name] = Field(
        default_factory=list,
        alias="from",
        max_length=FROM_LIMIT,
        description="Further runs of this namespace to take from, deleted ones too. A name that no run has had is "
        "an error.",
        json_schema_extra=UNIQUE,
    )
    max_age: str = Field(
        default="7d",
        max_length=24,
        pattern="^([0-9]{1,5}[dhms])+$",
        description="Such as 36h. An attempt that ended longer ago is run again, since a provider can change a "
        "model behind its name.",
    )

    rules = (
        Rule(
            "self.policy != 'Never' || !has(self.from) || size(self.from) == 0",
            "the policy Never takes no attempts: remove it, or remove from",
            lambda reuse: reuse.policy != ReusePolicy.NEVER or not reuse.from_,
        ),
    )

    @property
    def age_limit(self) -> timedelta:
        parts = re.findall(r"(\d+)(\D)", self.max_age)
        return sum((timedelta(**{_UNITS[unit]: int(number)}) for number, unit in parts), timedelta())


FRESH = {"reuse": {"policy": ReusePolicy.NEVER.value}}
