"""`proctor extend`"""

import inspect
from typing import Any

from proctor_cli.commands.run import run
from proctor_cli.runs.options import Run

_NOT_FOR_AN_EXTENSION = ("extends", "schedule", "again")


def extend(extends: Run, **options: Any) -> None:
    """Add tasks, attempts or variants to a run, and pay only for what is new.

    It starts a new run, which reuses the attempts of RUN and makes those that RUN left unfinished. --task, --agent and
    --variant add to those of RUN, and --task '*' runs the whole suite. The other options replace its settings,
    and `proctor run --help` describes them.
    """
    run(extends=extends, **options)


# Typer reads the signature, so every option of `proctor run` is one of this command too.
extend.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
    [
        inspect.signature(extend).parameters["extends"],
        *(item for name, item in inspect.signature(run).parameters.items() if name not in _NOT_FOR_AN_EXTENSION),
    ]
)
extend.__annotations__ = run.__annotations__ | {"extends": Run}
