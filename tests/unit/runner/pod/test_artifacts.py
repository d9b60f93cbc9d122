"""Artifacts go from one folder to another, through the trial folder. The acceptance test has real sandboxes."""

import random
import stat
import subprocess
import tarfile
from io import BytesIO
from pathlib import PurePosixPath

import pytest

from proctor_runner.pod.artifacts.collection import Collection
from proctor_runner.pod.artifacts.delivery import deliver, merged
from proctor_runner.pod.artifacts.listing import Entry, read_listing, write_listing
from proctor_runner.sandbox.container import ToolError
from proctor_runner.sandbox.transfers import Allowance, OversizedError
from tests.support.sources import write


def shell(script, *arguments, **options):
    return subprocess.run(["bash", "-c", script, "-", *arguments], capture_output=True, check=False, **options)


class ThisMachine:
    name = "main"

    async def tool(self, script, *arguments, stdin=None, stdout=None):
        done = shell(script, *arguments, stdin=stdin)
        if done.returncode:
            raise ToolError(done.stderr.decode())
        return stdout(done.stdout) if stdout else done.stdout.decode()


def sh(folder, script):
    folder.mkdir(parents=True, exist_ok=True)
    shell(f"set -e\n{script}", cwd=folder).check_returncode()
    return folder


def state_of(root):
    def of(path):
        status = path.lstat()
        if path.is_symlink():
            return path.readlink()
        content = path.read_bytes() if path.is_file() else None
        return stat.filemode(status.st_mode), status.st_nlink, int(status.st_mtime), content

    return {str(path.relative_to(root)): of(path) for path in root.rglob("*")}


async def collect(tmp_path, *sources, exclude=(), allowance=None, places=None):
    collection = Collection(tmp_path / "trial", allowance or Allowance(1 << 24, 1000))
    for source, place in zip(sources, places or sources, strict=True):
        await collection.take(ThisMachine(), "main", tmp_path / "agent" / source, PurePosixPath(place), exclude)
    collection.folder.mkdir(exist_ok=True)
    write_listing(collection.folder, list(collection.entries.values()))
    return read_listing(collection.folder)


async def carry(tmp_path, *sources, **options):
    entries = await collect(tmp_path, *sources, **options)
    moved = [item._replace(path=item.path.replace(f"{tmp_path}/agent", f"{tmp_path}/verifier")) for item in entries]
    return await deliver(ThisMachine(), moved, tmp_path / "trial")


WORK = r"""
mkdir -p out/{private,empty,shared}; echo k >key; chmod 600 key; touch -d 2020-01-01 key
echo r >out/private/frozen; chmod 444 out/private/frozen; chmod 700 out/private; chmod 3775 out/shared
echo a >out/a; ln out/a out/b; ln out/a twin; mkfifo out/pipe; echo odd >out/$'-new\nline \xff*'
ln -s a out/near; ln -s /etc/hostname out/far; ln -s ../nowhere out/dangling; ln -s loop out/loop; ln -s out/a alias
echo long >out/$(printf 'n%.0s' {1..200}); chmod 750 out; touch -d 2021-01-01 out out/private
"""


@pytest.mark.parametrize(
    "sources",
    [
        ("key", "out", "twin", "alias"),
        ("out/a", "out/private", "alias", "out", "key", "twin", "out"),
        ("out", "out/private/frozen", "twin", "key", "alias"),
    ],
)
async def test_all_arrives_as_it_was_however_the_declarations_overlap(tmp_path, sources):
    agent = sh(tmp_path / "agent", WORK)
    write(tmp_path / "verifier", {"out/stale": "of the image", "key/was-a-folder": ""})
    assert await carry(tmp_path, *sources) == []
    assert state_of(tmp_path / "verifier") == state_of(agent)
    assert not [path for path in (tmp_path / "trial").rglob("*") if path.is_symlink()]


async def test_files_whose_place_in_the_trial_folder_is_taken_still_arrive(tmp_path):
    agent = write(tmp_path / "agent", {"a": "1", "b": "2", "c/d": "3", "manifest.json": "4"})
    await carry(tmp_path, "a", "b", "c", "manifest.json", places=["same", "same", "same", "manifest.json"])
    assert state_of(tmp_path / "verifier") == state_of(agent)


@pytest.mark.parametrize("seed", range(20))
async def test_exclude_leaves_out_what_gnu_tar_does(tmp_path, seed):
    names = ["keep", "a.tmp", ".hidden", "sub/b.tmp", "cache/x", "sub/cache/x", "cache2/x", "build/x", "sub/build/x"]
    out = write(tmp_path / "agent/out", dict.fromkeys(names, ""))
    patterns = [
        "*.tmp",
        "cache",
        "./build",
        "sub/cache",
        "cache*",
        "*/x",
        "build/*",
        "[ab].tmp",
        "su?",
        "**/build",
        "out",
    ]
    exclude = random.Random(seed).sample(patterns, 1 + seed % 3)
    packed = shell('tar -c "$@" .', *(f"--exclude={item}" for item in exclude), cwd=out).stdout
    with tarfile.open(fileobj=BytesIO(packed)) as archive:
        expected = {str(out / name) for name in archive.getnames()}
    assert {entry.path for entry in await collect(tmp_path, "out", exclude=exclude)} == expected


async def test_neither_what_is_excluded_nor_an_overlap_counts_toward_the_limit(tmp_path):
    sh(tmp_path / "agent/out", "truncate -s 1G huge; head -c 60000 /dev/zero >small")
    assert await collect(tmp_path, "out/small", "out", exclude=["huge"], allowance=Allowance(100_000, 2))
    with pytest.raises(OversizedError):
        await collect(tmp_path, "out", exclude=["huge"], allowance=Allowance(100_000, 1))


async def test_nothing_is_written_through_the_agents_link(tmp_path):
    tests = write(tmp_path / "tests", {"test.sh": "the agent's"})
    sh(tmp_path / "agent", f"ln -s {tests} out")
    entries = await collect(tmp_path, "out", "out/test.sh")
    write(tests, {"test.sh": "the task's"})
    (shortfall,) = await deliver(ThisMachine(), entries, tmp_path / "trial")
    assert (tests / "test.sh").read_text() == "the task's"
    assert "behind the link" in shortfall.message


async def test_a_declared_link_whose_file_stays_behind_is_named(tmp_path):
    sh(tmp_path / "agent", "echo 42 >real; ln -s real answer")
    (shortfall,) = await carry(tmp_path, "answer")
    assert "answer is a link to real" in shortfall.message
    assert (tmp_path / "verifier/answer").is_symlink()


async def test_what_the_agent_deleted_is_not_left_to_the_verifiers_image(tmp_path):
    verifier = write(tmp_path, {"legacy.py": "", "other.py": ""})
    await deliver(ThisMachine(), [Entry("main", str(verifier / "legacy.py"), "deleted", is_declared=True)], tmp_path)
    assert [path.name for path in verifier.iterdir()] == ["other.py"]


@pytest.mark.parametrize(("theirs", "shortfalls"), [("same", 0), ("other", 1)])
def test_of_two_services_files_at_one_path_the_later_arrives_and_a_difference_is_named(tmp_path, theirs, shortfalls):
    write(tmp_path, {"1": "same", "2": theirs})
    both = [Entry("main", "/data/state", "file", copy="1"), Entry("db", "/data/state", "file", copy="2")]
    entries, found = merged(both, tmp_path)
    assert (entries, len(found)) == (both[1:], shortfalls)
