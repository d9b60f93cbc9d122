"""Rate limits, empty accounts, outages and silence, in real Pods. Requests are counted at the provider."""

import json

import pytest

from scripted.package_index import VERSIONS
from scripted.provider import Fault, Script, Step
from tests.acceptance.test_real_agents import CASES, model_at
from tests.e2e.support.agent_lab import KEY_REF, agent_lab
from tests.e2e.support.lab import command_agent, until
from tests.e2e.support.tasks import build_image, write_task
from tests.e2e.test_spend import AGENT, PRICE
from tests.unit.runner.gateway.trouble.test_errors import TOO_LARGE, openai, openrouter, xai

# It passes only if all its requests were answered.
ASKER = f"ask() ({AGENT.replace('touch /app/done', '')})\necho $REQUESTS | ask && touch /app/done"
EMPTY_TEAM = "Your team has either used all available credits or reached its monthly spending limit."
# After how many answers, the status, the body, the cause, and words of the remedy.
LASTING = {
    "low-balance": (1, 402, openrouter(402, "This requires more credits, or fewer max_tokens."), "NoCredit", "Top it"),
    "too-large": (1, 429, openai("rate_limit_exceeded", TOO_LARGE), "AccountLimit", "Raise it"),
    "capped-key": (1, 403, openrouter(403, "Key limit exceeded (monthly limit)."), "NoCredit", "raise its limit"),
    "suspended": (1, 403, openai(None, "Your account has been suspended."), "Forbidden", "Check the account"),
    "empty-team": (0, 429, xai(EMPTY_TEAM), "NoCredit", "Top it up"),
    "wrong-key": (0, 400, xai("Incorrect API key provided: xa***yz."), "WrongKey", "apiKeySecretRef"),
}


@pytest.fixture(scope="module")
def lab(cluster):
    with agent_lab(cluster, "provider-trouble") as lab:
        yield lab


@pytest.fixture(scope="module")
def tasks(cluster, tmp_path_factory):
    image = build_image(cluster, tmp_path_factory.mktemp("image"), "plain")

    def write(limit_seconds, **options):
        folder = tmp_path_factory.mktemp("tasks")
        write_task(folder / "task", image, agent=f"timeout_sec = {limit_seconds}", **options)
        return folder

    return write


def model(provider):
    return {"name": "acme/big", "baseUrl": f"{provider.url}/v1", "apiKeySecretRef": KEY_REF, "price": PRICE}


def asker(provider, requests=2):
    return command_agent(ASKER, model=model(provider), env={"REQUESTS": str(requests)})


def ended(run):
    until(lambda: run.status.get("phase") in ("Complete", "Failed"), lambda: f"the run to end: {run.status}")
    return {row["name"]: row for row in run.json("results.json")["variants"]}


def test_what_waiting_cannot_mend_stalls_uses_no_try_and_goes_on_once_mended(lab, tasks):
    providers = {
        name: lab.serve(Script(faults=[Fault("reply", after, None, status=status, body=body)]))
        for name, (after, status, body, _, _) in LASTING.items()
    }
    run = lab.start(
        "lasting", tasks(120), {name: asker(each) for name, each in providers.items()}, maxTries=1, parallelism=6
    )

    until(lambda: {record["variant"] for record in run.records()} == {*LASTING}, "each variant's first try")
    until(lambda: "fewer max_tokens" in lab.condition("evalrun", "lasting").get("message", ""), "the first's stall")
    assert run.status["phase"] == "Stalled"
    for provider in providers.values():
        provider.script = Script()
    results = ended(run)

    for name, (_, _, body, cause, remedy) in LASTING.items():
        first, error = run.record(name, "task"), body["error"]
        assert (first["outcome"], first["cause"], first["reward"]) == ("ConfigurationError", cause, None)
        assert remedy in first["message"]
        assert (error if isinstance(error, str) else error["message"]) in first["message"]
        assert (results[name]["index"]["value"], results[name]["publishable"]) == (1, True)


def test_an_agent_that_never_gets_an_answer_stalls_the_run_with_its_last_output(lab, tasks):
    agent = command_agent("echo 'no such option: --model'", model=model(lab.serve(Script())))
    run = lab.start("unanswered", tasks(120), {"mute": agent})

    assert "no such option: --model" in run.wait_for_reason("NoAnswer")
    assert [record["outcome"] for record in run.records()][:2] == ["InfrastructureError", "ConfigurationError"]
    assert run.status["phase"] == "Stalled"
    lab.kubectl("delete", "evalrun", "unanswered")


def test_time_that_the_provider_used_up_is_not_graded_and_a_late_429_is_never_seen(lab, tasks):
    failing = {
        "outage": (Fault("overloaded", after=1, times=None), "Unavailable"),
        "silence": (Fault("hang", after=1, times=None), "Unavailable"),
        "no-answer": (Fault("hang", times=None), "NoAnswer"),
    }
    variants = {name: asker(lab.serve(Script(faults=[fault]))) for name, (fault, _) in failing.items()}
    late = lab.serve(Script(faults=[Fault("rate_limit", after=300)]))
    direct = {"name": "acme/big", "direct": {"env": [{"name": "ACME_LOGIN", "secretRef": KEY_REF}]}}
    variants["late"] = asker(late, requests=301)
    variants["direct"] = command_agent("echo 'API Error: 529 Overloaded'", model=direct)
    run = lab.start("timeouts", tasks(50), variants, maxTries=1, parallelism=5)
    results = ended(run)

    for name, cause in ({name: cause for name, (_, cause) in failing.items()} | {"direct": "ProviderError"}).items():
        record = run.record(name, "task")
        assert (record["outcome"], record["cause"], record["reward"]) == ("InfrastructureError", cause, None)
        assert (results[name]["publishable"], results[name]["onCostFrontier"]) in ((False, False), (False, None))
    assert run.record("outage", "task")["timing"]["providerWaitSeconds"] > 50
    assert (run.record("late", "task")["reward"], len(late.ledger), len(late.replies)) == (1, 302, 301)


def test_three_attempts_share_a_provider_that_serves_one_request_at_a_time(lab, tasks):
    provider = lab.serve(Script(at_once=1, reply_seconds=41 / 20))
    run = lab.start("one-slot", tasks(70), {"sharer": asker(provider, 20)}, suite={"attemptsPerTask": 3}, parallelism=3)
    (row,) = ended(run).values()

    timings = [record["timing"] for record in run.records()]
    print(timings)
    assert [(record["try"], record["reward"]) for record in run.records()] == [(1, 1)] * 3
    assert (row["index"]["value"], row["publishable"]) == (1, True)
    assert len(provider.ledger) > len([entry for entry in provider.ledger if entry.status == 200]) == 60
    assert row["spend"]["totalUsd"] == pytest.approx(60 * 0.1)
    assert all(41 <= timing["agentSeconds"] < 70 for timing in timings)
    assert max(timing["agentSeconds"] + timing["providerWaitSeconds"] for timing in timings) > 70
    waits = [timing["providerWaitSeconds"] for timing in timings]
    assert row["efficiency"]["providerWaitSeconds"] == {"mean": pytest.approx(sum(waits) / 3), "attempts": 3}
    assert "Provider wait" in run.text("report/index.html")


def test_a_verifier_outlasts_its_limit_while_its_model_is_rate_limited(lab, tasks):
    # The first few requests are the checks before the agent starts.
    provider = lab.serve(Script(faults=[Fault("rate_limit", after=5, seconds=35)]))
    test = f"ask() ({AGENT})\necho 6 | ask && echo 1 >/logs/verifier/reward.txt"
    folder = tasks(60, test=test, verifier="timeout_sec = 30")
    benchmark = {"verifier": {"model": model(provider)}}
    run = lab.start("judged", folder, {"idle": command_agent("true")}, benchmark=benchmark, maxProviderWaitSeconds=90)
    ended(run)

    record = run.record("idle", "task")
    assert record["reward"] == 1, record
    assert record["timing"]["taskSeconds"] < 30 < record["timing"]["providerWaitSeconds"]


def test_the_five_kit_agents_finish_through_two_minutes_of_429s_and_a_short_outage(lab, tasks):
    trouble = {"rate_limit": 120, "overloaded": 10, "drop": 10, "early_error": 10}
    script = Script([Step("touch /app/done")], faults=[Fault(kind, seconds=time) for kind, time in trouble.items()])
    providers = {name: lab.serve(script) for name in VERSIONS}
    variants = {
        name: {"agent": {"name": name, "version": version}, "model": model_at(providers[name], CASES[name].model)}
        for name, version in VERSIONS.items()
    }
    run = lab.start("five", tasks(600), variants, maxTries=1, parallelism=5)
    ended(run)

    found = {}
    for name, provider in providers.items():
        record = run.record(name, "task")
        log = [json.loads(line) for line in run.evidence(name, "task", "gateway.jsonl").splitlines()]
        # An agent that had given up on a request, or been shown an error, would have sent it anew.
        asked = [line for line in log if line["inference"] and line["offersTools"] and "firstSentAt" not in line]
        answered = [line for line in log if line["inference"] and line["offersTools"] and "failure" not in line]
        print(name, record["timing"], len(log), len(asked), len(answered))
        found[name] = {
            "reward": record["reward"],
            "waited": record["timing"]["providerWaitSeconds"] >= 120,
            "asked again": len(asked) - len(answered),
            "unmetered": 20 * len(provider.replies) - record["usage"]["outputTokens"],
        }
    assert found == {name: {"reward": 1, "waited": True, "asked again": 0, "unmetered": 0} for name in VERSIONS}
