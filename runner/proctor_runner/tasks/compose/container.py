"""One service of a compose file, as the settings of a container."""

import posixpath
import re
from pathlib import Path, PurePosixPath
from typing import Literal

from proctor_api.errors import RefusedError, noted
from proctor_api.mount_paths import KIT_FOLDER, TOOLS
from proctor_api.plans.prepared import ComposeSettings, HealthCheck, Mount
from proctor_api.plans.sandboxes import EXTRA_CAPABILITIES, USUAL_CAPABILITIES
from proctor_api.pods import pod_layout
from proctor_runner.tasks.compose import hosts
from proctor_runner.tasks.compose.file import Health, ServiceEntry, Volume, mebibytes, read_env_file
from proctor_runner.tasks.compose.interpolation import Variables
from proctor_runner.tasks.compose.mounted_scripts import script_problems

# What Harbor's variables for paths on its host are given. No real path starts so.
HOST_CONTEXT = "/\0environment"
HOST_LOGS = "/\0logs"

_CONDITIONS: dict[str, Literal["started", "healthy", "completed"]] = {
    "service_started": "started",
    "service_healthy": "healthy",
    "service_completed_successfully": "completed",
}
_PORTS = re.compile(r"(?:.*:)?(\d{1,5})(?:-(\d{1,5}))?(?:/(tcp|udp))?")


def settings_of(
    task: Path, name: str, entry: ServiceEntry, variables: Variables, problems: list[str]
) -> ComposeSettings:
    """Each problem starts with a key of the service."""
    problems += _inexpressible(name, entry)
    env, ports, health, mounts = {}, None, None, []
    with noted(problems, "environment: "):
        env = _env(task, entry, variables)
    with noted(problems, "ports: "):
        ports = _ports(entry)
    extra_hosts, name_servers = {}, []
    with noted(problems, "extra_hosts: "):
        extra_hosts = hosts.extra_hosts(entry.extra_hosts)
    with noted(problems, "dns: "):
        name_servers = [hosts.address_of(server) for server in entry.dns if server]
    with noted(problems, "healthcheck: "):
        health = entry.healthcheck and _health_check(entry.healthcheck)
    for index, volume in enumerate(entry.volumes):
        with noted(problems, f"volumes[{index}]: "):
            mounts += _mounts(task, name, index, volume)
    with noted(problems, "tmpfs: "):
        mounts += [_memory(text) for text in entry.tmpfs]
    problems += _target_problems(mounts) + script_problems(task, entry, mounts)
    for key, texts in (("environment", env.values()), ("entrypoint", entry.entrypoint), ("command", entry.command)):
        if any("\0" in text for text in texts or []):
            problems.append(f"{key}: names something on Harbor's host, and a Pod has none. Remove that variable.")
    aliases = [alias for network in entry.networks.values() for alias in network.aliases]
    links = hosts.linked(entry.links)
    aliases += [alias for _, alias in links]
    waits = {other: _CONDITIONS[wait.condition] for other, wait in entry.depends_on.items()}
    return ComposeSettings(
        entrypoint=entry.entrypoint,
        command=entry.command,
        env=env,
        user=entry.user,
        workdir=entry.working_dir,
        host_names=list(dict.fromkeys(filter(None, [name, entry.hostname, entry.container_name, *aliases]))),
        extra_hosts=extra_hosts,
        name_servers=name_servers,
        search_domains=" ".join(entry.dns_search).split(),
        resolver_options=" ".join(entry.dns_opt).split(),
        ports=ports,
        depends_on={other: _CONDITIONS["service_started"] for other, _ in links} | waits,
        health_check=health,
        restart="never" if entry.restart == "no" else "onFailure" if "failure" in entry.restart else "always",
        mounts=mounts,
        shared_memory_mb=entry.shm_size,
        added_capabilities=_capabilities(entry.cap_add),
        dropped_capabilities=_capabilities(entry.cap_drop),
    )


def _capabilities(names: list[str]) -> list[str]:
    return sorted({name.upper().removeprefix("CAP_") for name in names})


def _inexpressible(name: str, entry: ServiceEntry) -> list[str]:
    causes = [
        f"cap_add: {capability} is not among the capabilities that are safe to give a sandbox"
        for capability in _capabilities(entry.cap_add)
        if capability not in (*USUAL_CAPABILITIES, *EXTRA_CAPABILITIES)
    ]
    if entry.privileged:
        causes.append("privileged: Proctor runs no privileged container")
    if entry.network_mode and entry.network_mode != "bridge" and not entry.network_mode.startswith("service:"):
        causes.append(f"network_mode: the containers of a Pod share its network, so none can have {entry.network_mode}")
    if name != "main" and entry.deploy.resources.reservations.devices:
        causes.append("deploy.resources.reservations.devices: only main can have a GPU")
    if name != "main" and entry.stdin_open and entry.command is None:
        causes.append("stdin_open: a service has no input to wait for, so it needs a command that keeps running")
    return [f"{cause}. Remove it, or exclude the task." for cause in causes]


def _target_problems(mounts: list[Mount]) -> list[str]:
    targets = [mount.target for mount in mounts]
    causes = [f"{target} is mounted twice" for target in sorted(set(targets)) if targets.count(target) > 1]
    ours = [PurePosixPath(path) for path in (TOOLS, KIT_FOLDER, *pod_layout.RESOLVER_FILES)]
    causes += [
        f"{target} is a place that Proctor needs in every sandbox"
        for target in targets
        if any(PurePosixPath(target).is_relative_to(path) for path in ours) or target in ("/", "/proctor")
    ]
    return [f"volumes: {cause}. Mount it elsewhere, or exclude the task." for cause in causes]


def _in_task(task: Path, source: str) -> str:
    """The path in the task of a file that the compose file names."""
    relative = "." + source.removeprefix(HOST_CONTEXT) if source.startswith(HOST_CONTEXT) else source
    path = posixpath.normpath(posixpath.join("environment", relative))
    # Beside environment/ lie the tests and the solution.
    if source.startswith("~") or "\0" in path or not (task / path).resolve().is_relative_to(task / "environment"):
        shown = source.replace("\0", "")
        raise RefusedError(f"{shown} is not within environment/, and a Pod has no host. Move it, or exclude the task.")
    if not (task / path).exists():
        raise RefusedError(f"{path} is missing or empty. Add it, or use a named volume.")
    return path


def _env(task: Path, entry: ServiceEntry, variables: Variables) -> dict[str, str]:
    env: dict[str, str] = {}
    for name in entry.env_file:
        env |= read_env_file(task, _in_task(task, name), variables)
    for key, value in entry.environment.items():
        if (text := variables.value_of(key) if value is None else value) is not None:
            env[key] = text
    return env


def _ports(entry: ServiceEntry) -> list[str] | None:
    if entry.expose is None and entry.ports is None:
        return None
    ports = set[str]()
    for item in [*(entry.expose or []), *(entry.ports or [])]:
        text = item if isinstance(item, str) else f"{item.get('target')}/{item.get('protocol', 'tcp')}"
        match = _PORTS.fullmatch(text)
        if not match:
            raise RefusedError(f"{text!r} is not a port. Write it as 8080 or 8080/udp.")
        ports |= {f"{port}/{match[3] or 'tcp'}" for port in range(int(match[1]), int(match[2] or match[1]) + 1)}
    return sorted(ports)


def health_command(test: list[str]) -> list[str]:
    """Empty when the check is turned off."""
    if test[:1] == ["NONE"]:
        return []
    if len(test) < 2 or test[0] not in ("CMD", "CMD-SHELL"):
        raise RefusedError("test is not a command. Give a string, or a list that starts with CMD or CMD-SHELL.")
    return test[1:] if test[0] == "CMD" else ["/bin/sh", "-c", *test[1:]]


def _health_check(health: Health) -> HealthCheck:
    """Only what the file sets is set, since the image's own check supplies the rest."""
    given = {
        "interval_seconds": health.interval,
        "timeout_seconds": health.timeout,
        "start_period_seconds": health.start_period,
        "start_interval_seconds": health.start_interval,
        "retries": health.retries,
    }
    fields = {name: value for name, value in given.items() if value}
    if health.disable:
        return HealthCheck(command=[])
    return HealthCheck.model_validate(fields | ({"command": health_command(health.test)} if health.test else {}))


def _mounts(task: Path, service: str, index: int, volume: Volume) -> list[Mount]:
    target, read_only = posixpath.normpath(volume.target), volume.read_only
    if volume.type == "tmpfs":
        return [Mount(kind="memory", target=target, size_mb=volume.tmpfs.size)]
    if volume.type == "volume":
        source = volume.source or f"{service}/{index}"
        return [
            Mount(kind="volume", source=source, target=target, read_only=read_only, seeded=not volume.volume.nocopy)
        ]
    if volume.source.startswith(HOST_LOGS):
        # Older tasks repeat the mounts that Harbor now makes by itself.
        if service == "main" and volume.source.replace("\0", "") == target:
            return []
        raise RefusedError("only main has the trial's log folders. Use a named volume, or exclude the task.")
    source = _in_task(task, volume.source)
    return [
        Mount(kind="taskFiles", source=source, target=target, read_only=read_only, is_file=(task / source).is_file())
    ]


def _memory(text: str) -> Mount:
    target, _, options = text.partition(":")
    if not target.startswith("/"):
        raise RefusedError(f"{text} is not an absolute path. Correct it.")
    size = re.search(r"\bsize=([^,]*)", options)
    try:
        return Mount(kind="memory", target=posixpath.normpath(target), size_mb=mebibytes(size[1]) if size else None)
    except ValueError as error:
        raise RefusedError(f"{text} {error}. Correct it.") from None
