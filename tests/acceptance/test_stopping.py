"""Runs that stop once their question is answered. Attempts are counted at the provider."""

import shutil
import uuid
from collections import Counter

import pytest
import yaml

from scripted.provider import KEY, Counts, Script, ScriptedProvider
from tests.e2e.support.commands import Shell
from tests.e2e.support.lab import Run, command_agent, manifest, until
from tests.e2e.support.tasks import build_image, write_task
from tests.support.races import a_plan_that_asks

# Tells the model who it is and what it works on, and passes where its skill is enough.
AGENT = r"""
read -r task difficulty
body='{"model": "big", "messages": [], "user": "'$SKILL/$task'"}' address=${OPENAI_BASE_URL#http://}
address=${address%/v1}; exec 3<>"/dev/tcp/${address/://}"
printf 'POST /v1/chat/completions HTTP/1.0\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s' \
  "$OPENAI_API_KEY" ${#body} "$body" >&3
grep -c '^HTTP.* 200' <&3 || exit 1
[ "$SKILL" -lt "$difficulty" ] || touch /app/done
"""
TASKS = 16


@pytest.fixture
def provider(cluster):
    with cluster.open_socket() as listener:
        listener.bind((cluster.address, 0))
        with ScriptedProvider(Script(final_usage=Counts(input=1000, output=0)), sock=listener) as provider:
            yield provider


@pytest.fixture
def tasks(cluster, tmp_path):
    """The runner-up passes the first four, so that it is dropped later than the others."""
    image = build_image(cluster, tmp_path / "image", "plain")
    for place, (_, name) in enumerate(a_plan_that_asks("Best", 2, TASKS).task_order):
        write_task(tmp_path / "tasks" / name, image, instruction=f"{name} {4 if place < 4 else 5}\n")
    return tmp_path / "tasks"


@pytest.fixture
def agent(lab, provider):
    """An attempt costs a dollar."""
    lab.apply({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "race"}, "stringData": {"key": KEY}})
    model = {"name": "acme/big", "baseUrl": f"{provider.url}/v1", "apiKeySecretRef": {"name": "race", "key": "key"}}
    return command_agent(AGENT, model=model | {"price": {"input": 1000, "output": 0}}, env={"SKILL": "5"})


def test_find_best_names_the_best_of_five_and_stops_early_though_the_operator_is_killed(lab, provider, tasks, agent):
    # The bucket outlives the test, and a run of the same name would reuse the last one's attempts.
    proctor, name = Shell(lab), f"race-{uuid.uuid4().hex[:8]}"
    given = {"stdin": yaml.safe_dump(manifest("AgentVariant", "racer", agent))}
    command = ("run", tasks, "-f", "-", "--variant", "racer", "--attempts", 1, "--find-best", "--name", name)
    assert "cannot be asked of one variant" in proctor(*command, code=1, **given).stderr
    command += ("--sweep", "env.SKILL=1,2,3,4,5", "--parallelism", 3)
    assert "cannot be shown" in proctor(*command, "--margin", 0.5, "--dry-run", code=1, **given).stderr
    proctor(*command, **given)
    run = Run(lab, name)
    try:
        until(lambda: lab.store.exists(f"{run.folder}/stops/1.json"), "the first decision")
        first = run.text("stops/1.json")
        lab.kubectl(
            "delete",
            "pod",
            "-l",
            "app.kubernetes.io/name=proctor,app.kubernetes.io/instance=proctor",
            "--grace-period=0",
            "--force",
        )
        assert not lab.store.exists(f"{run.folder}/stops/2.json")
        run.finish()

        starts = Counter(entry.body["user"] for entry in provider.replies)
        made = len(starts)
        assert set(starts.values()) == {1}
        assert made <= 45
        assert run.text("stops/1.json") == first
        assert [run.json(f"stops/{number}.json")["after"] for number in (1, 2)] == [6, 8]
        answer = run.status["answer"]
        assert (answer["best"], answer["confidence"]) == ("racer-skill-5", 0.95)
        assert (answer["attemptsSaved"], answer["usdSaved"]) == (5 * TASKS - made, 5 * TASKS - made)
        assert (run.status["spendUsd"], run.status["progress"]) == (made, f"{made}/{made}")
        assert {(row["index"].get("value"), row["publishable"]) for row in run.status["results"]} == {(None, False)}
        printed = proctor("results", name).stdout
        assert all(text in printed for text in ("racer-skill-5 is the best", "est. 100.0%", "By env.SKILL"))
        states = Counter(row["state"] for row in proctor.json("attempts", name)["attempts"])
        assert states == {"Graded": made, "NotNeeded": 5 * TASKS - made}
        completion = proctor.json("extend", name, "--dry-run")
        assert "stopWhen" not in completion["manifests"][-1]["spec"]
        assert (completion["forecast"]["attempts"], completion["forecast"]["reuse"]["attempts"]) == (5 * TASKS, made)
    finally:
        lab.kubectl("delete", "evalrun,agentvariant,benchmarksuite", "--all", "--wait=false")


def test_a_gate_gets_its_baseline_first_and_stops_the_run_at_a_certain_regression(lab, provider, tasks, agent):
    for folder in sorted(tasks.iterdir())[12:]:
        shutil.rmtree(folder)
    gated = {"series": f"s-{uuid.uuid4().hex}", "parallelism": 2}
    gated |= {"gates": {"regression": {}}, "stopWhen": {"question": "Gates"}}
    good = lab.start("good", tasks, {"nightly": agent}, **gated).finish()
    assert (good.status["gate"]["verdict"], len(provider.replies)) == ("Passed", 12)
    # The regression is certain after ten of the twelve, by when a second Pod could have begun the other two.
    gated["parallelism"] = 1
    broken = lab.start("broken", tasks, {"nightly": agent | {"env": {"SKILL": "0"}}}, **gated).finish()
    assert broken.status["gate"]["verdict"] == "Regressed"
    assert broken.status["answer"]["attemptsSaved"] == 24 - len(provider.replies) == 2
