"""`proctor resume`"""

from proctor_cli.runs.options import Budget, Parallelism, Run


def resume(run: Run, budget: Budget = None, parallelism: Parallelism = None) -> None:
    """Let a suspended run go on, or give a run a new budget."""
    from proctor_api.errors import ProctorError
    from proctor_api.wording import dollars
    from proctor_cli.runs.evalruns import edit, stated
    from proctor_cli.runs.names import find_live
    from proctor_cli.ui.terminal import note, say

    connection, found = find_live(run)
    if found.spec.get("cancel"):
        raise ProctorError(f"EvalRun {found.name} was cancelled, which is final. Start another with `proctor run`.")
    edited = edit(connection, found, stated(suspend=False, parallelism=parallelism, budget=stated(usd=budget)))
    say(f"evalrun/{found.name} {'has ended, and has nothing left to start' if found.has_ended else 'resumed'}")
    limit, spent = edited.spec.get("budget", {}).get("usd"), edited.status.spend_usd or 0
    if limit is not None and spent >= limit and not found.has_ended:
        note(f"It has spent {dollars(spent)} of {dollars(limit)}, so nothing will start. Give a higher --budget.")
