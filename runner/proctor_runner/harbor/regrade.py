"""A trial that grades saved work, and runs no agent."""

from abc import abstractmethod
from typing import override

from harbor.models.task.verifier_mode import task_has_any_separate_verifier
from harbor.trial.regrade import RegradeError, read_artifact_manifest
from harbor.trial.single_step import SingleStepTrial


class SavedWorkTrial(SingleStepTrial):
    """Harbor's own takes no shared verifier, refuses an artifact that the agent never made, and follows links."""

    @abstractmethod
    async def put_back_repository(self) -> None: ...

    @abstractmethod
    def work_is_in_place(self) -> None: ...

    @override
    async def _prepare(self) -> None:
        if task_has_any_separate_verifier(self.task.config):
            return
        environment, paths = self.agent_environment, self.agent_env_paths
        await self._setup_agent_environment()
        await environment.run_healthcheck()
        # Before the artifacts, which may lie in the repository too.
        await self.put_back_repository()
        await environment.upload_dir(self.paths.agent_dir, str(paths.agent_dir))
        await self._artifact_handler.upload_artifacts(
            environment,
            self.paths.artifacts_dir,
            source_artifacts_dir=paths.artifacts_dir,
            target_artifacts_dir=paths.artifacts_dir,
        )

    @override
    async def _run(self) -> None:
        self.work_is_in_place()
        await self._run_verifier()

    @override
    async def _recover_outputs(self) -> None:
        """No agent ran, so there are none."""
