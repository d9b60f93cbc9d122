"""A private clone of the user's repository. Nothing in it is run, and the original is only read."""

import gzip
import os
import shutil
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import batched
from pathlib import Path

from proctor_api.errors import ProctorError
from proctor_runner import limits, programs

_PATHS_A_CALL = 500
_SUBMODULE_MODE = "160000"


def _git(folder: Path | None, *arguments: str) -> bytes:
    """Only the clone, which has no folder yet, sees the user's settings: it needs their credentials."""
    env = {
        name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    }
    if folder:
        env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    where = ["-C", str(folder)] if folder else []
    try:
        return programs.run(["git", *where, *arguments], env=env, timeout=limits.FETCH_SECONDS)
    except programs.ProgramError as error:
        raise ProctorError(f"git {arguments[0]} failed: {str(error).rstrip('.')}. Check the repository.") from None


class Clone:
    def __init__(self, source: str, folder: Path) -> None:
        self.source = source
        self._folder = folder

    def text(self, *arguments: str) -> str:
        """What a git command prints, for reading."""
        return _git(self._folder, *arguments).decode(errors="replace")

    def paths(self, *arguments: str) -> list[str]:
        return [path for path in os.fsdecode(_git(self._folder, *arguments)).split("\0") if path]

    def commit(self, name: str, option: str) -> str:
        try:
            return self.text("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}").strip()
        except ProctorError:
            raise ProctorError(f"{self.source} has no commit {name!r}. Give one with {option}.") from None

    def is_in_history(self, commit: str, of: str) -> bool:
        return not self.text("rev-list", "--max-count=1", f"{of}..{commit}").strip()

    def files(self, commit: str) -> list[str]:
        return self.paths("ls-tree", "-r", "-z", "--name-only", commit)

    def size(self, commit: str) -> int:
        """Of its files, in bytes."""
        sizes = (entry.split(maxsplit=4)[3] for entry in self.paths("ls-tree", "-r", "-z", "--long", commit))
        return sum(int(size) for size in sizes if size.isdigit())

    def read(self, commit: str, path: str) -> str:
        return self.text("cat-file", "blob", f"{commit}:{path}").removeprefix("\ufeff")

    def has_text(self, commit: str, text: str, *options: str) -> bool:
        try:
            return bool(self.text("grep", "--files-with-matches", "--fixed-strings", *options, "-e", text, commit))
        except ProctorError:  # as git grep ends when it finds nothing
            return False

    def changed(self, base: str, commit: str) -> list[str]:
        return self.paths("diff", "--name-only", "--no-renames", "--ignore-submodules", "-z", base, commit)

    def diff(self, base: str, commit: str, paths: Sequence[str], context: int = 3) -> str:
        return self.text("--literal-pathspecs", "diff", f"--unified={context}", base, commit, "--", *paths)

    def matching(self, base: str, commit: str, pathspec: str) -> list[str]:
        """Among the files of either commit."""
        self.text("read-tree", commit)
        return self.paths("ls-files", "-z", f"--with-tree={base}", "--", pathspec)

    def held_elsewhere(self, commit: str) -> list[str]:
        """Submodules and Git LFS files."""
        self.text("read-tree", commit)
        entries = self.paths("ls-files", "-z", "--stage")
        submodules = [entry.partition("\t")[2] for entry in entries if entry.startswith(_SUBMODULE_MODE)]
        return submodules + self.paths("ls-files", "-z", ":(attr:filter=lfs)")

    def export(self, commit: str, paths: Sequence[str], folder: Path) -> None:
        """Those of the paths that the commit has."""
        self.text("read-tree", commit)
        for some in batched(sorted(set(paths) & set(self.files(commit))), _PATHS_A_CALL):
            self.text("checkout-index", "--force", f"--prefix={folder.resolve()}/", "--", *some)

    def pack(self, commit: str, file: Path, depth: int | None = None) -> None:
        """A checkout with its history. A fetch brings only what the commit can reach, so nothing later can be dug up.

        The same commit gives the same bytes, so that what was built from them is found again.
        """
        time = int(self.text("log", "-1", "--format=%ct", commit))

        def plain(member: tarfile.TarInfo) -> tarfile.TarInfo:
            mode = 0o755 if member.mode & 0o100 else 0o644
            return member.replace(uid=0, gid=0, uname="", gname="", mode=mode, mtime=time, deep=False)

        with tempfile.TemporaryDirectory(prefix="proctor-") as scratch:
            copy, reach = Path(scratch), f"--depth={depth}" if depth else "--update-shallow"
            _git(copy, "init", "--template=", "--initial-branch=main")
            _git(copy, "fetch", "--update-head-ok", reach, str(self._folder), f"{commit}:refs/heads/main")
            _git(copy, "checkout", "--force", "main", "--")
            for name in ("FETCH_HEAD", "index"):
                (copy / ".git" / name).unlink()
            _git(copy, "read-tree", "main")
            shutil.rmtree(copy / ".git/logs")
            file.parent.mkdir(parents=True, exist_ok=True)
            with gzip.GzipFile(file, "wb", 6, mtime=0) as packed, tarfile.open(fileobj=packed, mode="w") as archive:
                archive.add(copy, ".", filter=plain)


@contextmanager
def cloned(source: str) -> Iterator[Clone]:
    with tempfile.TemporaryDirectory(prefix="proctor-") as scratch:
        folder = Path(scratch)
        _git(None, "clone", "--mirror", "--template=", "--", source, str(folder / ".git"))
        _git(folder, "config", "core.bare", "false")
        _git(folder, "config", "pack.threads", "1")
        yield Clone(source, folder)
