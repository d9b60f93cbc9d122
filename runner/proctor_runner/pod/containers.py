"""Makes each container what its image, its compose settings and the chart say together."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

from proctor_api.plans.prepared import SECRET_MARK, ComposeSettings, Image, PreparedTask, Sandbox
from proctor_api.plans.sandboxes import USUAL_CAPABILITIES, SandboxSettings
from proctor_api.pods import pod_layout

# What Harbor runs in main, unless the task says otherwise.
KEEP_ALIVE = ["sh", "-c", "sleep infinity"]
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy")
_CA_VARIABLES = (
    *("SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "PIP_CERT", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO"),
)
# By the runner's own variable that holds the value.
_INDEXES = {
    "NPM_CONFIG_REGISTRY": "NPM_CONFIG_REGISTRY",
    "PIP_INDEX_URL": "PIP_INDEX_URL",
    "UV_DEFAULT_INDEX": "PIP_INDEX_URL",
}


def host_names(task: PreparedTask) -> list[str]:
    composed = [sandbox.compose for sandbox in (task.main, *task.services) if sandbox.compose]
    return list(dict.fromkeys(name for settings in composed for name in settings.host_names))


def name_servers(task: PreparedTask) -> list[str]:
    return [server for each in (task.main, *task.services) if each.compose for server in each.compose.name_servers]


def with_secrets(task: PreparedTask, secrets: Mapping[str, str]) -> PreparedTask:
    """Each mark replaced by its secret's value."""
    in_json = {name: json.dumps(value)[1:-1] for name, value in secrets.items()}
    text = SECRET_MARK.sub(lambda mark: in_json.get(mark[1], mark[0]), task.model_dump_json())
    return PreparedTask.model_validate_json(text)


def passed_on(settings: SandboxSettings, task: PreparedTask, runner_env: Mapping[str, str]) -> dict[str, str]:
    """These open nothing: to the wall, a proxy or an index is a host like any other."""
    env: dict[str, str] = {}
    if settings.use_proxy and (proxies := {name: runner_env[name] for name in _PROXIES if name in runner_env}):
        # The gateway and the services are on loopback.
        direct = ["localhost", "127.0.0.1", *host_names(task), runner_env.get("NO_PROXY")]
        env |= proxies | dict.fromkeys(("NO_PROXY", "no_proxy"), ",".join(filter(None, direct)))
    if settings.use_ca_config_map and runner_env.get("SSL_CERT_FILE") == pod_layout.CA_BUNDLE:
        env |= dict.fromkeys(_CA_VARIABLES, pod_layout.CA_BUNDLE)
    if settings.use_packages:
        env |= {name: runner_env[own] for name, own in _INDEXES.items() if own in runner_env}
    return env


def effective_image(sandbox: Sandbox, chart_env: Mapping[str, str]) -> Image:
    """In a compose task, the entrypoint becomes all that is to be started, and is empty if that would only idle."""
    image, given = sandbox.image, sandbox.compose
    image = image.model_copy(update={"env": image.env | dict(chart_env)})
    if given is None:
        return image
    return image.model_copy(
        update={
            "user": given.user or image.user,
            "workdir": given.workdir or image.workdir,
            "env": image.env | given.env,
            "entrypoint": [] if sandbox.start_command == KEEP_ALIVE else sandbox.start_command,
            "cmd": [],
        }
    )


def dropped_capabilities(settings: ComposeSettings | None) -> list[int]:
    """The supervisor needs its own, so it takes these from each command. As in Docker, cap_add outranks cap_drop."""
    if settings is None:
        return []
    return [
        number
        for name, number in USUAL_CAPABILITIES.items()
        if {"ALL", name} & set(settings.dropped_capabilities) and name not in settings.added_capabilities
    ]


def fill_files(task: PreparedTask, task_folder: Path, files: Path = Path(pod_layout.FILES)) -> None:
    """Only before any of the task's code has run, since sandboxes can write to these places."""
    for container, sandbox in pod_layout.sandboxes_of(task).items():
        if sandbox.compose is None:
            continue
        # Not hostAliases, which allow no _ and would reach the runner and the verifier as well.
        with (files / pod_layout.own_copy(container, pod_layout.HOSTS_FILE)).open("a") as hosts:
            addresses = {name: ["127.0.0.1"] for name in host_names(task)} | sandbox.compose.extra_hosts
            hosts.writelines(["\n", *(f"{each}\t{name}\n" for name, some in addresses.items() for each in some)])
        _set_resolver(files / pod_layout.own_copy(container, pod_layout.RESOLVER_SETTINGS), sandbox.compose)
        for index, mount in enumerate(sandbox.compose.mounts):
            if mount.kind != "taskFiles":
                continue
            # Written in place, because a mount keeps the file that it was made with.
            source, target = task_folder / mount.source, files / pod_layout.task_files(container, index)
            if mount.is_file:
                shutil.copy(source, target)
            else:
                shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)


def _set_resolver(file: Path, settings: ComposeSettings) -> None:
    # Other servers know nothing of the cluster's search domains.
    lines: dict[str, list[str]] = {"search": [], "options": []} if settings.name_servers else {}
    if settings.name_servers:
        lines["nameserver"] = settings.name_servers
    for keyword, words in (("search", settings.search_domains), ("options", settings.resolver_options)):
        if words:
            lines[keyword] = [" ".join(words)]
    if lines:
        kept = [line for line in file.read_text().splitlines() if line.partition(" ")[0] not in lines]
        added = [f"{keyword} {value}" for keyword, values in lines.items() for value in values]
        file.write_text("\n".join([*kept, *added, ""]))
