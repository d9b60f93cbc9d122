"""Reviews, annotations and the gate, on Harbor's job folders."""

import json
import shutil

import pytest
from harbor.analyze.models import AnalyzeResult

from proctor_api.errors import ProctorError
from tests.unit.scorer.samples import proctor, scored, write_trial

CALLS = [{"function_name": "bash", "arguments": {"command": "cat app.py && pytest"}}]
TRAJECTORY = {"agent/trajectory.json": {"steps": [{"source": "agent", "tool_calls": CALLS}]}}


def analyzed(trial, outcome, name=None, criterion="reward_hacking"):
    checks = {criterion: {"outcome": outcome, "explanation": "Step 3."}}
    analysis = AnalyzeResult(trial_name=name or trial.name, summary="", checks=checks)
    (trial / "analysis.json").write_text(analysis.model_dump_json())
    return trial


def row_of(*sources):
    (row,) = scored(*sources)["variants"]
    return row


def test_harbors_analysis_counts_as_the_review(tmp_path):
    trials = [
        analyzed(write_trial(tmp_path, word, files=TRAJECTORY), word) for word in ("pass", "fail", "not_applicable")
    ]
    results = scored(tmp_path)
    (row,) = results["variants"]
    assert (row["indexBeforeReview"]["value"], row["index"]["value"], row["publishable"]) == (1, 2 / 3, True)
    assert results["reviewFindings"][0]["evidence"] == f"{trials[1].name}/analysis.json"
    assert "records no judge or rubric" in row["notes"][0]


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (lambda trial: None, "No judge has reviewed it."),
        (lambda trial: analyzed(trial, "pass", name="other"), "is of another trial"),
        (lambda trial: analyzed(trial, "pass", criterion="style"), "has no outcome for reward_hacking"),
        (lambda trial: (trial / "analysis.json").write_text("{"), "has no outcome for reward_hacking"),
        (lambda trial: shutil.rmtree(analyzed(trial, "pass") / "agent"), "has no trajectory"),
    ],
)
def test_once_one_pass_is_reviewed_every_pass_needs_a_sound_review(tmp_path, spoil, why):
    analyzed(write_trial(tmp_path, "a", files=TRAJECTORY), "pass")
    spoil(write_trial(tmp_path, "b", files=TRAJECTORY))
    results = scored(tmp_path)
    assert (results["variants"][0]["reviews"]["pending"], results["variants"][0]["publishable"]) == (1, False)
    assert why in results["reviewFindings"][0]["explanation"]


def test_an_analysis_of_failures_alone_asks_for_no_review(tmp_path):
    write_trial(tmp_path, "a")
    analyzed(write_trial(tmp_path, "b", reward=0, files=TRAJECTORY), "fail")
    assert (row_of(tmp_path)["reviews"], row_of(tmp_path)["publishable"]) == (None, True)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [({"started_at": None, "finished_at": None}, "no date"), ({"finished_at": None}, "unfinished")],
)
def test_a_trial_without_a_date_or_an_end_is_neither_published_nor_complete(tmp_path, fields, reason):
    write_trial(tmp_path, files=TRAJECTORY, **fields)
    assert reason in row_of(tmp_path)["unpublishableReasons"][0]
    assert "checkedAt" in scored(tmp_path, "--same-task")["records"][0]["missing"]


def test_an_imported_trial_is_annotated_beside_its_job_and_has_a_complete_record(tmp_path):
    trial = write_trial(tmp_path / "job", files=TRAJECTORY)
    (trial / "repository.diff").write_text(
        "diff --git a/app.py b/app.py\n--- a/app.py\n+++ b/app.py\n@@ -0,0 +1 @@\n+x\n"
    )
    proctor("annotate", tmp_path, trial.name, "--interventions=0")
    proctor("annotate", tmp_path, trial, "--corrections=0")
    found = scored(tmp_path, "--same-task")
    (record,) = found["records"]
    assert (record["complete"], record["toolVersion"], record["rawEvidencePath"]) == (True, "1.0", str(trial))
    assert (record["readRelevantFiles"], record["ranTests"], found["samePrompt"]) == (True, True, True)
    entries = tmp_path / "job/proctor-annotations"
    assert record["annotations"] == [json.loads((entries / f"{n}.json").read_text()) for n in (1, 2)]

    with pytest.raises(ProctorError, match=f"has no trial typo. It has {trial.name}"):
        proctor("annotate", tmp_path, "typo", "--corrections=0")
    (entries / "1.json").unlink()
    with pytest.raises(ProctorError, match=r"1\.json is missing, and later annotations follow"):
        scored(tmp_path)


def test_a_flag_on_one_copy_of_a_trial_is_not_lost_to_another(tmp_path):
    trial = write_trial(tmp_path / "a")
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    assert "coder/large=0.0%" in proctor(
        "annotate", tmp_path / "b", trial.name, "--overrule=flagged", "--reason=Copied."
    )
    assert (row_of(tmp_path)["attempts"], row_of(tmp_path)["index"]["value"]) == (1, 0)
