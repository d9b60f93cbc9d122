"""Harbor's environment, on a container of the attempt's own Pod."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, ClassVar, NamedTuple, override

from proctor_api.ledger.failures import FaultKind
from proctor_api.pods import pod_layout
from proctor_runner.harbor.environment import (
    Environment,
    EnvironmentCapabilities,
    EnvironmentPath,
    EnvironmentPaths,
    EnvironmentResourceCapabilities,
    ExecResult,
    NetworkPolicy,
)
from proctor_runner.pod import downloads, sandbox_setup
from proctor_runner.pod.attempt_pod import AttemptPod, Stage
from proctor_runner.sandbox import transfers
from proctor_runner.sandbox.container import Container
from proctor_runner.sandbox.supervisor import SandboxGoneError
from proctor_runner.wall.nftables import Policy

_SUCCESS = ExecResult(return_code=0)


class _Download(NamedTuple):
    source: str
    times: dict[Path, int]


def _times_of_files(folder: Path) -> dict[Path, int]:
    paths = (parent / name for parent, _, names in folder.walk() for name in names)
    return {path: path.lstat().st_ctime_ns for path in paths}


class PodEnvironment(Environment):
    # Harbor makes environments itself, from settings that must be JSON. A runner has only the one Pod.
    pod: ClassVar[AttemptPod]

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._is_main = self.session_id == f"{self.trial_paths.trial_dir.name}__env"
        self.container = self.pod.containers[pod_layout.MAIN if self._is_main else pod_layout.VERIFIER]
        self._has_verifier_output = False
        self._agent_logs = _Download("", {})
        self.commands_begun = 0

    @staticmethod
    @override
    def type() -> str:
        return "proctor"

    @property
    @override
    def capabilities(self) -> EnvironmentCapabilities:
        return EnvironmentCapabilities(
            gpus=True,
            docker_compose=True,
            disable_internet=True,
            dynamic_network_policy=True,
            network_allowlist=True,
            network_allowlist_hostnames=True,
            network_allowlist_wildcard_hostnames=True,
            network_allowlist_ipv4_addresses=True,
            network_allowlist_ipv6_addresses=True,
            network_allowlist_ipv4_cidrs=True,
            network_allowlist_ipv6_cidrs=True,
        )

    @classmethod
    @override
    def resource_capabilities(cls) -> EnvironmentResourceCapabilities:
        return EnvironmentResourceCapabilities(
            cpu_limit=True, cpu_request=True, memory_limit=True, memory_request=True, fractional_cpus=True
        )

    @override
    async def start(self, force_build: bool) -> None:
        await self.apply_network_policy(self.network_policy)
        with self.carrying_work():
            await sandbox_setup.make_folders(self.container, self._workdir, self.mount_targets())
            await sandbox_setup.allow_ping(self.container)
            if not self._is_main:
                await sandbox_setup.replay(self.container, self.pod.task.verifier_steps, self.environment_dir)
            if self._is_main and self.pod.task.main.compose:
                await self.pod.update_wall()
                await self.pod.services.start()
            elif self.container.image.entrypoint:
                await self.pod.update_wall()
                await sandbox_setup.start_entrypoint(self.container, self._workdir, self.startup_env())
            await self.upload_environment_dir_after_start()

    @override
    async def stop(self, delete: bool) -> None:
        await self.pod.before_stop()
        if self.pod.stage == Stage.VERIFIER and not self._has_verifier_output:
            # Harbor fetches nothing from a verifier that timed out, whose output is then needed most.
            with contextlib.suppress(OSError, SandboxGoneError, transfers.OversizedError):
                await self.download_dir(str(EnvironmentPaths.verifier_dir), self.trial_paths.verifier_dir)
        if self._is_main:
            # They share the Pod's network with a separate verifier, which Harbor starts only after this.
            await self.pod.services.stop(self.trial_paths.trial_dir)
        await self.container.supervisor.stop()

    @override
    async def stop_service(self, service: str) -> None:
        await self.pod.services.by_name[service].stop()

    @override
    async def apply_network_policy(self, network_policy: NetworkPolicy) -> None:
        self.pod.wanted_policy = Policy(network_policy.network_mode.value, tuple(network_policy.allowed_hosts))

    @override
    async def exec(
        self,
        command: str,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        timeout_sec: int | None = None,
        user: str | int | None = None,
    ) -> ExecResult:
        await self.pod.update_wall()
        self.commands_begun += 1
        live = self.pod.live_output if self.pod.stage == Stage.AGENT else None
        try:
            result = await self.container.shell(
                command,
                directory=self._absolute(cwd or "."),
                env=self.merge_env(env),
                user=self.resolve_user(user),
                timeout=timeout_sec,
                echo=live.stream if live else None,
            )
        except TimeoutError as error:
            # Harbor would take a TimeoutError for the end of the whole phase's time.
            raise CommandTimeoutError(f"Command timed out after {timeout_sec} seconds") from error
        self.pod.last_exit_code = result.exit_code
        return ExecResult(stdout=result.stdout, stderr=result.stderr, return_code=result.exit_code)

    @override
    async def service_exec(self, command: str, *, service: str | None = None, **options: Any) -> ExecResult:
        """Harbor calls this for collect hooks, and would pass over their failures in silence."""
        try:
            if service is None or self.is_main_service(service):
                result = await self.exec(command, **options)
            else:
                user, timeout = options.get("user"), options.get("timeout_sec")
                done = await sandbox_setup.run_service_hook(self.pod, service, command, user, timeout)
                result = ExecResult(stdout=done.stdout, stderr=done.stderr, return_code=done.exit_code)
        except CommandTimeoutError:
            sandbox_setup.note_slow_collection(self.pod, f"The collect hook {command!r}")
            raise
        if result.return_code:
            self.pod.warn(f"The collect hook {command!r} exited with {result.return_code}: {result.stderr}")
        return result

    @override
    async def is_dir(self, path: str, user: str | int | None = None) -> bool:
        return bool(await self.container.tool('[ ! -d "$1" ] || echo yes', self._absolute(path)))

    @override
    async def ensure_dirs(self, dirs: Sequence[EnvironmentPath], *, chmod: bool = True) -> ExecResult:
        script = 'for d; do mkdir -p "$d"' + (' && chmod 777 "$d"' if chmod else "") + " || exit; done"
        with self.carrying_work():
            await self.container.tool(script, *map(self._absolute, dirs))
        return _SUCCESS

    @override
    async def empty_dirs(self, dirs: Sequence[EnvironmentPath], *, chmod: bool = True) -> ExecResult:
        # Each step's verifier starts so.
        self._has_verifier_output &= EnvironmentPaths.verifier_dir not in dirs
        with self.carrying_work():
            for folder in dirs:
                await sandbox_setup.empty_folder(self.container, self._absolute(folder), open_to_all=chmod)
        return _SUCCESS

    @override
    async def upload_file(self, source_path: Path | str, target_path: str) -> None:
        with self.carrying_work():
            await transfers.upload_file(self.container, Path(source_path), self._absolute(target_path))

    @override
    async def upload_dir(self, source_dir: Path | str, target_dir: str) -> None:
        with self.carrying_work():
            source, target = Path(source_dir), self._absolute(target_dir)
            if (source, target) != (self.trial_paths.agent_dir, self._agent_logs.source):
                await transfers.upload_folder(self.container, source, target)
                return
            # Harbor sends the agent's logs back for the trajectory's sake. The agent's own files keep their owners.
            new = [path for path, time in _times_of_files(source).items() if self._agent_logs.times.get(path) != time]
            if new:
                await transfers.upload(self.container, [(path, str(path.relative_to(source))) for path in new], target)

    @override
    async def download_file(self, source_path: str, target_path: Path | str) -> None:
        await downloads.log_file(self.pod, self.container, self._absolute(source_path), Path(target_path))

    @override
    async def download_dir(self, source_dir: str, target_dir: Path | str) -> None:
        source, target = self._absolute(source_dir), Path(target_dir)
        self._has_verifier_output |= target == self.trial_paths.verifier_dir
        before = _times_of_files(target)
        await downloads.log_folder(self.pod, self.container, source, target)
        if target == self.trial_paths.agent_dir:
            self._agent_logs = _Download(source, dict(_times_of_files(target).items() - before.items()))

    def locate(self, path: str, service: str | None) -> tuple[Container, PurePosixPath]:
        if service is None or self.is_main_service(service):
            return self.container, PurePosixPath("/", self._absolute(path).lstrip("/"))
        return self.pod.services.by_name[service].container, PurePosixPath("/", path.lstrip("/"))

    @property
    def task_env(self) -> dict[str, str]:
        """What the image and the task give a command."""
        return self.container.env | (self.merge_env(None) or {})

    @property
    def _workdir(self) -> str:
        return str(PurePosixPath(self.container.workdir, self.task_env_config.workdir or "."))

    def _absolute(self, path: EnvironmentPath) -> str:
        return str(PurePosixPath(self._workdir, path))

    @contextlib.contextmanager
    def carrying_work(self) -> Iterator[None]:
        """A separate verifier that lacks the work must not grade. Only a failure of the machine earns a new try."""
        try:
            yield
        except OSError as error:
            if not self._is_main:
                kind = FaultKind.WORK_LOST if downloads.is_the_machines_fault(error) else FaultKind.VERIFIER_FAILED
                self.pod.fault(kind, "WorkNotCarried", f"The verifier could not be set up: {error}")
            raise


class CommandTimeoutError(RuntimeError):
    pass
