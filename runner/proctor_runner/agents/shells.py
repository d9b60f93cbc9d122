"""Gives every agent's shells the task's PATH, a way to the gateway, and no option that would end them."""

import re
import shlex
from collections.abc import Mapping
from importlib.resources import files

from proctor_api.errors import ProctorError
from proctor_api.mount_paths import BUSYBOX
from proctor_runner.agents.files import STAGING_FOLDER, upload_text
from proctor_runner.harbor.agents import BaseEnvironment

_AFTER_PROFILES, _BASH_ENV = "after_profiles.sh", "bash_env.sh"
_TERMINAL_SECONDS = 60


def shell_env(task_env: Mapping[str, str], gateway_host: str | None) -> dict[str, str]:
    """What to set on top of the variables that the image, the task and the variant give."""
    env = {"BASH_ENV": f"{STAGING_FOLDER}/{_BASH_ENV}", "PROCTOR_PATH": task_env["PATH"]}
    if own := task_env.get("BASH_ENV"):
        env["PROCTOR_BASH_ENV"] = re.sub("^~/", "$HOME/", own)
    if "SHELLOPTS" in task_env:
        env["SHELLOPTS"] = ""
    if gateway_host:
        env["PROCTOR_NO_PROXY"] = gateway_host
        # Clients differ in which spelling they read first, and none joins the two.
        for name in ("no_proxy", "NO_PROXY"):
            given = task_env.get(name) or task_env.get(name.swapcase())
            is_covered = given == "*" or gateway_host in (given or "").split(",")
            env[name] = ",".join(filter(None, (given, None if is_covered else gateway_host)))
    return env


async def place_scripts(environment: BaseEnvironment) -> None:
    for name in (_AFTER_PROFILES, _BASH_ENV):
        await upload_text(environment, files(__package__).joinpath(name).read_text(), f"{STAGING_FOLDER}/{name}")
    # For the login shells that read no BASH_ENV: sh, zsh and an interactive bash. An image may have no such folder.
    command = f"{BUSYBOX} cp {STAGING_FOLDER}/{_AFTER_PROFILES} /etc/profile.d/zz-proctor.sh"
    await environment.exec(command=command, user="root")


async def settle_terminal(environment: BaseEnvironment, session: str) -> None:
    """An interactive shell in tmux reads its profiles last, so the script has to be typed."""
    typed = rf" . {STAGING_FOLDER}/{_AFTER_PROFILES}; printf '\033[H\033[2J\033[3J'; tmux wait-for -S settled"
    command = f"tmux send-keys -t {session} {shlex.quote(typed)} Enter && "
    result = await environment.exec(command=f"{command}{BUSYBOX} timeout {_TERMINAL_SECONDS} tmux wait-for settled")
    if result.return_code:
        raise ProctorError(
            f"{session} cannot run in this task's image: `bash --login` ends or never reads a command. "
            "Mend the image's profiles, or leave the task out of the run."
        )
