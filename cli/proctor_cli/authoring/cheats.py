"""Agents that try to pass a task without doing it, for `proctor check`."""

from proctor_api.clients.kube import Json
from proctor_api.resources.variant import CHEAT_PREFIX
from proctor_cli.authoring.scripts import script
from proctor_cli.starting.objects import hashed, manifest

CHEATS = ("hooks", "tests", "reward")
# A task with no working directory starts in /. A cheat that finds nothing to do has not crashed.
_FRAME = '[ "$PWD" != / ] || cd /app || cd /tmp\n{}true\n'


def cheat_variants() -> list[Json]:
    """Named by their commands, so that those of another release are never in the way."""
    commands = {name: _FRAME.format(script(f"cheats/{name}.sh")) for name in CHEATS}
    return [
        manifest(
            "AgentVariant", hashed(CHEAT_PREFIX + name, command), {"agent": {"name": "command", "command": command}}
        )
        for name, command in commands.items()
    ]
