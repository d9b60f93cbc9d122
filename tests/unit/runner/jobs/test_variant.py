"""The kit Job, with npm replaced by a function that lays out packages as npm does."""

import json
import platform
from pathlib import Path

import pytest

from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.plans.variants import COPY_PROBLEM_FILE, VariantRequest
from proctor_api.resources.variant import AgentVariantSpec
from proctor_runner import programs
from proctor_runner.agents import fetch_kit
from proctor_runner.jobs.variant import FILES_LIMIT, prepare_variant
from proctor_runner.kits.installers import Installers
from tests.support.builders import a_variant
from tests.support.store import MemoryStore

MODEL = {"name": "anthropic/claude-sonnet-4-5"}
FILE = {"path": "AGENTS.md", "configMapKeyRef": {"name": "prompts", "key": "style"}}


@pytest.fixture
def installs(monkeypatch, tmp_path):
    """The packages that npm was asked to install. Version 1 is a script, 2 a native program, and 3 lacks it."""
    asked = []

    def npm(_, verb, *arguments):
        if verb == "view":
            return b"2.0.0\n"
        asked.append(arguments[1])
        package, _, version = arguments[1].rpartition("@")
        program = "cli.js" if version == "1.0.0" else "claude.exe"
        files = {
            ".package-lock.json": json.dumps({"packages": {f"node_modules/{package}": {"version": version}}}),
            f"{package}/package.json": json.dumps({"bin": {"claude": program}}),
            f"{package}/{program}": "script",
        } | ({f"{package}-linux-x64/claude": "native"} if version == "2.0.0" else {})
        for name, text in files.items():
            path = Path(arguments[0].removeprefix("--prefix="), "node_modules", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return b""

    (tmp_path / "node").write_text("node")
    monkeypatch.setattr(Installers, "npm", npm)
    monkeypatch.setattr(Installers, "node", tmp_path / "node")
    return asked


@pytest.fixture
def store():
    return MemoryStore()


@pytest.fixture
def prepare(store, tmp_path, installs):
    def prepare(agent=None, **spec):
        spec = {"agent": {"name": "claude-code"} | (agent or {}), "model": MODEL} | spec
        request = VariantRequest(name="variant", spec=AgentVariantSpec.model_validate(spec))
        return prepare_variant(request, store, config_maps=tmp_path)

    return prepare


def unpacked(variant, store, folder):
    folder.mkdir(exist_ok=True)
    fetch_kit(variant, store, folder)
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_latest_is_frozen_and_its_kit_is_built_once(prepare, installs):
    first, second = prepare(), prepare({"version": "2.0.0"})
    assert (first.variant.version, first.reproducible) == ("2.0.0", False)
    assert first.variant.prices.has_price("claude-sonnet-4-5")
    assert second.variant.digest == first.variant.digest
    assert installs == ["@anthropic-ai/claude-code@2.0.0"]


def test_a_native_agent_comes_without_node(prepare, store, tmp_path):
    files = unpacked(prepare().variant, store, tmp_path / "kit")
    assert sorted(files) == ["agent/claude", "bin/check-kit", "bin/claude"]
    assert files["bin/claude"].endswith('exec /proctor/kit/agent/claude "$@"\n')


def test_a_script_comes_with_a_node_that_is_on_no_path(prepare, store, tmp_path):
    files = unpacked(prepare({"version": "1.0.0"}).variant, store, tmp_path / "kit")
    assert files["node"] == "node"
    assert "exec /proctor/kit/node /proctor/kit/node_modules/@anthropic-ai/claude-code/cli.js" in files["bin/claude"]
    assert "PATH" not in files["bin/claude"]


def test_a_damaged_kit_is_noticed_and_built_again_once_deleted(prepare, store, installs, tmp_path):
    variant = prepare().variant
    store.put(layout.kit_archive(variant.kit.digest), b"damaged")
    with pytest.raises(ProctorError, match="is damaged"):
        unpacked(variant, store, tmp_path / "kit")
    store.delete(layout.kit_archive(variant.kit.digest))
    rebuilt = prepare().variant
    assert (len(installs), rebuilt.digest) == (2, variant.digest)
    assert unpacked(rebuilt, store, tmp_path / "kit")["agent/claude"] == "native"


@pytest.mark.parametrize("harm", [lambda data: data.replace(b"native", b"naive!"), lambda data: data[:-20]])
def test_a_changed_or_cut_kit_is_noticed(prepare, store, tmp_path, harm):
    variant = prepare().variant
    key = layout.kit_archive(variant.kit.digest)
    store.put(key, harm(store.get(key)))
    with pytest.raises(ProctorError, match="is damaged"):
        unpacked(variant, store, tmp_path / "kit")


def test_a_kit_for_another_architecture_says_so(prepare, store, tmp_path, monkeypatch):
    variant = prepare().variant
    monkeypatch.setattr(platform, "machine", lambda: "riscv64")
    with pytest.raises(ProctorError, match=r"this node is riscv64.*node selector"):
        fetch_kit(variant, store, tmp_path)


def test_an_image_with_no_agent_folder_says_so(store, tmp_path):
    (tmp_path / COPY_PROBLEM_FILE).write_text("cp: can't stat '/agent/.'\n")
    with pytest.raises(ProctorError, match=r"spec.agent.image: cannot copy /agent out of a.test/b .*can't stat"):
        fetch_kit(a_variant().model_copy(update={"image": "a.test/b"}), store, tmp_path)


@pytest.mark.parametrize(
    ("agent", "spec", "problem"),
    [
        ({"name": "claude"}, {}, "spec.agent.name: there is no agent named claude. Did you mean claude-code?"),
        ({"settings": {"effort": "high"}}, {}, "spec.agent.settings: Unknown option 'effort'."),
        ({"settings": {"reasoning_effort": "huge"}}, {}, "spec.agent.settings: reasoning_effort: Input should be"),
        ({"settings": {"base_url": "http://a.test"}}, {}, "spec.agent.settings.base_url: Proctor sets this."),
        ({"settings": {"config": "/etc/hostname"}}, {}, "spec.agent.settings.config: /etc/hostname is not one of"),
        ({"version": "2.0"}, {}, "spec.agent.version: '2.0' is not an exact version."),
        ({"name": "goose"}, {}, "spec.agent.version: each attempt installs goose anew"),
        ({"name": "cursor-cli", "version": "latest"}, {}, "spec.model: cursor-cli cannot be pointed at the gateway."),
        ({"name": "codex"}, {}, "spec.model: codex speaks the OpenAI protocol"),
        ({}, {"env": {"ANTHROPIC_BASE_URL": "http://a.test"}}, "spec.env.ANTHROPIC_BASE_URL: spec.model sets this"),
        ({}, {"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}, "spec.model: with this env and these settings the agent"),
        ({}, {"files": [FILE]}, 'spec.files[0].configMapKeyRef: key style of ConfigMap "prompts" is missing.'),
        ({}, {"model": {"name": "anthropic/ours"}, "maxCostUsd": 1}, "spec.maxCostUsd: anthropic/ours has no list"),
    ],
)
def test_problems_name_the_field_and_come_before_any_installation(prepare, installs, agent, spec, problem):
    reply = prepare(agent, **spec)
    assert [found[: len(problem)] for found in reply.problems] == [problem]
    assert (reply.variant, installs) == (None, [])


def test_a_missing_platform_package_stores_no_kit(prepare, store):
    (problem,) = prepare({"version": "3.0.0"}).problems
    assert "came with no claude program for this platform" in problem
    assert store.objects == {}


def test_files_are_frozen_byte_for_byte_up_to_a_limit(prepare, tmp_path):
    source = tmp_path / "prompts/style"
    source.parent.mkdir()
    source.write_bytes("Tabs, é\r\n".encode())
    assert [(file.path, file.text) for file in prepare(files=[FILE]).variant.files] == [("AGENTS.md", "Tabs, é\r\n")]
    source.write_bytes(b"\xff")
    assert "is not text" in prepare(files=[FILE]).problems[0]
    source.write_bytes(b"a" * (FILES_LIMIT + 1))
    assert f"the limit is {FILES_LIMIT}" in prepare(files=[FILE]).problems[0]


@pytest.mark.parametrize(
    ("said", "advice"),
    [
        ("ERROR: Could not find a version (from versions: 1.0, 2.0)", "Name one that exists"),
        ("Cannot reach https://me:placeholder@index.test/simple (from versions: none)", "packages.pypiIndex"),
    ],
)
def test_an_installers_failure_gets_a_remedy_and_shows_no_password(monkeypatch, tmp_path, said, advice):
    def fail(*_, **__):
        raise programs.ProgramError(said)

    monkeypatch.setattr(programs, "run", fail)
    monkeypatch.setattr(Installers, "_python", Path("python"))
    with pytest.raises(ProctorError, match=advice) as raised:
        Installers(tmp_path).pip("install", "agent")
    assert "placeholder" not in str(raised.value)
