"""kubectl's options for choosing a cluster and a namespace. main.py gives them to the commands that use one."""

import os
import shlex
import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from proctor_cli.local import LocalCluster

_given: dict[str, str] = {}


@dataclass(frozen=True)
class Target:
    namespace: str | None = None
    context: str | None = None
    kubeconfig: str | None = None


def chosen() -> Target:
    """What the command line says, before or after the command's name."""
    return Target(**_given)


def running_local_cluster() -> "LocalCluster | None":
    if sys.platform != "linux" or os.geteuid() != 0:
        return None
    from proctor_cli.local import LocalCluster

    cluster = LocalCluster()
    return cluster if cluster.is_running() else None


def as_options(namespace: str) -> str:
    """For a command that is suggested to the user, so that it goes to the same place."""
    others = "".join(f" --{name} {shlex.quote(value)}" for name, value in _given.items() if name != "namespace")
    return f"{others} -n {namespace}"


def forget() -> None:
    _given.clear()


def options() -> list[Any]:
    """Ready to be added to a command, whose function never sees them."""
    holder = typer.Typer(add_completion=False)

    @holder.command()
    def declared(
        namespace: Annotated[
            str, _option("NAME", "The namespace. By default the context's.", "--namespace", "-n")
        ] = "",
        context: Annotated[str, _option("NAME", "The kubeconfig's context.", "--context")] = "",
        kubeconfig: Annotated[
            str, _option("FILE", "By default $KUBECONFIG, ~/.kube/config or the local cluster.", "--kubeconfig")
        ] = "",
    ) -> None: ...

    return typer.main.get_command(holder).params


def _option(metavar: str, text: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=text, show_default=False, expose_value=False, callback=_remember)


def _remember(option: typer.CallbackParam, value: str) -> None:
    if value and option.name:
        _given[option.name] = value
