"""How a service finds hosts: its `extra_hosts`, `links` and `dns`."""

import re
from ipaddress import ip_address

from proctor_api.errors import RefusedError

HOST_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,252}")


def address_of(text: str) -> str:
    try:
        # A zone is the one part of an address that may hold any text.
        return str(ip_address(text.strip().strip("[]").replace("%", " ")))
    except ValueError:
        if text == "host-gateway":
            raise RefusedError("a Pod has no host for host-gateway to name. Remove it, or exclude the task.") from None
        raise RefusedError(f"{text!r} is not an IP address. Correct it.") from None


def extra_hosts(given: list[str] | dict[str, list[str]]) -> dict[str, list[str]]:
    """The addresses of each name."""
    if isinstance(given, list):
        pairs = [item.partition("=" if "=" in item else ":")[::2] for item in given]
    else:
        pairs = [(name, address) for name, addresses in given.items() for address in addresses]
    hosts: dict[str, list[str]] = {}
    for name, address in pairs:
        if not HOST_NAME.fullmatch(name.strip()):
            raise RefusedError(f"{name!r} cannot name a host. Use letters, digits and -_. only.")
        hosts.setdefault(name.strip(), []).append(address_of(address.strip()))
    return hosts


def linked(links: list[str]) -> list[tuple[str, str]]:
    """Each service, and the name that it is to have."""
    return [(service, alias or service) for service, _, alias in (link.partition(":") for link in links)]
