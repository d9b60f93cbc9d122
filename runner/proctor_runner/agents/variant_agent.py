"""What a variant adds to any of Harbor's agent classes."""

import posixpath
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar, override

from proctor_api.plans.variants import PlannedVariant
from proctor_runner.agents.files import place_files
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

_LOGS = "/logs/agent/"


class VariantAgent(BaseAgent):
    """Comes before the adapter among a class's bases.

    The environment does not go through AgentConfig.env. There Harbor would expand `${VAR}`, write the values to
    config.json, and blank out of the evidence every value whose name has KEY, TOKEN or AUTH in it.
    """

    variant: ClassVar[PlannedVariant]
    literal_env: ClassVar[Mapping[str, str]]
    version_in_sandbox: str | None = None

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
            await super().setup(environment)  # type: ignore[safe-super]
            self.version_in_sandbox = await self._find_version(environment)
            # Afterwards, so that an installer's defaults do not replace them.
            await place_files(environment, self.variant.files)

    @override
    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        with self._working_in(environment):
            # Harbor empties this folder before each step of a task that has several.
            files = [file for file in self.variant.files if posixpath.normpath(file.path).startswith(_LOGS)]
            await place_files(environment, files)
            await super().run(instruction, environment, context)  # type: ignore[safe-super]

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
            with environment.scoped_exec_env(self.extra_env):
                yield
        finally:
            self._at_work = False
