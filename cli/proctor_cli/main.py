"""The `proctor` command."""

import importlib
import io
import keyword
import os
import sys
from typing import Any

import typer
from typer.core import TyperGroup

from proctor_cli.cluster import target

# As `proctor --help` lists them. A name is a module of proctor_cli.commands and the function or group in it.
SECTIONS = {
    "Run": ("run", "extend", "watch", "suspend", "resume", "cancel"),
    "Read": ("runs", "results", "attempts", "grep", "logs", "report", "score", "compare", "export"),
    "Repair": ("retry", "regrade", "annotate"),
    "Tasks": ("tasks", "import", "validate", "check", "shell", "images", "build-image"),
    "Cluster": ("up", "down", "doctor"),
}
COMMANDS = tuple(name for names in SECTIONS.values() for name in names)
_WITHOUT_CLUSTER = ("up", "down", "build-image", "init", "import")


class _Commands(TyperGroup):
    """Loads a command when it is asked for."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.params += target.options()

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        target.forget()
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name in COMMANDS and cmd_name not in self.commands:
            self.commands[cmd_name] = _load(cmd_name)
        return self.commands.get(cmd_name)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] not in COMMANDS:  # typer suggests only among those that are loaded
            for name in self.list_commands(ctx):
                self.get_command(ctx, name)
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, COMMANDS))
        for title, names in SECTIONS.items():
            rows = [(name.ljust(width), self.get_command(ctx, name).get_short_help_str(200)) for name in names]
            with formatter.section(title):
                formatter.write_dl(rows)


def _load(name: str) -> Any:
    identifier = name.replace("-", "_") + "_" * keyword.iskeyword(name)
    found = getattr(importlib.import_module(f"proctor_cli.commands.{identifier}"), identifier)
    holder = typer.Typer(rich_markup_mode=None)
    if isinstance(found, typer.Typer):
        holder.add_typer(found, name=name)
    else:
        holder.command(name)(found)
    command = typer.main.get_group(holder).commands[name]
    for leaf in command.commands.values() if isinstance(command, TyperGroup) else [command]:
        if leaf.name not in _WITHOUT_CLUSTER:
            leaf.params += target.options()
    return command


# Plain help starts twice as fast as rich's, and an error that quotes an argument cannot take it for markup.
app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["--help", "-h"]},
)


@app.callback()
def proctor() -> None:
    """Benchmark coding agents on Kubernetes."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # an agent's text need not fit the terminal's encoding
    try:
        try:
            app()
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains as it exits
        sys.exit(1)
    except Exception as error:
        # Imported late because it loads pydantic, which would double the time of `proctor --help`.
        from proctor_api.errors import ProctorError
        from proctor_cli.ui.terminal import plain

        if not isinstance(error, ProctorError):
            raise
        print(plain(str(error)), file=sys.stderr)
        sys.exit(1)
