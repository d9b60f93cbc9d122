"""Tells what may be a credential. Manifests are stored with the results, so in doubt a value is not copied."""

import re

_NAME = re.compile(r"KEY|SECRET|TOKEN(?!S)|PASS|PWD|CREDENTIAL|AUTH|COOKIE|HEADER|(^|_)PAT($|_)", re.IGNORECASE)
_TEXT = re.compile(
    r"\$\{|\*{4}"  # Harbor's template, and its mask
    r"|://[^/\s]*@|://\S*\?"  # an address with a user or a query
    r"|\b(sk-|bearer )|(key|secret|token|password)[\"']?\s*[=:]|--[\w-]*(key|secret|token|password)\b"
    r"|(?=[a-z]*\d)[a-z\d]{16}|[a-z]{28}",
    re.IGNORECASE,
)


def may_be_secret(value: object, name: str = "") -> bool:
    if isinstance(value, dict):
        return bool(_NAME.search(name)) or any(may_be_secret(inner, str(key)) for key, inner in value.items())
    if isinstance(value, list):
        return any(may_be_secret(inner, name) for inner in value)
    return not isinstance(value, bool) and bool(_NAME.search(name) or _TEXT.search(str(value)))
