"""AgentVariant: an agent with everything that can change its behaviour."""

import ipaddress
import re
from enum import StrEnum
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from proctor_api.base import ObjectName
from proctor_api.resources.model import ModelSpec, SecretKeyRef
from proctor_api.resources.run import SecretName
from proctor_api.resources.status import Status
from proctor_api.resources.validation import UNIQUE, Rule, Spec, exactly_one_of, keyed_by

REFERENCE_AGENTS = ("oracle", "nop")
BUILT_IN_AGENTS = (*REFERENCE_AGENTS, "command")
IN_HOUSE_AGENTS = ("command", "custom")
CHEAT_PREFIX = "cheat-"  # of a command variant that a suite's check expects to fail
LATEST = "latest"

_VARIABLE_NAME = "^[A-Za-z_][A-Za-z0-9_]*$"
_HOST_NAME = r"(\*\.)?([a-z0-9]([-a-z0-9]*[a-z0-9])?\.)*[a-z]([-a-z0-9]*[a-z0-9])?"
_ADDRESS = r"([0-9]+(\.[0-9]+){3}|[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*)(/[0-9]{1,3})?"


def _checked_host(entry: str) -> str:
    if not re.fullmatch(_HOST_NAME, entry):
        try:
            ipaddress.ip_network(entry)
        except ValueError as error:
            raise ValueError(f"{error}: give an address, or a range such as 192.0.2.0/24") from None
    return entry


Host = Annotated[str, Field(max_length=253, pattern=f"^({_HOST_NAME}|{_ADDRESS})$"), AfterValidator(_checked_host)]


class Agent(Spec):
    name: str = Field(
        max_length=63,
        pattern=r"^[a-z0-9][-a-z0-9]*$",
        description="claude-code, codex, gemini-cli, opencode, mini-swe-agent, or any other agent of Harbor's. Also: "
        "oracle runs the task's solution, nop does nothing, command runs your own shell command, and custom runs "
        "your own Harbor agent class.",
    )
    version: str | None = Field(
        default=None,
        max_length=128,
        # Harbor's installers put it into shell commands as it is.
        pattern=r"^[A-Za-z0-9][-A-Za-z0-9._+]*$",
        description="The agent's exact version, or latest. For claude-code, codex, gemini-cli, opencode and "
        "mini-swe-agent, latest is the default and is frozen when a run starts.",
    )
    settings: dict[str, Any] = Field(
        default_factory=dict,
        description="Options of the agent's Harbor adapter, such as reasoning_effort. They are stored with the "
        "results: put no secret here. An unknown one gets a message that lists the known ones. A "
        "setting that is a file's path, such as prompt_template_path, must be the path of one of files.",
    )
    command: str | None = Field(
        default=None,
        min_length=1,
        max_length=65536,
        description="For the command agent: a shell command. It gets the instruction on its standard input, "
        "and in the file that $PROCTOR_INSTRUCTION_FILE names.",
    )
    image: str | None = Field(
        default=None,
        max_length=512,
        pattern=r"^[A-Za-z0-9][-A-Za-z0-9._/:@]*$",
        description="For the command and custom agents: an image whose /agent folder the sandbox gets as "
        "/proctor/kit. A tag is resolved afresh for each run.",
    )
    image_pull_secrets: list[SecretName] = Field(
        default_factory=list,
        max_length=16,
        description="Secrets of type kubernetes.io/dockerconfigjson, for the registry of that image.",
    )
    import_path: str | None = Field(
        default=None,
        max_length=256,
        pattern=r"^[A-Za-z_][A-Za-z0-9_.]*:[A-Za-z_][A-Za-z0-9_]*$",
        description="For the custom agent: module:Class, under the image's /agent/python. This code runs in the "
        "runner, where it can read the model's key and the store's credentials.",
    )

    rules = (
        Rule(
            "(self.name == 'command') == has(self.command)",
            "give command when name is 'command', and only then",
            lambda agent: (agent.name == "command") == (agent.command is not None),
        ),
        Rule(
            "self.name == 'custom' ? has(self.importPath) && has(self.image) : !has(self.importPath)",
            "give importPath, with image, when name is 'custom', and only then",
            lambda agent: bool(agent.import_path and agent.image) if agent.name == "custom" else not agent.import_path,
        ),
        Rule(
            f"!has(self.image) || self.name in {list(IN_HOUSE_AGENTS)}",
            "image is for the agents command and custom: remove it, or change name",
            lambda agent: agent.image is None or agent.name in IN_HOUSE_AGENTS,
        ),
        Rule(
            f"!has(self.version) || !(self.name in {[*BUILT_IN_AGENTS, 'custom']})",
            "oracle, nop, command and custom have no version: remove it",
            lambda agent: agent.version is None or agent.name not in (*BUILT_IN_AGENTS, "custom"),
        ),
    )

    # Not a Rule, because CEL cannot see into a field that has no schema.
    @model_validator(mode="after")
    def _settings_have_an_adapter(self) -> Self:
        if self.settings and self.name in BUILT_IN_AGENTS:
            raise ValueError("oracle, nop and command have no settings: remove them")
        return self


class ConfigMapKeyRef(Spec):
    name: ObjectName = Field(description="A ConfigMap in the same namespace.")
    key: str = Field(
        max_length=253, pattern=r"^\.?[-_A-Za-z0-9][-._A-Za-z0-9]*$", description="A key of that ConfigMap."
    )


class AgentFile(Spec):
    path: str = Field(
        max_length=1024,
        pattern=r"^[^\x00-\x1f]*[^\x00-\x1f/]$",
        description="Where the file goes: an absolute path, one that starts with ~/, or one in the task's working "
        "directory, where the file looks like the agent's own work.",
    )
    config_map_key_ref: ConfigMapKeyRef = Field(
        description="Where its text is. The text is read when a run starts, and is stored with the results."
    )
    executable: bool = Field(default=False, description="Whether the file may be run.")


class McpTransport(StrEnum):
    STREAMABLE_HTTP = "StreamableHTTP"
    SSE = "SSE"


class McpServer(Spec):
    name: str = Field(max_length=63, pattern=r"^[A-Za-z0-9][-_A-Za-z0-9]*$", description="The name the agent sees.")
    command: str | None = Field(
        default=None, min_length=1, max_length=1024, description="A program in the sandbox that speaks MCP on stdio."
    )
    args: list[Annotated[str, Field(max_length=4096)]] = Field(
        default_factory=list, max_length=64, description="The program's arguments."
    )
    url: str | None = Field(
        default=None,
        max_length=2048,
        pattern=r"^https?://[!-~]+$",
        description="The address of a server. In a task with a closed network, its host must be in allowedHosts.",
    )
    transport: McpTransport | None = Field(default=None, description="What url speaks. StreamableHTTP if left out.")

    rules = (
        exactly_one_of("command", "url"),
        Rule(
            "has(self.url) ? !has(self.args) || size(self.args) == 0 : !has(self.transport)",
            "args goes with command, and transport with url: remove the other",
            lambda server: not server.args if server.url else server.transport is None,
        ),
    )


class AgentVariantSpec(Spec):
    agent: Agent = Field(description="The program that attempts the tasks.")
    model: ModelSpec | None = Field(
        default=None,
        description="The model that the agent calls. The agent gets the gateway's loopback address and a "
        "placeholder key.",
    )
    env: dict[str, Annotated[str, Field(max_length=32768)]] = Field(
        default_factory=dict,
        max_length=100,
        description="Environment variables for the agent, taken literally: `${HOME}` is not expanded. The verifier "
        "does not get them. They are stored with the results: put no secret here.",
    )
    files: list[AgentFile] = Field(
        default_factory=list,
        max_length=64,
        description="UTF-8 text files to put into the sandbox before the agent starts, 1 MiB in all.",
        json_schema_extra=keyed_by("path"),
    )
    mcp_servers: list[McpServer] = Field(
        default_factory=list,
        max_length=32,
        description="MCP servers for the agent, besides the task's own. One replaces the task's server of the same "
        "name. mini-swe-agent and Terminus 2 are only told of them in the prompt.",
        json_schema_extra=keyed_by("name"),
    )
    allowed_hosts: list[Host] = Field(
        default_factory=list,
        max_length=100,
        description="Hosts, *.wildcards, addresses and CIDR ranges that the agent may reach even where the task "
        "closes the network. The gateway needs no entry. Nothing is added by itself, not even the "
        "provider's host in direct mode.",
        json_schema_extra=UNIQUE,
    )
    max_concurrency: int | None = Field(
        default=None,
        ge=1,
        le=100_000,
        description="How many of this variant's attempts a run may have under way at once. Not part of its identity.",
    )
    max_cost_usd: float | None = Field(
        default=None,
        gt=0,
        le=1e6,
        description="Once an attempt has cost this much, the gateway refuses its requests and its work is graded as "
        "it stands. No cap if left out. It needs a price for the model.",
    )

    rules = (
        Rule(
            f"!has(self.env) || self.env.all(name, name.matches('{_VARIABLE_NAME}'))",
            "a name in env may hold only letters, digits and _, and may not start with a digit",
            lambda spec: all(re.fullmatch(_VARIABLE_NAME, name) for name in spec.env),
        ),
        Rule(
            f"!(self.agent.name in {list(REFERENCE_AGENTS)}) || !has(self.model)"
            + "".join(f" && (!has(self.{name}) || size(self.{name}) == 0)" for name in ("env", "files", "mcpServers")),
            "oracle and nop take no model, env, files or mcpServers: remove them",
            lambda spec: (
                spec.agent.name not in REFERENCE_AGENTS
                or not (spec.model or spec.env or spec.files or spec.mcp_servers)
            ),
        ),
        Rule(
            f"has(self.model) || self.agent.name in {[*BUILT_IN_AGENTS, 'custom']}",
            "this agent needs a model: give model.name, such as anthropic/claude-sonnet-5",
            lambda spec: spec.model is not None or spec.agent.name in (*BUILT_IN_AGENTS, "custom"),
        ),
        Rule(
            "!has(self.maxCostUsd) || has(self.model) && !has(self.model.direct)",
            "only the gateway can enforce maxCostUsd: give a model without direct, or remove the cap",
            lambda spec: spec.max_cost_usd is None or (spec.model is not None and spec.model.direct is None),
        ),
    )

    def config_map_names(self) -> list[str]:
        return sorted({file.config_map_key_ref.name for file in self.files})

    def secret_keys(self) -> list[SecretKeyRef]:
        return self.model.secret_keys() if self.model else []


class AgentVariantStatus(Status):
    digest: str | None = Field(default=None, description="Identifies all that can change the variant's behaviour.")
    version: str | None = Field(default=None, description="The agent's version, as last resolved.")
