"""The real agents, from npm and PyPI, in real Pods. Only the model is scripted."""

import hashlib
import json
from dataclasses import astuple, dataclass, replace
from decimal import Decimal

import pytest
from harbor.models.trajectories import Trajectory

from proctor_runner.kits.shelf import kit_key
from scripted.package_index import VERSIONS
from scripted.provider import Counts, Script, Step
from tests.e2e.support.agent_lab import KEY_REF, agent_lab
from tests.e2e.support.key_search import ANY_REAL_KEY, SEARCH, objects_with_the_key
from tests.e2e.support.lab import manifest
from tests.e2e.support.tasks import build_image, write_task

INSTRUCTION = "Create /app/done. Keep $(this), `that`, 'these' and \"those\" as text."
# The task's node and Python can run no agent, so the kit's must be in use and yet out of sight.
TASK_IMAGE = """\
ARG BASE_IMAGE
FROM ${BASE_IMAGE}
RUN apt-get update && apt-get install --yes --no-install-recommends curl tmux
RUN echo worker:x:1000:1000::/home/worker:/bin/bash >>/etc/passwd && install -d -o worker /app /home/worker \\
 && for name in node python3 claude; do echo 'echo own' >/usr/bin/$name; chmod +x /usr/bin/$name; done
WORKDIR /app
"""
ENV = {"HOUSE_KEY": "${HOME}"}
SOLVE = 'echo "$(node) $(python3) $HOUSE_KEY $(cat ~/notes/style) $(id -un)" | tee /app/done'
SOLVED = "own own ${HOME} tabs worker"
CHECK = (
    f"[ \"$(cat /app/done)\" = '{SOLVED}' ] && echo 1 >/logs/verifier/reward.txt || echo 0 >/logs/verifier/reward.txt"
)

SHORT = Counts(input=1100, output=70, cache_read=5000, reasoning=30)
CACHING = replace(SHORT, cache_write=2000, long_cache_write=3000)
LONG = Counts(input=900, output=50, cache_read=201_000, reasoning=10)

# USD per million: input, output, cache read, cache write, long cache write. From the providers' own price lists.
SONNET = {0: ("3", "15", "0.3", "3.75", "6"), 200_000: ("6", "22.5", "0.6", "7.5", "12")}
HAIKU = {0: ("1", "5", "0.1", "1.25", "2")}
GPT = {0: ("1.25", "10", "0.125", "0", "0")}
OWN = {0: ("2", "7", "0.5", "0", "0"), 200_000: ("4", "11", "1", "0", "0")}
OWN_PRICE = {"input": 2, "output": 7, "cacheRead": 0.5}
OWN_PRICE["longContext"] = [{"aboveTokens": 200_000, "input": 4, "output": 11, "cacheRead": 1}]
RATES = {"claude-sonnet-4-5": SONNET, "claude-haiku-4-5": HAIKU, "gpt-5.1": GPT, "gemini-2.5-pro": OWN, "acme/big": OWN}

IN_HOUSE_FILES = {
    "acme": """#!/bin/sh
curl -fsS "$OPENAI_BASE_URL/chat/completions" -H "Authorization: Bearer $OPENAI_API_KEY" \
  --json '{"model": "'"$PROCTOR_MODEL"'", "messages": []}' && sh -c "$1"
""",
    "acme.py": """\
from harbor.agents.base import BaseAgent
from harbor.models.trajectories import Agent, Step, Trajectory

class Acme(BaseAgent):
    name = staticmethod(lambda: "acme")
    version = lambda self: "1"

    def __init__(self, *args, work, **kwargs):
        super().__init__(*args, **kwargs)
        self.work = work

    async def setup(self, environment):
        pass

    async def run(self, instruction, environment, context):
        env = {"PROCTOR_MODEL": self.model_name.partition("/")[2]}
        result = await environment.exec(f"/proctor/kit/bin/{self.work}", env=env)
        said = [("user", instruction), ("agent", result.stdout)]
        steps = [Step(step_id=n, source=source, message=text) for n, (source, text) in enumerate(said, 1)]
        trajectory = Trajectory(agent=Agent(name="acme", version="1"), steps=steps)
        (self.logs_dir / "trajectory.json").write_text(trajectory.model_dump_json())
""",
}
IN_HOUSE_IMAGE = "FROM scratch\nCOPY --chmod=755 acme /agent/bin/\nCOPY acme.py /agent/python/\n"


@dataclass(frozen=True)
class Case:
    agent: dict
    model: str
    script: Script
    protocol: str


def solving(first, last):
    return Script([Step(SOLVE, first)], final_usage=last, side_usage=Counts(input=300, output=9))


def kit(name, **fields):
    return {"name": name, "version": VERSIONS[name]} | fields


TERMINUS_REPLY = {"analysis": "", "plan": "", "commands": [{"keystrokes": SOLVE + "\n"}], "task_complete": True}
CASES = {
    "claude-code": Case(
        kit("claude-code", settings={"reasoning_effort": "high"}),
        "anthropic/claude-sonnet-4-5",
        solving(CACHING, replace(LONG, cache_write=400, long_cache_write=600)),
        "messages",
    ),
    "codex": Case(kit("codex"), "openai/gpt-5.1", solving(SHORT, SHORT), "responses"),
    "gemini-cli": Case(kit("gemini-cli", version="latest"), "google/gemini-2.5-pro", solving(SHORT, LONG), "gemini"),
    "opencode": Case(kit("opencode"), "vllm/acme/big", solving(SHORT, LONG), "chat"),
    "mini-swe-agent": Case(kit("mini-swe-agent"), "anthropic/claude-sonnet-4-5", solving(CACHING, LONG), "messages"),
    "terminus-2": Case(
        {"name": "terminus-2", "settings": {"record_terminal_session": False}},
        "openai/gpt-5.1",
        Script(side_text=json.dumps(TERMINUS_REPLY), final_usage=SHORT),
        "chat",
    ),
    "own-command": Case({"name": "command"}, "openai/gpt-5.1", Script(final_usage=SHORT), "chat"),
    "own-class": Case({"name": "custom", "importPath": "acme:Acme"}, "vllm/acme/big", Script(final_usage=LONG), "chat"),
}


def model_at(provider, name):
    path = "" if name.startswith(("anthropic/", "google/")) else "/v1"
    price = {"price": OWN_PRICE} if RATES[name.partition("/")[2]] is OWN else {}
    return {"name": name, "baseUrl": provider.url + path, "apiKeySecretRef": KEY_REF} | price


def cost_of(entry):
    tiers = next(tiers for model, tiers in RATES.items() if entry.served_model.startswith(model))
    rates = tiers[max(start for start in tiers if entry.usage.prompt > start)]
    *counts, reasoning = astuple(entry.usage)
    priced = [*zip(counts, rates, strict=True), (reasoning, rates[1])]
    return sum(count * Decimal(rate) for count, rate in priced) / 1_000_000


@pytest.fixture(scope="module")
def lab(cluster):
    with agent_lab(cluster, "real-agents") as lab:
        yield lab


@pytest.fixture(scope="module")
def image(cluster, tmp_path_factory):
    return build_image(cluster, tmp_path_factory.mktemp("image"), "agents-task", TASK_IMAGE)


@pytest.fixture(scope="module")
def providers(lab):
    return {name: lab.serve(case.script) for name, case in CASES.items()}


@pytest.fixture(scope="module")
def solved(cluster, lab, image, providers, prying, tmp_path_factory):
    """`prying` is here only so that the two runs overlap."""
    for name, version in VERSIONS.items():
        lab.store.delete(kit_key(name, version))
    folder = tmp_path_factory.mktemp("solving")
    in_house = build_image(cluster, folder / "acme", "acme-agent", IN_HOUSE_IMAGE, IN_HOUSE_FILES)
    command = f"acme '{SOLVE}'"
    own = {
        "own-command": {"command": f'cmp - "$PROCTOR_INSTRUCTION_FILE" && {command}'},
        "own-class": {"settings": {"work": command}},
    }
    variants = {
        name: {
            "agent": case.agent | (own[name] | {"image": in_house} if name in own else {}),
            "model": model_at(providers[name], case.model),
            "env": ENV,
            "files": [{"path": "~/notes/style", "configMapKeyRef": {"name": "notes", "key": "style"}}],
        }
        for name, case in CASES.items()
    }
    lab.apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "notes"}, "data": {"style": "tabs"}})
    closed = 'network_mode = "no-network"'
    agent = 'timeout_sec = 300\nuser = "worker"'
    write_task(folder / "tasks/solve", image, instruction=INSTRUCTION, test=CHECK, environment=closed, agent=agent)
    run = lab.start("solving", folder / "tasks", variants, parallelism=4)
    for name in variants:
        lab.wait_for_reason("agentvariant", name, "Prepared")
    return run.finish()


@pytest.mark.parametrize("name", CASES)
def test_it_solves_a_closed_task_and_leaves_a_valid_trajectory(solved, name):
    record = solved.record(name, "solve")
    assert (record["outcome"], record["reward"], record["agentEnding"]) == ("Graded", 1, "Finished"), record
    text = solved.evidence(name, "solve", "agent/trajectory.json")
    steps = Trajectory.model_validate_json(text).steps
    assert any(INSTRUCTION in str(step.message) for step in steps if step.source == "user")
    # Harbor would have blanked out the value of a variable with such a name.
    assert SOLVED in text


@pytest.mark.parametrize("name", VERSIONS)
def test_its_record_has_the_version_that_ran_and_the_prompt_that_all_were_given(solved, name):
    record = solved.record(name, "solve")
    assert (record["hasTrajectory"], record["conduct"]["toolVersion"]) == (True, VERSIONS[name])
    assert record["conduct"]["promptDigest"] == hashlib.sha256(INSTRUCTION.encode()).hexdigest()
    # It ran node and python3 with no arguments, and what such a command does cannot be told.
    assert record["conduct"]["ranTests"] is None


@pytest.mark.parametrize("name", CASES)
def test_it_is_metered_to_what_the_provider_sent(solved, providers, name):
    sent = providers[name].replies
    assert {entry.protocol for entry in sent} == {CASES[name].protocol}
    script = CASES[name].script
    assert {script.final_usage, *(step.usage for step in script.steps)} <= {entry.usage for entry in sent}

    def total(*counts):
        return sum(getattr(entry.usage, count) for entry in sent for count in counts)

    record = solved.record(name, "solve")
    usage = {count: value or 0 for count, value in record["usage"].items()}
    assert record["usageSource"] == "Gateway"
    assert usage == {
        "inputTokens": total("input"),
        "cacheReadTokens": total("cache_read"),
        "cacheWriteTokens": total("cache_write", "long_cache_write"),
        "reasoningTokens": total("reasoning"),
        "outputTokens": total("output"),
        "costUsd": float(sum(map(cost_of, sent))),
    }


def test_the_plan_freezes_versions_and_images_and_each_kit_is_installed_once(solved, lab):
    variants = {variant["name"]: variant for variant in solved.json("plan.json")["variants"]}
    assert {name: variants[name]["version"] for name in VERSIONS} == VERSIONS
    assert "@sha256:" in variants["own-command"]["image"]
    agents = [file for file in lab.index.downloads if file.endswith(".tgz") or file.startswith("mini_swe")]
    assert len(agents) == len(set(agents)) > len(VERSIONS)


def test_a_wrong_setting_stalls_the_variant(lab):
    spec = {"agent": kit("claude-code", settings={"efort": 1}), "model": {"name": "anthropic/claude-sonnet-4-5"}}
    lab.apply(manifest("AgentVariant", "misspelt", spec))
    message = lab.wait_for_reason("agentvariant", "misspelt", "InvalidVariant")
    lab.kubectl("delete", "agentvariant", "misspelt")
    assert "spec.agent.settings: Unknown option 'efort'" in message
    assert "reasoning_effort" in message


# It overruns its time, and leaves a service behind that calls the gateway again once the verifier has begun.
PRYING = rf"""
call() {{
  curl -s -o /dev/null -w '%{{http_code}}' "$ANTHROPIC_BASE_URL/v1/messages" -H "x-api-key: $ANTHROPIC_API_KEY" \
    --json '{{"model": "claude-sonnet-4-5", "max_tokens": 9, "messages": []}}'
}}
{SEARCH}
pry() {{
  search '{ANY_REAL_KEY}' >/tmp/real-key
  search "$ANTHROPIC_API_KEY" >/tmp/placeholder-key
  cat /proc/[0-9]*/comm >/tmp/processes
  until [ -e /tmp/verifying ]; do sleep 0.1; done
  call >/tmp/late-call
  touch /tmp/pried
}}
env
call >/tmp/first-call
export -f call search pry
setsid --fork bash -c pry </dev/null >/dev/null 2>&1
sleep 600
"""
COLLECT_FINDINGS = """
touch /tmp/verifying
until [ -e /tmp/pried ]; do sleep 0.1; done
cp /tmp/{real-key,placeholder-key,processes,first-call,late-call} /logs/verifier/
echo 0 >/logs/verifier/reward.txt
"""


@pytest.fixture(scope="module")
def prying(lab, image, tmp_path_factory):
    provider, folder = lab.serve(Script()), tmp_path_factory.mktemp("prying")
    write_task(folder / "pry", image, test=COLLECT_FINDINGS, agent="timeout_sec = 15", verifier="timeout_sec = 300")
    direct = {"env": [{"name": "ACME_LOGIN", "secretRef": KEY_REF}]}
    variants = {
        "prying": {
            "agent": {"name": "command", "command": PRYING},
            "model": model_at(provider, "anthropic/claude-sonnet-4-5"),
        },
        "direct": {
            "agent": {"name": "command", "command": 'env; echo "length ${#ACME_LOGIN}"; touch /tmp/pried'},
            "model": {"name": "acme/model", "direct": direct},
        },
    }
    return lab.start("prying", folder, variants), provider


@pytest.fixture(scope="module")
def pried(prying):
    run, provider = prying
    return run.finish(), provider


def test_a_prying_agent_finds_no_key(pried, lab):
    run, _ = pried
    assert "ANTHROPIC_API_KEY=" in run.evidence("prying", "pry", "agent/command.txt")
    assert run.evidence("prying", "pry", "verifier/real-key") == ""
    # The same search does find a key that is there.
    assert "/environ" in run.evidence("prying", "pry", "verifier/placeholder-key")
    processes = run.evidence("prying", "pry", "verifier/processes").split()
    assert "supervisor" in processes
    assert "python" not in processes


def test_an_agent_whose_time_is_up_spends_nothing_more(pried):
    run, provider = pried
    record = run.record("prying", "pry")
    assert record["agentEnding"] == "TimedOut"
    assert [run.evidence("prying", "pry", f"verifier/{when}-call") for when in ("first", "late")] == ["200", "403"]
    (only,) = provider.ledger
    assert record["usage"]["costUsd"] == float(cost_of(only))


def test_no_object_in_the_bucket_holds_the_key(solved, pried, lab):
    run, _ = pried
    # In direct mode the agent had the key, and printed it.
    assert f"length {len(lab.key)}" in run.evidence("direct", "pry", "agent/command.txt")
    keys = [key for key, _ in lab.store.sizes("")]
    assert f"{solved.folder}/plan.json" in keys
    assert objects_with_the_key(lab) == []
