"""What the provider is told to do, and how it chooses its next reply."""

import json
from dataclasses import dataclass, field

SHELL_TOOLS = ("bash", "exec_command", "shell_command", "shell", "run_shell_command", "execute_bash", "local_shell")
# mini-swe-agent ends only on this command, and says so in its prompt.
SUBMIT_WORD = "COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"


@dataclass(frozen=True)
class Counts:
    """Tokens, with no overlap. Each protocol's writer folds them into its own fields."""

    input: int = 100
    output: int = 20
    cache_read: int = 0
    cache_write: int = 0  # for the default lifetime
    long_cache_write: int = 0
    reasoning: int = 0

    @property
    def prompt(self):
        return self.input + self.cache_read + self.cache_write + self.long_cache_write


@dataclass(frozen=True)
class Step:
    command: str
    usage: Counts = field(default_factory=Counts)


@dataclass(frozen=True)
class Fault:
    """Lets `after` inference requests pass, then spoils `times` of them (all the rest if None), or all for `seconds`.

    The kinds: an error (see `ERRORS` in each protocol), `reply` (`status`, `body` and `headers` as given), `cut` (the
    connection drops in mid-reply), `stream_error` (an error event in mid-stream), `early_cut` and `early_error` (the
    same two, before any content), `drop` (the connection closes with no reply), `stall` (silence in mid-reply, until
    `release`) and `hang` (the same, before it). The first fault that strikes wins.
    """

    kind: str
    after: int = 0
    times: int | None = 1
    seconds: float | None = None
    status: int | None = None
    body: dict | None = None
    headers: dict | None = None

    def strikes(self, number, lasted):
        if self.seconds is not None:
            return number >= self.after and lasted < self.seconds
        return number >= self.after and (self.times is None or number < self.after + self.times)


@dataclass(frozen=True)
class Script:
    steps: list[Step] = field(default_factory=list)
    final_text: str = "The task is done."
    final_usage: Counts = field(default_factory=Counts)
    # For requests that offer no shell: titles, summaries, judges. None means the same as the final reply.
    side_text: str | None = None
    side_usage: Counts | None = None
    faults: list[Fault] = field(default_factory=list)
    served_as: dict[str, str] = field(default_factory=dict)  # such as a dated snapshot for a requested name
    service_tier: str | None = None
    reply_seconds: float = 0  # before each reply begins
    at_once: int | None = None  # further requests get a 429 with Retry-After

    @classmethod
    def from_json_data(cls, data):
        """The inverse of `dataclasses.asdict`."""
        return cls(
            **data
            | {"steps": [Step(step["command"], Counts(**step.get("usage", {}))) for step in data.get("steps", [])]}
            | {"faults": [Fault(**fault) for fault in data.get("faults", [])]}
            | {name: Counts(**data[name]) for name in ("final_usage", "side_usage") if data.get(name)}
        )


@dataclass(frozen=True)
class Tool:
    name: str
    schema: dict
    namespace: str | None = None


@dataclass(frozen=True)
class Question:
    """A request, whatever its protocol."""

    tools: list[Tool]
    tool_results: int
    answer_schema: dict | None = None


@dataclass(frozen=True)
class Reply:
    id: str
    model: str
    usage: Counts
    text: str
    tool: Tool | None = None
    arguments: dict | None = None
    service_tier: str | None = None


def next_reply(script, question, request_text, reply_id, model):
    """The step follows from the conversation alone, so retries and parallel attempts need no state."""
    common = {"id": reply_id, "model": script.served_as.get(model, model), "service_tier": script.service_tier}
    shell = next((tool for name in SHELL_TOOLS for tool in question.tools if tool.name.lower() == name), None)
    if shell is None:
        text = json.dumps(_example(question.answer_schema)) if question.answer_schema else script.final_text
        return Reply(**common, usage=script.side_usage or script.final_usage, text=script.side_text or text)
    if question.tool_results < len(script.steps):
        step = script.steps[question.tool_results]
    elif SUBMIT_WORD in request_text:
        step = Step(f"echo {SUBMIT_WORD}", script.final_usage)
    else:
        return Reply(**common, usage=script.final_usage, text=script.final_text)
    arguments = _shell_arguments(shell.schema, step.command)
    return Reply(**common, usage=step.usage, text="Running a command.", tool=shell, arguments=arguments)


def _shell_arguments(schema, command):
    properties = schema.get("properties", {})
    name = "cmd" if "cmd" in properties else "command"
    takes_words = str(properties.get(name, {}).get("type")).lower() == "array"
    return _example({**schema, "type": "object"}) | {name: ["bash", "-lc", command] if takes_words else command}


def _example(schema):
    """The smallest value that a JSON schema allows."""
    if schema.get("enum"):
        return schema["enum"][0]
    kind = schema.get("type", "string")
    kind = (kind[0] if isinstance(kind, list) else kind).lower()
    if kind == "object":
        return {name: _example(schema.get("properties", {}).get(name, {})) for name in schema.get("required", [])}
    return {"array": [], "boolean": False, "integer": 1, "number": 1}.get(kind, "scripted")


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def event(data, name=None):
    return (f"event: {name}\n" if name else "").encode() + f"data: {json.dumps(data)}\n\n".encode()
