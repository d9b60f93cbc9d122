"""The `proctor` command."""

import importlib
import sys

import typer

# In the order of `proctor --help`. A name is a module of proctor_cli.commands and the function or group in it.
COMMANDS = (
    "up",
    "down",
    "build_image",
    "validate",
    "tasks",
    "images",
    "score",
    "compare",
    "export",
)

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def proctor() -> None:
    """Benchmark coding agents on Kubernetes."""


for _name in COMMANDS:
    _command = getattr(importlib.import_module(f"proctor_cli.commands.{_name}"), _name)
    if isinstance(_command, typer.Typer):
        app.add_typer(_command, name=_name)
    else:
        app.command(_name.replace("_", "-"))(_command)


def main() -> None:
    try:
        app()
    except Exception as error:
        # Imported late because it loads pydantic, which would double the time of `proctor --help`.
        from proctor_api.errors import ProctorError

        if not isinstance(error, ProctorError):
            raise
        print(error, file=sys.stderr)
        sys.exit(1)
