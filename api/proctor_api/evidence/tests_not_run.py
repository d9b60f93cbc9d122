"""Tells a verifier that never got as far as its tests from one whose tests failed.

It takes three things: no sign of a test, a download that failed, and something that was then missing. Code that cannot
be compiled or collected shows none of the last two. The output may hold the agent's words, so in a run each claim in it
is checked against the task's scripts and against what the runner saw.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

NETWORK = "network"
_LINE_LIMIT = 500
_LINES_AT_EACH_END = 1000
_CANNOT_RUN = (126, 127)


def _any_of(*patterns: str, flags: int = 0) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.MULTILINE | flags)


_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_REPORTED = _any_of(r'"(passed|failed)"\s*:\s*[1-9]', r"<failure\b", r"<testcase\b[^>]*/>")
_TESTED = _any_of(
    r"\b[1-9]\d* (passed|failed|passing|failing)\b(?! to\b)",
    r"^PASS(ED)?\b|^FAILED \S+::|^(ok|FAIL)\s+\S+\s+[\d.]+s$|^FAIL\s+\S+\.[jt]sx?\b",
    r"^\s*--- (PASS|FAIL)",
    r"^(not )?ok \d",
    r"^Ran [1-9]\d* tests?\b",
    r"^running [1-9]\d* tests?$",
    r"^collected [1-9]\d* items?$",
    r"Tests run: [1-9]",
    r"\b[1-9]\d* (examples|runs|tests)(, \d+ assertions)?, \d+ failures?",
    r"AssertionError",
)
_BEGUN = _any_of(r"= test session starts =", r"\berrors? during collection\b", r"^ImportError while loading conftest")
_BROKEN_CODE = _any_of(
    r"^(E +)?(Syntax|Indentation|Tab|Name)Error\b",
    r"^\S+\.(c|cc|cpp|h|hpp|java):\d+(:\d+)?: error\b",
    r"^error\[E\d+\]|\[build failed\]|\berror TS\d+|COMPILATION ERROR",
)
_FETCH_FAILED = _any_of(
    r"^curl: \((5|6|7|16|18|22|28|35|52|55|56|60|77|92)\)",
    r"^wget: (unable to resolve|bad address|can't connect|server returned error|download timed out)",
    r"^(Connecting to .* failed: |Unable to establish SSL connection)|\bERROR [45]\d\d: ",
    r"^fatal: (unable to access|unable to look up|unable to connect|early EOF)|^error: RPC failed",
    r"^(E|W): (Failed to fetch|Unable to fetch)",
    r"^ERROR: .*(temporary error|network error|DNS lookup error)|^WARNING: (fetching|updating and opening) http",
    r"\bfailed to (download|fetch)\b.*https?://|Failed to download `|Request failed after \d+ retries",
    r"error sending request for url|\bdns error\b",
    r"after connection broken by|Max retries exceeded with url|ReadTimeoutError",
    r"Could not fetch URL|HTTP error [45]\d\d",
    r"Could(n't| not) resolve (host|proxy)|Name or service not known",
    r"Temporary failure (in name resolution|resolving)",
    r"\b(EAI_AGAIN|ENOTFOUND)\b|^npm (ERR!|error) (network|code (ETIMEDOUT|ECONN\w+|E5\d\d|E429))",
    r"dial tcp\b|Could not transfer artifact|UnknownHostException|CondaHTTPError|<urlopen error",
    flags=re.IGNORECASE,
)
# The tool goes on after these, and says so if it then gives up.
_WARNING = re.compile(r"^(W:|WARN|warning:|npm warn)|Temporary failure resolving", re.IGNORECASE)
_GAVE_UP = _any_of(
    r"^E: (Unable to locate package|Package .* has no installation candidate)",
    r"^ERROR: (Could not find a version|No matching distribution|unable to select packages)",
)
# Lines that go on about a failure, and are no check's verdict.
_AFTERMATH = _any_of(
    r"^(Caused by:|[├╰│]|(hint|help|note):|npm (ERR!|error)|\[(notice|ERROR|INFO)\]|E: |\+ |(tar|gzip|unzip): )",
    r"\b(download|install(ation)?\b|fetch|clon|set ?up|network|curl|secure connection|how to fix)",
    r"^FAIL$|\btests? failed|\bexit (code|status)|\breward\b|^Giving up|^Retrying",
    flags=re.IGNORECASE,
)
# A shell that was piped an error page in place of an installer.
_NO_INSTALLER = re.compile(r"^(ba)?sh: (line )?\d+: ([Ss]yntax error|.* not found$)")
_LEFT_BY_AGENT = re.compile(r"^E: (Could not get lock|dpkg was interrupted)", re.MULTILINE)
_LASTING = re.compile(r"certificate|\b(40[0-7]|410)\b(?!\s*[kM]?B)", re.IGNORECASE)
_HOST = re.compile(
    r"""(?:://(?:[^/@\s]*@)?|\b(?:host|proxy)[:=] ?|\b(?:to|resolving|address|lookup|ENOTFOUND|EAI_AGAIN) )['"‘]?"""  # noqa: RUF001
    r"(localhost\b|[a-z0-9][-a-z0-9]*(?:\.[-a-z0-9]+)+)",
    re.IGNORECASE,
)
# A server on loopback, or with a name that has no dot, is the agent's or the task's own.
_OWN_SERVER = _any_of(
    r"\blocalhost\b|\b127\.\d+\.\d+\.\d+|\b0\.0\.0\.0\b|\[::1\]",
    r"(resolve host: |connect to |host=')[\w-]+('| port|$)",
    r"^curl: \((22|52|56)\)(?!.*(SSL|CONNECT|\b(429|50[234])\b))",
)
_MISSING = _any_of(
    r"(?:^|: )([\w.+-]+): (?:command )?not found$",
    r"No module named '?(\w+)",
    r"(?:Failed to spawn: `|^(?:/usr/bin/)?env: \W)([\w.+-]+)",
    r"unrecognized arguments: --(\w+)",
    r"Cannot find module '([@\w][^']*)'",
)
_MISSING_FILE = _any_of(
    r"^(?:\S*sh|\S+: line \d+|\S+: \d+): (?:\S+: )?(\S*/\S+): (?:No such file or directory|not found)$",
    r"(?:can't open file '|: cannot open |: Can't open )([^'\s:]+)",
)
_PLACE_OF_TOOLS = re.compile(r"^/(tmp|opt)/|/\.(local|cargo|nvm|bun)/|/bin/(activate|env)$|node_modules/\.bin/")
_TEST_TOOLS = frozenset({"uv", "uvx", "pytest", "tox", "jest", "mocha", "vitest", "bats"})
_TESTS_MISSING = re.compile(r"^ERROR: file or directory not found: /tests\b")
_DOWNLOADS = re.compile(
    r"\b(curl|wget|uvx|npx|pipx|urlopen|urlretrieve|from_pretrained)\b|\bgit\b.* (clone|fetch|pull|submodule)\b"
    r"|\b(apt|apt-get|apk|dnf|yum|pip3?|uv|npm|yarn|pnpm|gem|bundle|conda|mamba|cargo|go|poetry|playwright)\b"
    r".* (install|add|ci|sync|get|download|update)\b"
)
# These fetch what the project asks for, which the agent decides.
_BUILDS = re.compile(r"\b(go|cargo|mvnw?|gradlew?|uv|tox|npm|yarn|pnpm|make)\b")


@dataclass(frozen=True)
class Traffic:
    """What the network wall saw during the verifier, by host or address."""

    asked: Collection[str] = ()
    unresolved: Collection[str] = ()
    refused: Collection[str] = ()
    is_closed: bool = False


@dataclass(frozen=True)
class VerifierRun:
    """None stands for what is not known. A Harbor job tells only the first two."""

    output: str
    reports: str = ""
    exit_code: int | None = None
    scripts: str | None = None  # the text of the task's tests
    traffic: Traffic | None = None
    changed_programs: Collection[str] = ()  # by the agent
    changed_settings: Collection[str] = ()  # likewise, by tool; NETWORK stands for the files that resolve names


class NotRun(NamedTuple):
    why: str
    may_pass: bool  # whether running the verifier again could help


def why_no_test_ran(run: VerifierRun) -> NotRun | None:
    """Only for a verifier that gave 0 or no reward."""
    lines = [line.strip()[:_LINE_LIMIT] for line in _COLOURS.sub("", run.output).splitlines() if line.strip()]
    text = "\n".join(lines)
    if _REPORTED.search(run.reports) or _TESTED.search(text) or _BROKEN_CODE.search(text):
        return None
    del lines[_LINES_AT_EACH_END:-_LINES_AT_EACH_END]
    if line := next(filter(_TESTS_MISSING.search, lines), None):
        return NotRun(f"Its tests are not where it looks for them: {line}", may_pass=False)
    # Once the test runner has begun, what is printed comes from the code under test.
    begun = next((place for place, line in enumerate(lines) if _BEGUN.search(line)), len(lines))
    failures = [place for place in range(begun) if _is_failed_download(lines[place], run)]
    if failures and (effect := _effect(lines, failures, begun, run)) is not None:
        causes = [lines[place] for place in failures]
        refused = _refusals(run, causes)
        why = (
            f"A download failed: {min(causes, key=lambda line: (bool(_WARNING.search(line)), not _HOST.search(line)))}"
        )
        why += f" Then: {effect}" * bool(effect) + refused
        return NotRun(why, may_pass=not refused and not all(map(_LASTING.search, causes)))
    return None if begun < len(lines) else _silent_failure(lines, run)


def _is_failed_download(line: str, run: VerifierRun) -> bool:
    if not _FETCH_FAILED.search(line) or _OWN_SERVER.search(line):
        return False
    traffic, scripts = run.traffic, run.scripts
    may_build = not (traffic and traffic.is_closed)
    if scripts is not None and not (_DOWNLOADS.search(scripts) or (may_build and _BUILDS.search(scripts))):
        return False
    if traffic is None:
        return True
    hosts = {host.lower().rstrip(".") for host in _HOST.findall(line)}
    is_tasks_host = scripts is None or not hosts or any(host in scripts for host in hosts)
    if hosts & set(traffic.asked) or (traffic.asked and not hosts):
        # Another host is where a download was redirected, or where the agent sent it.
        return is_tasks_host or not _uses_any(run.changed_settings, scripts)
    # It never tried to leave the sandbox, so the cause lies inside.
    return is_tasks_host and not _is_sabotaged(run)


def _is_sabotaged(run: VerifierRun) -> bool:
    return _uses_any([*run.changed_programs, *run.changed_settings], run.scripts)


def _uses_any(tools: Collection[str], scripts: str | None) -> bool:
    return any(tool == NETWORK or _is_named(tool, scripts) for tool in tools)


def _is_named(name: str, text: str | None) -> bool:
    return text is None or bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text.replace("_", "-") + text))


def _missing_name(line: str) -> str | None:
    found = _MISSING.search(line)
    return next(filter(None, found.groups())) if found else None


def _effect(lines: list[str], failures: list[int], begun: int, run: VerifierRun) -> str | None:
    """The line that tells what the failed download left missing. It is empty if the failure was the last word."""
    fatal = [place for place in failures if not _WARNING.search(lines[place])]
    fatal += [place for place in range(failures[0], begun) if _GAVE_UP.search(lines[place])]
    wanted = "\n".join(lines[place] for place in (*failures, *fatal))
    downloads = _downloads_in(run.scripts)
    for place in range(failures[0] + 1, len(lines)):
        line, is_after_fatal = lines[place], min(fatal, default=begun) < place < begun
        if name := _missing_name(line):
            is_unknown_tool = is_after_fatal and "module" not in line and _is_named(name, run.scripts)
            if name in _TEST_TOOLS or _is_named(name, f"{wanted}\n{downloads}") or is_unknown_tool:
                return line
        elif is_after_fatal and (found := _MISSING_FILE.search(line)):
            path = found[1] or found[2]
            if _PLACE_OF_TOOLS.search(path) or path in downloads:
                return line
    if not fatal or begun < len(lines):
        return None
    is_optional = downloads and all(re.search(r"\|\|\s*(true|:)", line) for line in downloads.splitlines())
    is_last_word = all(_AFTERMATH.search(line) or _FETCH_FAILED.search(line) for line in lines[max(fatal) + 1 :])
    return "" if (is_last_word and (run.exit_code or not is_optional)) or run.exit_code in _CANNOT_RUN else None


def _refusals(run: VerifierRun, causes: list[str]) -> str:
    """The wall also refuses what has nothing to do with the download."""
    named = "\n".join([*causes, _downloads_in(run.scripts)])
    refused = sorted(host for host in run.traffic.refused if _is_named(host, named)) if run.traffic else []
    return f" The network wall refused {', '.join(refused[:3])}." if refused else ""


def _silent_failure(lines: list[str], run: VerifierRun) -> NotRun | None:
    """A download that named no error, or a test tool that was never there."""
    missing = {name: line for line in lines if (name := _missing_name(line)) and _is_named(name, run.scripts)}
    tool = next((line for name, line in missing.items() if name in _TEST_TOOLS), None)
    if _is_sabotaged(run) or any(map(_LEFT_BY_AGENT.search, lines)):
        tool = None
    if tool and (line := next(filter(_NO_INSTALLER.search, lines[: lines.index(tool)]), None)):
        return NotRun(f"What it downloaded was no installer: {line} Then: {tool}", may_pass=True)
    if run.scripts is None:
        # The agent may have removed the tool, and only a runner can tell.
        return None
    traffic = run.traffic or Traffic()
    downloads = _downloads_in(run.scripts)
    hosts = sorted(host for host in (*traffic.unresolved, *traffic.refused) if _is_named(host, downloads))
    if hosts and ((missing and not any(map(_FETCH_FAILED.search, lines))) or (run.exit_code and not lines)):
        why = f"It could not reach {hosts[0]}." + "".join(f" Then: {line}" for line in list(missing.values())[:1])
        refused = _refusals(run, [])
        return NotRun(why + refused, may_pass=not refused)
    return NotRun(f"Its test tool is missing: {tool}", may_pass=bool(downloads)) if tool else None


def _downloads_in(scripts: str | None) -> str:
    return "\n".join(filter(_DOWNLOADS.search, (scripts or "").replace("\\\n", " ").splitlines()))
