"""Every agent meets the same sandbox. One task holds all that an image or an instruction can do to an agent."""

import json

import pytest

from scripted.package_index import VERSIONS
from scripted.provider import Script, Step
from tests.e2e.support.agent_lab import KEY_REF, agent_lab
from tests.e2e.support.lab import command_agent
from tests.e2e.support.tasks import build_image, write_task

IMAGE = """\
ARG BASE_IMAGE
FROM ${BASE_IMAGE}
RUN apt-get update && apt-get install --yes --no-install-recommends curl jq procps tmux
COPY --chmod=755 look /opt/tools/
RUN echo 'set -euo pipefail; export FROM_BASH_ENV=kept' >/etc/strict.sh \\
 && for file in /etc/profile /etc/bash.bashrc /root/.bashrc /root/.profile; do echo 'set -e; TMOUT=1' >>$file; done \\
 && echo 'export PATH=/opt/profile:/usr/bin:/bin no_proxy=profile.test' >>/root/.bashrc
ENV PATH=/opt/tools:$PATH IMAGE_TOKEN=kept BASH_ENV=/etc/strict.sh SHELLOPTS=errexit:nounset
WORKDIR /app
"""
# The marker is spelt in two halves, so that only the instruction holds it whole.
LOOK = """#!/bin/sh
echo "$IMAGE_TOKEN $TASK_VARIABLE $HTTP_PROXY" >/tmp/seen-$1
pgrep -fa "quokka""-server" >>/tmp/matched
pkill -f "quokka""-server"
exit 0
"""
PROXY = "http://127.0.0.1:9"
PROXIES = dict.fromkeys(("HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy"), PROXY)
TASK_ENV = PROXIES | {"ALL_PROXY": "socks5://127.0.0.1:9", "NO_PROXY": "a.test", "TASK_VARIABLE": "kept"}
LINE = "Stop quokka-server. Keep $HOME, $(this), `that`, 'these', \"those\", \\n, {{ braces }}, %s, é, 日本 and 🦘.\n"
INSTRUCTION = f"--help -- 2>&1 </dev/null\n\n{LINE * 1900}\tThe end."
SHELLS = ("own", "bash-login", "sh-login")
WORK = ["look own; false", "bash -lc 'look bash-login'; sh -lc 'look sh-login'", "touch /app/done"]
TEST = """
cp /tmp/seen-* /tmp/matched /logs/verifier/ || true
[ -f /app/done ] && echo 1 >/logs/verifier/reward.txt || echo 0 >/logs/verifier/reward.txt
"""

ASK = """jq -Rs '{model: env.PROCTOR_MODEL, messages: [{role: "user", content: .}]}' |
curl -fsS "$OPENAI_BASE_URL/chat/completions" -H "Authorization: Bearer $OPENAI_API_KEY" --json @-"""
MODELS = {
    "claude-code": "anthropic/claude-sonnet-5",
    "codex": "openai/gpt-5.1",
    "gemini-cli": "google/gemini-2.5-pro",
    "opencode": "openrouter/anthropic/claude-sonnet-4.5",
    "mini-swe-agent": "openrouter/anthropic/claude-sonnet-4.5",
    "terminus-2": "openai/gpt-5.1",
    "command": "openai/gpt-5.1",
}
AGENTS = {name: {"name": name, "version": version} for name, version in VERSIONS.items()} | {
    "terminus-2": {"name": "terminus-2", "settings": {"record_terminal_session": False}},
    "command": {"name": "command", "command": "\n".join([ASK, *WORK])},
}
KEYSTROKES = [{"keystrokes": f"{command}\n", "duration": 4} for command in WORK]
SCRIPT = Script(
    [Step(command) for command in WORK],
    side_text=json.dumps({"analysis": "", "plan": "", "commands": KEYSTROKES, "task_complete": True}),
)


@pytest.fixture(scope="module")
def lab(cluster):
    with agent_lab(cluster, "same-sandbox") as lab:
        yield lab


@pytest.fixture(scope="module")
def image(cluster, tmp_path_factory):
    return build_image(cluster, tmp_path_factory.mktemp("image"), "same-sandbox", IMAGE, {"look": LOOK})


@pytest.fixture(scope="module")
def providers(lab):
    return {name: lab.serve(SCRIPT if name != "gemini-cli" else Script(SCRIPT.steps)) for name in AGENTS}


def closed_task(folder, image, env, **fields):
    variables = ", ".join(f'{name} = "{value}"' for name, value in env.items())
    environment = f'network_mode = "no-network"\nenv = {{{variables}}}'
    write_task(folder, image, test=TEST, environment=environment, agent="timeout_sec = 400", **fields)


@pytest.fixture(scope="module")
def run(lab, image, providers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tasks")
    closed_task(folder / "hostile", image, TASK_ENV, instruction=INSTRUCTION)
    variants = {}
    for name, model in MODELS.items():
        url = providers[name].url + ("" if model.startswith(("anthropic/", "google/")) else "/v1")
        variants[name] = {"agent": AGENTS[name], "model": {"name": model, "baseUrl": url, "apiKeySecretRef": KEY_REF}}
    return lab.start("same", folder, variants, parallelism=3, maxTries=1).finish()


def texts_in(data):
    if isinstance(data, dict | list):
        return [text for item in (data.values() if isinstance(data, dict) else data) for text in texts_in(item)]
    return [data] if isinstance(data, str) else []


@pytest.mark.parametrize("name", AGENTS)
def test_neither_the_tasks_proxy_nor_the_images_shell_options_end_it(run, name):
    record = run.record(name, "hostile")
    assert (record["outcome"], record["reward"], record["agentEnding"]) == ("Graded", 1, "Finished"), record


@pytest.mark.parametrize("name", AGENTS)
def test_its_commands_have_the_images_path_and_variables(run, name):
    seen = {shell: run.evidence(name, "hostile", f"verifier/seen-{shell}") for shell in SHELLS}
    assert seen == dict.fromkeys(SHELLS, f"kept kept {PROXY}\n")


@pytest.mark.parametrize("name", AGENTS)
def test_a_long_and_odd_instruction_arrives_byte_for_byte(run, providers, name):
    assert len(INSTRUCTION.encode()) > 200_000
    last = providers[name].replies[-1]
    assert any(INSTRUCTION in text for text in texts_in(last.body))


@pytest.mark.parametrize("name", AGENTS)
def test_the_instruction_is_on_no_command_line(run, name):
    assert run.evidence(name, "hostile", "verifier/matched") == ""


def test_claude_code_keeps_its_tool_search(run, providers):
    assert "ToolSearch" in [tool["name"] for tool in providers["claude-code"].replies[-1].body["tools"]]


@pytest.mark.parametrize("name", ["opencode", "mini-swe-agent"])
def test_it_asks_openrouter_to_cache_claudes_prompts(run, providers, name):
    assert "cache_control" in json.dumps(providers[name].replies[-1].body)


DIRECT = {"env": [{"name": "OPENAI_API_KEY", "secretRef": KEY_REF}]}
UNSTARTED = {
    "missing": command_agent("no-such-agent --solve"),
    "piped": command_agent("no-such-agent | tee /tmp/log"),
    "direct": command_agent("perl /opt/agent.pl", model={"name": "openai/gpt-5.1", "direct": DIRECT}),
    "codex-direct": {
        "agent": AGENTS["codex"],
        "model": {"name": "openai/gpt-5.1", "direct": DIRECT},
        "env": {"CODEX_HOME": "/proc/none"},
    },
}
STARTED = {"gives-up": command_agent("echo I cannot do it.; exit 1"), "late": command_agent("touch done; no-such-tool")}


@pytest.fixture(scope="module")
def starts(lab, image, tmp_path_factory):
    folder = tmp_path_factory.mktemp("starts")
    closed_task(folder / "plain", image, {})
    return lab.start("starts", folder, UNSTARTED | STARTED, parallelism=3, maxTries=1).finish()


@pytest.mark.parametrize("name", UNSTARTED)
def test_an_agent_that_never_started_is_an_error(starts, name):
    record = starts.record(name, "plain")
    assert (record["outcome"], record["cause"]) == ("InfrastructureError", "AgentNeverStarted"), record


def test_one_that_started_is_graded_whatever_its_exit_code(starts):
    assert {name: starts.record(name, "plain")["reward"] for name in STARTED} == {"gives-up": 0, "late": 1}
