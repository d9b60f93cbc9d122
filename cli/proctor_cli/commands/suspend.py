"""`proctor suspend`"""

from proctor_cli.runs.options import Run


def suspend(run: Run) -> None:
    """Start no more attempts, and let those under way finish."""
    from proctor_cli.runs.evalruns import edit
    from proctor_cli.runs.names import find_live
    from proctor_cli.ui.terminal import say

    connection, found = find_live(run)
    if found.has_ended:
        say(f"evalrun/{found.name} has ended, and is left as it is")
    else:
        edit(connection, found, {"suspend": True})
        say(f"evalrun/{found.name} suspended. Attempts under way will finish.")
