"""What is paid for once is not paid for again. Each attempt asks the model once, so the provider counts the starts."""

import json
import uuid

import pytest

from scripted.listening import listener_in
from scripted.provider import KEY, Script, ScriptedProvider
from tests.e2e.support.commands import Shell
from tests.e2e.support.lab import Run, manifest, until
from tests.e2e.support.tasks import build_image, write_task
from tests.e2e.test_spend import A_DOLLAR, AGENT, PRICE, secret, variant

# The instruction's first line is for the model's client, and its second for the shell.
ASKER = (
    AGENT.replace("$(cat)", '$(head -1 "$PROCTOR_INSTRUCTION_FILE")') + 'eval "$(tail -1 "$PROCTOR_INSTRUCTION_FILE")"'
)


class Bench:
    def __init__(self, lab, provider, folder):
        self.lab, self.provider, self.tasks, self.proctor = lab, provider, folder / "tasks", Shell(lab)
        self.image, self.name = build_image(lab.cluster, folder / "image", "plain"), f"reuse-{uuid.uuid4().hex[:8]}"
        self._counted = 0
        spec = variant(provider, price=PRICE)
        spec["agent"]["command"] = ASKER
        lab.apply(secret(KEY), manifest("AgentVariant", "asker", spec))

    def write(self, task, then="true", **options):
        write_task(self.tasks / task, self.image, instruction=f"1\n{then}\n", **options)

    def push(self):
        benchmarks = [{"name": "bench", "source": self.lab.push(self.tasks)}]
        self.lab.apply(manifest("BenchmarkSuite", self.name, {"attemptsPerTask": 1, "benchmarks": benchmarks}))

    def apply(self, **spec):
        self.delete()
        run = manifest("EvalRun", self.name, {"suite": self.name, "variants": ["asker"]} | spec)
        self.lab.apply(run | {"spec": {key: value for key, value in run["spec"].items() if key != "reuse"}})
        return Run(self.lab, self.name)

    def delete(self):
        self.lab.kubectl("delete", "evalrun", self.name, "--ignore-not-found")

    def starts(self):
        """Since it was last asked."""
        before, self._counted = self._counted, len(self.provider.replies)
        return self._counted - before


@pytest.fixture
def bench(cluster, lab, tmp_path):
    with listener_in(cluster) as listener, ScriptedProvider(Script(final_usage=A_DOLLAR), sock=listener) as provider:
        yield Bench(lab, provider, tmp_path)


def test_a_run_is_applied_again_for_nothing_grows_for_what_is_new_and_runs_a_change_afresh(bench, tmp_path):
    for task in "abc":
        bench.write(task)
    bench.push()
    pilot = {"tasks": {"names": ["a", "b"]}}
    first = bench.apply(**pilot).finish()
    assert bench.starts() == 2

    again = bench.apply(**pilot).finish()
    (row,) = again.status["results"]
    assert (bench.starts(), again.status.get("spendUsd"), again.records()) == (0, None, [])
    assert (row["index"]["value"], row["efficiency"]["costUsd"]["mean"], row["spend"]["reusedUsd"]) == (1, 1, 2)
    assert [(item["run"]["uid"], item["attempts"]) for item in row["reused"]] == [(first.uid, 2)]

    bench.delete()
    growth = ("extend", bench.name, "--task", "c", "--attempts", 2, "--name", f"{bench.name}-full")
    foreseen = bench.proctor(*growth, "--dry-run").stderr
    assert f"2 attempts will be reused from {bench.name}, which saves $2.00." in foreseen
    full = bench.proctor.json(*growth, "--wait")["status"]
    assert (bench.starts(), full["progress"], full["spendUsd"]) == (4, "6/6", 4)
    assert "200" in bench.proctor("logs", f"{bench.name}-full", "asker/bench/a/1").stdout
    bench.proctor("export", f"{bench.name}-full", tmp_path / "export")
    assert len(list((tmp_path / "export").glob("*/verifier/reward.txt"))) == 6
    listed = [run for run in bench.proctor.json("runs")["runs"] if run["name"].startswith(bench.name)]
    assert [(run["deleted"], run["spendUsd"], run["reused"]) for run in listed] == [
        (True, 2, 0),
        (True, None, 2),
        (False, 4, 2),
    ]
    bench.lab.kubectl("delete", "evalrun", f"{bench.name}-full")

    bench.write("a", "true edited")
    bench.push()
    assert [record["task"] for record in bench.apply(**pilot).finish().records()] == ["a"]
    assert bench.starts() == 1
    bench.apply(tasks={"names": ["b"]}, fit={"timeoutMultiplier": 2}).finish()
    assert bench.starts() == 1

    typo = manifest("EvalRun", "typo", {"suite": bench.name, "variants": ["asker"], "reuse": {"from": ["pliot"]}})
    assert "names pliot" in bench.proctor("run", "-f", "-", stdin=json.dumps(typo), code=1).stderr
    bench.lab.apply(typo)
    assert "`proctor runs` lists them" in Run(bench.lab, "typo").wait_for_reason("EvalRunNotFound")
    assert bench.starts() == 0


def test_a_run_that_is_deleted_midway_pays_again_only_for_the_attempt_that_was_cut_off(bench):
    for task, then in {"a": "true", "b": "sleep 25", "c": "true"}.items():
        bench.write(task, then)
    bench.push()
    bench.apply(parallelism=1)
    until(lambda: len(bench.provider.replies) == 2, "the second attempt to start")
    assert bench.starts() == 2
    again = bench.apply().finish()
    assert (bench.starts(), [record["task"] for record in again.records()]) == (2, ["b", "c"])
    assert (again.status["attempts"]["reused"], again.status["results"][0]["index"]["value"]) == (1, 1)


def test_saved_work_is_graded_by_a_mended_verifier_and_repaired_after_its_run_is_deleted(bench):
    def mend(word):
        check = f"sleep 8; grep -c {word} /app/answer.txt >/logs/verifier/reward.txt; true"
        options = {"top": 'artifacts = ["/app/answer.txt"]', "verifier": 'environment_mode = "separate"'}
        bench.write("a", "echo right >/app/answer.txt", test=check, **options)
        bench.push()

    mend("wrong")
    assert bench.apply().finish().status["results"][0]["index"]["value"] == 0
    mend("right")
    mended = bench.apply().finish()
    assert (bench.starts(), mended.status["results"][0]["index"]["value"]) == (1, 1)

    bench.delete()
    repaired = bench.proctor.json("regrade", bench.name, "--verifiers", "--all", "--wait")["status"]
    assert (repaired["evidence"].endswith(mended.uid), repaired["repairs"][0]["attempts"]) == (True, 1)
    assert mended.json("attempts/asker/bench/a/1/1/regrade/2/record.json")["reward"] == 1

    restored = Run(bench.lab, bench.name)
    bench.proctor("regrade", bench.name, "--verifiers", "--all")
    until(lambda: restored.pods("regrade"), "the regrade to start")
    bench.proctor("cancel", bench.name, "--wait")
    (row,) = restored.status["results"]
    assert (restored.status["phase"], row["index"]["value"], row["publishable"]) == ("Complete", 1, True)
    assert mended.json("attempts/asker/bench/a/1/1/regrade/3/record.json")["outcome"] != "Graded"
    assert bench.starts() == 0
