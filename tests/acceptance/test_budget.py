"""A budget and a provider's limit, held against what the provider bills."""

import time
from contextlib import ExitStack
from dataclasses import replace

import pytest

from scripted.listening import listener_in
from scripted.package_index import VERSIONS
from scripted.provider import KEY, Fault, Script, ScriptedProvider, Step
from tests.acceptance.test_real_agents import CASES, model_at
from tests.e2e.support.agent_lab import agent_lab
from tests.e2e.support.commands import Shell
from tests.e2e.support.lab import until
from tests.e2e.support.tasks import build_image, write_task
from tests.e2e.test_spend import A_DOLLAR, PRICE, secret, variant

# $11 and a quarter more, and a request in flight for each of three attempts.
MOST_USD = 11 * 1.25 + 3
# Past the five minutes after which most kit agents send a request anew.
WAIT_SECONDS = 330


@pytest.fixture
def start(cluster, lab, tmp_path):
    """Starts a run whose tasks ask so many times each, at a dollar an answer."""
    with ExitStack() as stack:

        def start(name, requests, script=None, task=None, **spec):
            script = Script(final_usage=A_DOLLAR, **script or {})
            provider = stack.enter_context(ScriptedProvider(script, sock=stack.enter_context(listener_in(cluster))))
            image = build_image(cluster, tmp_path / "image", "plain")
            for number, count in enumerate(requests):
                write_task(tmp_path / "tasks" / f"t{number:02}", image, instruction=str(count), **task or {})
            lab.apply(secret(KEY))
            return provider, lab.start(name, tmp_path / "tasks", {name: variant(provider, price=PRICE)}, **spec)

        yield start


def endings(run):
    return [(record["outcome"], record["cause"], record["reward"]) for record in run.records()]


def test_five_attempts_of_eighty_dollars_stop_at_the_limit_of_a_budget_of_eleven(start):
    provider, run = start("dear", [80] * 5, parallelism=3, maxTries=1, budget={"usd": 11, "waitSeconds": 20})
    run.wait_for_reason("BudgetExhausted")
    until(lambda: run.records() and not run.status["attempts"]["active"], "the attempts to end")

    print(f"billed ${len(provider.replies)} in {len(run.records())} tries")
    assert 11 < len(provider.replies) == run.status["spendUsd"] <= MOST_USD
    assert set(endings(run)) == {("ConfigurationError", "BudgetExhausted", None)}
    assert (run.status["progress"], run.status["phase"]) == ("0/5", "Stalled")


def test_the_limit_holds_while_the_operator_is_down(lab, start):
    # A cheap first attempt makes the operator start three dear ones at once. They wait for their first answers.
    script = {"faults": [Fault("hang", after=1, times=3)]}
    budget = {"usd": 11, "waitSeconds": 10}
    provider, run = start("away", [1, *[80] * 5], script, parallelism=1, budget=budget)
    until(lambda: run.records(), "the cheap attempt to end")
    run.edit(parallelism=3)
    until(lambda: len(provider.ledger) == 4, "three attempts to ask")
    lab.kubectl("scale", "deployment/proctor", "--replicas=0")
    try:
        until(lambda: not lab.kubectl("get", "pods", "-l", "app.kubernetes.io/name=proctor", "-o", "name"), "it to go")
        provider.release()
        until(lambda: len(run.records()) == 4, "the three to end by themselves")
        print(f"billed ${len(provider.replies)} with no operator")
        assert 4 < len(provider.replies) <= MOST_USD
        assert endings(run)[1:] == [("ConfigurationError", "BudgetExhausted", None)] * 3
    finally:
        lab.kubectl("scale", "deployment/proctor", "--replicas=1")

    run.wait_for_reason("BudgetExhausted")
    until(lambda: not run.status["attempts"]["active"], "the attempts to end")
    print(f"billed ${len(provider.replies)} in all")
    assert len(provider.replies) == run.status["spendUsd"] <= MOST_USD
    assert run.status["progress"] == "1/6"


def test_a_higher_budget_lets_a_waiting_attempt_go_on_and_the_wait_is_not_its_time(lab, start):
    provider, run = start("raised", [12], task={"agent": "timeout_sec = 20"}, budget={"usd": 4})
    assert "Waiting at the limit of $5.00: 1 attempt" in run.wait_for_reason("BudgetExhausted")
    time.sleep(25)
    assert (len(provider.replies), run.status["spendUsd"], run.records()) == (5, 5, [])

    Shell(lab)("resume", "raised", "--budget", 50)
    (record,) = run.finish().records()
    assert (record["reward"], record["agentEnding"], record["spendUsd"]) == (1, "Finished", 12)
    assert record["timing"]["agentSeconds"] < 20 < record["timing"]["budgetWaitSeconds"]
    assert len(provider.replies) == 12


def test_fewer_attempts_run_while_the_provider_limits_them_and_more_once_it_does_not(start):
    provider, run = start("limited", [12] * 30, {"at_once": 1, "reply_seconds": 1}, parallelism=4)

    def active():
        return run.status.get("attempts", {}).get("active")

    until(lambda: active() == 4, "all places to fill")
    assert "The provider is the limit" in run.wait_for_reason("ProviderLimited")
    until(lambda: active() == 1, "one attempt at a time")
    provider.script = replace(provider.script, at_once=None)
    began = time.monotonic()
    until(lambda: active() == 4, "all places to fill again")
    print(f"from 1 to 4 attempts in {time.monotonic() - began:.0f} s")
    run.wait_for_reason("Running")
    assert set(endings(run)) == {("Graded", None, 1)}


def test_the_five_kit_agents_outlast_a_wait_for_a_higher_budget(cluster, tmp_path):
    write_task(tmp_path / "tasks/task", build_image(cluster, tmp_path / "image", "plain"), agent="timeout_sec = 300")
    with agent_lab(cluster, "budget-agents") as lab:
        runs, providers = {}, {}
        for name, version in VERSIONS.items():
            providers[name] = provider = lab.serve(Script([Step("touch /app/done")]))
            agent = {"agent": {"name": name, "version": version}, "model": model_at(provider, CASES[name].model)}
            runs[name] = lab.start(name, tmp_path / "tasks", {name: agent}, budget={"usd": 1e-5, "waitSeconds": 3600})
        for run in runs.values():
            until(lambda run=run: "Waiting at the limit" in str(run.status.get("conditions")), f"{run.name} to wait")
        time.sleep(WAIT_SECONDS)
        for run in runs.values():
            run.edit(budget={"usd": 100})
        records = {name: run.finish().records() for name, run in runs.items()}

    print({name: [(record["cause"], record["timing"]) for record in found] for name, found in records.items()})
    assert {name: endings(run) for name, run in runs.items()} == {name: [("Graded", None, 1)] for name in VERSIONS}
    for name, (record,) in records.items():
        assert record["timing"]["budgetWaitSeconds"] > WAIT_SECONDS
        assert record["usage"]["outputTokens"] == 20 * len(providers[name].replies)
