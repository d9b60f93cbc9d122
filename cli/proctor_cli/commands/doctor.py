"""`proctor doctor`"""

from typing import Annotated

import typer

from proctor_cli.ui.output import Format, FormatOption, print_data


def doctor(
    output: FormatOption = Format.TABLE,
    timeout: Annotated[
        int, typer.Option(min=1, max=86400, metavar="SECONDS", help="How long each trial Pod may take.")
    ] = 300,
) -> None:
    """Check that a namespace can do a run, before anything is spent.

    It starts a small Pod, and one that tries a build, and deletes them again.
    Exits with 1 if a check failed or could not be made.
    """
    from proctor_cli.cluster.connection import connect
    from proctor_cli.doctor import checkup
    from proctor_cli.ui import terminal

    connection, checks = connect(), []
    for check in checkup.examine(connection, timeout):
        checks.append(check)
        if output == Format.TABLE:
            terminal.say(f"{check.result:<8} {check.name:<12} {terminal.one_line(check.message)}")
    is_ready = all(check.is_fine for check in checks)
    if output != Format.TABLE:
        found = [check.to_json_data() for check in checks]
        print_data({"namespace": connection.namespace, "ready": is_ready, "checks": found}, output)
    if not is_ready:
        raise typer.Exit(1)
