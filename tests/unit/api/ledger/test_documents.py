import json

import pytest

from proctor_api.clients.store import write_once
from proctor_api.errors import ProctorError
from proctor_api.ledger import layout, reader
from proctor_api.ledger.records import Outcome, Record
from proctor_api.plans.plan import Plan, TryId
from proctor_api.resources import crds
from proctor_api.resources.kinds import KINDS
from tests.support.builders import RUN, a_plan, a_record
from tests.support.store import MemoryStore

PLAN = a_plan(attempts=2)
FIRST, SECOND = PLAN.attempts()


def test_a_document_may_gain_fields_but_a_later_format_or_damage_is_named():
    data = json.loads(PLAN.encode())
    assert Plan.decode(json.dumps(data | {"addedLater": 1}).encode(), "plan.json").encode() == PLAN.encode()
    with pytest.raises(ProctorError, match=r"plan\.json was written by a later Proctor"):
        Plan.decode(json.dumps(data | {"formatVersion": 2}).encode(), "plan.json")
    with pytest.raises(ProctorError, match=r"record\.json is damaged"):
        Record.decode(b"{", "record.json")


def test_the_first_writer_wins():
    store, first = MemoryStore(), a_record(FIRST, reward=0)
    assert write_once(store, "key", first) == write_once(store, "key", a_record(FIRST, reward=1)) == first


def test_the_ledger_gives_every_attempt_and_nothing_after_a_graded_try():
    store = MemoryStore()
    for number, outcome in enumerate((Outcome.INFRASTRUCTURE_ERROR, Outcome.GRADED, Outcome.GRADED), 1):
        store.put(layout.record(RUN, TryId(FIRST, number)), a_record(FIRST, number, outcome).encode())
    histories = reader.read_histories(store, PLAN, [])
    found = {attempt: [record.try_ for record in history.tries] for attempt, history in histories}
    assert found == {FIRST: [1, 2], SECOND: []}


def undescribed(schema, path):
    for name, field in schema.get("properties", {}).items():
        if not field.get("description"):
            yield f"{path}.{name}"
        yield from undescribed(field.get("items", field), f"{path}.{name}")


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_every_field_of_a_resource_is_described(kind):
    assert [*undescribed(crds.schema_of(kind.spec), "spec"), *undescribed(crds.schema_of(kind.status), "status")] == []


def test_the_check_of_generated_files_fails_on_a_stale_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    crds.main([])
    crds.main(["--check"])
    (tmp_path / "crds/evalruns.yaml").write_text("edited")
    with pytest.raises(SystemExit, match=r"crds/evalruns\.yaml"):
        crds.main(["--check"])
