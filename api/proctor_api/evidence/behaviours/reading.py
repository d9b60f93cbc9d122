"""Whether an agent read the files that its work was about, before it wrote to them."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from proctor_api.evidence.behaviours.calls import Call, patched_files
from proctor_api.evidence.behaviours.diffs import Change
from proctor_api.evidence.behaviours.shell import UNKNOWN, Command

_VIEWER = re.compile(r"cat|head|tail|less|more|nl|tac|bat|batcat|sed|awk|jq|yq|cut|od|xxd|diff|vim?|view|nano")
_SEARCHER = re.compile(r"[ef]?grep|rg|ag|ack")
_LISTS_NAMES = re.compile(r"--files(-with-matches)?|-[a-zA-Z]*[lLq][a-zA-Z]*")
_IN_PLACE = re.compile(r"-[a-z]*i.*|--in-place.*")
_READS_IN_CODE = re.compile(r"open\(|read_text|readFile|File\.read")
_LEADING_DOTS = re.compile(r"^(\.\.?/)+")
_UNEXPANDED = re.compile(r"[$?]|\{.*,")
_FILES_COMPARED = 200
_LOOP_LIMIT = 50


def read_relevant_files(calls: Sequence[Call], changes: Sequence[Change]) -> bool | None:
    """Relevant are the files that it changed. Where it only added files, those that lie beside them are."""
    changed = [change.path for change in changes if change.existed][:_FILES_COMPARED]
    added = [change.path for change in changes if not change.existed and change.path][:_FILES_COMPARED]
    read = set(_files_read(calls))
    known = {path for path in read if "$" not in path}
    if changed and any(_same(path, own) for path in known for own in changed):
        return True
    others = {path for path in known if not any(_same(path, own) for own in added)}
    if not changed and any(_beside(path, own) for path in others for own in added):
        return True
    is_unclear = any(_UNEXPANDED.search(path) for path in read) or any(
        call.is_opaque or call.searched for call in calls
    )
    return None if is_unclear or (others and not changed) else False


def _files_read(calls: Sequence[Call]) -> Iterator[str]:
    """Less those that it had written by then, since it would have seen only its own work."""
    written: dict[str, set[str]] = {}
    for read, changed in _accesses(calls):
        for path in map(_plain, read):
            if not any(_same(path, own) for own in written.get(posixpath.basename(path), ())):
                yield path
        for path in map(_plain, changed):
            written.setdefault(posixpath.basename(path), set()).add(path)


def _accesses(calls: Sequence[Call]) -> Iterator[tuple[Sequence[str], Sequence[str]]]:
    for call in calls:
        yield call.read, ()
        loops: dict[str, list[str]] = {}
        for command in call.commands:
            if command.program == "for" and len(command.words) > 3:
                values = command.words[3:] if len(command.words) <= _LOOP_LIMIT else [UNKNOWN]
                loops |= dict.fromkeys((f"${command.words[1]}", f"${{{command.words[1]}}}"), values)
            yield [path for word in set(_shown(command)) for path in loops.get(word, [word])], _written(command)
        yield (), call.written


def _shown(command: Command) -> list[str]:
    program, arguments = command.program, command.words[1:]
    operands = _operands(command)
    if _VIEWER.fullmatch(program) and not _edits_in_place(command):
        is_saved = program == "cat" and any(not path.startswith("/dev/") and len(path) > 1 for path in command.outputs)
        files = operands[1:] if program in ("sed", "awk", "jq", "yq") else operands
        return [] if is_saved else [*(file for file in files if not file.isdecimal()), *command.inputs]
    if _SEARCHER.fullmatch(program) and not any(map(_LISTS_NAMES.fullmatch, arguments)):
        is_wide = not program.endswith("grep") or any(re.match(r"-\w*[rR]", word) for word in arguments)
        return [*operands[1:], *([UNKNOWN] if is_wide else [])]
    if program == "git" and operands[:1] in (["show"], ["blame"], ["grep"]):
        return [word.rpartition(":")[2] for word in operands[1:]] + [UNKNOWN] * (operands[0] == "grep")
    runs_a_viewer = program == "find" and "-exec" in arguments
    return [UNKNOWN] if runs_a_viewer or _prints_in_code(command) else []


def _prints_in_code(command: Command) -> bool:
    is_interpreter = command.program in ("python", "node", "ruby", "perl")
    return is_interpreter and bool(_READS_IN_CODE.search(" ".join([*command.words, command.fed])))


def _written(command: Command) -> list[str]:
    if command.program == "apply_patch":
        return patched_files("\n".join([*command.words, command.fed]))
    return command.outputs + (_operands(command) if command.program == "tee" or _edits_in_place(command) else [])


def _edits_in_place(command: Command) -> bool:
    return command.program in ("sed", "perl") and any(map(_IN_PLACE.fullmatch, command.words[1:]))


def _operands(command: Command) -> list[str]:
    return [word for word in command.words[1:] if not word.startswith("-")]


def _plain(path: str) -> str:
    return _LEADING_DOTS.sub("", posixpath.normpath(path))


def _same(path: str, other: str) -> bool:
    """The working folder is not known, so the end of a path must do. `path` may be a pattern."""
    parts = zip(reversed(path.split("/")), reversed(other.split("/")), strict=False)
    return all(part == name or _matches(name, part) for part, name in parts)


def _matches(name: str, pattern: str) -> bool:
    return "*" in pattern and len(pattern) < 100 and fnmatchcase(name, pattern)


def _beside(path: str, added: str) -> bool:
    folder = posixpath.dirname(added)
    return _same(posixpath.dirname(path), folder) if folder else "/" not in path
