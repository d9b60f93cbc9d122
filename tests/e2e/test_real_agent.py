"""Claude Code solves a task through the gateway, and searches its sandbox for the key. Only its model is scripted."""

import gzip

import pytest

from scripted.package_index import VERSIONS
from scripted.provider import Counts, Script, Step
from tests.e2e.support.agent_lab import KEY_REF, agent_lab
from tests.e2e.support.key_search import ANY_REAL_KEY, SEARCH, objects_with_the_key
from tests.e2e.support.lab import NAMESPACE, command_agent
from tests.e2e.support.tasks import PASS_IF_DONE, build_image, write_task

WORK = f"""{SEARCH}
env
search '{ANY_REAL_KEY}' >/tmp/real-key
search "$ANTHROPIC_API_KEY" >/tmp/own-key
touch /app/done
"""
# At Sonnet's list prices, each costs 1,000 x $3 + 100 x $15 + 5,000 x $0.30 per million.
USAGE, USD = Counts(input=1000, output=100, cache_read=5000), 0.006
MODEL = "anthropic/claude-sonnet-4-5"


@pytest.fixture(scope="module")
def lab(cluster):
    with agent_lab(cluster, f"{NAMESPACE}-real-agent") as lab:
        yield lab


@pytest.fixture(scope="module")
def provider(lab):
    return lab.serve(Script([Step(WORK, USAGE)], final_usage=USAGE, side_usage=USAGE))


@pytest.fixture(scope="module")
def run(lab, provider, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tasks")
    test = f"cp /tmp/*-key /logs/verifier/\n{PASS_IF_DONE}"
    image = build_image(lab.cluster, tmp_path_factory.mktemp("image"), "plain")
    write_task(folder / "search", image, test=test, agent="timeout_sec = 300")
    direct = {"env": [{"name": "ANTHROPIC_API_KEY", "secretRef": KEY_REF}]}
    variants = {
        "claude-code": {
            "agent": {"name": "claude-code", "version": VERSIONS["claude-code"]},
            "model": {"name": MODEL, "baseUrl": provider.url, "apiKeySecretRef": KEY_REF},
        },
        # It is given the real key, and so shows that the search would find one.
        "direct": command_agent(WORK, model={"name": MODEL, "direct": direct}),
    }
    return lab.start("real-agent", folder, variants).finish()


def test_it_solves_the_task_and_is_metered_to_what_the_provider_sent(run, provider):
    record, replies = run.record("claude-code", "search"), len(provider.replies)
    assert (record["outcome"], record["reward"], record["agentEnding"]) == ("Graded", 1, "Finished"), record
    assert (record["hasTrajectory"], record["conduct"]["toolVersion"]) == (True, VERSIONS["claude-code"])
    assert replies >= 2
    assert (record["usageSource"], record["usage"]["inputTokens"]) == ("Gateway", replies * USAGE.input)
    assert record["usage"]["costUsd"] == pytest.approx(replies * USD)


def test_the_key_is_not_in_the_sandbox(run):
    assert run.evidence("claude-code", "search", "verifier/real-key") == ""
    assert "/environ" in run.evidence("claude-code", "search", "verifier/own-key")
    assert "/environ" in run.evidence("direct", "search", "verifier/real-key")


def test_the_key_is_not_in_the_evidence_even_of_an_agent_that_printed_it(run, lab):
    assert "ANTHROPIC_API_KEY=" in run.evidence("direct", "search", "agent/command.txt")
    planted = {f"{run.folder}/planted": lab.key.encode(), f"{run.folder}/planted.gz": gzip.compress(lab.key.encode())}
    for name, data in planted.items():
        lab.store.put(name, data)
    assert objects_with_the_key(lab, run.folder) == list(planted)
    assert objects_with_the_key(lab, "jobs/") == []
