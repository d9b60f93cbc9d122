"""The logins in pull Secrets, and which of them the kubelet would try for an image."""

import base64
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from proctor_api.errors import RefusedError
from proctor_runner.images.references import Reference, registry_named

# With this name, the password is a refresh token, which is traded by OAuth 2.
TOKEN_USER = "<token>"


@dataclass(frozen=True)
class Login:
    user: str
    password: str = field(repr=False)

    @property
    def encoded(self) -> str:
        return base64.b64encode(f"{self.user}:{self.password}".encode()).decode()


@dataclass(frozen=True)
class Entry:
    scope: str  # a host, whose parts may be patterns, with any port and the start of a path
    login: Login

    def covers(self, reference: Reference) -> bool:
        host, _, path = self.scope.partition("/")
        patterns, parts = (re.split(r"[.:]", name) for name in (host, reference.registry))
        is_alike = len(patterns) == len(parts) and all(map(fnmatchcase, parts, patterns))
        return (is_alike or host == reference.registry) and reference.path.startswith(path)


def read(secret: Path) -> list[Entry]:
    """`secret` is the folder in which one is mounted."""
    try:
        if (old := secret / ".dockercfg").exists():
            entries = json.loads(old.read_bytes())
        else:
            entries = json.loads((secret / ".dockerconfigjson").read_bytes())["auths"]
        # With a credential store, `docker login` leaves empty entries.
        return [Entry(_scope(name), _login(entry)) for name, entry in entries.items() if entry]
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        raise RefusedError(
            f'the Secret "{secret.name}" is missing or has no usable .dockerconfigjson. '
            "Create it with `kubectl create secret docker-registry`."
        ) from None


def read_all(folder: Path, first: Iterable[str] = ()) -> list[Entry]:
    """Those named `first` must be sound. Of the others, a broken one is passed over, as by the kubelet."""
    entries = [entry for name in first for entry in read(folder / name)]
    for secret in sorted(folder.glob("*")):
        with suppress(RefusedError):
            entries += read(secret)
    return entries


def logins_for(reference: Reference, entries: Iterable[Entry]) -> list[Login]:
    """The most specific first, and else in the order given."""
    covering = sorted((entry for entry in entries if entry.covers(reference)), key=lambda e: e.scope, reverse=True)
    return list(dict.fromkeys(entry.login for entry in covering))


def _scope(name: str) -> str:
    host, slash, path = re.sub(r"^https?://|/v[12]/?$|/$", "", name).partition("/")
    return registry_named(host) + slash + path


def _login(entry: dict[str, Any]) -> Login:
    if entry.get("auth"):
        user, password = base64.b64decode(entry["auth"] + "==").decode().split(":", 1)
        return Login(user, password)
    return Login(entry["username"], entry["password"])
