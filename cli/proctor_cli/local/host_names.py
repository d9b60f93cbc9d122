"""Extra names in the cluster's DNS, through a hosts file that CoreDNS reloads."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import dns.message
import dns.query

from proctor_api.errors import ProctorError
from proctor_cli.local import shell
from proctor_cli.local.instance import Instance


@contextmanager
def resolving(instance: Instance, names: Sequence[str], address: str) -> Iterator[None]:
    _set_names(instance, address, names)
    try:
        for name in names:
            _wait_until_served(instance, name, address)
        yield
    finally:
        _set_names(instance, address, ())


def _set_names(instance: Instance, address: str, names: Sequence[str]) -> None:
    with shell.locked(f"{instance.label}-hosts"):
        lines = [line for line in instance.hosts_file.read_text().splitlines() if not line.startswith(f"{address} ")]
        lines += [f"{address} {name}" for name in names]
        draft = instance.hosts_file.with_suffix(".new")
        draft.write_text("".join(f"{line}\n" for line in lines))
        draft.replace(instance.hosts_file)


def _wait_until_served(instance: Instance, name: str, address: str) -> None:
    def served() -> bool:
        reply = dns.query.tcp(dns.message.make_query(name, "A"), instance.address, timeout=10)
        return any(str(record) == address for records in reply.answer for record in records)

    if not shell.eventually(served, seconds=30):
        raise ProctorError(f"The cluster's DNS does not serve {name}. Use a valid name outside cluster.local.")
