"""What our corrections assume of Harbor, and what importing its folder loads."""

import inspect
import subprocess
import sys
from pathlib import Path

import harbor
import pytest
from harbor.agents.agent_auth_resolution import ResolvedModelConnection

from proctor_runner.harbor.agents import UnadvertisedConnection

WITH_THE_STAND_IN = """
import sys
from proctor_runner.harbor import analysis, environment, regrade, trial, verifier
from proctor_runner.harbor.agents import AgentConfig, AgentFactory
from proctor_runner.harbor.no_litellm import stand_in_for_litellm
from proctor_runner.kits.recipes import RECIPES
from pathlib import Path

stand_in_for_litellm()
for name in RECIPES:
    config = AgentConfig(name=name, model_name="anthropic/claude-sonnet-5")
    assert AgentFactory.create_agent_from_config(config, logs_dir=Path.cwd()).model_connection, name
print(type(sys.modules["litellm"]).__name__, [name for name in sys.modules if name.startswith("litellm.")])
"""


def printed_by(program, folder):
    done = subprocess.run([sys.executable, "-c", program], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_the_main_adapters_need_no_more_of_litellm_than_the_stand_in(tmp_path):
    assert printed_by(WITH_THE_STAND_IN, tmp_path) == "_StandIn []"


def test_a_tasks_model_loads_neither_the_trial_nor_litellm(tmp_path):
    program = "import sys, proctor_runner.harbor.tasks; print({'harbor.trial.trial', 'litellm'} & sys.modules.keys())"
    assert printed_by(program, tmp_path) == "set()"


def test_inference_base_url_is_a_property_that_a_copy_of_the_connection_can_hide():
    assert isinstance(ResolvedModelConnection.inference_base_url, property)
    assert inspect.signature(UnadvertisedConnection).parameters.keys() == ResolvedModelConnection.__annotations__.keys()


@pytest.mark.parametrize(
    ("file", "text"),
    [
        pytest.param("trial/trial.py", "connection.inference_base_url", id="the host that the Trial would open"),
        pytest.param("trial/trial.py", "no inference hosts were automatically added", id="the warning that we drop"),
        pytest.param("trial/trial.py", '{self.config.trial_name}__env"', id="the name of the agent's environment"),
        pytest.param("trial/errors.py", "class AgentTimeoutError", id="the error of an agent that is late"),
        pytest.param("agents/base.py", "--base-url overrides", id="the refusal of a base URL"),
        pytest.param("agents/base.py", "Unknown option", id="the refusal of a setting"),
        pytest.param("agents/base.py", "Invalid kwargs for", id="the first line of a refusal"),
        pytest.param("agents/base.py", "See harbor agent", id="the last line of a refusal"),
    ],
)
def test_harbor_has_the_words_that_we_look_for(file, text):
    assert text in (Path(harbor.__file__).parent / file).read_text()


def test_an_attempt_does_not_load_the_library_that_fetches_and_checks_tasks(tmp_path):
    program = "import sys, proctor_runner.work.runner; print({'proctor_runner.tasks', 'httpx'} & sys.modules.keys())"
    assert printed_by(program, tmp_path) == "set()"
