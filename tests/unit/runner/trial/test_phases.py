"""What the runner does between Harbor's phases, with a trial that only takes note."""

import asyncio
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from harbor.models.task.config import TaskConfig
from harbor.models.task.paths import TaskPaths
from harbor.models.trial.result import StepResult

from proctor_api.ledger.failures import FaultKind
from proctor_runner.pod.attempt_pod import AttemptPod, Stage
from proctor_runner.pod.services import ServiceError
from proctor_runner.trial import steps
from proctor_runner.trial.phases import PodTrial, VerificationSkippedError
from tests.support.builders import a_task

STEPS = '[[steps]]\nname = "a"\n[[steps]]\nname = "b"\nhealthcheck = {command = "true"}\n'


@pytest.fixture
def pod():
    return AttemptPod(a_task(), {}, wall=Mock())


def supervised(pod, tmp_path, prepare, timeout_multiplier=1):
    task = SimpleNamespace(config=TaskConfig.model_validate_toml(STEPS), paths=TaskPaths(tmp_path))
    trial = Mock(task=task, config=Mock(timeout_multiplier=timeout_multiplier), _prepare_step=prepare)
    steps.supervise(trial, pod)
    pod.stage = Stage.VERIFIER
    return lambda index: trial._prepare_step(task.config.steps[index], None)


async def test_between_steps_the_wall_changes_only_for_a_set_up_that_may_need_it(pod, tmp_path):
    prepare = supervised(pod, tmp_path, lambda *_: pod.update_wall())
    await prepare(0)
    assert (pod.wall.apply.call_count, pod.holds_wall) == (0, False)
    await prepare(1)
    assert pod.wall.apply.call_args.args[0] == "step-setup"


async def test_a_set_up_that_hangs_is_ended_before_the_pods_deadline_could_earn_a_new_try(pod, tmp_path):
    prepare = supervised(pod, tmp_path, lambda *_: asyncio.Event().wait(), timeout_multiplier=1e-6)
    with pytest.raises(RuntimeError, match="Step 'a' was not set up"):
        await prepare(0)
    assert pod.stage == Stage.STEP_SETUP


async def test_a_step_that_the_provider_ended_is_the_last(pod):
    models = Mock(provider_ended=lambda ending: ending == "Finished")
    trial = PodTrial(Mock(result=Mock(step_results=[StepResult(step_name="a")])), pod, models)
    pod.stage = Stage.COLLECTION
    with pytest.raises(VerificationSkippedError, match="provider ended the step a"):
        await trial._before_verifier(None)


async def test_a_service_that_fails_just_before_the_agent_is_not_graded_as_its_crash(pod):
    pod.services = Mock(check_exits=Mock(side_effect=ServiceError("The service db exited with 1.")))
    trial = PodTrial(Mock(), pod, Mock())
    with pytest.raises(ServiceError):
        await trial._before_agent(None)
    with pytest.raises(VerificationSkippedError):
        await trial._before_verifier(None)
    assert ([fault.kind for fault in pod.faults], pod.agent_ending) == ([FaultKind.DISRUPTED], None)


async def test_a_sandbox_that_dies_as_the_agent_ends_gives_the_agent_no_ending(pod):
    trial = PodTrial(Mock(result=Mock(step_results=None)), pod, Mock())
    pod.stage = Stage.COLLECTION
    pod.cut_off()
    with pytest.raises(VerificationSkippedError, match="cut short"):
        await trial._before_verifier(None)
    assert pod.agent_ending is None
