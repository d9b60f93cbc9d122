"""Tasks published as a dataset on Harbor's hub, through Harbor's own client."""

import asyncio
from pathlib import Path

from proctor_api.errors import shorten
from proctor_api.resources.suite import HarborSource
from proctor_api.wording import some_of
from proctor_runner import limits
from proctor_runner.harbor.hub import (
    PackageDatasetClient,
    PackageTaskId,
    RegistryDB,
    SupabaseStorage,
    UnavailableDatasetTasksError,
)
from proctor_runner.tasks.sources.archive import unpack
from proctor_runner.tasks.sources.errors import SourceError
from proctor_runner.tasks.sources.tree import Fetched, Tree

_AT_ONCE = 4  # the client holds each download in memory


def fetch(source: HarborSource, work: Path) -> Fetched:
    tree = Tree(work / "files" / "tasks")
    wanted = f"{source.dataset}@{source.ref}"
    try:
        version = asyncio.run(asyncio.wait_for(_download(wanted, work, tree), limits.FETCH_SECONDS))
    except SourceError:
        raise
    except UnavailableDatasetTasksError as error:
        raise SourceError(
            "dataset",
            f"{error.missing_task_count} of the tasks of {wanted} are private. "
            "Download them with `harbor download`, and upload them with `proctor tasks push`.",
        ) from None
    except Exception as error:  # the client lets through those of four libraries
        cause = shorten(" ".join(f"{type(error).__name__}: {error}".split()), 300)
        raise SourceError(
            "dataset",
            f"cannot fetch {wanted} ({cause}). Check dataset and ref, that it is public, and that the hub is in reach.",
        ) from None
    tree.finish()
    return Fetched(tree.folder, f"harbor:{source.dataset}@{version}", pinned=source.ref == version)


async def _download(wanted: str, work: Path, tree: Tree) -> str | None:
    client = PackageDatasetClient()  # type: ignore[no-untyped-call]
    dataset = await client.get_dataset_metadata(wanted)
    tasks = [task for task in dataset.task_ids if isinstance(task, PackageTaskId)]
    names = [task.name for task in tasks]
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise SourceError("dataset", f"several tasks are named {some_of(repeated)}. Publish them under distinct names.")
    turns = asyncio.Semaphore(_AT_ONCE)

    async def download(task: PackageTaskId, file: Path) -> None:
        async with turns:
            version = await RegistryDB().resolve_task_version(task.org, task.name, task.ref or "latest")
            await SupabaseStorage().download_file(version.archive_path, file)
        unpack(file, tree, f"{task.name}/")
        file.unlink()
        if not tree.path_of(f"{task.name}/task.toml").exists():
            raise SourceError("dataset", f'the package "{task.name}" has no task.toml. Publish it again.')

    await asyncio.gather(*(download(task, work / f"package-{index}") for index, task in enumerate(tasks)))
    return dataset.version
