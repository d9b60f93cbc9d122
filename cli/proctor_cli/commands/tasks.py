"""`proctor tasks`"""

import shlex
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from proctor_cli.runs import options
from proctor_cli.runs.options import Budget

_FOUND = "from the repository's files"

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
    if made.runners:
        typer.echo(f"The report of {' and '.join(made.runners)} must show that the tests ran and passed.")
    else:
        typer.echo(
            "--test names no known test runner. Unless it prints TAP or writes JUnit XML, only its exit code counts, "
            "and code that exits early can pass."
        )
    if made.let_through:
        typer.echo(printable(f"The solution changes {some_of(made.let_through)}, so an agent may too, even to cheat."))
    if made.changed_test_files:
        typer.echo("The solution changed these files, and they were taken for tests, so every attempt is given them:")
        typer.echo(printable("\n".join(f"  {path}" for path in made.changed_test_files)))
        typer.echo("If one is part of the solution, make the task again with --test-files.")
    typer.echo(f"Next, check it with `proctor check {shlex.quote(str(folder))}`. The cluster builds its image.")


@tasks.command()
def mine(
    repository: Annotated[str, typer.Argument(metavar="REPOSITORY", help="A git repository: a path or an address.")],
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="[PATH]...", help="Only commits that change source here.")
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where the tasks go.")] = Path("tasks"),
    since: Annotated[
        datetime | None, typer.Option(metavar="DATE", formats=["%Y-%m-%d"], help="Only from this day on: 2026-01-31.")
    ] = None,
    limit: Annotated[int, typer.Option(metavar="N", min=1, help="Only the newest N commits that qualify.")] = 100,
    branch: Annotated[str, typer.Option(metavar="NAME", help="The branch, tag or commit to go back from.")] = "HEAD",
    image: Annotated[str | None, typer.Option(help="An image with the project's tools.", show_default=_FOUND)] = None,
    setup: Annotated[
        str | None, typer.Option(help="A shell command that installs the dependencies.", show_default=_FOUND)
    ] = None,
    test: Annotated[str | None, typer.Option(help="A shell command that runs the tests.", show_default=_FOUND)] = None,
    repeats: Annotated[
        int, typer.Option(metavar="N", min=2, max=20, help="Runs of the tests, both without and with the solution.")
    ] = 3,
    parallelism: Annotated[int, typer.Option(metavar="N", min=1, help="The most commits proven at once.")] = 8,
    writer: Annotated[
        str | None,
        typer.Option(metavar="VARIANT", help="An AgentVariant to write the prompts.", autocompletion=options.variants),
    ] = None,
    budget: Budget = None,
    skip_submodules: Annotated[
        bool, typer.Option("--skip-submodules", help="Go on without submodules and Git LFS files.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only print what was found and chosen.")] = False,
) -> None:
    """Turn the commits that change both source and tests into tasks, and keep those that the cluster proves sound.

    The same command again takes up where it stopped, adds only what is new, and leaves edited tasks alone.
    """
    if (writer is None) != (budget is None):
        raise typer.BadParameter("a writer costs money, so give both or neither", param_hint="--writer and --budget")
    from proctor_cli.authoring.mining import mine as mining
    from proctor_cli.authoring.mining.candidates import Search
    from proctor_cli.authoring.mining.detection import Overrides

    search, given = Search(branch, since, limit, paths or (), skip_submodules), Overrides(image, setup, test)
    mining.mine(repository, output, mining.Options(search, given, repeats, parallelism, writer, budget, dry_run))


@tasks.command()
def push(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder of task folders, or one task.")],
    prefix: Annotated[
        str | None, typer.Option(help="Where in the bucket they go.", show_default="sources/<DIR's name>")
    ] = None,
) -> None:
    """Upload tasks to the store, in place of those pushed to the same prefix before.

    It prints the source to put into a BenchmarkSuite, and refuses a prefix that holds anything but an earlier push. S3
    objects have no modes or links, so those are recorded in .proctor-listing.json. A suite refuses a push that is
    unfinished, or that was changed by other means. `proctor run` and `proctor check` push a folder by themselves.
    """
    import json

    from proctor_cli.cluster.stores import open_store
    from proctor_runner.tasks import push_tasks

    store = open_store()
    prefix = f"sources/{folder.resolve().name}" if prefix is None else prefix.strip("/")
    names = push_tasks(store, folder, prefix)
    typer.echo(f"Pushed {len(names)} task{'s' * (len(names) != 1)} to {store.url(prefix)}. In a BenchmarkSuite:")
    typer.echo(f"  source: {{s3: {{prefix: {json.dumps(prefix)}}}}}")
