"""The diff between a repository's files as the agent found them and as it left them.

The image's git makes it, in a git folder of our own: the repository's is only read, and its config, hooks and
attributes have no say. While the agent works, that folder is out of the sandbox.
"""

import contextlib
import secrets
import stat
import tempfile
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple, Self

from proctor_runner.evidence import tracked_files
from proctor_runner.sandbox.container import Container, ToolError
from proctor_runner.sandbox.supervisor import SandboxGoneError
from proctor_runner.sandbox.users import User

DIFF_BYTES = 16 << 20
# For files that git does not hold already.
FILE_BYTES, TOTAL_BYTES, FILE_COUNT = 2 << 20, 16 << 20, 5000
_STATE_BYTES = 64 << 20
_STEP_SECONDS = 120

_OUR_GIT = """
set -e; cd "$1"; scratch=$2; export PATH="$3" HOME="$2" GIT_CONFIG_NOSYSTEM=1 GIT_LITERAL_PATHSPECS=1
theirs() { git --git-dir=.git --work-tree=. -c core.fsmonitor= "$@"; }
ours() { git --git-dir="$scratch" --work-tree=. "$@"; }
# Never while writing: git would touch the repository's packs, and an overlay would copy them whole.
reading() { GIT_ALTERNATE_OBJECT_DIRECTORIES=$(cat "$scratch/their-objects") ours "$@"; }
describe() { cat "$scratch/names" | xargs -0 -r stat -c '%f %s %Z %n//' -- 2>/dev/null || true; }
"""
_NEW_FOLDER = r"""
mkdir -m 700 "$scratch" "$scratch/objects" "$scratch/refs" "$scratch/info"
echo 'ref: refs/heads/none' >"$scratch/HEAD"
printf '[core]\nbigFileThreshold = 8m\nquotePath = false\nlooseCompression = 0\n' >"$scratch/config"
if [ "$(theirs rev-parse --show-object-format)" = sha256 ]; then
  printf 'repositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n' >>"$scratch/config"
fi
echo '* !diff -text -filter -ident !working-tree-encoding' >"$scratch/info/attributes"
"""
_INDEX = r"""
cat "$(theirs rev-parse --git-path info/exclude)" >"$scratch/info/exclude" 2>/dev/null || true
theirs rev-parse --git-path objects >"$scratch/their-objects"
theirs rev-parse --git-path index >"$scratch/their-index"
theirs ls-files -z --stage >"$scratch/names"
ours update-index -z --index-info <"$scratch/names"
reading update-index -q --ignore-submodules --unmerged --refresh >/dev/null || true
reading diff-files -z --name-only --ignore-submodules >"$scratch/names"
ours update-index -z --force-remove --stdin <"$scratch/names"
ours ls-files -z --others --exclude-standard >>"$scratch/names"
describe
"""
_KEEP = 'ours update-index -z --add --stdin; rm "$scratch/names"; tar -c -C "$scratch" .'
_LIST_NEW = """
mkdir -m 700 "$scratch"; tar -x -C "$scratch"
ours ls-files -z --others --exclude-standard >"$scratch/names"
describe
# Ignored files that the agent added by force.
if GIT_INDEX_FILE=$(cat "$scratch/their-index") ours ls-files -z -c -i --exclude-standard >"$scratch/names"; then
  describe
fi
printf '\\0'; ours ls-files -z -c -i --exclude-standard
"""
_DIFF = """
show() { reading diff --no-ext-diff --no-textconv --no-renames --ignore-submodules=dirty; }
show </dev/null; rm -f "$scratch/index"
cat | xargs -0 -r git --git-dir="$scratch" --work-tree=. add --intent-to-add --force --
show
"""


class _File(NamedTuple):
    size: int
    changed_at: int


class Diff(NamedTuple):
    text: bytes
    is_cut: bool
    left_out: list[str]  # new or changed, but over a limit


@dataclass(frozen=True)
class Git:
    """As the agent's user, since the agent may have replaced the program."""

    container: Container
    root: str
    path: str
    user: User

    @classmethod
    async def find(cls, container: Container, task_workdir: str | None, agent_user: str | int | None) -> Self | None:
        root = await tracked_files.find_root(container, str(PurePosixPath(container.workdir, task_workdir or ".")))
        if not root:
            return None
        user = (await container.command([], user=agent_user)).user
        return cls(container, root, tracked_files.path_of(container), user)

    async def apply(self, diff: bytes) -> None:
        """Raises OSError unless all of it fits."""
        async with self.scratch() as scratch:
            await self.run(_NEW_FOLDER + "ours apply --whitespace=nowarn", scratch, diff)

    @contextlib.asynccontextmanager
    async def scratch(self) -> AsyncIterator[str]:
        folder = f"{tempfile.gettempdir()}/proctor-diff-{secrets.token_hex(8)}"
        try:
            yield folder
        finally:
            # An error here would take the place of a cancellation.
            with contextlib.suppress(OSError, SandboxGoneError):
                await self.container.tool('rm -rf "$1"', folder, user=self.user)

    async def run(self, script: str, scratch: str, given: bytes = b"", limit: int = _STATE_BYTES) -> bytes:
        """What it prints, up to one byte more than the limit."""
        output = bytearray()
        with tempfile.TemporaryFile() as stdin:
            stdin.write(given)
            stdin.seek(0)
            await self.container.tool(
                _OUR_GIT + script,
                *(self.root, scratch, self.path),
                stdin=stdin,
                stdout=lambda data: output.extend(data[: limit + 1 - len(output)]),
                user=self.user,
                seconds=_STEP_SECONDS,
            )
        return bytes(output)

    async def whole(self, script: str, scratch: str, given: bytes = b"") -> bytes:
        output = await self.run(script, scratch, given)
        if len(output) > _STATE_BYTES:
            raise ToolError(f"the list of its files is over the limit of {_STATE_BYTES >> 20} MiB")
        return output


@dataclass(frozen=True)
class Snapshot:
    git: Git
    state: bytes  # our git folder, as a tar file
    left_out: dict[bytes, _File]

    @classmethod
    async def take(cls, git: Git) -> Self:
        """Raises OSError, with the reason."""
        async with git.scratch() as scratch:
            files = _files_in(await git.whole(_NEW_FOLDER + _INDEX, scratch))
            kept, left_out = _within_limits(files)
            return cls(git, await git.whole(_KEEP, scratch, _joined(kept)), {name: files[name] for name in left_out})

    async def diff(self) -> Diff:
        """Raises OSError, with the reason."""
        async with self.git.scratch() as scratch:
            listing, _, ignored_but_held = (await self.git.whole(_LIST_NEW, scratch, self.state)).partition(b"\0")
            files, held = _files_in(listing), set(ignored_but_held.split(b"\0"))
            new = {name: file for name, file in files.items() if name not in held and name not in self.left_out}
            shown, left_out = _within_limits(new)
            text = await self.git.run(_DIFF, scratch, _joined(shown), DIFF_BYTES)
        left_out += [name for name, file in self.left_out.items() if files.get(name) != file]
        return Diff(text[:DIFF_BYTES], len(text) > DIFF_BYTES, [name.decode(errors="replace") for name in left_out])


def _files_in(listing: bytes) -> dict[bytes, _File]:
    """Regular files and links. A name may hold a line end, but never two slashes together."""
    files = {}
    try:
        for entry in listing.split(b"//\n")[:-1]:
            mode, size, changed_at, name = entry.split(b" ", 3)
            if stat.S_IFMT(int(mode, 16)) in (stat.S_IFREG, stat.S_IFLNK):
                files[name] = _File(int(size), int(changed_at))
    except (ValueError, OverflowError):
        raise ToolError("git's list of files cannot be read") from None
    return files


def _within_limits(files: dict[bytes, _File]) -> tuple[list[bytes], list[bytes]]:
    """Those that fit, and the others. Shallow ones first, since installed packages lie deep."""
    kept: list[bytes] = []
    others: list[bytes] = []
    room = TOTAL_BYTES
    for name in sorted(files, key=lambda name: (name.count(b"/"), name)):
        fits = files[name].size <= min(FILE_BYTES, room) and len(kept) < FILE_COUNT
        room -= files[name].size if fits else 0
        (kept if fits else others).append(name)
    return kept, others


def _joined(names: Iterable[bytes]) -> bytes:
    return b"".join(name + b"\0" for name in names)
