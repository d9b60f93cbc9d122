"""`proctor shell`"""

from pathlib import Path
from typing import Annotated

import typer


def shell(task: Annotated[Path, typer.Argument(metavar="TASK", help="The folder of one task.")]) -> None:
    """Open a terminal in a task's sandbox, as its agent."""
    from proctor_cli.terminal.session import open_shell

    open_shell(task)
