"""Checks what a user wrote as strictly as the API server does."""

import json

from pydantic import BaseModel, ValidationError

from proctor_api.errors import field_path
from proctor_api.resources.stray_keys import NOT_A_FIELD

_CAUSES = {
    "extra_forbidden": NOT_A_FIELD,
    "missing": "is missing. Add it",
    "string_type": "is not text. Put it in quotes",
    "float_type": "is not a number. Write it as 1000 or 0.25, with no quotes, commas or unit",
    "int_type": "is not a whole number. Write it as 1000, with no quotes, commas or unit",
}


def as_written[M: BaseModel](model: type[M], data: object, root: str, problems: list[str]) -> M | None:
    """Takes neither "3" nor true for a number, nor a field's name in snake case."""
    try:
        return model.model_validate_json(json.dumps(data, default=str, skipkeys=True), strict=True, by_name=False)
    except ValidationError as error:
        for item in error.errors():
            cause = _CAUSES.get(item["type"], item["msg"].removeprefix("Value error, ").rstrip("."))
            problems.append(f"{field_path((root, *item['loc']))}: {cause}.")
        return None
