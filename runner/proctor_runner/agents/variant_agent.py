"""What a variant adds to any of Harbor's agent classes."""

import asyncio
import posixpath
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, ClassVar, cast, override

from proctor_api.plans.variants import PlannedVariant
from proctor_runner.agents import shells
from proctor_runner.agents.files import place_files
from proctor_runner.agents.never_started import Turn
from proctor_runner.agents.settings import refusal
from proctor_runner.harbor.agents import (
    AgentContext,
    BaseAgent,
    BaseEnvironment,
    BaseInstalledAgent,
    ResolvedModelConnection,
    UnadvertisedConnection,
    detect_version,
    is_not_about_inference_hosts,
)

# `proctor validate` loads this module, also where the sandbox's Linux-only modules cannot be loaded.
if TYPE_CHECKING:
    from proctor_runner.pod.environment import PodEnvironment

_LOGS = "/logs/agent/"


class VariantAgent(BaseAgent):
    """Comes before the adapter among a class's bases.

    The environment does not go through AgentConfig.env. There Harbor would expand `${VAR}`, write the values to
    config.json, and blank out of the evidence every value whose name has KEY, TOKEN or AUTH in it.
    """

    variant: ClassVar[PlannedVariant]
    literal_env: ClassVar[Mapping[str, str]]
    gateway_host: ClassVar[str | None]
    version_in_sandbox: str | None = None
    first_turn: Turn | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if logger := kwargs.get("logger"):
            logger.addFilter(is_not_about_inference_hosts)
        self._at_work = True
        kwargs["extra_env"] = dict(self.literal_env)
        try:
            super().__init__(*args, **kwargs)
        except (ValueError, TypeError, OSError) as error:
            raise refusal(error) from error
        self._at_work = False

    @property
    @override
    def extra_env(self) -> dict[str, str]:
        """Empty for the Trial, which asks between the phases."""
        return super().extra_env if self._at_work else {}

    @property
    @override
    def model_connection(self) -> ResolvedModelConnection:
        return UnadvertisedConnection(**vars(super().model_connection))

    @override
    async def setup(self, environment: BaseEnvironment) -> None:
        with self._working_in(environment):
            await shells.place_scripts(environment)
            await super().setup(environment)  # type: ignore[safe-super]
            if self.variant.spec.agent.name == "terminus-2":
                await shells.settle_terminal(environment, self.name())
            self.version_in_sandbox = await self._find_version(environment)
            # Afterwards, so that an installer's defaults do not replace them.
            await place_files(environment, self.variant.files)

    @override
    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        with self._working_in(environment):
            # Harbor empties this folder before each step of a task that has several.
            files = [file for file in self.variant.files if posixpath.normpath(file.path).startswith(_LOGS)]
            await place_files(environment, files)
            with self._noting_first_turn(cast("PodEnvironment", environment)):
                await super().run(instruction, environment, context)  # type: ignore[safe-super]

    @contextmanager
    def _noting_first_turn(self, environment: "PodEnvironment") -> Iterator[None]:
        commands = environment.commands_begun
        turn = Turn("Finished", keeps_trajectory=self.capabilities.atif and not self.variant.spec.agent.command)
        try:
            yield
        except asyncio.CancelledError:
            # The others may write theirs only at the end.
            turn = Turn("TimedOut", keeps_trajectory=self.variant.kit is not None)
            raise
        except Exception as error:
            turn = Turn("Crashed", str(error), environment.commands_begun > commands, turn.keeps_trajectory)
            raise
        finally:
            self.first_turn = self.first_turn or turn

    async def _find_version(self, environment: BaseEnvironment) -> str | None:
        """Harbor reports the version that was asked for, which an installer is free to ignore."""
        if self.variant.kit:
            return self.variant.version
        if isinstance(self, BaseInstalledAgent) and self.get_version_command():
            return await detect_version(self, environment)
        return None if self.variant.spec.agent.command else self.version()

    @contextmanager
    def _working_in(self, environment: BaseEnvironment) -> Iterator[None]:
        self._at_work = True
        try:
            env = self.extra_env
            env |= shells.shell_env(cast("PodEnvironment", environment).task_env | env, self.gateway_host)
            with environment.scoped_exec_env(env):
                yield
        finally:
            self._at_work = False
