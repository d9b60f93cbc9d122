"""What all models have in common: camelCase JSON, names, digests and format versions."""

import hashlib
import json
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from proctor_api.errors import ProctorError, describe_invalid

FORMAT_VERSION = 1

# A label value holds 63 characters, and these names become label values.
NAME_LIMIT = 63
_DNS_NAME = r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$"
UID = "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
TASK_NAME_LIMIT = 128
TASK_NAME_PATTERN = r"^[A-Za-z0-9_][-A-Za-z0-9_.+]*$"

Name = Annotated[str, Field(max_length=NAME_LIMIT, pattern=_DNS_NAME)]
ObjectName = Annotated[str, Field(max_length=253, pattern=_DNS_NAME)]
TaskName = Annotated[str, Field(max_length=TASK_NAME_LIMIT, pattern=TASK_NAME_PATTERN)]


class Model(BaseModel):
    """Immutable data. Unknown fields are ignored, so that a later release may add to a document."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        frozen=True,
        allow_inf_nan=False,
    )

    def to_json_data(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)


class Document(Model):
    """A JSON document in the store."""

    format_version: int = Field(
        default=FORMAT_VERSION,
        le=FORMAT_VERSION,
        description="The version of this format. A later release may add fields without raising it.",
    )

    def encode(self) -> bytes:
        return self.model_dump_json(indent=1).encode() + b"\n"

    @classmethod
    def decode(cls, data: bytes, where: str) -> Self:
        try:
            return cls.model_validate_json(data)
        except ValidationError as error:
            if any(item["loc"] == ("formatVersion",) for item in error.errors()):
                raise ProctorError(f"{where} was written by a later Proctor. Upgrade to read it.") from None
            problems = "; ".join(describe_invalid(error)[:3])
            raise ProctorError(f"{where} is damaged ({problems}). Restore it from a backup.") from None


def digest_of(data: object) -> str:
    """The SHA-256 of JSON data, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(data, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
