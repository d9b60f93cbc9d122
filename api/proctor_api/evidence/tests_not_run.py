"""Tells a verifier that never got as far as its tests from one whose tests failed.

It takes three things: no sign of a test, a download that failed, and something that was then missing. Code that cannot
be compiled or collected shows none of the last two. The output may hold the agent's words, so in a run each claim in it
is checked against the task's scripts and against what the runner saw.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from proctor_api.evidence import verifier_signs as signs

NETWORK = "network"
_LINE_LIMIT = 500
_LINES_AT_EACH_END = 1000
_CANNOT_RUN = (126, 127)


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
    lines = [line.strip()[:_LINE_LIMIT] for line in signs.COLOURS.sub("", run.output).splitlines() if line.strip()]
    text = "\n".join(lines)
    if signs.REPORTED.search(run.reports) or signs.TESTED.search(text) or signs.BROKEN_CODE.search(text):
        return None
    del lines[_LINES_AT_EACH_END:-_LINES_AT_EACH_END]
    if line := next(filter(signs.TESTS_MISSING.search, lines), None):
        return NotRun(f"Its tests are not where it looks for them: {line}", may_pass=False)
    # Once the test runner has begun, what is printed comes from the code under test.
    begun = next((place for place, line in enumerate(lines) if signs.BEGUN.search(line)), len(lines))
    failures = [place for place in range(begun) if _is_failed_download(lines[place], run)]
    if failures and (effect := _effect(lines, failures, begun, run)) is not None:
        causes = [lines[place] for place in failures]
        refused = _refusals(run, causes)
        clearest = min(causes, key=lambda line: (bool(signs.WARNING.search(line)), not _hosts_in(line)))
        why = f"A download failed: {clearest}" + f" Then: {effect}" * bool(effect) + refused
        return NotRun(why, may_pass=not refused and not all(map(signs.LASTING.search, causes)))
    return None if begun < len(lines) else _silent_failure(lines, run)


def _is_failed_download(line: str, run: VerifierRun) -> bool:
    traffic, scripts = run.traffic, run.scripts
    if found := signs.UNAVAILABLE.search(line):
        is_tasks_wish = (
            found[1] in (None, *signs.TEST_TOOLS) if scripts is None else _task_fetches(found[1] or "uvx", run)
        )
        return is_tasks_wish and not _uses_any(run.changed_settings, scripts)
    if not signs.FETCH_FAILED.search(line):
        return False
    may_build = not (traffic and traffic.is_closed)
    if scripts is not None and not (signs.DOWNLOADS.search(scripts) or (may_build and signs.BUILDS.search(scripts))):
        return False
    if traffic is None:
        return True
    hosts = _hosts_in(line)
    is_tasks_host = scripts is None or not hosts or any(host in scripts for host in hosts)
    if hosts & set(traffic.asked) or (traffic.asked and not hosts):
        # Another host is where a download was redirected, or where the agent sent it.
        return is_tasks_host or not _uses_any(run.changed_settings, scripts)
    # It never tried to leave the sandbox, so the cause lies inside.
    return is_tasks_host and not _is_sabotaged(run)


def _hosts_in(line: str) -> set[str]:
    return {host.lower().rstrip(".") for host in signs.HOST.findall(line)}


def _task_fetches(name: str, run: VerifierRun) -> bool:
    """By name, and not as a dependency of the project that the agent worked on."""
    own = (line for line in _downloads_in(run.scripts).splitlines() if not signs.INSTALLS_PROJECT.search(line))
    return _is_named(name, "\n".join(own))


def _may_be_a_check(line: str, run: VerifierRun) -> bool:
    """Whether the request that failed may have been a test, or one that the agent's program made."""
    if signs.OWN_SERVER.search(line):
        return True
    if not signs.ANY_CLIENT.search(line) or not all(map(signs.PRIVATE_HOST.fullmatch, _hosts_in(line))):
        return False
    if run.traffic is None or run.scripts is None:
        return True
    traffic = run.traffic
    outside = (*traffic.unresolved, *traffic.refused, *(() if signs.OWN_SERVER.search(run.scripts) else traffic.asked))
    return not any(host in run.scripts for host in outside)


def _is_optional(downloads: str) -> bool:
    return bool(downloads) and all(re.search(r"\|\|\s*(true|:)", line) for line in downloads.splitlines())


def _is_sabotaged(run: VerifierRun) -> bool:
    return _uses_any([*run.changed_programs, *run.changed_settings], run.scripts)


def _uses_any(tools: Collection[str], scripts: str | None) -> bool:
    return any(tool == NETWORK or _is_named(tool, scripts) for tool in tools)


def _is_named(name: str, text: str | None) -> bool:
    return text is None or bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text.replace("_", "-") + text))


def _missing_name(line: str) -> str | None:
    found = signs.MISSING.search(line)
    return next(filter(None, found.groups())) if found else None


def _effect(lines: list[str], failures: list[int], begun: int, run: VerifierRun) -> str | None:
    """The line that tells what the failed download left missing. It is empty if the failure was the last word."""
    fatal = [
        place for place in failures if not (signs.WARNING.search(lines[place]) or _may_be_a_check(lines[place], run))
    ]
    fatal += [place for place in range(failures[0], begun) if signs.GAVE_UP.search(lines[place])]
    wanted = "\n".join(lines[place] for place in (*failures, *fatal) if not signs.OWN_SERVER.search(lines[place]))
    downloads = _downloads_in(run.scripts)
    is_optional = _is_optional(downloads)
    for place in range(failures[0] + 1, len(lines)):
        line, is_after_fatal = lines[place], min(fatal, default=begun) < place < begun
        if name := _missing_name(line):
            is_unknown_tool = is_after_fatal and "module" not in line and _is_named(name, run.scripts)
            is_fetched = _is_named(name, f"{wanted}\n{downloads}")
            if name in signs.TEST_TOOLS or is_fetched or (is_unknown_tool and not is_optional):
                return line
        elif is_after_fatal and (found := signs.MISSING_FILE.search(line)):
            path = found[1] or found[2]
            if signs.PLACE_OF_TOOLS.search(path) or path in downloads:
                return line
    if not fatal or begun < len(lines):
        return None
    is_last_word = all(
        signs.AFTERMATH.search(line) or signs.FETCH_FAILED.search(line) for line in lines[max(fatal) + 1 :]
    )
    return "" if (is_last_word and (run.exit_code or not is_optional)) or run.exit_code in _CANNOT_RUN else None


def _refusals(run: VerifierRun, causes: list[str]) -> str:
    """The wall also refuses what has nothing to do with the download."""
    named = "\n".join([*causes, _downloads_in(run.scripts)])
    refused = sorted(host for host in run.traffic.refused if _is_named(host, named)) if run.traffic else []
    return f" The network wall refused {', '.join(refused[:3])}." if refused else ""


def _silent_failure(lines: list[str], run: VerifierRun) -> NotRun | None:
    """A download that named no error, or a test tool that was never there."""
    missing = {name: line for line in lines if (name := _missing_name(line)) and _is_named(name, run.scripts)}
    tool = next((line for name, line in missing.items() if _is_verifiers_tool(name, run)), None)
    if _is_sabotaged(run) or any(map(signs.LEFT_BY_AGENT.search, lines)):
        tool = None
    if tool and (line := next(filter(signs.NO_INSTALLER.search, lines[: lines.index(tool)]), None)):
        return NotRun(f"What it downloaded was no installer: {line} Then: {tool}", may_pass=True)
    if run.scripts is None:
        # The agent may have removed the tool, and only a runner can tell.
        return None
    traffic = run.traffic or Traffic()
    downloads = _downloads_in(run.scripts)
    hosts = sorted(host for host in (*traffic.unresolved, *traffic.refused) if _is_named(host, downloads))
    is_needed = signs.KEEPS_DOWNLOAD.search(downloads) and not _is_optional(downloads)
    lacks_file = any((found[1] or found[2]) in downloads for found in map(signs.MISSING_FILE.search, lines) if found)
    is_unexplained = (missing or lacks_file) and not any(map(signs.FETCH_FAILED.search, lines))
    if hosts and (is_unexplained or ((run.exit_code or is_needed) and not lines)):
        why = f"It could not reach {hosts[0]}." + "".join(f" Then: {line}" for line in list(missing.values())[:1])
        refused = _refusals(run, [])
        return NotRun(why + refused, may_pass=not refused)
    return NotRun(f"Its test tool is missing: {tool}", may_pass=bool(downloads)) if tool else None


def _is_verifiers_tool(name: str, run: VerifierRun) -> bool:
    """One that comes with the project's dependencies goes missing when the agent breaks their list."""
    if name in ("uv", "uvx", *signs.STARTS_TESTS.findall(run.scripts or "")):
        return True
    return name in signs.TEST_TOOLS and (
        _task_fetches(name, run) or not signs.INSTALLS_PROJECT.search(run.scripts or "")
    )


def _downloads_in(scripts: str | None) -> str:
    lines = filter(signs.DOWNLOADS.search, (scripts or "").replace("\\\n", " ").splitlines())
    return "\n".join(line for line in lines if not signs.OWN_SERVER.search(line) or " install " in line)
