"""The part of the compose format that a Pod can express. Any other key is refused by name."""

import io
import re
import shlex
from pathlib import Path
from typing import Annotated, Any, Literal

from dotenv import dotenv_values
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from proctor_api.errors import RefusedError, field_path, noted
from proctor_api.plans.prepared import SECRET_MARK
from proctor_api.reading.documents import only_document, read_documents
from proctor_api.reading.files import read_text
from proctor_runner.tasks.compose.interpolation import Variables, interpolate

COMPOSE_PATH = "environment/docker-compose.yaml"

# An unset variable leaves these empty, as ${CPUS} does in a task that states no limit.
_LIMITS = ("cpus", "memory", "mem_limit", "shm_size")
# All else is needed before the Pod starts, and only its runner reads secrets.
_MAY_HOLD_SECRETS = ("environment", "entrypoint", "command", "healthcheck")
_SECONDS = {"h": 3600, "m": 60, "s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_DURATION_PART = r"(\d+(?:\.\d+)?)(h|ms|m|s|us|ns)"


def seconds(text: object) -> float:
    if not re.fullmatch(f"({_DURATION_PART})+|0", str(text)):
        raise ValueError("is not a duration such as 1m30s")
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_DURATION_PART, str(text)))


def mebibytes(text: object) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmgt]?)i?b?", str(text).lower())
    if not match:
        raise ValueError("is not a size such as 512m")
    return -(-int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " ")) // 2**20)


def _is_a_note(key: object) -> bool:
    return str(key).startswith("x-") or key in ("labels", "annotations")


def _pairs(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    return {name: text if equals else None for name, equals, text in (str(item).partition("=") for item in value)}


def _keys(value: Any) -> Any:
    if isinstance(value, list):
        return {str(name): {} for name in value}
    return {name: settings or {} for name, settings in value.items()} if isinstance(value, dict) else value


def _volume(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    source, target, options = [*value.split(":", 2), ""][:3] if ":" in value else ("", value, "")
    flags = options.split(",")
    kind = "bind" if source.startswith((".", "/", "~")) else "volume"
    volume = {"nocopy": "nocopy" in flags}
    return {"type": kind, "source": source, "target": target, "read_only": "ro" in flags, "volume": volume}


type Seconds = Annotated[float, BeforeValidator(seconds)]
type Mebibytes = Annotated[int, BeforeValidator(mebibytes)]
type Words = Annotated[
    list[str], BeforeValidator(lambda value: shlex.split(value) if isinstance(value, str) else value)
]
type Texts = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
type Named[T] = Annotated[dict[str, T], BeforeValidator(_keys)]
type Cpus = Annotated[float, Field(gt=0)]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _without_what_changes_nothing(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {
            key: value
            for key, value in data.items()
            if value is not None and not _is_a_note(key) and not (key in _LIMITS and value == "")
        }


class Health(_Part):
    test: Annotated[
        list[str], BeforeValidator(lambda test: ["CMD-SHELL", test] if isinstance(test, str) else test)
    ] = []
    interval: Seconds = 0
    timeout: Seconds = 0
    start_period: Seconds = 0
    start_interval: Seconds = 0
    retries: int = Field(default=0, ge=0)
    disable: bool = False


class Dependency(_Part):
    condition: Literal["service_started", "service_healthy", "service_completed_successfully"] = "service_started"
    restart: bool = False
    required: bool = True


class _VolumeOptions(_Part):
    nocopy: bool = False


class _MemoryOptions(_Part):
    size: Mebibytes | None = None


class Volume(_Part):
    type: Literal["volume", "bind", "tmpfs"]
    source: str = ""
    target: str = Field(pattern="^/")
    read_only: bool = False
    volume: _VolumeOptions = _VolumeOptions()
    tmpfs: _MemoryOptions = _MemoryOptions()


class _Amounts(_Part):
    cpus: Cpus | None = None
    memory: Mebibytes | None = None


class _Reservations(_Amounts):
    devices: list[Any] = []


class _Resources(_Part):
    limits: _Amounts = _Amounts()
    reservations: _Reservations = _Reservations()


class _Deploy(_Part):
    replicas: Literal["1"] = "1"
    resources: _Resources = _Resources()


class _Attachment(_Part):
    aliases: list[str] = []


class ServiceEntry(_Part):
    image: str | None = None
    build: Any = None
    entrypoint: Words | None = None
    command: Words | None = None
    environment: Annotated[dict[str, str | None], BeforeValidator(_pairs)] = {}
    env_file: Texts = []
    user: str | None = None
    working_dir: str | None = None
    hostname: str | None = None
    container_name: str | None = None
    networks: Named[_Attachment] = {}
    network_mode: str | None = None
    links: list[str] = []
    extra_hosts: list[str] | dict[str, Texts] = []
    dns: Texts = []
    dns_search: Texts = []
    dns_opt: list[str] = []
    expose: list[str] | None = None
    ports: list[str | dict[str, str]] | None = None
    depends_on: Named[Dependency] = {}
    healthcheck: Health | None = None
    restart: str = Field(default="no", pattern=r"^(no|always|unless-stopped|on-failure(:\d+)?)$")
    volumes: list[Annotated[Volume, BeforeValidator(_volume)]] = []
    tmpfs: Texts = []
    shm_size: Mebibytes | None = None
    cap_add: list[str] = []
    cap_drop: list[str] = []
    privileged: bool = False
    cpus: Cpus | None = None
    mem_limit: Mebibytes | None = None
    deploy: _Deploy = _Deploy()
    profiles: list[str] = []
    stdin_open: bool = False
    # These change nothing that a task can rely on.
    tty: Any = None
    init: Any = None
    logging: Any = None
    platform: Any = None
    pull_policy: Any = None
    stop_grace_period: Any = None
    stop_signal: Any = None


class Network(_Part):
    name: str | None = None
    driver: Literal["bridge"] = "bridge"
    internal: bool = False


class _DeclaredVolume(_Part):
    name: str | None = None
    driver: Literal["local"] = "local"


class ComposeFile(_Part):
    version: Any = None
    name: Any = None
    services: Named[ServiceEntry] = {}
    networks: Named[Network] = {}
    volumes: Named[_DeclaredVolume] = {}


def read_env_file(task: Path, name: str, variables: Variables) -> dict[str, str]:
    text = read_text(task, name)
    values: dict[str, str] = {}
    for key, value in dotenv_values(stream=io.StringIO(text), interpolate=False).items():
        if value is not None:
            is_literal = re.search(rf"^\s*(export\s+)?{re.escape(key)}\s*=\s*'", text, re.MULTILINE)
            values[key] = value if is_literal else interpolate(value, variables.over(values))
    return values


def read_compose(task: Path, variables: Variables, problems: list[str]) -> ComposeFile | None:
    try:
        data = only_document(read_documents(task, COMPOSE_PATH, as_text=True), COMPOSE_PATH)
        if data is None:
            raise RefusedError(f"{COMPOSE_PATH} is empty. Write the task's services there, or delete it.")
        before = len(problems)
        data = _interpolated(data, (), variables, problems)
        return ComposeFile.model_validate(data) if len(problems) == before else None
    except RefusedError as error:
        problems.append(str(error))
    except ValidationError as error:
        for item in error.errors():
            cause = f"{item['msg'].removeprefix('Value error, ')}. Correct it"
            if item["type"] == "extra_forbidden":
                cause = "a Pod cannot express this. Remove it"
            problems.append(f"{COMPOSE_PATH} {field_path(item['loc'])}".rstrip() + f": {cause}, or exclude the task.")
    return None


def _interpolated(value: Any, place: tuple[str | int, ...], variables: Variables, problems: list[str]) -> Any:
    if isinstance(value, dict):
        # Notes are dropped later. What an anchor brings from one is filled where it is used.
        return {
            key: item
            if len(place) in (0, 2) and _is_a_note(key)
            else _interpolated(item, (*place, key), variables, problems)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_interpolated(item, (*place, index), variables, problems) for index, item in enumerate(value)]
    if isinstance(value, str):
        with noted(problems, f"{COMPOSE_PATH} {field_path(place)}: "):
            text = interpolate(value, variables)
            if (secret := SECRET_MARK.search(text)) and not set(place[2:3]) & set(_MAY_HOLD_SECRETS):
                raise RefusedError(
                    f"the secret {secret[1]} can fill only {', '.join(_MAY_HOLD_SECRETS)}. Write a value."
                )
            return text
    return value
