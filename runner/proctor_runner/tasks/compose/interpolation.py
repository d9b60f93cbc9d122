"""Compose's `$VAR` and `${VAR:-default}`."""

import re
from collections.abc import Mapping

from proctor_api.errors import RefusedError

_DOLLAR = re.compile(r"\$(?:(?P<escaped>\$)|(?P<bare>[A-Za-z_]\w*)|\{)", re.ASCII)
_BRACED = re.compile(r"(?P<name>[A-Za-z_]\w*)(?:(?P<operator>:?[-?+])(?P<word>.*))?", re.ASCII | re.DOTALL)


def interpolate(text: str, variables: Mapping[str, str]) -> str:
    """Compose leaves a blank for an unset variable. That may be a key that the task needs, so here it is refused."""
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


def _value(expression: str, variables: Mapping[str, str]) -> str:
    match = _BRACED.fullmatch(expression)
    if not match:
        raise RefusedError(f"${{{expression}}} is not a variable. Write $$ for a dollar sign.")
    name, operator = match["name"], match["operator"] or ""
    is_set = bool(variables.get(name)) if operator.startswith(":") else name in variables
    if operator.endswith("+"):
        return interpolate(match["word"], variables) if is_set else ""
    if is_set:
        return variables[name]
    if operator.endswith("-"):
        return interpolate(match["word"], variables)
    raise RefusedError(
        f"nothing fills ${{{name}}}. Give it a default as ${{{name}:-value}}, or write $$ for a shell's."
    )
