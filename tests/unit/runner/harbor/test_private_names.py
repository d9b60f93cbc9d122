"""What we assume of each private name of Harbor's. A failure says which of them an upgrade changed."""

import ast
import importlib
import inspect
import re
from pathlib import Path

import pytest
from harbor.agents.installed.base import BaseInstalledAgent
from harbor.agents.installed.claude_code import ClaudeCode
from harbor.environments.base import BaseEnvironment
from harbor.trial.multi_step import MultiStepTrial
from harbor.trial.single_step import SingleStepTrial
from harbor.trial.trial import Trial
from harbor.verifier.verifier import Verifier

import proctor_runner
from proctor_runner.harbor.environment import Environment
from proctor_runner.harbor.regrade import SavedWorkTrial

RUNNER = Path(proctor_runner.__file__).parent
PRIVATE = re.compile(r"_[A-Za-z]\w*")

METHODS = {
    "_apply_network_policy": (BaseEnvironment, "async (self, network_policy)"),
    "_merge_env": (BaseEnvironment, "(self, env)"),
    "_mount_targets": (BaseEnvironment, "(self, *, writable_only=False)"),
    "_resolve_user": (BaseEnvironment, "(self, user)"),
    "_startup_env": (BaseEnvironment, "(self)"),
    "_upload_environment_dir_after_start": (BaseEnvironment, "async (self)"),
    "_validate_definition": (BaseEnvironment, "(self)"),
    "_detect_version": (BaseInstalledAgent, "async (self, environment)"),
    "_model_alias_env": (ClaudeCode, "(self, model, *, all_aliases)"),
    "_load_task": (Trial, "async (config)"),
    "_run_agent_phase": (
        Trial,
        "async (self, *, target, instruction, timeout_sec, user, step_cfg=None, resume=False, load=False)",
    ),
    "_verify_with_timeout": (Trial, "async (self, verifier, timeout_sec)"),
    "_sync_agent_output": (Trial, "async (self, target)"),
    "_validate_agent_capabilities": (Trial, "(self)"),
    "_prepare": (SingleStepTrial, "async (self)"),
    "_recover_outputs": (SingleStepTrial, "async (self)"),
    "_run": (SingleStepTrial, "async (self)"),
    "_run_verifier": (SingleStepTrial, "async (self)"),
    "_setup_agent_environment": (SingleStepTrial, "async (self)"),
    "_parse_reward_json": (Verifier, "(self)"),
    "_parse_reward_text": (Verifier, "(self)"),
    "_should_stop_after_step": (MultiStepTrial, "(self, step, step_result)"),
    "_prepare_step": (MultiStepTrial, "async (self, step, step_result, *, resume)"),
}
ATTRIBUTES = {"_artifact_handler": (Trial, "ArtifactHandler")}
TRIAL_ARGUMENTS = ["_task", "_task_download_result"]
# What we override or wrap does nothing once Harbor stops calling it.
CALLERS = [
    ("_apply_network_policy", BaseEnvironment, "set_network_policy"),
    ("_validate_definition", BaseEnvironment, "__init__"),
    ("_model_alias_env", ClaudeCode, "run"),
    ("_prepare", Trial, "run"),
    ("_run", Trial, "run"),
    ("_recover_outputs", Trial, "run"),
    ("_sync_agent_output", SingleStepTrial, "_run_agent"),
    ("_sync_agent_output", SingleStepTrial, "_recover_outputs"),
    ("_sync_agent_output", MultiStepTrial, "_run_step_agent"),
    ("_sync_agent_output", MultiStepTrial, "_recover_outputs"),
    ("_parse_reward_json", Verifier, "verify"),
    ("_parse_reward_text", Verifier, "verify"),
    ("_should_stop_after_step", MultiStepTrial, "_run"),
    ("_prepare_step", MultiStepTrial, "_run_step"),
    ("_run_agent_phase", SingleStepTrial, "_run_agent"),
    ("_run_agent_phase", MultiStepTrial, "_run_step_agent"),
    ("_verify_with_timeout", Trial, "_run_shared_verifier"),
    ("_verify_with_timeout", Trial, "_run_separate_verifier"),
]


def private_names(source):
    """Of attributes, methods, keywords, imports and strings. Module-level names of our own are not among them."""
    words = []
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Attribute(attr=word) | ast.keyword(arg=str(word)) | ast.Constant(value=str(word)):
                words.append(word)
            case ast.alias(name=word) | ast.ImportFrom(module=str(word)):
                words.append(word)
            case ast.ClassDef(body=body):
                words += [getattr(member, "name", "") for member in body]
                stores = [part for member in body if not hasattr(member, "body") for part in ast.walk(member)]
                words += [part.id for part in stores if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)]
    return {part for word in words for part in word.split(".") if PRIVATE.fullmatch(part)}


def names_of_harbors_bases(kind):
    bases = [base for base in kind.__mro__ if base.__module__.startswith("harbor.")]
    return {name for base in bases for name in private_names(inspect.getsource(base))}


@pytest.mark.parametrize("name", METHODS)
def test_a_private_method_has_its_signature(name):
    owner, expected = METHODS[name]
    method = getattr(owner, name)
    parameters = [each.replace(annotation=each.empty) for each in inspect.signature(method).parameters.values()]
    assert f"{'async ' * inspect.iscoroutinefunction(method)}{inspect.Signature(parameters)}" == expected


@pytest.mark.parametrize("name", ATTRIBUTES)
def test_a_private_attribute_has_its_class(name):
    owner, kind = ATTRIBUTES[name]
    assert f"self.{name} = {kind}(" in inspect.getsource(owner)


@pytest.mark.parametrize("name", TRIAL_ARGUMENTS)
def test_a_trial_takes_its_loaded_task(name):
    assert name in inspect.signature(SingleStepTrial).parameters


@pytest.mark.parametrize(("name", "owner", "caller"), CALLERS)
def test_harbor_calls_what_we_replace(name, owner, caller):
    assert f"self.{name}(" in inspect.getsource(getattr(owner, caller))


@pytest.mark.parametrize("ours", [Environment, SavedWorkTrial])
def test_the_public_names_that_we_add_hide_none_of_harbors(ours):
    assert [name for name in vars(ours) if not name.startswith("_") and hasattr(ours.__base__, name)] == []


def test_every_private_name_in_the_folder_has_a_contract_and_every_contract_a_use():
    used = {name for file in (RUNNER / "harbor").glob("*.py") for name in private_names(file.read_text())}
    assert used == {*METHODS, *ATTRIBUTES, *TRIAL_ARGUMENTS}


def test_no_subclass_outside_the_folder_shares_a_private_name_with_harbor():
    """Ruff lets a class use and override what is private in its bases."""
    shared = {}
    for file in RUNNER.rglob("*.py"):
        if file.parent.name == "harbor" or "from proctor_runner.harbor" not in file.read_text():
            continue
        module = importlib.import_module(".".join(file.relative_to(RUNNER.parent).with_suffix("").parts))
        for name, kind in inspect.getmembers(module, inspect.isclass):
            if kind.__module__ == module.__name__ and (harbors := names_of_harbors_bases(kind)):
                shared[name] = private_names(inspect.getsource(kind)) & harbors
    assert {"PodEnvironment", "PodVerifier", "VariantAgent"} <= shared.keys()
    assert {name: names for name, names in shared.items() if names} == {}


def test_each_way_to_use_a_private_name_is_found():
    source = "from a._b import _c\nclass D:\n _e = 1\n def _f(self): getattr(self._g, '_h')(_i=1)"
    assert private_names(source) == {"_b", "_c", "_e", "_f", "_g", "_h", "_i"}
