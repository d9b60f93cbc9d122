"""The part of a status that all resources share."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from proctor_api.base import Model
from proctor_api.resources.validation import keyed_by


class Condition(Model):
    type: str = Field(description="The aspect that this condition reports on.")
    status: Literal["True", "False", "Unknown"] = Field(description="Whether it holds.")
    reason: str = Field(description="A stable CamelCase name for why.")
    message: str = Field(description="The cause and, where a person is needed, the remedy.")
    observed_generation: int = Field(description="The generation of the spec that it describes.")
    last_transition_time: datetime = Field(description="When its status last changed.")


class Status(Model):
    # -1 keeps kstatus from calling an object current before the operator has seen it.
    observed_generation: int = Field(default=-1, description="The last generation that the operator acted on.")
    conditions: list[Condition] = Field(
        default_factory=list, description="The state, in kstatus's terms.", json_schema_extra=keyed_by("type")
    )
