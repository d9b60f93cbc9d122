"""Compose's `$VAR` and `${VAR:-default}`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from proctor_api.errors import RefusedError
from proctor_api.plans.prepared import secret_mark
from proctor_runner.tasks.given import NOTHING, SECRET_REMEDY, Given, is_named_like_a_secret

_DOLLAR = re.compile(r"\$(?:(?P<escaped>\$)|(?P<bare>[A-Za-z_]\w*)|\{)", re.ASCII)
_BRACED = re.compile(r"(?P<name>[A-Za-z_]\w*)(?:(?P<operator>:?[-?+])(?P<word>.*))?", re.ASCII | re.DOTALL)


@dataclass(frozen=True)
class Variables:
    values: Mapping[str, str]
    given: Given = NOTHING

    def over(self, others: Mapping[str, str]) -> Self:
        return replace(self, values={**others, **self.values})

    def value_of(self, name: str) -> str | None:
        """Compose goes on without an unset variable. Without its key a task cannot be solved, so that is refused."""
        if name in self.values:
            return self.values[name]
        if self.given.supplies(name):
            return secret_mark(name)
        if is_named_like_a_secret(name):
            raise RefusedError(f"nothing fills ${{{name}}}. {SECRET_REMEDY}, or write ${{{name}:-}} to leave it empty.")
        return None


def interpolate(text: str, variables: Variables) -> str:
    result, position = "", 0
    while match := _DOLLAR.search(text, position):
        result += text[position : match.start()]
        position = match.end()
        if match["escaped"]:
            result += "$"
        elif match["bare"]:
            result += _value(match["bare"], variables)
        else:
            end = _closing_brace(text, position)
            result += _value(text[position:end], variables)
            position = end + 1
    return result + text[position:]


def _closing_brace(text: str, start: int) -> int:
    depth = 1
    for index in range(start, len(text)):
        depth += {"{": 1, "}": -1}.get(text[index], 0)
        if depth == 0:
            return index
    raise RefusedError("a ${ is never closed. Close it, or write $$ for a dollar sign.")


def _value(expression: str, variables: Variables) -> str:
    match = _BRACED.fullmatch(expression)
    if not match:
        raise RefusedError(f"${{{expression}}} is not a variable. Write $$ for a dollar sign.")
    name, operator = match["name"], match["operator"] or ""
    if not operator:
        return variables.value_of(name) or ""
    is_set = bool(variables.values.get(name)) if operator.startswith(":") else name in variables.values
    if operator.endswith("+"):
        return interpolate(match["word"], variables) if is_set else ""
    if is_set:
        return variables.values[name]
    if operator.endswith("-"):
        return interpolate(match["word"], variables)
    if variables.given.supplies(name):
        return secret_mark(name)
    raise RefusedError(f"nothing fills ${{{name}}}, which is required. {SECRET_REMEDY}, or in environment/.env.")
