"""The base of an environment, with public names for what a subclass needs."""

from abc import abstractmethod
from typing import override

from harbor.environments.base import BaseEnvironment, EnvironmentPath, ExecResult
from harbor.environments.capabilities import EnvironmentCapabilities, EnvironmentResourceCapabilities
from harbor.models.task.config import NetworkPolicy
from harbor.models.trial.paths import EnvironmentPaths


class Environment(BaseEnvironment):
    merge_env = BaseEnvironment._merge_env
    mount_targets = BaseEnvironment._mount_targets
    resolve_user = BaseEnvironment._resolve_user
    startup_env = BaseEnvironment._startup_env
    upload_environment_dir_after_start = BaseEnvironment._upload_environment_dir_after_start

    @abstractmethod
    async def apply_network_policy(self, network_policy: NetworkPolicy) -> None: ...

    @override
    async def _apply_network_policy(self, network_policy: NetworkPolicy) -> None:
        await self.apply_network_policy(network_policy)

    @override
    def _validate_definition(self) -> None:
        """The prepare Job has checked the task."""
