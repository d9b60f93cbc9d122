"""The commands that read or edit a run while it changes under them."""

from types import SimpleNamespace

import pytest

from proctor_api.clients.kube import KubeError
from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.ledger.records import Outcome
from proctor_api.plans.plan import TryId
from proctor_api.resources.run import RepairAction
from proctor_cli.cluster.connection import Connection
from proctor_cli.runs import attempt_logs, evalruns, stored_runs
from proctor_cli.runs.evalruns import EvalRun
from proctor_cli.runs.repairs import request_repairs
from proctor_cli.starting.applying import under_new_name
from proctor_cli.starting.objects import manifest
from proctor_cli.starting.submission import Submission
from tests.support.builders import RUN, a_plan, a_record
from tests.unit.scorer.samples import at, stored

SPEC = {"suite": "s", "variants": ["a"]}


def a_run(phase="Running", evidence="s3://memory/run", version="1", uid=RUN.uid, **spec):
    metadata = RUN.to_json_data() | {"uid": uid, "generation": 1, "resourceVersion": version}
    status = {"observedGeneration": 1, "phase": phase, "evidence": evidence}
    return manifest("EvalRun", RUN.name, SPEC | spec) | {"metadata": metadata, "status": status}


def answering(*states):
    """A connection to a run that is in the next of these states each time it is read, and stays in the last."""
    rest = list(states)

    def patch(method, path, body, query):
        if body["metadata"]["resourceVersion"] != rest[-1]["metadata"]["resourceVersion"]:
            raise KubeError(409, "Conflict", "It was changed.")
        return rest[-1] | {"spec": rest[-1]["spec"] | body["spec"]}

    api = SimpleNamespace(
        get=lambda path: rest.pop(0) if len(rest) > 1 else rest[0], items=lambda *_, **__: rest, request=patch
    )
    return Connection(api, RUN.namespace)


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    for module in (evalruns, attempt_logs):
        monkeypatch.setattr(module, "POLL_SECONDS", 0)


@pytest.mark.parametrize(
    ("action", "everything", "count"),
    [("Retry", False, 1), ("Regrade", True, 1), ("Review", True, 1), ("Review", False, 2), ("Rescore", False, 2)],
)
def test_a_waiting_repair_is_asked_for_again_only_where_nothing_is_paid_twice(action, everything, count):
    run = a_run(repairs=[{"name": "first", "action": action, "all": everything}])
    edited, names = request_repairs(answering(run), EvalRun(run), [(RepairAction(action), everything)])
    assert len(edited.spec["repairs"]) == count
    assert names == [edited.spec["repairs"][-1]["name"]]


def test_a_repair_keeps_one_that_came_meanwhile_and_never_reaches_a_later_run():
    retry = [(RepairAction.RETRY, False)]
    changed = a_run(version="2", repairs=[{"name": "theirs", "action": "Regrade"}])
    edited, names = request_repairs(answering(changed), EvalRun(a_run()), retry)
    assert [repair["name"] for repair in edited.spec["repairs"]] == ["theirs", *names]
    with pytest.raises(KubeError):
        request_repairs(answering(a_run(version="2", uid="later")), EvalRun(a_run()), retry)


def test_a_run_anew_is_not_cancelled_or_repaired_as_the_last_one_was():
    edits = {"cancel": True, "repairs": [{"name": "r", "action": "Review", "all": True}]}
    printed = manifest("EvalRun", RUN.name, SPEC | edits)
    anew = under_new_name(Submission(answering(a_run("Cancelled", **edits)), [], printed)).run
    assert anew == manifest("EvalRun", f"{RUN.name}-2", SPEC | {"reuse": {"policy": "Never"}})
    assert under_new_name(Submission(answering(a_run(**edits)), [], printed)).run == printed


def test_following_logs_waits_for_the_run_to_start(monkeypatch):
    def find(*states, wait):
        connection = answering(*states)
        connection.store = stored(a_plan(), [])
        monkeypatch.setattr(stored_runs, "locate", lambda reference: (connection, reference, ""))
        return stored_runs.find_stored(RUN.name, wait=wait)

    preparing = a_run("Preparing", evidence=None)
    assert find(preparing, preparing, a_run(), wait=True).live.status.phase == "Running"
    for later, wait in ((a_run(), False), (a_run("Cancelled", evidence=None), True)):
        with pytest.raises(ProctorError, match="has not started"):
            find(preparing, later, wait=wait)


def test_following_logs_waits_for_the_record_of_a_pod_that_was_deleted(monkeypatch, capsys):
    record = a_record(at("task"), outcome=Outcome.INFRASTRUCTURE_ERROR, cause="PodDeleted")
    connection = answering(a_run())
    connection.store, connection.api.stream = stored(a_plan(), []), lambda *_: [b"agent| thinking\n"]
    found = stored_runs.StoredRun(connection, a_plan(), EvalRun(a_run()))

    def listings():
        yield {record.work_id: {"name": "pod"}}
        yield {}
        connection.store.put(layout.record(RUN, record.work_id), record.encode())
        yield from ({}, {})

    pods = listings()
    monkeypatch.setattr(attempt_logs, "pods_of", lambda found: next(pods))
    attempt_logs.show(found, record.work_id, follow=True)
    said = capsys.readouterr()
    assert (said.out, "PodDeleted" in said.err) == ("agent| thinking\n", True)
    with pytest.raises(ProctorError, match="neither a Pod nor a record"):
        attempt_logs.show(found, TryId(at("task"), 9), follow=True)
