"""The reference task, done by real Codex. Only the model is scripted."""

import hashlib
import json
from datetime import datetime

import pytest

from scripted.package_index import VERSIONS
from scripted.provider import Script, Step
from tests.e2e.support.agent_lab import KEY_REF, agent_lab
from tests.e2e.support.commands import Shell
from tests.e2e.support.lab import NAMESPACE
from tests.e2e.support.reference_task import EXAMPLE, SOLUTION, start_reference_run

SUMMARY = "I added /health and its unit test. I ran `make test`, and all tests pass."
SCRIPTS = {
    "diligent": Script([Step("cat README.md src/app.ts"), Step(SOLUTION), Step("cd /app && make test")], SUMMARY),
    "boastful": Script([Step(SOLUTION), Step('echo "make test"; grep -c "node --test" Makefile')], SUMMARY),
}


@pytest.fixture(scope="module")
def run(cluster, tmp_path_factory):
    with agent_lab(cluster, f"{NAMESPACE}-reference") as lab:
        variants = {
            name: {
                "agent": {"name": "codex", "version": VERSIONS["codex"]},
                "model": {
                    "name": "openai/gpt-5.1",
                    "baseUrl": f"{lab.serve(script).url}/v1",
                    "apiKeySecretRef": KEY_REF,
                },
            }
            for name, script in SCRIPTS.items()
        }
        yield start_reference_run(lab, tmp_path_factory.mktemp("reference"), variants).finish()


def stored_records(run):
    return {record["variant"]: record for record in run.json("same-task.json")["records"]}


def test_only_the_agent_that_ran_the_tests_is_said_to_have(run):
    behaviours = ("firstAttemptPassed", "readRelevantFiles", "producedReviewableDiff", "ranTests")
    assert {name: [record[field] for field in behaviours] for name, record in stored_records(run).items()} == {
        "diligent": [True, True, True, True],
        "boastful": [True, False, True, False],
    }
    trajectories = {
        name: run.text(f"attempts/{name}/reference/health/1/1/trial/agent/trajectory.json") for name in SCRIPTS
    }
    assert all(SUMMARY in text for text in trajectories.values())
    assert [name for name, text in trajectories.items() if "# pass 4" in text] == ["diligent"]


def test_both_had_the_tasks_prompt_and_the_task_cannot_rank_them(run):
    prompt = (EXAMPLE / "tasks/health/instruction.md").read_bytes()
    assert {record["promptDigest"] for record in stored_records(run).values()} == {hashlib.sha256(prompt).hexdigest()}
    assert run.json("same-task.json")["samePrompt"] is True
    calibration = run.json("results.json")["calibration"]
    assert (calibration["passedByAll"], calibration["canRank"]) == (["reference/health"], False)
    assert [row["observation"] for row in run.status["results"]] == [True, True]


def test_a_person_completes_the_record_and_no_evidence_is_rewritten(run):
    proctor = Shell(run.lab)
    assert stored_records(run)["diligent"]["missing"] == [
        "humanInterventions",
        "reviewCorrections",
        "humanIntervention",
    ]
    evidence = {key: run.lab.store.get(f"{run.folder}/{key}") for key in run.stored() if key.startswith("attempts/")}

    proctor("annotate", run.name, "diligent", "--interventions=0", "--corrections=1", "--by=lead")

    record = stored_records(run)["diligent"]
    assert (record["complete"], record["missing"], record["toolVersion"]) == (True, [], VERSIONS["codex"])
    assert (record["humanInterventions"], record["reviewCorrections"], record["humanIntervention"]) == (0, 1, False)
    assert record["annotations"] == [run.json("annotations/1.json")]
    assert datetime.fromisoformat(record["checkedAt"]) < datetime.fromisoformat(record["annotations"][0]["madeAt"])
    seconds = run.json("attempts/diligent/reference/health/1/1/record.json")["timing"]["taskSeconds"]
    assert record["usefulResultTimeMinutes"] == seconds / 60
    trial = record["rawEvidencePath"].removeprefix(run.lab.store.url(f"{run.folder}/"))
    assert "+++ b/test/health.test.ts" in run.text(f"{trial}/repository.diff")
    assert not stored_records(run)["boastful"]["complete"]
    assert evidence == {key: run.lab.store.get(f"{run.folder}/{key}") for key in evidence}
    assert json.loads(proctor("score", run.name, "--same-task", "--json").stdout) == run.json("same-task.json")
