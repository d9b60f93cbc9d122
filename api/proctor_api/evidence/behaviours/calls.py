"""The tool calls of a trajectory, in one form whichever agent made them."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from proctor_api.evidence.behaviours.shell import Command, commands_of
from proctor_api.reading.loose_json import Json, object_at, objects_at, text_at

_DEPTH_LIMIT = 8
_OUTPUT_READ = 2000
# Harbor's adapters for these write down every call, so that a trajectory with none shows that there were none.
_RECORD_ALL_CALLS = ("claude-code", "codex", "gemini-cli", "opencode")

_SHELL_TOOL = re.compile(r"(execute_|run_|local_)?(bash|shell|terminal)(_command|_cmd)?|exec_command|write_stdin")
_SCRIPT_ARGUMENTS = ("command", "cmd", "keystrokes", "chars")
_READ_TOOL = re.compile(r"read|read_file|read_many_files|view|view_file|notebookread")
_SEARCH_TOOL = re.compile(r"grep|grep_search|grep_files|search_file_content|codesearch|lsp")
_WRITE_TOOL = re.compile(r"(multi|notebook)?edit|write|write_file|edit_file|replace|apply_patch|patch")
_PATH_ARGUMENTS = ("file_path", "filePath", "absolute_path", "notebook_path", "path", "paths", "include")
_DELEGATING_TOOL = re.compile(r"task|agent|spawn_agent")
# These neither run a program nor show a file.
_IDLE_TOOL = re.compile(
    r"glob|ls|list|list_dir(ectory)?|(google_)?web_?(search|fetch)(_call)?|\w*todo\w*|\w*plan\w*|task\w+|\w+_agent"
    r"|bashoutput|kill(shell|bash)|(activate_)?skill|tool_?search|save_memory|update_topic|view_image|wait|think"
    r"|question|ask_?user\w*|send_(input|message)|mark_task_complete|finish"
)
_HIDDEN_WORK_TOOL = re.compile(r"invoke_agent|delegate_to_agent")
_PATCHED_FILE = re.compile(r"\*\*\* (?:Add|Update|Delete) File: ([^\n\\]+)")
# Codex's `exec` tool takes JavaScript, which calls its other tools.
_INNER_CALL = re.compile(r"\btools\.(\w+)\s*\(")
_INNER_SCRIPT = re.compile(r"""\b(?:cmd|command|chars)["']?\s*:\s*(["'`])((?:(?!\1)[^\\]|\\.)*+)\1\s*[,}]""", re.S)


class Call(NamedTuple):
    commands: Sequence[Command] = ()
    read: Sequence[str] = ()
    written: Sequence[str] = ()
    searched: bool = False  # it may have shown lines of any file
    output: str = ""  # the start of it
    is_opaque: bool = False  # it may have done anything


_OPAQUE = Call(is_opaque=True)


def calls_of(trajectories: Sequence[object]) -> list[Call]:
    return [call for trajectory in trajectories or [None] for call in _calls(object_at(trajectory), 0)]


def kind_of_tool(name: str) -> str | None:
    return "Command" if _SHELL_TOOL.fullmatch(name.lower()) else "Edit" if _WRITE_TOOL.fullmatch(name.lower()) else None


def patched_files(text: str) -> list[str]:
    return _PATCHED_FILE.findall(text)


def _calls(trajectory: Json, depth: int) -> Iterator[Call]:
    steps = [step for step in objects_at(trajectory, "steps") if step.get("source") == "agent"]
    helpers = objects_at(trajectory, "subagent_trajectories")
    shows_helpers = bool(helpers) or any(object_at(step, "extra").get("is_sidechain") for step in steps)
    calls = [call for step in steps for call in _step_calls(step, shows_helpers)]
    is_thorough = bool(steps) and object_at(trajectory, "agent").get("name") in _RECORD_ALL_CALLS
    if not (calls or is_thorough) or trajectory.get("continued_trajectory_ref"):
        yield _OPAQUE
    yield from calls
    for helper in helpers:
        yield from _calls(helper, depth + 1) if depth < _DEPTH_LIMIT else [_OPAQUE]


def _step_calls(step: Json, shows_helpers: bool) -> Iterator[Call]:
    results = objects_at(step, "observation", "results")
    outputs = {text_at(result, "source_call_id"): text_at(result, "content") for result in results}
    made = objects_at(step, "tool_calls")
    for call in made:
        name = text_at(call, "function_name").lower()
        output = outputs.get(text_at(call, "tool_call_id"), outputs.get("", "") if len(made) == 1 else "")
        if not _DELEGATING_TOOL.fullmatch(name):
            yield _call(name, object_at(call, "arguments"))._replace(output=output[:_OUTPUT_READ])
        elif not shows_helpers:
            yield _OPAQUE


def _call(name: str, arguments: Json) -> Call:
    if _SHELL_TOOL.fullmatch(name):
        return _shell_call(arguments)
    if name == "exec":
        return _code_call(text_at(arguments.get("input") or arguments.get("code")))
    paths = [path for key in _PATH_ARGUMENTS for path in _texts(arguments.get(key))]
    if _READ_TOOL.fullmatch(name):
        return Call(read=paths, searched=not paths)
    if _WRITE_TOOL.fullmatch(name):
        return Call(written=paths or [path for text in arguments.values() for path in patched_files(text_at(text))])
    if _SEARCH_TOOL.fullmatch(name):
        return Call(searched=True)
    return Call() if _IDLE_TOOL.fullmatch(name) and not _HIDDEN_WORK_TOOL.fullmatch(name) else _OPAQUE


def _shell_call(arguments: Json) -> Call:
    given = next((arguments[key] for key in _SCRIPT_ARGUMENTS if key in arguments), "")
    if not isinstance(given, str | list):
        return _OPAQUE
    return Call(commands=[*commands_of(given if isinstance(given, str) else shlex.join(_texts(given)))])


def _code_call(code: str) -> Call:
    names = _INNER_CALL.findall(code)
    scripts = [_javascript_text(text) for _, text in _INNER_SCRIPT.findall(code)]
    shells = [name for name in names if _SHELL_TOOL.fullmatch(name)]
    others = [_call(name, {}) for name in names if name != "exec" and not _SHELL_TOOL.fullmatch(name)]
    return Call(
        commands=[command for script in scripts for command in commands_of(script)] if shells else (),
        written=patched_files(code),
        is_opaque=not code or len(scripts) < len(shells) or any(other.is_opaque for other in others),
    )


def _javascript_text(literal: str) -> str:
    def letter(match: re.Match[str]) -> str:
        return json.loads(f'"{match[0]}"') if match[1] in "nrt" else match[1]

    return re.sub(r"\\(.)", letter, literal)


def _texts(value: object) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]
