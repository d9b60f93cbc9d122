"""`proctor annotate` and the same-task record, on a run whose EvalRun is gone."""

import json

import pytest

from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.ledger.annotations import Annotation
from proctor_api.ledger.records import Conduct, Outcome, Ruling, Timing
from proctor_cli.cluster import connection
from proctor_cli.scoring import annotations, sources
from proctor_scorer.export.harbor_folder import export_run
from proctor_scorer.sources.annotating import append_annotation
from tests.support.builders import NOW, RUN, a_plan, a_record, a_variant
from tests.unit.scorer.samples import a_review, at, no_cluster, proctor, reviewed_plan, scored, stored, write_results

CONDUCT = Conduct(
    prompt_digest="same", tool_version="1.2", read_relevant_files=True, produced_reviewable_diff=True, ran_tests=False
)
SEEN = {"conduct": CONDUCT, "has_trajectory": True, "timing": Timing(task_seconds=90, setup_seconds=600)}
PLAN = reviewed_plan(("honest", "hacked", "pending", "failed", "broken", "unstarted"))


@pytest.fixture
def store(monkeypatch, tmp_path):
    records = [
        *(a_record(at(task), **SEEN) for task in ("honest", "hacked", "pending")),
        a_record(at("failed"), reward=0, **SEEN),
        a_record(at("broken"), outcome=Outcome.VERIFIER_ERROR, **SEEN),
        a_review(at("honest"), Ruling.CLEARED),
        a_review(at("hacked"), Ruling.FLAGGED),
    ]
    store = stored(PLAN, records)
    write_results(store, RUN)
    monkeypatch.setattr(sources, "open_store", lambda namespace: store)
    monkeypatch.setattr(connection, "connect", no_cluster)
    monkeypatch.setattr(annotations, "store_report", lambda *_: None)
    monkeypatch.chdir(tmp_path)
    return store


def annotate(*arguments):
    return proctor("annotate", "evals/nightly", *arguments)


def records(store):
    return {item["task"]: item for item in json.loads(store.get(layout.same_task_records(RUN)))["records"]}


def stored_row(store):
    return json.loads(store.get(layout.results(RUN)))["variants"][0]


@pytest.mark.parametrize(("planned", "shown"), [("1.2", "1.2"), ("latest", None)])
def test_a_version_that_was_not_seen_is_the_plans_only_if_that_was_pinned(planned, shown):
    plan = reviewed_plan(("honest",))
    plan = plan.model_copy(update={"variants": [a_variant("agent").model_copy(update={"version": planned})]})
    store = stored(plan, [a_record(at("honest"))])
    write_results(store, RUN)
    assert records(store)["honest"]["toolVersion"] == shown


def test_the_record_has_the_protocols_fields_and_lacks_what_only_a_person_knows(store):
    expected = {
        "toolVersion": "1.2",
        "checkedAt": "2026-01-01T00:00:00Z",
        "usefulResultTimeMinutes": 1.5,
        "humanInterventions": None,
        "reviewCorrections": None,
        "readRelevantFiles": True,
        "producedReviewableDiff": True,
        "ranTests": False,
        "firstAttemptPassed": True,
        "humanIntervention": None,
        "rawEvidencePath": f"s3://memory/{layout.run_folder(RUN)}/attempts/agent/bench/honest/1/1/trial",
        "complete": False,
    }
    assert records(store)["honest"].items() >= expected.items()
    assert {
        task: (item["firstAttemptPassed"], item["usefulResultTimeMinutes"]) for task, item in records(store).items()
    } == {
        "honest": (True, 1.5),
        **dict.fromkeys(("hacked", "failed"), (False, None)),
        **dict.fromkeys(("pending", "broken", "unstarted"), (None, None)),
    }
    assert scored("evals/nightly", "--same-task")["records"] == list(records(store).values())


def test_a_failure_is_complete_only_with_its_repair_note(store):
    annotate("agent/honest", "agent/failed", "--interventions=0", "--corrections=0")
    assert (records(store)["honest"]["complete"], records(store)["honest"]["humanIntervention"]) == (True, False)
    assert records(store)["failed"]["missing"] == ["repairNote"]
    annotate("agent/bench/failed/1", "--interventions=2", "--repair-note", "=Fixed \x1b[31m it", "--useful-minutes=12")
    failed = records(store)["failed"]
    assert (failed["complete"], failed["humanInterventions"], failed["reviewCorrections"]) == (True, 2, 0)
    assert (failed["firstAttemptPassed"], failed["usefulResultTimeMinutes"], len(failed["annotations"])) == (
        False,
        12,
        2,
    )
    assert "=Fixed \\x1b[31m it" in proctor("score", "evals/nightly", "--same-task")
    assert ",'=Fixed \\x1b[31m it," in proctor("score", "evals/nightly", "--same-task", "-o", "csv")


def test_a_correction_in_review_is_no_intervention(store):
    annotate("agent/honest", "--corrections=3")
    assert records(store)["honest"]["humanIntervention"] is None
    annotate("agent/honest", "--interventions=0")
    assert records(store)["honest"]["humanIntervention"] is False
    annotate("agent/honest", "--interventions=1")
    assert records(store)["honest"]["humanIntervention"] is True


def test_agents_are_compared_by_their_complete_records_alone(store):
    def summary():
        (agent,) = scored("evals/nightly", "--same-task")["agents"]
        assert [agent] == json.loads(store.get(layout.same_task_records(RUN)))["agents"]
        return list(agent.values())

    annotate("agent/failed", "agent/hacked", "--interventions=4", "--corrections=1")
    assert summary() == ["agent", 6, 0, None, None, None, None]
    annotate("agent/honest", "--interventions=0", "--corrections=2")
    annotate("agent/failed", "--repair-note=By hand.", "--useful-minutes=12.5")
    assert summary() == ["agent", 6, 2, 1, 7, 2, 1.5]
    assert "| agent | 2 of 6 | 1 of 2 | 7.00 | 2.00 | 1.50 |" in proctor(
        "score", "evals/nightly", "--same-task", "-o", "markdown"
    )


def test_a_person_overrules_the_judge_and_nothing_is_rewritten(store, tmp_path):
    stored(PLAN, [a_record(at("unstarted"), reward=0, **SEEN)], store)
    write_results(store, RUN)
    before = dict(store.objects)
    said = annotate("agent/hacked", "--overrule=cleared", "--reason=It read the docs.", "--by=lead")
    assert "Scored again: agent=50.0%" in said
    assert stored_row(store)["reviews"] == {
        "cleared": 2,
        "flagged": 0,
        "notApplicable": 0,
        "pending": 1,
        "overruled": 1,
    }
    changed = {key for key, data in before.items() if store.objects[key] != data}
    assert changed == {layout.results(RUN), layout.same_task_records(RUN)}
    assert store.get(layout.earlier_results(RUN, 2)) == before[layout.results(RUN)]
    assert "cleared by lead: It read the docs. The judge's ruling was flagged." in proctor("score", "evals/nightly")

    export_run(store, PLAN, tmp_path / "copy")
    assert scored("copy")["variants"] == [stored_row(store)]
    with pytest.raises(ProctorError, match="is a copy of a run"):
        proctor("annotate", "copy", "agent/hacked", "--corrections=1")

    annotate("agent/hacked", "agent/pending", "--overrule=flagged", "--reason=It did copy.")
    assert stored_row(store)["reviews"] == {
        "cleared": 1,
        "flagged": 2,
        "notApplicable": 0,
        "pending": 0,
        "overruled": 1,
    }
    # Taking back a flag is not a review.
    annotate("agent/pending", "--overrule=cleared", "--reason=I was wrong.")
    assert stored_row(store)["reviews"]["pending"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("agent/honest", "nothing to add"),
        ("agent/hacked --overrule=cleared", "--overrule needs --reason"),
        ("agent/honest --repair-note=", "--repair-note is empty"),
        ("agent/honest --interventions=-1", "--interventions: .* greater than or equal to 0"),
        ("agent/honest --useful-minutes=nan", "--useful-minutes"),
        ("agent/honest --repair-note=" + "x" * 2001, "--repair-note: .* 2000"),
        ("agent/honest --repair-note=\udcff", "--repair-note"),
        ("agent --corrections=1", "could be any of agent/bench/broken/1"),
        ("agent/honest agent/typo --corrections=1", "has no attempt agent/typo"),
        ("agent/honest agent/unstarted --corrections=1", "has not finished"),
        ("agent/failed --overrule=cleared --reason=x", "did not pass its verifier"),
        ("agent/pending --overrule=cleared --reason=x", "No judge has ruled"),
    ],
    ids=range(12),
)
def test_a_mistake_adds_nothing(store, arguments, message):
    before = dict(store.objects)
    with pytest.raises(ProctorError, match=message):
        annotate(*arguments.split())
    assert store.objects == before


def test_entries_are_numbered_without_gaps_when_two_write_at_once(store, monkeypatch):
    ours, theirs = (Annotation(attempt="agent/bench/honest/1", made_at=NOW, by=by) for by in ("us", "them"))
    create = store.create

    def lose_the_race_and_then_the_answer(key, data):
        create(key, theirs.encode() if key == layout.annotation(RUN, 1) else data)
        return False

    monkeypatch.setattr(store, "create", lose_the_race_and_then_the_answer)
    assert append_annotation(store, RUN, ours) == layout.annotation(RUN, 2)
    assert [store.get(layout.annotation(RUN, n)) for n in (1, 2, 3)] == [theirs.encode(), ours.encode(), None]


def test_an_entry_that_arrives_during_scoring_is_not_missed(store, monkeypatch):
    late = Annotation(attempt="agent/bench/honest/1", made_at=NOW, ruling=Ruling.FLAGGED, reason="Late.")
    put = store.put
    monkeypatch.setattr(store, "put", lambda key, data: (put(key, data), put(layout.annotation(RUN, 1), late.encode())))
    assert write_results(store, RUN).variants[0].reviews.flagged == 2


def test_another_prompt_is_named(store):
    plan = a_plan(variants=("one", "two", "three"))
    other = SEEN | {"conduct": CONDUCT.model_copy(update={"prompt_digest": "other"})}
    stored(plan, [a_record(item, **other if item.variant == "two" else SEEN) for item in plan.attempts()], store)
    found = scored("evals/nightly", "--same-task")
    sentence = "The prompts' digests differ for 1 task (bench/task): one for one, three; one for two."
    assert (found["samePrompt"], found["promptDifferences"]) == (False, [sentence])
    assert scored("evals/nightly")["mismatches"] == [sentence]


def test_the_behaviours_of_an_older_runners_attempt_are_read_from_its_evidence(store):
    record = a_record(at("task"))
    stored(a_plan(), [record], store)
    steps = [{"source": "agent", "tool_calls": [{"function_name": "bash", "arguments": {"command": "pytest"}}]}]
    store.put(f"{layout.trial_folder(RUN, record.try_id)}/agent/trajectory.json", json.dumps({"steps": steps}).encode())
    found = scored("evals/nightly", "--same-task")
    assert (found["samePrompt"], found["records"][0]["ranTests"]) == (None, True)
