"""Sets the wall for each phase, and keeps the log of what was reached and refused."""

import json
import subprocess
import threading
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, Protocol

from proctor_api.base import FORMAT_VERSION
from proctor_api.evidence.tests_not_run import Traffic
from proctor_api.plans.sandboxes import WallSettings
from proctor_runner.wall import nftables
from proctor_runner.wall.dns_proxy import DnsProxy
from proctor_runner.wall.nftables import NO_WALL_REMEDY, Policy, WallError

_LOG_LIMIT = 10_000


class Contact(NamedTuple):
    phase: str
    verdict: Literal["Reached", "Refused"]
    host: str | None
    address: str | None = None  # None when the name was not even resolved
    protocol: str | None = None
    port: int | None = None


class Wall(Protocol):
    def apply(self, phase: str, policy: Policy) -> None: ...
    def log(self) -> str: ...
    def traffic(self) -> Traffic | None: ...


class NoWall:
    def apply(self, phase: str, policy: Policy) -> None:
        if policy.mode != "public":
            raise WallError(f"The task's {phase} phase is {policy.mode}. Set wall.enabled=true in the chart.")

    def log(self) -> str:
        return ""

    def traffic(self) -> Traffic | None:
        return None


def _nft(*arguments: str, script: str = "") -> str:
    done = subprocess.run(["/usr/sbin/nft", *arguments], input=script, text=True, capture_output=True, check=False)
    if done.returncode:
        raise WallError(f"The network wall cannot be set: {done.stderr.strip().partition('\n')[0]}. {NO_WALL_REMEDY}")
    return done.stdout


class NftablesWall:
    def __init__(self, settings: WallSettings, name_servers: Iterable[str] = ()) -> None:
        self._settings = settings
        self._phase: str | None = None
        self._policy = nftables.CLOSED
        self._hosts: dict[str, str] = {}  # by address
        self._opened: set[str] = set()  # the addresses of hosts on the allowlist
        self._contacts: dict[Contact, None] = {}
        self._lookups: dict[str, bool] = {}  # of this phase, and whether each gave an address
        self._lock = threading.RLock()
        proxy = DnsProxy(self)
        self._dns_port = proxy.start()
        # Containers that name no server ask the cluster's, and only the proxy can reach those.
        self._name_servers = sorted(set(name_servers) - set(proxy.servers))

    def apply(self, phase: str, policy: Policy) -> None:
        with self._lock:
            if (phase, policy) == (self._phase, self._policy):
                return
            self._collect()
            # A service may still hold the answer to a name that the new phase allows as well.
            self._opened = {address for address, host in self._hosts.items() if policy.lists(host)}
            script = nftables.ruleset(policy, self._settings, self._dns_port, self._name_servers)
            _nft("-f", "-", script=script + nftables.allow_resolved(self._opened))
            self._phase, self._policy, self._lookups = phase, policy, {}

    def log(self) -> str:
        """One line of JSON for each destination of each phase."""
        with self._lock:
            self._collect()
            return "".join(json.dumps({"formatVersion": FORMAT_VERSION} | c._asdict()) + "\n" for c in self._contacts)

    def traffic(self) -> Traffic | None:
        """Of the present phase."""
        with self._lock:
            self._collect()
            contacts = [contact for contact in self._contacts if contact.phase == self._phase]
            return Traffic(
                asked={*self._lookups, *(name for item in contacts for name in (item.host, item.address) if name)},
                unresolved={host for host, has_address in self._lookups.items() if not has_address},
                refused={item.host or item.address or "" for item in contacts if item.verdict == "Refused"},
                is_closed=self._policy.mode == "no-network",
            )

    def may_resolve(self, host: str) -> bool:
        return self._policy.mode == "public" or self._policy.lists(host)

    def resolved(self, host: str, addresses: list[str]) -> None:
        with self._lock:
            if len(self._hosts) < _LOG_LIMIT:
                self._hosts |= dict.fromkeys(addresses, host)
            if len(self._lookups) < _LOG_LIMIT:
                self._lookups[host] = bool(addresses) or self._lookups.get(host, False)
            new = [address for address in addresses if address not in self._opened]
            if new and self._policy.lists(host):
                _nft("-f", "-", script=nftables.allow_resolved(new))
                self._opened.update(new)

    def refused(self, host: str) -> None:
        with self._lock:
            self._note(Contact(self._phase or "setup", "Refused", host))

    def _note(self, contact: Contact) -> None:
        if len(self._contacts) < _LOG_LIMIT:
            self._contacts[contact] = None

    def _collect(self) -> None:
        if self._phase is None:
            return
        listing: list[dict[str, Any]] = json.loads(_nft("--json", "list", "table", *nftables.TABLE.split()))["nftables"]
        for logged in (item["set"] for item in listing if "dynamic" in item.get("set", {}).get("flags", ())):
            for element in logged.get("elem", ()):
                address, protocol, port = element["concat"]
                self._note(
                    Contact(
                        self._phase,
                        "Reached" if logged["name"].startswith("reached") else "Refused",
                        self._hosts.get(address),
                        address,
                        str(protocol),
                        port if protocol in ("tcp", "udp") else None,
                    )
                )
