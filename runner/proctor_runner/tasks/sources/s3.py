"""Tasks in an S3 bucket, one object for each file."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from proctor_api.clients.store import Store, StoreError
from proctor_api.errors import ProctorError
from proctor_api.resources.suite import S3Source
from proctor_api.wording import some_of
from proctor_runner.bundles import MODES, sha256_of
from proctor_runner.tasks.sources.credentials import checked_url, read_secret
from proctor_runner.tasks.sources.errors import SourceError
from proctor_runner.tasks.sources.listing import LISTING_NAME, Listing
from proctor_runner.tasks.sources.tree import Fetched, Tree, parts_of, starts_like_a_program

_DOWNLOADS = 16


def check(source: S3Source) -> None:
    """What can be told without fetching."""
    parts_of(source.prefix, "prefix")
    if source.endpoint is not None:
        checked_url(source.endpoint, "endpoint", ("https", "http"))
    if source.prefix.startswith("s3://"):
        raise SourceError("prefix", "is a whole address. Give the bucket in bucket, and only the folder here.")


def fetch(source: S3Source, work: Path, secrets: Path, store: Store) -> Fetched:
    check(source)
    parts = parts_of(source.prefix, "prefix")
    tree = Tree(work / "files" / (parts[-1] if parts else "tasks"))
    if (source.bucket, source.region, source.secret_name) == (None, None, None):
        return _download(store, parts, tree, own=True)
    try:
        return _download(_open(source, secrets, store), parts, tree, own=False)
    except StoreError as error:
        # The store's own remedy is about the chart's settings, which are not at fault here.
        cause = str(error).rpartition(". ")[0]
        raise SourceError(
            "bucket", f"{cause}. Check bucket and endpoint, and that secretName's keys may list and get there."
        ) from None


def _open(source: S3Source, secrets: Path, store: Store) -> Store:
    given = {"bucket": source.bucket, "endpoint": source.endpoint, "region": source.region}
    settings = replace(store.settings, **{name: value for name, value in given.items() if value})
    if not source.secret_name:
        return Store(settings)
    key_id, secret = read_secret(secrets, source.secret_name, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
    return Store(settings, (key_id, secret))


def _download(bucket: Store, parts: tuple[str, ...], tree: Tree, *, own: bool) -> Fetched:
    prefix = _folder(parts)
    # Consoles and sync tools leave an empty object, ending in /, for each folder.
    sizes = {key.removeprefix(prefix): size for key, size in bucket.sizes(prefix) if not key.endswith("/")}
    if not sizes:
        raise SourceError(
            "prefix", f"{bucket.url(prefix)} is empty. Correct it, or upload tasks with `proctor tasks push`."
        )
    paths = {name: tree.reserve(name, size) for name, size in sizes.items() if Path(name).name != LISTING_NAME}
    with ThreadPoolExecutor(_DOWNLOADS) as pool:
        list(pool.map(lambda name: bucket.download(prefix + name, paths[name]), paths))
    for path in paths.values():
        path.chmod(MODES["executable" if starts_like_a_program(path) else "file"])
    for name in sizes.keys() - paths.keys():
        _apply(_read_listing(bucket, prefix + name), name.removesuffix(LISTING_NAME), paths, tree)
    # The source may be a part of what was pushed. Another bucket's keys may not be allowed to look further up.
    for depth in range(len(parts) if own else 0):
        if bucket.exists(key := _folder(parts[:depth]) + LISTING_NAME):
            _apply(_read_listing(bucket, key).below(_folder(parts[depth:])), "", paths, tree)
    tree.finish()
    return Fetched(tree.folder, bucket.url(prefix).rstrip("/"), pinned=False)


def _folder(parts: tuple[str, ...]) -> str:
    return "".join(f"{part}/" for part in parts)


def _read_listing(bucket: Store, key: str) -> Listing:
    data = bucket.get(key) or b""
    try:
        return Listing.decode(data, bucket.url(key))
    except ProctorError as error:
        raise SourceError("prefix", str(error)) from None


def _apply(listing: Listing, folder: str, paths: dict[str, Path], tree: Tree) -> None:
    found = {name.removeprefix(folder): sha256_of(path) for name, path in paths.items() if name.startswith(folder)}
    listed = {name: file.sha256 for name, file in listing.files.items()}
    differing = sorted({folder + name for name, _ in found.items() ^ listed.items()})
    if differing:
        raise SourceError(
            "prefix",
            f"a push is unfinished, or these were changed since: {some_of(differing)}. Run `proctor tasks push` again.",
        )
    for name, file in listing.files.items():
        paths[folder + name].chmod(MODES["executable" if file.executable else "file"])
    for name, target in listing.links.items():
        tree.add_link(folder + name, target)
