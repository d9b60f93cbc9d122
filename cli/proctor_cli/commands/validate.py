"""`proctor validate`"""

import json
from pathlib import Path
from typing import Annotated

import typer

Paths = Annotated[list[Path], typer.Argument(metavar="PATH...", help="Manifests, or folders of tasks or manifests.")]
SecretsFolder = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Holds the Secrets that sources name, as DIR/<name>/<key>.", show_default=False),
]


def validate(
    paths: Paths,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    fetch: Annotated[
        bool, typer.Option("--fetch", help="Also fetch each suite's sources and check its tasks.")
    ] = False,
    secrets: SecretsFolder = None,
) -> None:
    """Check manifests and tasks without a cluster.

    These are the checks that the cluster makes of tasks and their sources, and that the API server makes of manifests.
    No registry is asked. It exits with 1 on any problem. --json prints an object with a list of problems, and with a
    list of tasks that each have the fields name, supported and problems.

    In a folder, a task that asks for a secret, or for its verifier's model, counts as supported, since it is the suite
    that gives it one. Its secrets are listed in a note, and under secrets in the JSON.

    A key that is no field is a problem even without a value, since between braces YAML reads {usd: 1,000} as usd: 1 and
    such a key. So is a number with a leading zero, since YAML reads 010 as 8.

    An AgentVariant's agent and settings are checked by name. Left to the cluster are whether its version and image
    exist, its prices, a custom agent's class, and its files with the settings that name them.
    """
    from proctor_cli.validating.inspection import inspect

    found = inspect(paths, fetch=fetch, secrets=secrets)
    found.check_agents()
    if as_json:
        tasks = [
            {"name": task.checked.name, "supported": not task.checked.problems, "problems": task.checked.problems}
            | ({"benchmark": task.benchmark} if task.benchmark else {})
            | ({"secrets": task.checked.assumed_secrets} if task.checked.assumed_secrets else {})
            for task in found.tasks
        ]
        typer.echo(json.dumps({"tasks": tasks, "problems": found.problems}, indent=2))
    else:
        supported = sum(not task.checked.problems for task in found.tasks)
        counts = [f"Tasks supported: {supported} of {len(found.tasks)}."] if found.tasks else []
        counts += [f"Resources checked: {found.resources}."] if found.resources else []
        notes = [
            f'Note: task "{task.label}" needs {", ".join(names)} in its benchmark\'s secrets.'
            for task in found.tasks
            if (names := task.checked.assumed_secrets)
        ]
        summary = " ".join([*counts, f"Problems: {len(found.all_problems)}."])
        typer.echo("\n".join([*notes, *found.all_problems, summary]))
    if found.all_problems:
        raise typer.Exit(1)
