"""A compose file as a whole: its containers, their order, and what they cannot share in one Pod."""

from graphlib import CycleError, TopologicalSorter
from itertools import combinations
from pathlib import Path, PurePosixPath

from proctor_api.errors import RefusedError, noted
from proctor_api.plans.prepared import ComposeSettings, Image, Needs, Sandbox, Service, secret_mark
from proctor_runner import limits
from proctor_runner.harbor.tasks import EnvironmentConfig
from proctor_runner.images import references
from proctor_runner.tasks.compose import service_builds
from proctor_runner.tasks.compose.container import HOST_CONTEXT, HOST_LOGS, settings_of
from proctor_runner.tasks.compose.file import COMPOSE_PATH, ComposeFile, ServiceEntry, read_compose, read_env_file
from proctor_runner.tasks.compose.hosts import HOST_NAME
from proctor_runner.tasks.compose.interpolation import Variables
from proctor_runner.tasks.given import Given
from proctor_runner.tasks.harbor_task import with_defaults

# What Harbor runs in main, unless the file says otherwise.
_KEEP_ALIVE = ["sh", "-c", "sleep infinity"]
_BUILT_IMAGE = "\0main"
# Never unset where Compose runs, so that `PATH=/opt/bin:$PATH` works.
_OF_ANY_HOST = {"HOME": "/root", "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}


def read_services(
    task: Path, environment: EnvironmentConfig, needs: Needs, given: Given, problems: list[str]
) -> tuple[Sandbox | None, list[Service]]:
    """`main`, and the others in the order of their start."""
    image, build_seconds = environment.docker_image, environment.build_timeout_sec
    env = with_defaults(environment.env, given.secrets)
    of_host = _OF_ANY_HOST | {name: secret_mark(name) for name in given.secrets}
    variables = Variables(of_host | env | _harbors_variables(image, needs), given)
    if (task / "environment/.env").is_file():
        variables = variables.over(read_env_file(task, "environment/.env", variables))
    file = read_compose(task, variables, problems)
    if file is None:
        return None, []
    # A service with a profile is not started.
    entries = {"main": ServiceEntry()} | {name: entry for name, entry in file.services.items() if not entry.profiles}
    wrong: list[str] = []
    settings, images = {}, {}
    for name, entry in entries.items():
        own: list[str] = []
        settings[name] = settings_of(task, name, entry, variables, own)
        with noted(own, "image: "):
            maker = _maker(name, entries)
            named = _image(maker, entries[maker], image)
            images[name] = named or service_builds.unbuilt(task, entries[maker].build, build_seconds)
        wrong += [f"services.{name}.{problem}" for problem in own]
    wrong += _name_problems(settings) + _network_problems(file, entries) + _mount_problems(file, settings)
    if entries["main"].deploy.resources.reservations.devices and not needs.gpus:
        wrong.append("services.main.deploy.resources.reservations.devices: state it as gpus in task.toml as well.")
    order = []
    with noted(wrong):
        order = _start_order(settings)
    problems += [f"{COMPOSE_PATH} {problem}" for problem in wrong]
    if wrong:
        return None, []
    own_command = settings["main"].command
    main = settings["main"].model_copy(
        update={"command": _KEEP_ALIVE if own_command is None else own_command, "env": settings["main"].env | env}
    )
    services = [
        Service(name=name, image=images[name], needs=_needs(entries[name], Needs()), compose=settings[name])
        for name in order
        if name != "main"
    ]
    return Sandbox(image=images["main"], needs=_needs(entries["main"], needs), compose=main), services


def _harbors_variables(image: str | None, needs: Needs) -> dict[str, str]:
    variables = {"CONTEXT_DIR": HOST_CONTEXT, "MAIN_IMAGE_NAME": _BUILT_IMAGE}
    for name, folder in (("VERIFIER_LOGS", "verifier"), ("AGENT_LOGS", "agent"), ("ARTIFACTS", "artifacts")):
        variables |= {f"HOST_{name}_PATH": f"{HOST_LOGS}/{folder}", f"ENV_{name}_PATH": f"/logs/{folder}"}
    if image:
        variables["PREBUILT_IMAGE_NAME"] = image
    if needs.cpus:
        variables["CPUS"] = f"{needs.cpus:g}"
    if needs.memory_mb:
        variables["MEMORY"] = f"{needs.memory_mb}M"
    return variables


def _image(name: str, entry: ServiceEntry, tasks_image: str | None) -> Image | None:
    """None if it is to be built."""
    text = entry.image
    if text == _BUILT_IMAGE or (text is None and name == "main"):
        text = tasks_image
    # Beside `build`, a name such as `app` is the tag to give the result: on Docker Hub it is somebody else's image.
    elif text and entry.build is not None and "@" not in text and not str(references.parse(text)).startswith(text):
        text = None
    if text:
        return references.unpinned(text)
    if name != "main" and entry.build is None and entry.image != _BUILT_IMAGE:
        raise RefusedError("none is named. Give the service an image or a build.")
    return None


def _maker(name: str, entries: dict[str, ServiceEntry]) -> str:
    """The service that gives this one its image: itself, unless it names what another builds."""
    entry = entries[name]
    if entry.build is not None or entry.image is None:
        return name
    makers = (other for other, each in entries.items() if each.build is not None and each.image == entry.image)
    return next(makers, "main" if entry.image == _BUILT_IMAGE and entries["main"].image is None else name)


def _needs(entry: ServiceEntry, usual: Needs) -> Needs:
    """The compose file is read after task.toml's figures, so it wins."""
    limit = entry.deploy.resources.limits
    given = {"cpus": limit.cpus or entry.cpus, "memory_mb": limit.memory or entry.mem_limit}
    return usual.model_copy(update={name: value for name, value in given.items() if value})


def _name_problems(settings: dict[str, ComposeSettings]) -> list[str]:
    problems = [
        f"services.{name}: {host!r} cannot name a host. Use letters, digits and -_. only."
        for name, each in settings.items()
        for host in each.host_names
        if not HOST_NAME.fullmatch(host)
    ]
    if len(settings) > limits.SERVICES:
        problems.append(f"services: {len(settings)} are more than the limit of {limits.SERVICES}. Exclude the task.")
    for (one, first), (other, second) in combinations(settings.items(), 2):
        if shared := sorted(set(first.ports or []) & set(second.ports or [])):
            problems.append(port_clash(one, other, shared[0]))
    return problems


def port_clash(one: str, other: str, port: str) -> str:
    return (
        f"services: {one} and {other} both use port {port}, but a Pod has one address. "
        "Move one, list its true ports in expose, or exclude the task."
    )


def _network_problems(file: ComposeFile, entries: dict[str, ServiceEntry]) -> list[str]:
    joined = {name: set(entry.networks) or {"default"} for name, entry in entries.items() if not entry.network_mode}
    joined |= {name: {"docker0"} for name, entry in entries.items() if entry.network_mode == "bridge"}
    internal = {name for name, network in file.networks.items() if network.internal}
    causes = [
        f"services.{name}.networks: it is cut off from outside, but the containers of a Pod share its network"
        for name, networks in joined.items()
        if networks <= internal
    ]
    causes += [
        f"networks: {one} and {other} are kept apart, but the containers of a Pod share its network"
        for one, other in combinations(joined, 2)
        if not joined[one] & joined[other]
    ]
    return [f"{cause}. Use one network and task.toml's network_mode, or exclude the task." for cause in causes]


def _mount_problems(file: ComposeFile, settings: dict[str, ComposeSettings]) -> list[str]:
    mounts = [(name, mount) for name, each in settings.items() for mount in each.mounts]
    problems = [
        f'services.{name}.volumes: "{mount.source}" is not among the top-level volumes. Declare it there.'
        for name, mount in mounts
        if mount.kind == "volume" and "/" not in mount.source and mount.source not in file.volumes
    ]
    files = [(name, mount, PurePosixPath(mount.source)) for name, mount in mounts if mount.kind == "taskFiles"]
    for (one, first, path), (other, second, other_path) in combinations(files, 2):
        overlap = path.is_relative_to(other_path) or other_path.is_relative_to(path)
        if one != other and overlap and not (first.read_only and second.read_only):
            problems.append(
                f"services: {one} and {other} share {path} and may write to it, but each would get a copy. "
                "Mount it read-only, or use a named volume."
            )
    return problems


def _start_order(settings: dict[str, ComposeSettings]) -> list[str]:
    for name, each in settings.items():
        if unknown := sorted(each.depends_on.keys() - settings.keys()):
            raise RefusedError(f'services.{name}.depends_on: no service "{unknown[0]}" is started. Correct the name.')
    try:
        return list(
            TopologicalSorter({name: sorted(settings[name].depends_on) for name in sorted(settings)}).static_order()
        )
    except CycleError as error:
        raise RefusedError(f"services: {' → '.join(error.args[1])} wait for each other. Break the circle.") from None
