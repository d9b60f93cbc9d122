"""What each release stored still opens, and gives the same figures. See tests/stored/README.md."""

import json
import tarfile
from pathlib import Path

import pytest
import yaml

from proctor_api.clients.store import require
from proctor_api.ledger import layout
from proctor_api.ledger.catalog import read_catalog
from proctor_api.plans.plan import RUNNER_REVISION, Plan, RunId
from proctor_api.plans.prepared import PreparedSuite
from proctor_api.plans.variants import PlannedVariant
from proctor_api.resources.kinds import KINDS
from proctor_operator.runs.loading import load_progress, next_repair
from proctor_runner import bundles
from proctor_scorer.job.report import store_report
from proctor_scorer.job.status import status_of
from proctor_scorer.job.writing import score_run
from tests.support.reuse import Namespace
from tests.support.store import MemoryStore

STORED = Path(__file__).parents[1] / "stored"


class StoredRun:
    def __init__(self, folder, name="stored"):
        self.release = folder.name
        self.resources = list(yaml.safe_load_all((folder / "resources.yaml").read_text()))
        runs = {item["metadata"]["name"]: item for item in self.resources if item["kind"] == "EvalRun"}
        self.resource = runs[name]
        self.id = RunId.model_validate(self.resource["metadata"])
        with tarfile.open(folder / "bucket.tar.gz") as archive:
            self.as_stored = {member.name: archive.extractfile(member).read() for member in archive}
        self.store = MemoryStore()
        self.store.objects = dict(self.as_stored)
        self.store.url = lambda key: f"s3://proctor/{key}"
        self.plan = require(self.store, layout.plan(self.id), Plan)


@pytest.fixture(params=["0.3.0", "0.4.0"])
def run(request):
    return StoredRun(STORED / request.param)


def without_new_fields(now, then):
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: without_new_fields(value, then[name]) for name, value in now.items() if name in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(without_new_fields, now, then))
    return now


@pytest.mark.parametrize(
    ("now", "is_same"),
    [
        ({"a": [{"b": None, "new": 1}], "new": 2}, True),
        ({"a": [{"b": 0}]}, False),
        ({"a": [{}]}, False),
        ({"a": [{"b": None}, {"b": None}]}, False),
    ],
)
def test_only_new_fields_are_overlooked(now, is_same):
    then = {"a": [{"b": None}]}
    assert (without_new_fields(now, then) == then) == is_same


def opened(resource, part="spec"):
    (kind,) = (kind for kind in KINDS if kind.name == resource["kind"])
    return getattr(kind, part).model_validate(resource[part])


@pytest.mark.parametrize("part", ["spec", "status"])
def test_its_resources_open_whole(run, part):
    assert len({resource["kind"] for resource in run.resources}) == 4
    for resource in run.resources:
        found = opened(resource, part).model_dump(mode="json")
        assert without_new_fields(found, resource[part]) == resource[part]


def test_its_suite_variants_and_tasks_keep_their_digests(run, tmp_path):
    plan = run.plan
    assert require(run.store, layout.prepared_suite(plan.suite_digest), PreparedSuite).digest == plan.suite_digest
    for variant in (*plan.variants, *plan.judges):
        assert PlannedVariant.of(**{name: value for name, value in variant if name != "digest"}) == variant
    for task in (task for benchmark in plan.benchmarks for task in benchmark.tasks):
        run.store.download(layout.task_bundle(task.digest), tmp_path / "bundle")
        bundles.unpack(tmp_path / "bundle", tmp_path / task.name)
        assert bundles.digest_of_task(tmp_path / task.name) == task.digest


def test_the_operator_finds_nothing_left_to_do(run):
    progress, status = load_progress(run.store, run.plan), run.resource["status"]
    assert progress.is_complete
    assert next_repair(progress, opened(run.resource)) is None
    counted = {"attempts": progress.counts.to_json_data(), "reviews": progress.tallies.reviews().to_json_data()}
    assert without_new_fields(counted, status) == {name: status[name] for name in counted}
    assert progress.tallies.spend_usd == pytest.approx(status["spendUsd"])


def test_it_scores_to_what_was_stored(run):
    written = [layout.results(run.id), layout.same_task_records(run.id), layout.gate(run.id)]
    for key in written:
        run.store.delete(key)
    results = score_run(run.store, run.id).results

    for key in written:
        then = json.loads(run.as_stored[key])
        if (key, run.release) == (layout.results(run.id), "0.3.0"):
            # The one figure that has changed: 0.3.0 gave a lone variant a standing, though it had beaten nobody.
            (lone,) = then["variants"]
            assert lone["rank"] == 1
            lone |= {"rank": None, "onCostFrontier": None, "onTimeFrontier": None}
        assert without_new_fields(json.loads(run.store.get(key)), then) == then, key
    # Nothing else is changed, and the series gets no further entry.
    assert run.store.objects | {key: run.as_stored[key] for key in written} == run.as_stored
    assert status_of(results)["indexSummary"] == run.resource["status"]["indexSummary"]

    # Of three tasks one fails and one is flagged. The other benchmark's only task passes once it is regraded.
    (row,) = results.variants
    assert (row.index.value, row.index_before_review.value) == pytest.approx((2 / 3, 5 / 6))
    assert (row.reviews.cleared, row.reviews.flagged, row.regraded_attempts, row.publishable) == (1, 1, 1, True)
    assert (row.efficiency.cost_usd.mean, row.spend.total_usd) == (0.02, 0.1312)


def test_its_report_shows_the_index_the_review_the_regrade_and_the_annotation(run, capsys):
    folder = layout.report_folder(run.id)
    run.store.delete(f"{folder}/contents.json")
    store_report(run.store, *score_run(run.store, run.id))
    assert capsys.readouterr().err == ""
    assert "66.7%" in run.store.get(f"{folder}/index.html").decode()
    pages = json.loads(run.store.get(f"{folder}/contents.json"))["pages"]
    assert len(pages) == 4
    text = "".join(run.store.get(f"{folder}/{page}").decode() for page in pages)
    for words in ("I did: touch done", "ruled Flagged", "See step 1.", "regrade/1", "Renamed a file."):
        assert words in text


def test_a_run_of_its_revision_reuses_its_attempts_with_their_reviews_regrades_and_annotations(run):
    later = run.plan.model_copy(update={"run": run.id.model_copy(update={"uid": "later"}), "may_reuse": True})
    run.store.put(layout.plan(later.run), later.encode())
    Namespace(run.store).take(later)
    assert load_progress(run.store, later).is_complete
    (then,), (now,) = (score_run(run.store, each).results.variants for each in (run.id, later.run))
    assert (now.index, now.reviews, now.efficiency, now.publishable) == (
        then.index,
        then.reviews,
        then.efficiency,
        True,
    )
    assert ([item.attempts for item in now.reused], now.spend.total_usd) == ([4], None)
    assert b"Renamed a file." in run.store.get(layout.same_task_records(later.run))


@pytest.mark.parametrize("name", ["stored-race", "stored-again"])
def test_a_run_that_stopped_early_and_one_that_reused_it_score_to_what_was_stored(name):
    run = StoredRun(STORED / "0.4.0", name)
    then = json.loads(run.as_stored[layout.results(run.id)])
    run.store.delete(layout.results(run.id))
    results = score_run(run.store, run.id).results
    assert without_new_fields(json.loads(results.encode()), then) == then
    assert results.answer.best == "stored-honest"
    assert [bool(row.reused) for row in results.variants] == [name == "stored-again"] * 2
    assert run.id in [item.run for item in read_catalog(run.store, run.id.namespace)]


def test_a_run_of_today_takes_none_of_the_attempts_that_it_would_grade_differently():
    run = StoredRun(STORED / "0.3.0")
    changes = {"run": run.id.model_copy(update={"uid": "later"}), "may_reuse": True, "runner_revision": RUNNER_REVISION}
    later = run.plan.model_copy(update=changes)
    run.store.put(layout.plan(later.run), later.encode())
    Namespace(run.store).take(later)
    assert load_progress(run.store, later).counts.graded == 0
