"""The scripts in a kit's bin folder."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from proctor_api.mount_paths import BUSYBOX, KIT_FOLDER
from proctor_runner.kits.recipes import CHECK_PROGRAM, Recipe

TOOLS_FOLDER = "tools"


def in_sandbox(path: Path, kit: Path) -> str:
    return str(KIT_FOLDER / path.relative_to(kit))


def write_launchers(kit: Path, recipe: Recipe, start: Sequence[str], check: Sequence[str]) -> None:
    """The agent's commands inherit all that a launcher sets, so it names its node or Python only by path."""
    lines = [f'export {name}="${{{name}-{value}}}"' for name, value in recipe.env.items()]
    if (kit / TOOLS_FOLDER).is_dir():
        lines.append(f'export PATH="$PATH:{KIT_FOLDER / TOOLS_FOLDER}"')
    _write(kit / "bin" / recipe.program, [*lines, f'exec {shlex.join(start)} "$@"'])
    _write(kit / "bin" / CHECK_PROGRAM, [f"exec {shlex.join(check)}"])


def _write(path: Path, lines: list[str]) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join([f"#!{BUSYBOX} sh", *lines, ""]))
    path.chmod(0o755)
