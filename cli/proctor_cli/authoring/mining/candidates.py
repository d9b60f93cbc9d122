"""The commits and merged branches that change both source and tests."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from proctor_api.errors import ProctorError
from proctor_api.wording import some_of
from proctor_cli.authoring import file_kinds
from proctor_cli.authoring.repository import Clone
from proctor_cli.authoring.task_files import Change

SCANNED_COMMITS = 20_000
SOURCE_FILES, SOURCE_LINES = 50, 3000
_COMMITS_A_CALL = 500
_NOT_CODE = (
    r"(docs?|examples?|bench(marks?)?|\.[^/]+)/.*",
    r"(.*/)?(\.[^/]*|[A-Z][A-Z_-]*|go\.(mod|sum))",
    r".*\.(md|mdx|rst|txt|adoc|png|jpe?g|gif|svg|lock|toml|cfg|ini|ya?ml)",
    r"(.*/)?(package(-lock)?\.json|setup\.py)",
)
_MERGE_LINE = re.compile(r"\AMerge (pull request|branch|remote-tracking|commit|tag) .*\s*")
_BRANCH_MESSAGES = 10
_NAME_WORDS = 5


@dataclass(frozen=True)
class Candidate:
    change: Change
    date: datetime  # when it reached the branch
    message: str
    code: list[str]  # the changed source files, without documentation and settings
    lines: int  # added and removed in those

    @property
    def commit(self) -> str:
        return self.change.solution

    @property
    def name(self) -> str:
        """The date comes first, so that a pattern can choose tasks by it."""
        words = re.findall(r"[a-z0-9]{1,20}", re.sub(r"\(#\d+\)", "", self.message.partition("\n")[0].lower()))
        return "-".join([f"{self.date:%Y-%m-%d}", *words[:_NAME_WORDS], self.commit[:7]])

    @property
    def is_too_large(self) -> bool:
        return len(self.code) > SOURCE_FILES or self.lines > SOURCE_LINES


@dataclass(frozen=True)
class Search:
    branch: str = "HEAD"
    since: datetime | None = None
    limit: int = 100
    paths: Sequence[str] = ()
    skip_submodules: bool = False


def find_candidates(clone: Clone, search: Search) -> tuple[list[Candidate], str | None]:
    """Newest first, and why the search ended before the history did."""
    tip = clone.commit(search.branch, "--branch")
    _check_repository(clone, tip, search)
    since = [f"--since={search.since:%Y-%m-%d %H:%M:%S} +0000"] if search.since else []
    found: list[Candidate] = []
    for scanned in range(0, SCANNED_COMMITS, _COMMITS_A_CALL):
        entries = list(_log(clone, tip, *since, f"--skip={scanned}", f"--max-count={_COMMITS_A_CALL}"))
        for commit, parents, time, paths in entries:
            tests = file_kinds.usual_tests(paths)
            sources = sorted(set(paths) - set(tests))
            code = sorted(set(sources) - set(file_kinds.matching(_NOT_CODE, sources)))
            if not (parents and tests and _within(search.paths, code)):
                continue
            if len(found) == search.limit:
                return found, f"Only the newest {search.limit} are taken. Raise --limit for more."
            found.append(_describe(clone, Change(parents[0], commit, tests, sources), parents, time, code))
        if len(entries) < _COMMITS_A_CALL:
            return found, None
    return found, f"Only the newest {SCANNED_COMMITS:,} commits were read. Give an older commit as --branch for more."


def _within(folders: Sequence[str], code: list[str]) -> list[str]:
    prefixes = tuple(f"/{folder}/".replace("/./", "/").replace("//", "/") for folder in folders) or ("/",)
    return [path for path in code if f"/{path}/".startswith(prefixes)]


def _check_repository(clone: Clone, tip: str, search: Search) -> None:
    if clone.text("rev-parse", "--is-shallow-repository").strip() == "true":
        raise ProctorError(
            f"{clone.source} is a shallow clone, with little history. Run `git fetch --unshallow` in it."
        )
    files = clone.files(tip)
    if not file_kinds.usual_tests(files):
        raise ProctorError(
            f"{clone.source} has no files with the usual names of tests, such as tests/* or *_test.go. "
            "Give a --branch that has some, or make tasks one by one with `proctor tasks init --test-files`."
        )
    if missing := [path for path in search.paths if not _within([path], files)]:
        raise ProctorError(f"{clone.source} has no {missing[0]}. Give paths from the repository's root.")
    if not search.skip_submodules and (absent := clone.held_elsewhere(tip)):
        raise ProctorError(
            f"{some_of(absent)}: submodules and Git LFS files would be missing from the tasks. "
            "If the tests can do without them, give --skip-submodules."
        )


def _log(clone: Clone, tip: str, *options: str) -> Iterator[tuple[str, list[str], int, list[str]]]:
    """A merge counts as one change, from its first parent. No path starts with a slash, so a header can."""
    listing = ("--first-parent", "-m", "--name-only", "--no-renames", "--ignore-submodules", "-z")
    entries: list[tuple[list[str], list[str]]] = []
    for item in clone.paths("log", *listing, "--format=/%H %ct %P", *options, tip, "--"):
        if item.lstrip("\n").startswith("/"):
            entries.append((item.lstrip("\n/").split(), []))
        else:
            entries[-1][1].append(item.lstrip("\n"))
    for (commit, time, *parents), paths in entries:
        yield commit, parents, int(time), paths


def _describe(clone: Clone, change: Change, parents: list[str], time: int, code: list[str]) -> Candidate:
    messages = [clone.text("log", "-1", "--format=%B", change.solution)]
    if len(parents) > 1:
        branch = ("--no-merges", "--reverse", f"--max-count={_BRANCH_MESSAGES}", f"{change.base}..{change.solution}")
        messages += clone.text("log", "-z", "--format=%B", *branch).split("\0")
    paragraphs = (_MERGE_LINE.sub("", message).strip() for message in messages)
    rows = (
        row.split("\t", 2)
        for row in clone.paths("diff", "--numstat", "--no-renames", "-z", change.base, change.solution)
    )
    lines = sum(int(added) + int(removed) for added, removed, path in rows if path in code and added != "-")
    message = "\n\n".join(dict.fromkeys(filter(None, paragraphs)))
    return Candidate(change, datetime.fromtimestamp(time, UTC), message, code, lines)
