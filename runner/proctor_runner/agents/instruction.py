"""Takes the instruction out of the command with which Harbor starts a kit's agent.

Linux allows an argument or a variable 128 KiB, and on a command line the agent's own `pkill -f` would match it.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import yaml

from proctor_runner.agents.files import STAGING_FOLDER

# Codex's own, which is the lowest. Gemini CLI would cut a much longer one short in silence.
_SIZE_LIMIT = 1 << 20

_TEXT_FILE, _CONFIG_FILE = f"{STAGING_FOLDER}/instruction.md", f"{STAGING_FOLDER}/instruction.yaml"
_QUOTED = r"""((?:'[^']*+'|"'"|[\w@%+=:,./-]++)++)"""
# Where each adapter puts it, and what makes the agent read the file instead.
_ARGUMENTS = {
    "codex": (re.compile(rf" -- {_QUOTED}(?= 2>&1)"), " -- -"),
    "gemini-cli": (re.compile(rf" --prompt={_QUOTED}(?= 2>&1)"), ""),
    "opencode": (re.compile(rf" -- {_QUOTED}(?= 2>&1)"), ""),
    "mini-swe-agent": (re.compile(rf" --task={_QUOTED}(?= --output=)"), f" -c {_CONFIG_FILE}"),
}
_CLAUDE_VARIABLE = "CLAUDE_CODE_INSTRUCTION_"


class Start(NamedTuple):
    command: str
    env: dict[str, str]
    path: str  # to be written first
    text: str
    stdin: str


def check_size(prompts: Sequence[str]) -> None:
    if (size := max((len(prompt.encode()) for prompt in prompts), default=0)) > _SIZE_LIMIT:
        raise ValueError(f"its instruction has {size:,} bytes, and this agent takes {_SIZE_LIMIT >> 20} MiB")


def without_instruction(agent: str, command: str, env: dict[str, str]) -> Start | None:
    """None for the adapter's other commands."""
    if agent not in _ARGUMENTS:
        name = next((name for name in env if name.startswith(_CLAUDE_VARIABLE)), None)
        return Start(command, env | {name: ""}, _TEXT_FILE, env[name], _TEXT_FILE) if name else None
    pattern, replacement = _ARGUMENTS[agent]
    found = pattern.search(command)
    if found is None:
        return None
    command = command[: found.start()] + replacement + command[found.end() :]
    text = found[1][1:-1].replace("""'"'"'""", "'") if found[1].startswith("'") else found[1]
    if _CONFIG_FILE in replacement:
        return Start(command, env, _CONFIG_FILE, yaml.safe_dump({"run": {"task": text}}), "/dev/null")
    return Start(command, env, _TEXT_FILE, text, _TEXT_FILE)
