"""A short `make chaos`, with only such faults as stay within a namespace."""

from tests.chaos import audit
from tests.chaos.attempts import Attempts
from tests.chaos.journal import Journal
from tests.chaos.schedule import Round, Schedule
from tests.chaos.stage import staged
from tests.e2e.support.tasks import build_image

ROUNDS = [
    Round.of("runner-killed", "operator-killed-after-a-record"),
    Round.of("runner-killed-in-upload", "store-loses-answer-to-claim"),
    Round.of("provider-cuts-streams", "watches-cut"),
    Round.of("pod-evicted", "store-down-at-claim"),
    Round.of("provider-rate-limits"),
]


def test_a_run_under_faults_loses_nothing_pays_once_and_scores_as_an_undisturbed_one(cluster, tmp_path):
    assert all(fault.is_confined for round_ in ROUNDS for fault in (round_.strike, round_.condition) if fault)
    journal = Journal()
    with staged(cluster) as stage:
        attempts = Attempts(stage, journal, Schedule(ROUNDS, [], has_all_milestones=False, parallelism=2))
        attempts.disturb(tmp_path / "tasks", build_image(cluster, tmp_path / "image", "plain"))
        attempts.repeat_undisturbed()
    report = journal.report()

    assert audit.broken_promises(report) == []
    assert (report["faults"], report["attempts"], report["agentStarts"]) == (10, 4, 7)
    rewards = report["details"]["scores"]["attempts"]["tasks"]
    assert rewards == {"plain-000": 1, "plain-001": 0, "plain-002": 1, "plain-003": 1}
