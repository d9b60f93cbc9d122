"""Waits lengthen the time limits, and are left out of the times."""

import asyncio
from types import SimpleNamespace

import aiohttp
import pytest

from proctor_api.ledger.failures import FaultKind, Findings
from proctor_api.ledger.records import Measurements, Timing
from proctor_api.resources.model import ModelSpec
from proctor_runner.harbor.trial import VerifierTimeoutError, time_verifier_by
from proctor_runner.trial.model_access import Judge, ModelAccess
from scripted.provider import Fault, Script, ScriptedProvider
from tests.support.builders import a_variant
from tests.support.wiring import request_for

LIMIT = 2


@pytest.fixture
def provider():
    with ScriptedProvider(key=None) as running:
        yield running


@pytest.fixture
def start(provider, tmp_path):
    async def start(max_wait_seconds=None):
        model = {"name": "acme/big", "baseUrl": f"{provider.url}/v1"}
        variant = a_variant(agent={"name": "command", "command": "solve"}, model=model)
        models = ModelAccess(variant, tmp_path, Judge(ModelSpec.model_validate(model), None, ""), max_wait_seconds)
        await models.start({}, lambda: None)
        models.open_for_agent(web_access=False)
        return models

    return start


async def ask(access, times=1):
    path, body = request_for("chat", model="big")
    async with aiohttp.ClientSession(headers={"Authorization": f"Bearer {access.api_key}"}) as client:
        for _ in range(times):
            async with client.post(access.base_url.removesuffix("/v1") + path, json=body) as reply:
                await reply.read()
    return reply.status


def ended(ending):
    return Findings(measurements=Measurements(agent_ending=ending, timing=Timing(agent_seconds=50, task_seconds=60)))


async def test_the_agent_and_the_verifier_outlast_their_limits_while_they_wait(provider, start):
    slow = {"retry-after-ms": "2500"}
    provider.script = Script(faults=[Fault("rate_limit", headers=slow), Fault("rate_limit", after=2, headers=slow)])
    models = await start(max_wait_seconds=30)

    assert await models.agent_clock(ask(models.for_agent), LIMIT) == 200
    of_agent = models.provider_wait_seconds
    async with models.judge_opened(web_access=False) as access:
        assert await models.verifier_clock(ask(access), LIMIT) == 200
    findings = await models.finish(ended("Finished"))

    timing = findings.measurements.timing
    assert (findings.faults, of_agent >= 2.5, models.added_verifier_seconds >= 2.5) == ([], True, True)
    assert timing.provider_wait_seconds == pytest.approx(of_agent + models.added_verifier_seconds, abs=0.002)
    assert timing.agent_seconds == pytest.approx(50 - of_agent, abs=0.002)
    assert timing.task_seconds == pytest.approx(60 - timing.provider_wait_seconds, abs=0.002)


@pytest.mark.parametrize("kind", ["overloaded", "hang", "stall"])
async def test_time_that_runs_out_while_the_provider_fails_or_is_silent_is_not_graded(provider, start, kind):
    provider.script = Script(faults=[Fault(kind, after=1, times=None)])
    models = await start()
    await ask(models.for_agent)

    with pytest.raises(TimeoutError):
        await models.agent_clock(ask(models.for_agent), LIMIT)
    findings = await models.finish(ended("TimedOut"))

    assert [(fault.kind, fault.cause) for fault in findings.faults] == [(FaultKind.WORK_LOST, "Unavailable")]
    assert (findings.measurements.timing.provider_wait_seconds > LIMIT) == (kind == "overloaded")


async def test_an_agent_that_uses_up_its_own_time_is_graded(provider, start):
    provider.script = Script(faults=[Fault("rate_limit")])
    models = await start(max_wait_seconds=30)

    async def dawdle():
        await ask(models.for_agent)
        await asyncio.Future()

    with pytest.raises(TimeoutError):
        await models.agent_clock(dawdle(), LIMIT)

    assert (await models.finish(ended("TimedOut"))).faults == []


async def test_with_a_bound_of_0_the_agent_sees_the_error(provider, start):
    provider.script = Script(faults=[Fault("rate_limit")])
    models = await start(max_wait_seconds=0)

    assert await models.agent_clock(ask(models.for_agent), 30) == 429
    await models.finish(Findings())


async def test_a_verifier_that_overruns_ends_as_it_does_in_harbor(start):
    models, trial = await start(), SimpleNamespace()
    time_verifier_by(trial, models.verifier_clock)

    with pytest.raises(VerifierTimeoutError, match=r"after 0\.01 seconds"):
        await trial._verify_with_timeout(SimpleNamespace(verify=asyncio.Future), 0.01)
    await models.finish(Findings())


@pytest.mark.parametrize(("is_unanswered", "kind"), [(False, FaultKind.WORK_LOST), (True, FaultKind.MISCONFIGURED)])
async def test_an_agent_that_never_asked_is_not_graded_and_has_the_last_word(start, tmp_path, is_unanswered, kind):
    (tmp_path / "agent").mkdir()
    (tmp_path / "agent/command.txt").write_text("noise\n" * 100_000 + "no such option: --model\n")

    (fault,) = (await (await start()).finish(ended("Finished"), is_unanswered=is_unanswered)).faults

    assert (fault.kind, fault.cause, fault.message.endswith("no such option: --model")) == (kind, "NoAnswer", True)
    assert len(fault.message) < 1000
