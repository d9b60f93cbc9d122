"""`proctor images`"""

import json
from typing import Annotated

import typer

from proctor_cli.commands.validate import Paths, SecretsFolder


def images(
    paths: Paths,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    secrets: SecretsFolder = None,
) -> None:
    """List the images that suites or tasks need, each followed by its name after the suite's imageRewrites.

    It prints one image a line, with the second name only where the suite rewrites it. It fetches the sources, but asks
    no registry. For a task with only a Dockerfile, which the cluster builds, it prints the base images. A name with a
    digest is printed without its tag, since skopeo rejects one that has both. --json adds the tasks that use each
    image. To fill a mirror:

    \b
      proctor images suite.yaml | while read -r from to; do
        [ -z "$to" ] ||
          skopeo copy --all --preserve-digests "docker://$from" "docker://$to"
      done
    """
    from proctor_api.errors import noted
    from proctor_cli.validating.inspection import inspect
    from proctor_runner.images import needed, references

    found = inspect(paths, fetch=True, secrets=secrets)
    problems = found.all_problems
    users: dict[tuple[str, str], list[str]] = {}
    for task in found.tasks:
        for name in needed.images_of(task.checked.task) if task.checked.task else []:
            with noted(problems, f'task "{task.label}": image {name}: after imageRewrites, '):
                pair = references.parse(name), references.rewrite(name, task.rewrites)
                # skopeo rejects a name that has both a tag and a digest.
                image, target = (str(each._replace(tag=None) if each.digest else each) for each in pair)
                users.setdefault((image, target), []).append(task.label)
    rows = sorted(users.items())
    if as_json:
        entries = [{"image": image, "rewritten": target, "tasks": tasks} for (image, target), tasks in rows]
        typer.echo(json.dumps({"images": entries, "problems": problems}, indent=2))
    else:
        for (image, target), _ in rows:
            typer.echo(image if image == target else f"{image} {target}")
    if problems:
        typer.echo("\n".join([*problems, "The list may be incomplete until these are mended."]), err=True)
        raise typer.Exit(1)
