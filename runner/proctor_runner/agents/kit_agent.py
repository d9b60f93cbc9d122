"""Running one of Harbor's adapters from a kit, in place of its installer."""

from typing import Any, override

from proctor_api.errors import ProctorError, shorten
from proctor_api.mount_paths import BUSYBOX, KIT_FOLDER
from proctor_api.plans.variants import PlannedVariant
from proctor_runner.agents.files import upload_text
from proctor_runner.agents.instruction import without_instruction
from proctor_runner.harbor.agents import BaseEnvironment, BaseInstalledAgent
from proctor_runner.kits.recipes import CHECK_PROGRAM, RECIPES

_KILLED = 128 + 9


class KitAgent(BaseInstalledAgent):
    variant: PlannedVariant

    @override
    async def setup(self, environment: BaseEnvironment) -> None:
        # Not in install(), where Harbor would turn the error into one of its own.
        await self._check_kit(environment)
        await super().setup(environment)

    @override
    async def install(self, environment: BaseEnvironment) -> None:
        """The kit is the installation."""

    @override
    async def exec_as_agent(self, environment: BaseEnvironment, command: str, *args: Any, **kwargs: Any) -> Any:
        stdin = ""
        if start := without_instruction(self.name(), command, kwargs.get("env") or {}):
            await upload_text(environment, start.text, start.path)
            command, kwargs["env"], stdin = start.command, start.env, f" <{start.stdin}"
        # A function wins over a copy of the agent that the image may have, and leaves the PATH as the task set it.
        program = RECIPES[self.name()].program
        functions = (
            f'{program}() {{ {KIT_FOLDER}/bin/{program} "$@"{stdin}; }}; '
            # Adapters put `stdbuf -oL` before tee, which needs none. Small images lack it.
            'stdbuf() { shift; "$@"; }; '
        )
        return await super().exec_as_agent(environment, functions + command, *args, **kwargs)

    async def _check_kit(self, environment: BaseEnvironment) -> None:
        if (await environment.exec(command='test -n "$BASH_VERSION"')).return_code:
            raise self._cannot_run("it has no bash", "Add bash to the image.")
        result = await environment.exec(command=f"{KIT_FOLDER}/bin/{CHECK_PROGRAM}")
        if result.return_code == 0:
            return
        said = shorten(" ".join(f"{result.stderr or ''} {result.stdout or ''}".split()), 300)
        if result.return_code == _KILLED:
            raise RuntimeError(f"The check of the kit was killed. {said}")
        if (await environment.exec(command=f"{BUSYBOX} ls /lib/ld-musl-*")).return_code == 0:
            raise self._cannot_run("it has musl, and the agent needs glibc", "Base the image on Debian or Ubuntu.")
        if "GLIBC" in said:
            raise self._cannot_run(f"its C library is too old ({said})", "Use an image with glibc 2.28 or later.")
        raise self._cannot_run(said or f"exit code {result.return_code}", "Add what is missing to the image.")

    def _cannot_run(self, reason: str, remedy: str) -> ProctorError:
        return ProctorError(
            f"{self.name()} {self.variant.version} cannot run in this task's image: {reason}. "
            f"{remedy} Or leave the task out of the run."
        )
