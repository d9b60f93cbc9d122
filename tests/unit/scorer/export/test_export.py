import json

import pytest
from fastapi.testclient import TestClient
from harbor.viewer.server import create_app

from proctor_api.clients.store import StoreError
from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.ledger.records import Outcome, Usage
from proctor_api.plans.plan import AttemptId, TryId
from proctor_api.resources.suite import Scoring
from proctor_scorer.export.harbor_folder import export_run
from proctor_scorer.sources.runs.folder import RunFolder, trial_name
from tests.support.builders import RUN, a_benchmark, a_plan, a_record
from tests.unit.scorer.samples import proctor, stored, write_results

LONGEST = "t" * 128
PLAN = a_plan([a_benchmark("b" * 63, ["a", "b", LONGEST], scoring=Scoring(rule="Reward"), weight=2), a_benchmark("y")])
RETRIED, BROKEN, UNRECORDED = (AttemptId("agent", "b" * 63, task, 1) for task in ("a", "b", LONGEST))
LOST, DECIDING = TryId(RETRIED, 1), TryId(RETRIED, 2)
ORIGINAL = b'{"task_name": "a", "started_at": "2026-01-01T00:00:00Z", "config": {"agent": {"import_path": "a:B"}}}'


@pytest.fixture
def store():
    usage = Usage(cost_usd=1, input_tokens=1, cache_read_tokens=2, cache_write_tokens=4, output_tokens=8)
    records = [
        a_record(RETRIED, 1, Outcome.INFRASTRUCTURE_ERROR, usage=usage),
        a_record(RETRIED, 2, reward=0.5, usage=usage),
        a_record(BROKEN, outcome=Outcome.VERIFIER_ERROR, cause="NoReward"),
        a_record(AttemptId("agent", "y", "task", 1)),
    ]
    store = stored(PLAN, records)
    store.put(f"{layout.trial_folder(RUN, LOST)}/trial.log", b"lost")
    store.put(f"{layout.trial_folder(RUN, DECIDING)}/result.json", ORIGINAL)
    store.put(f"{layout.trial_folder(RUN, DECIDING)}/verifier/test-stdout.txt", b"1 of 2 passed")
    store.put(layout.trial_remainder(RUN, DECIDING), b"never opened")
    write_results(store, RUN)
    return store


@pytest.fixture
def ended(store):
    stored(PLAN, [a_record(UNRECORDED)], store)
    write_results(store, RUN)
    return store


def test_an_export_scores_the_same_byte_for_byte(ended, tmp_path):
    export_run(ended, PLAN, tmp_path / "run")
    original = ended.get(layout.results(RUN))
    assert proctor("score", tmp_path / "run", "--json").encode() == original
    assert proctor("score", tmp_path, "--json").encode() == original
    for name, output in (("results.json", "json"), ("results.csv", "csv"), ("results.md", "markdown")):
        assert (tmp_path / "run" / name).read_text() == proctor("score", tmp_path / "run", "-o", output)


def test_every_object_can_be_read_back_as_it_was_and_as_its_own_trys(store, tmp_path):
    export_run(store, PLAN, tmp_path)
    folder = RunFolder(tmp_path)
    assert {key: folder.get(key) for key in store.objects} == store.objects
    assert folder.get(f"{layout.trial_folder(RUN, LOST)}/verifier/test-stdout.txt") is None


def test_a_plain_copy_of_the_runs_folder_scores_the_same(ended, tmp_path):
    for key, data in ended.objects.items():
        (tmp_path / key).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / key).write_bytes(data)
    assert proctor("score", tmp_path, "--json").encode() == ended.get(layout.results(RUN))


@pytest.mark.parametrize("mirror", ["", "proctor"])
@pytest.mark.parametrize(("plan", "message"), [(None, "is missing"), (b'{"run', "is damaged")])
def test_a_run_that_lost_its_plan_is_not_taken_for_a_harbor_job(store, tmp_path, mirror, plan, message):
    export_run(store, PLAN, tmp_path)
    path = tmp_path / "proctor" / "plan.json"
    path.write_bytes(plan) if plan else path.unlink()
    with pytest.raises(ProctorError, match=rf"plan\.json {message}"):
        proctor("score", tmp_path / mirror)


def test_harbors_viewer_shows_a_trial_for_each_attempt(store, tmp_path):
    export_run(store, PLAN, tmp_path / "run")
    viewer = TestClient(create_app(tmp_path))
    (job,) = viewer.get("/api/jobs").json()["items"]
    assert (job["name"], job["n_total_trials"], job["n_errored_trials"]) == ("run", 4, 2)
    assert viewer.get("/api/jobs/run/config").json()["agents"][0]["name"] == "agent"
    trials = viewer.get("/api/jobs/run/trials").json()["items"]
    assert {trial["task_name"]: (trial["reward"], trial["error_type"]) for trial in trials} == {
        "a": (0.5, None),
        "b": (None, "NoReward"),
        LONGEST: (None, "NoRecord"),
        "task": (1, None),
    }
    assert {trial["agent_name"] for trial in trials} == {"agent"}
    output = viewer.get(f"/api/jobs/run/trials/{trial_name(DECIDING)}/verifier-output").json()
    assert output["stdout"] == "1 of 2 passed"
    result = json.loads((tmp_path / "run" / trial_name(DECIDING) / "result.json").read_text())
    assert result["agent_result"] == {"n_input_tokens": 7, "n_cache_tokens": 2, "n_output_tokens": 8, "cost_usd": 1}


def test_an_interrupted_export_is_not_scored_and_can_be_repeated(store, tmp_path):
    store.down = True
    with pytest.raises(StoreError):
        export_run(store, PLAN, tmp_path)
    with pytest.raises(ProctorError, match="did not finish"):
        proctor("score", tmp_path)
    store.down = False
    assert export_run(store, PLAN, tmp_path).encode() == proctor("score", tmp_path, "--json").encode()


def test_nothing_of_the_users_is_overwritten(store, tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(ProctorError, match="is not empty"):
        export_run(store, PLAN, tmp_path)
    with pytest.raises(ProctorError, match="Cannot write"):
        export_run(store, PLAN, tmp_path / "results.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_no_key_leads_out_of_the_folder(store, tmp_path):
    store.put(f"{layout.trial_folder(RUN, DECIDING)}/../../outside", b"")
    with pytest.raises(ProctorError, match="cannot be a file"):
        export_run(store, PLAN, tmp_path / "run")
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
