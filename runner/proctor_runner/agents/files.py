"""Putting text into the sandbox without passing it through a shell."""

import shlex
import tempfile
from collections.abc import Sequence
from pathlib import Path

from proctor_api.errors import ProctorError
from proctor_api.mount_paths import BUSYBOX
from proctor_api.plans.variants import FrozenFile
from proctor_runner.harbor.agents import BaseEnvironment

# Where Harbor's adapters keep their own files too.
STAGING_FOLDER = "/installed-agent"


async def upload_text(environment: BaseEnvironment, text: str, target: str) -> None:
    """The file is root's, and everyone may read it."""
    with tempfile.NamedTemporaryFile() as file:
        path = Path(file.name)
        path.write_bytes(text.encode())
        path.chmod(0o644)
        await environment.upload_file(source_path=path, target_path=target)


async def place_files(environment: BaseEnvironment, files: Sequence[FrozenFile]) -> None:
    staged = f"{STAGING_FOLDER}/variant-file"
    for file in files:
        await upload_text(environment, file.text, staged)
        home, path = ('"$HOME"/', file.path[2:]) if file.path.startswith("~/") else ("", file.path)
        command = (
            f'target={home}{shlex.quote(path)}; {BUSYBOX} mkdir -p -- "$({BUSYBOX} dirname -- "$target")"'
            f' && {BUSYBOX} cat {staged} >"$target" && {BUSYBOX} chmod {755 if file.executable else 644} -- "$target"'
        )
        # As the agent first, so that it owns what is in its own folders.
        result = await environment.exec(command=command)
        if result.return_code and file.path.startswith("/"):
            result = await environment.exec(command=command, user="root")
        if result.return_code:
            raise ProctorError(
                f"spec.files: cannot write {file.path} in this task's sandbox ({(result.stderr or '').strip()}). "
                "Choose another path."
            )
