"""Tells whether the files that git tracked before the agent are the same after it.

Git is asked once, before the agent, and for names only. The files are read with our own busybox, so nothing that
the agent does to git, its index or its history has a say.
"""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from proctor_runner.sandbox.container import Container, ToolError

FILE_LIMIT = 200_000
OUTPUT_LIMIT_BYTES = 48 << 20
_USUAL_PLACE = "/app"
_USUAL_PATH = "/usr/local/bin:/usr/bin:/bin"
_FIND_ROOT = """
for start; do
  cd -P -- "$start" 2>/dev/null || continue
  while [ ! -e .git ] && [ "$PWD" != / ]; do cd ..; done
  [ ! -e .git ] || { printf %s "$PWD"; break; }
done"""
# With --git-dir, git does not refuse a repository for belonging to another user.
_LIST = 'cd "$1" && PATH=$2 git --git-dir=.git --work-tree=. ls-files -z --recurse-submodules'
# It does not enter the repository, which may be gone.
_KINDS = r"""
for name; do
  f=$0/$name
  if [ -L "$f" ]; then printf 'link '; readlink "$f"
  elif [ ! -f "$f" ]; then printf none
  elif [ -x "$f" ]; then printf executable
  else printf file; fi
  printf '\0'
done"""
# Through a pipe, because the children of busybox's xargs move its place in a file when they exit.
_FOR_NAMES = "cat | xargs -0"
_REGULAR = (b"file", b"executable")
_HASH_LENGTH = 64


async def find_root(container: Container, workdir: str) -> str:
    """Of the repository that holds the working directory, or else the usual place. Empty if there is none."""
    return await container.tool(_FIND_ROOT, workdir, _USUAL_PLACE)


def path_of(container: Container) -> str:
    return container.image.env.get("PATH", _USUAL_PATH)


@dataclass(frozen=True)
class TrackedFiles:
    root: str
    kinds: dict[bytes, bytes]  # by name; a link's includes its target
    hashes: dict[bytes, bytes]  # of the regular files

    @classmethod
    async def read(cls, container: Container, workdir: str) -> Self:
        """Raises OSError, with the reason, if there is nothing to check."""
        root = await find_root(container, workdir)
        if not root:
            raise ToolError(f"no git repository holds {' or '.join(dict.fromkeys((workdir, _USUAL_PLACE)))}")
        listing = await _output(container, [], _LIST, root, path_of(container))
        # With ./ in front, no name is taken for an option.
        names = [b"./" + name for name in dict.fromkeys(listing.split(b"\0")) if name]
        if not 0 < len(names) <= FILE_LIMIT:
            raise ToolError(f"git tracks {len(names):,} files in {root}, and the check takes 1 to {FILE_LIMIT:,}")
        kinds = await _kinds(container, root, names)
        return cls(root, kinds, await _hashes(container, root, [name for name in names if kinds[name] in _REGULAR]))

    async def changed(self, container: Container) -> list[str]:
        """Their names. Raises OSError if that cannot be told."""
        kinds = await _kinds(container, self.root, list(self.kinds))
        # Only what is still a regular file is read, since reading a pipe would never end.
        hashes = await _hashes(container, self.root, [name for name in self.hashes if kinds[name] in _REGULAR])
        return [
            name[2:].decode(errors="replace")
            for name, kind in self.kinds.items()
            if (kinds[name], hashes.get(name)) != (kind, self.hashes.get(name))
        ]


async def _kinds(container: Container, root: str, names: Sequence[bytes]) -> dict[bytes, bytes]:
    kinds = (await _output(container, names, f'{_FOR_NAMES} sh -c "$2" "$1"', root, _KINDS)).split(b"\0")[:-1]
    if len(kinds) != len(names):
        raise ToolError(f"{len(kinds):,} of {len(names):,} files were looked at")
    return dict(zip(names, kinds, strict=True))


async def _hashes(container: Container, root: str, names: Sequence[bytes]) -> dict[bytes, bytes]:
    if not names:
        return {}
    output = await _output(container, names, f'cd "$1" && {_FOR_NAMES} sha256sum', root)
    # Not split into lines, since a name may hold a line end.
    hashes, start = {}, 0
    for name in names:
        end, tail = start + _HASH_LENGTH, b"  " + name + b"\n"
        if not output.startswith(tail, end):
            raise ToolError(f"{os.fsdecode(name)!a} got no checksum")
        hashes[name], start = output[start:end], end + len(tail)
    return hashes


async def _output(container: Container, names: Sequence[bytes], script: str, *arguments: str) -> bytes:
    """What a script prints when it is given the names on its input."""
    output = bytearray()

    def keep(data: bytes) -> None:
        if len(output) <= OUTPUT_LIMIT_BYTES:
            output.extend(data)

    with tempfile.TemporaryFile() as stdin:
        stdin.writelines(name + b"\0" for name in names)
        stdin.seek(0)
        await container.tool(script, *arguments, stdin=stdin, stdout=keep)
    if len(output) > OUTPUT_LIMIT_BYTES:
        raise ToolError(f"the list of files is over the limit of {OUTPUT_LIMIT_BYTES >> 20} MiB")
    return bytes(output)
