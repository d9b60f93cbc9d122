"""What the agents ask of a sandbox. The end-to-end tests run the real programs in real ones."""

import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml
from harbor.agents.factory import AgentFactory
from harbor.agents.installed.base import NonZeroAgentExitCodeError
from harbor.environments.base import ExecResult
from harbor.models.agent.context import AgentContext
from harbor.models.trajectories import Trajectory

from proctor_api.errors import ProctorError
from proctor_api.plans.variants import FrozenFile
from proctor_runner.agents import Access, harbor_agent
from proctor_runner.agents.instruction import check_size
from tests.support.builders import a_variant

GATEWAY = Access(base_url="http://127.0.0.1:7000", api_key="placeholder")
CLAUDE = {"agent": {"name": "claude-code"}, "model": {"name": "anthropic/claude-sonnet-5"}}
COMMAND = {"agent": {"name": "command", "command": "solve"}}


class Sandbox:
    """Notes commands and uploads. `answers` maps a part of a command to its exit code and error output."""

    default_user = None

    def __init__(self, answers=None):
        self.task_env, self.commands_begun = {"PATH": "/bin"}, 0
        self.answers, self.commands, self.files, self._overlay = answers or {}, [], {}, {}

    @contextmanager
    def scoped_exec_env(self, env):
        self._overlay = env
        yield
        self._overlay = {}

    async def exec(self, command, env=None, **_):
        self.commands.append((command, (env or {}) | self._overlay))
        code, said = next((answer for part, answer in self.answers.items() if part in command), (0, ""))
        return ExecResult(return_code=code, stdout="CODEX_RUNTIME_ID 0 0" * ("RUNTIME_ID" in command), stderr=said)

    async def upload_file(self, source_path, target_path):
        self.files[target_path] = Path(source_path).read_bytes().decode()

    def env_of(self, part):
        (env,) = [env for command, env in self.commands if part in command]
        return env


def make(logs, spec, access=GATEWAY, **resolved):
    config = harbor_agent(a_variant(**spec).model_copy(update=resolved), access)
    return AgentFactory.create_agent_from_config(config, logs_dir=logs, mcp_servers=config.mcp_servers)


async def attempt(agent, instruction="Do it.", answers=None):
    sandbox = Sandbox(answers)
    await agent.setup(sandbox)
    await agent.run(instruction, sandbox, AgentContext())
    return sandbox


async def test_text_never_becomes_part_of_a_command(tmp_path):
    instruction = "Keep $(this) and `that`."
    sandbox = await attempt(make(tmp_path, COMMAND, Access()), instruction)
    assert sandbox.files[sandbox.env_of("command.sh")["PROCTOR_INSTRUCTION_FILE"]] == instruction
    assert not any("this" in command or "solve" in command for command, _ in sandbox.commands)


async def test_a_failed_command_raises_harbors_error_and_still_leaves_a_trajectory(tmp_path):
    agent = make(tmp_path, COMMAND, Access())
    with pytest.raises(NonZeroAgentExitCodeError, match=r"exited with 3\. no luck"):
        await attempt(agent, answers={"command.sh": (3, "no luck")})
    (tmp_path / "command.txt").write_bytes(b"no luck \xff")
    context = AgentContext()
    agent.populate_context_post_run(context)

    trajectory = Trajectory.model_validate_json((tmp_path / "trajectory.json").read_text())
    assert [step.message for step in trajectory.steps] == ["Do it.", "no luck \ufffd"]
    assert trajectory.final_metrics is None
    assert context.is_empty()


async def test_a_commands_own_trajectory_is_kept(tmp_path):
    agent = make(tmp_path, COMMAND, Access())
    await attempt(agent)
    (tmp_path / "trajectory.json").write_text("its own")
    agent.populate_context_post_run(AgentContext())
    assert (tmp_path / "trajectory.json").read_text() == "its own"


async def test_a_command_gets_the_gateway_and_the_mcp_servers(tmp_path):
    spec = {"model": {"name": "openrouter/acme/big"}, "mcpServers": [{"name": "docs", "url": "http://docs.test"}]}
    sandbox = await attempt(make(tmp_path, COMMAND | spec))
    env = sandbox.env_of("command.sh")
    assert (env["OPENAI_BASE_URL"], env["OPENAI_API_KEY"]) == ("http://127.0.0.1:7000/v1", "placeholder")
    assert env["PROCTOR_MODEL"] == "acme/big"
    assert json.loads(sandbox.files[env["PROCTOR_MCP_SERVERS_FILE"]])[0]["transport"] == "streamable-http"


async def test_env_is_literal_and_hidden_from_harbors_scrubbing(tmp_path):
    env = {"TEMPLATE": "${HOME}", "AUTHOR": "tests"}
    agent = make(tmp_path, CLAUDE | {"env": env})
    sandbox = await attempt(agent)
    assert sandbox.env_of("--print").items() >= env.items()
    assert agent.extra_env == {}


async def test_direct_credentials_reach_the_sandbox_but_not_harbors_config(tmp_path):
    spec = CLAUDE | {"model": {"name": "anthropic/claude-sonnet-5", "direct": {}}}
    access = Access(direct_env={"ANTHROPIC_API_KEY": "placeholder-direct"})
    assert "placeholder" not in harbor_agent(a_variant(**spec), access).model_dump_json()
    agent = make(tmp_path, spec, access)
    env = (await attempt(agent)).env_of("--print")
    assert env["ANTHROPIC_API_KEY"] == "placeholder-direct"
    assert "ANTHROPIC_BASE_URL" not in env
    # Harbor has guessed the provider's host, and would open the wall to it.
    assert agent.model_connection.inferred_base_url
    assert agent.model_connection.inference_base_url is None


async def test_claude_code_keeps_its_own_helper_models_unless_told(tmp_path):
    agent = make(tmp_path, CLAUDE | {"env": {"CLAUDE_CODE_SUBAGENT_MODEL": "claude-opus-5"}})
    env = (await attempt(agent)).env_of("--print")
    assert {name: value for name, value in env.items() if name.endswith("_MODEL")} == {
        "ANTHROPIC_MODEL": "claude-sonnet-5",
        "CLAUDE_CODE_SUBAGENT_MODEL": "claude-opus-5",
    }


@pytest.mark.parametrize(
    ("name", "model", "path"),
    [
        ("claude-code", "anthropic/m", ""),
        ("codex", "openai/m", "/v1"),
        ("gemini-cli", "google/m", ""),
        ("opencode", "anthropic/m", "/v1"),
        ("opencode", "google/m", "/v1beta"),
        ("opencode", "openrouter/a/m", "/v1"),
        ("mini-swe-agent", "anthropic/m", ""),
        ("mini-swe-agent", "google/m", "/v1beta"),
        ("mini-swe-agent", "openai/m", "/v1"),
        ("mini-swe-agent", "openrouter/a/m", "/v1"),
    ],
)
def test_each_client_gets_the_base_url_in_its_own_form(tmp_path, name, model, path):
    connection = make(tmp_path, {"agent": {"name": name}, "model": {"name": model}}).model_connection
    assert (connection.execution_base_url, connection.api_key) == (GATEWAY.base_url + path, "placeholder")


async def test_a_setting_may_name_one_of_the_variants_files(tmp_path):
    spec = CLAUDE | {"agent": {"name": "claude-code", "settings": {"prompt_template_path": "/prompt.j2"}}}
    agent = make(tmp_path, spec, files=[FrozenFile(path="/prompt.j2", text="Quickly: {{ instruction }}")])
    assert "Quickly: Do it." in (await attempt(agent)).files.values()


async def test_a_file_that_cannot_be_written_is_the_configurations_fault(tmp_path):
    agent = make(tmp_path, COMMAND, Access(), files=[FrozenFile(path="/sys/a b", text="")])
    with pytest.raises(ProctorError, match=r"spec.files: cannot write /sys/a b .*Read-only"):
        await agent.setup(Sandbox({"'/sys/a b'": (1, "Read-only file system")}))


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ({"BASH_VERSION": (1, "")}, "it has no bash"),
        ({"check-kit": (127, "not found")}, "it has musl"),
        ({"check-kit": (1, "version `GLIBC_2.28' not found"), "ld-musl": (1, "")}, "too old .*GLIBC_2.28"),
        ({"check-kit": (127, "libstdc++.so.6: cannot open"), "ld-musl": (1, "")}, r"libstdc\+\+.*Add what is missing"),
    ],
)
async def test_an_image_that_cannot_run_the_kit_is_told_why(tmp_path, answers, message):
    with pytest.raises(ProctorError, match=f"claude-code 1.2.3 cannot run in this task's image: .*{message}"):
        await make(tmp_path, CLAUDE, version="1.2.3").setup(Sandbox(answers))


def test_a_custom_agent_is_imported_from_the_kit(tmp_path, monkeypatch):
    monkeypatch.setattr("proctor_runner.agents.adapters.KIT_FOLDER", tmp_path)
    (tmp_path / "python").mkdir()
    (tmp_path / "python/acme_agent.py").write_text("from harbor.agents.nop import NopAgent as Acme\nHalf = int\n")
    agent = {"name": "custom", "image": "a.test/acme"}
    assert make(tmp_path, {"agent": agent | {"importPath": "acme_agent:Acme"}}, Access()).name() == "nop"
    for wrong, message in (("acme_agent:Half", "must subclass BaseAgent"), ("missing:Acme", "No module named")):
        with pytest.raises(ProctorError, match=f"spec.agent.importPath: .*{message}.*/agent/python"):
            make(tmp_path, {"agent": agent | {"importPath": wrong}}, Access())


def in_a_new_process(code):
    preamble = (
        "import sys\nfrom proctor_runner.agents.config import check_agent\n"
        "from proctor_api.errors import ProctorError\nfrom tests.support.builders import a_variant\n"
        "def check(name, model): check_agent(a_variant(agent={'name': name}, model={'name': model}))\n"
    )
    env = {"PATH": "/usr/bin:/bin", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    done = subprocess.run([sys.executable, "-c", preamble + code], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_five_main_agents_do_not_load_litellm():
    loaded = in_a_new_process(
        "check('claude-code', 'anthropic/m'); check('codex', 'openai/m'); check('gemini-cli', 'google/m')\n"
        "check('opencode', 'openai/m'); check('mini-swe-agent', 'openrouter/a/m')\n"
        "print([name for name in sys.modules if name.startswith('litellm.')])"
    )
    assert loaded == "[]\n"


def test_every_other_agent_can_be_pointed_at_the_gateway_or_says_why_not():
    unusable = in_a_new_process(
        "import litellm\nfrom harbor.agents.factory import AgentFactory\n"
        "def works(name, model):\n"
        "    try: check(name, model)\n"
        "    except ProctorError: return False\n"
        "    return True\n"
        "for name in sorted(set(AgentFactory.registered_names()) - {'oracle', 'nop'}):\n"
        "    if not any(works(name, model) for model in ('anthropic/claude-x', 'openai/gpt-5', 'google/gemini-x')):\n"
        "        print(name)"
    )
    direct_only = {"cortex-code", "cursor-cli", "devin", "rovodev-cli"}
    need_more_settings = {"acp", "eve", "fabric", "langgraph"}
    assert set(unusable.split()) == direct_only | need_more_settings


async def test_files_among_the_logs_are_placed_again_for_each_step(tmp_path):
    paths = ("/logs/agent/sessions/CLAUDE.md", "/app/notes.md")
    agent = make(tmp_path, COMMAND, Access(), files=[FrozenFile(path=path, text="Be kind.") for path in paths])
    await attempt(agent)
    next_step = Sandbox()
    await agent.run("Go on.", next_step, AgentContext())
    commands = [command for command, _ in next_step.commands]
    assert paths[0] in commands[0]
    assert not any(paths[1] in command for command in commands)


KIT_MODELS = {
    "claude-code": "anthropic/m",
    "codex": "openai/m",
    "gemini-cli": "google/m",
    "opencode": "openai/m",
    "mini-swe-agent": "openai/m",
}
ODD = "-x quokka 'a' \"b\" $(c) -- d 2>&1 --task=e --output= --prompt=f \\ \r\n\0 日本\x85\u2028 \n"


@pytest.mark.parametrize("instruction", ["quokka", "'quokka'", ODD, ODD * 4000], ids=["word", "quoted", "odd", "long"])
@pytest.mark.parametrize("name", KIT_MODELS)
async def test_a_kits_agent_reads_its_instruction_from_a_file(tmp_path, name, instruction):
    agent = make(tmp_path, {"agent": {"name": name}, "model": {"name": KIT_MODELS[name]}})
    sandbox = await attempt(agent, instruction)
    assert "quokka" not in str(sandbox.commands)
    ((path, text),) = [(path, text) for path, text in sandbox.files.items() if "instruction" in path]
    assert (yaml.safe_load(text)["run"]["task"] if name == "mini-swe-agent" else text) == instruction
    assert sandbox.env_of(path)


def test_an_instruction_that_an_agent_would_refuse_or_cut_is_refused_by_its_size():
    check_size(["é" * (1 << 19)])
    with pytest.raises(ValueError, match="has 1,048,578 bytes, and this agent takes 1 MiB"):
        check_size(["short", "é" * (1 << 19) + "é"])


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        (CLAUDE, "true"),
        (CLAUDE | {"env": {"ENABLE_TOOL_SEARCH": "false"}}, "false"),
        (CLAUDE | {"model": {"name": "vllm/m", "baseUrl": "http://a.test", "protocol": "Anthropic"}}, None),
    ],
)
async def test_claude_code_has_its_defaults_with_anthropics_models(tmp_path, spec, expected):
    env = (await attempt(make(tmp_path, spec))).env_of("--print")
    assert env.get("ENABLE_TOOL_SEARCH") == expected
    assert ("_CLAUDE_CODE_ASSUME_FIRST_PARTY_BASE_URL" in env) == bool(expected)


@pytest.mark.parametrize("name", ["opencode", "mini-swe-agent"])
async def test_an_agent_uses_its_own_client_for_openrouter(tmp_path, name):
    sandbox = await attempt(make(tmp_path, {"agent": {"name": name}, "model": {"name": "openrouter/a/m"}}))
    commands = " ".join(command for command, _ in sandbox.commands)
    assert "--model=openrouter/a/m" in commands
    assert f"{GATEWAY.base_url}/v1" in commands
    assert "openai-compatible" not in commands
