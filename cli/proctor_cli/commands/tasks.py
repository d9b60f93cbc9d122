"""`proctor tasks`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

tasks = typer.Typer(no_args_is_help=True, help="Make tasks of your own, and upload them.")


@tasks.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The new task's folder, whose name is the task's.")],
    repo: Annotated[str, typer.Option(help="A git repository: a path or an address.")],
    prompt: Annotated[Path, typer.Option(help="A file that says what the agent is to do.")],
    test: Annotated[str, typer.Option(help="A shell command that succeeds when the task is solved.")],
    image: Annotated[str, typer.Option(help="An image with the project's tools, to build on.")],
    solution: Annotated[str | None, typer.Option(help="A commit that solves the task.")] = None,
    base: Annotated[
        str | None, typer.Option(help="The commit to start from.", show_default="the solution's parent, or HEAD")
    ] = None,
    setup: Annotated[str | None, typer.Option(help="A shell command that installs the dependencies.")] = None,
    test_files: Annotated[
        list[str] | None,
        typer.Option(
            help="A path or git pathspec of files that the verifier puts back before it tests. May be repeated.",
            show_default="files with the usual names of tests",
        ),
    ] = None,
) -> None:
    """Make a task from a repository, a prompt and a test command. The agent gets no later history."""
    from proctor_api.wording import printable, some_of
    from proctor_cli.authoring.new_task import Recipe, make_task

    made = make_task(folder, Recipe(repo, prompt, test, image, base, solution, setup, test_files or ()))
    typer.echo(f"Made {folder}, which starts at commit {made.base[:12]}.")
    if made.test_files:
        typer.echo(printable(f"The verifier brings its own copy of {some_of(made.test_files)}."))
    else:
        typer.echo("No test files were found, so an agent could pass by changing the tests. See --test-files.")
    if made.changed_test_files:
        typer.echo("The solution changed these files, and they were taken for tests, so every attempt is given them:")
        typer.echo(printable("\n".join(f"  {path}" for path in made.changed_test_files)))
        typer.echo("If one is part of the solution, make the task again with --test-files.")
    typer.echo(f"Next, check it with `proctor check {shlex.quote(str(folder))}`. The cluster builds its image.")


@tasks.command()
def push(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder of task folders, or one task.")],
    prefix: Annotated[
        str | None, typer.Option(help="Where in the bucket they go.", show_default="sources/<DIR's name>")
    ] = None,
) -> None:
    """Upload tasks to the store, in place of those pushed to the same prefix before."""
    import json

    from proctor_cli.cluster.stores import open_store
    from proctor_runner.tasks import push_tasks

    store = open_store()
    prefix = f"sources/{folder.resolve().name}" if prefix is None else prefix.strip("/")
    names = push_tasks(store, folder, prefix)
    typer.echo(f"Pushed {len(names)} task{'s' * (len(names) != 1)} to {store.url(prefix)}. In a BenchmarkSuite:")
    typer.echo(f"  source: {{s3: {{prefix: {json.dumps(prefix)}}}}}")
