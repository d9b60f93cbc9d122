"""`proctor shell`"""

from pathlib import Path
from typing import Annotated

import typer


def shell(task: Annotated[Path, typer.Argument(metavar="TASK", help="The folder of one task.")]) -> None:
    """Open a terminal in a task's sandbox, as its agent.

    It is an ordinary attempt with you as the agent, so the image, user, variables, services and network are the
    agent's. Two things differ: the solution is in /solution, and time limits are ten times as long. It needs kubectl
    and the right to create pods/exec, and cannot fill a task's ${NAME} from a secret. In the terminal you can type:

    \b
      solve   Run the solution.
      verify  End your turn and see the verifier's output and reward, or go on
              to the task's next step.
      exit    Leave.

    The run, its Pod and its files in the bucket are then removed, also if the command or its terminal was killed. What
    is cached for every run stays, such as the task's bundle and its built image. If your machine loses the cluster, the
    Pod ends by the time limit, and the objects named proctor-shell-* are left for you to delete.
    """
    from proctor_cli.terminal.session import open_shell

    open_shell(task)
