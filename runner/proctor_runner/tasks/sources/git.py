"""Tasks in a git repository. Files come straight from the objects: no hook, filter or attribute changes them."""

import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple
from urllib.parse import quote

from proctor_api.errors import shorten
from proctor_api.resources.suite import GitSource
from proctor_runner import limits, programs
from proctor_runner.tasks.sources.credentials import checked_url, read_secret
from proctor_runner.tasks.sources.errors import SourceError
from proctor_runner.tasks.sources.tree import Fetched, Tree, parts_of

SCHEMES = ("https", "http", "git")
SUBMODULE_MARK = ".proctor-submodule"

_KEYS = ("username", "password")
_COMMIT = re.compile(r"[0-9a-f]{40}")
# With none of the characters that would make it an option, a refspec or a pattern.
_REF = re.compile(r"\w[\w./+@=,#-]*")
_UNKNOWN_REF = ("couldn't find remote ref", "not our ref", "unadvertised object", "invalid refspec")
_REFUSED = ("could not read Username", "Authentication failed", "error: 401", "error: 403")


class _Blob(NamedTuple):
    mode: str
    id: str
    size: int
    path: str


def check(source: GitSource) -> None:
    """What can be told without fetching."""
    checked_url(source.url, "url", SCHEMES)
    if not _REF.fullmatch(source.ref):
        raise SourceError(
            "ref", f"{source.ref!r} is not a name that git knows. Give a branch, tag or full commit hash."
        )
    parts_of(source.path, "path")


def fetch(source: GitSource, work: Path, secrets: Path) -> Fetched:
    check(source)
    repository = work / "repository.git"
    env = _environment(source, repository, secrets)
    _git(env, "init", "--quiet", "--bare", "--template=")
    try:
        _git(env, "fetch", "--quiet", "--depth=1", "--no-tags", "--no-auto-gc", "--", source.url, source.ref)
        commit = _git(env, "rev-parse", "--verify", "FETCH_HEAD^{commit}").decode().strip()
    except programs.ProgramError as error:
        raise _explained(source, str(error)) from None
    parts = parts_of(source.path, "path")
    path = "/".join(parts)
    try:
        listing = _git(env, "ls-tree", "-r", "-l", "-z", f"{commit}:{path}")
    except programs.ProgramError:
        raise SourceError(
            "path", f"commit {commit[:12]} has no folder {path!r}. Name the folder that holds the task folders."
        ) from None
    # A source that is itself one task gives the task its name.
    name = parts[-1] if parts else source.url.rstrip("/").rpartition("/")[2].removesuffix(".git").lstrip(".")
    tree = Tree(work / "files" / (name or "tasks"))
    _write(env, [_blob(line) for line in listing.split(b"\0") if line], tree)
    origin = f"git+{source.url}@{commit}" + (f"#{path}" if path else "")
    return Fetched(tree.folder, origin, pinned=bool(_COMMIT.fullmatch(source.ref)))


def _environment(source: GitSource, repository: Path, secrets: Path) -> dict[str, str]:
    settings = {"http.lowSpeedLimit": "1", "http.lowSpeedTime": "120", "credential.helper": ""}
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_") or "SSL" in name}
    if "SSL_CERT_FILE" in env:
        env.setdefault("GIT_SSL_CAINFO", env["SSL_CERT_FILE"])
    if source.secret_name:
        # git's own helper offers them to this host alone, wherever a redirect may lead.
        username, password = (quote(text, safe="") for text in read_secret(secrets, source.secret_name, *_KEYS))
        address = checked_url(source.url, "url", SCHEMES)
        file = repository.with_name("credentials")
        file.touch(mode=0o600)
        file.write_text(f"{address.scheme}://{username}:{password}@{address.netloc}\n")
        env["PROCTOR_GIT_CREDENTIALS"] = str(file)
        settings["credential.helper"] = 'store --file="$PROCTOR_GIT_CREDENTIALS"'
    for index, (key, value) in enumerate(settings.items()):
        env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return env | {
        "GIT_CONFIG_COUNT": str(len(settings)),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_ALLOW_PROTOCOL": ":".join(SCHEMES),
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_DIR": str(repository),
        "LC_ALL": "C",
    }


def _git(env: dict[str, str], *arguments: str) -> bytes:
    return programs.run(["git", *arguments], env=env, timeout=limits.FETCH_SECONDS)


def _explained(source: GitSource, complaint: str) -> SourceError:
    if any(words in complaint for words in _UNKNOWN_REF):
        return SourceError(
            "ref", f"{source.url} has no {source.ref!r}. Give a branch, a tag or all 40 digits of a commit hash."
        )
    if any(words in complaint for words in _REFUSED):
        if source.secret_name:
            return SourceError(
                "secretName",
                f'{source.url} refused the Secret "{source.secret_name}". Give a token that may read the repository.',
            )
        return SourceError(
            "url", f"{source.url} is private or does not exist. Correct it, or name a Secret in secretName."
        )
    return SourceError(
        "url", f"cannot fetch {source.url} ({shorten(complaint, 300)}). Check it, and that the cluster can reach it."
    )


def _blob(line: bytes) -> _Blob:
    details, _, path = line.partition(b"\t")
    mode, _, object_id, size = details.decode().split()
    return _Blob(mode, object_id, int(size) if size.isdigit() else 0, os.fsdecode(path))


def _write(env: dict[str, str], blobs: list[_Blob], tree: Tree) -> None:
    with subprocess.Popen(
        ["git", "cat-file", "--batch"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env
    ) as git:
        assert git.stdin
        assert git.stdout
        for blob in blobs:
            if blob.mode == "160000":
                # Left empty, a submodule that holds a task or a part of one would go unnoticed.
                tree.add_file(f"{blob.path}/{SUBMODULE_MARK}", 0, [], executable=False)
                continue
            git.stdin.write(f"{blob.id}\n".encode())
            git.stdin.flush()
            if git.stdout.readline().split()[1:2] != [b"blob"]:
                raise SourceError("url", f"the repository lacks the contents of {blob.path!r}. Repair it.")
            chunks = _chunks(git.stdout, blob.size)
            if blob.mode == "120000":
                tree.add_link(blob.path, os.fsdecode(b"".join(chunks)))
            else:
                tree.add_file(blob.path, blob.size, chunks, executable=blob.mode == "100755")
            git.stdout.read(1)
    tree.finish()


def _chunks(stream: IO[bytes], size: int) -> Iterator[bytes]:
    while size:
        chunk = stream.read(min(size, 1 << 20))
        if not chunk:
            raise SourceError("url", "git stopped in the middle of a file. Check the repository with `git fsck`.")
        size -= len(chunk)
        yield chunk
