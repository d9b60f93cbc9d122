"""An hourly schedule, pass by pass, with a clock and an API server that the test controls."""

import copy
from datetime import timedelta

import pytest
from pydantic import ValidationError

from proctor_api.clients.kube import KubeError
from proctor_api.resources.kinds import RUN, SCHEDULE, SUITE, VARIANT
from proctor_api.resources.run import EvalRunSpec
from proctor_api.resources.schedule import SCHEDULE_LABEL, EvalScheduleSpec, run_of_schedule
from proctor_operator.reconciling.worker import Context
from proctor_operator.resource import Directory, Resource
from proctor_operator.schedules.worker import ScheduleWorker
from proctor_operator.states import timestamp
from tests.support.builders import NOW
from tests.support.cluster import SETTINGS
from tests.support.gitops import argo_health
from tests.support.store import MemoryStore

TEMPLATE = {"suite": "suite", "variants": ["agent"]}
DOWN = KubeError(0, "Unreachable", "The API server did not answer.")


class Story:
    """Runs are known by the hour of their tick."""

    def __init__(self, template=(), **spec):
        self.now, self.runs, self.created, self.events, self.writes = NOW, {}, [], [], 0
        self.refusals, self.watch_lags = {}, False
        metadata = {"name": "nightly", "namespace": "evals", "uid": "uid", "generation": 1, "resourceVersion": "1"}
        self.schedule = {
            "metadata": metadata | {"creationTimestamp": timestamp(NOW)},
            "spec": {"schedule": "@hourly", "runTemplate": {"spec": TEMPLATE | dict(template)}} | spec,
            "status": {"observedGeneration": -1},
        }
        self.restart()

    def restart(self):
        self.directory = Directory()
        for kind, name in ((SUITE, "suite"), (VARIANT, "agent")):
            self.directory.see(Resource(kind, {"metadata": {"name": name}}))
        context = Context(SETTINGS, self, MemoryStore(), self.directory, lambda: self.now)
        self.worker = ScheduleWorker(context, Resource(SCHEDULE, copy.deepcopy(self.schedule)))

    async def request(self, method, path, body=None):
        if "/evalschedules/" in path:
            return self._status(body[1:]) if method == "PATCH" else copy.deepcopy(self.schedule)
        if path.endswith("/events"):
            return self.events.append(body["reason"])
        if method == "POST":
            if error := self.refusals.get("create"):
                raise error
            return self.create(body)
        if method == "DELETE":
            return self.runs.pop(path.rpartition("/")[2])
        return {"metadata": {}, "items": copy.deepcopy(list(self.runs.values()))}

    def _status(self, operations):
        changes = {operation["path"].rpartition("/")[2]: operation["value"] for operation in operations}
        if error := next((self.refusals[name] for name in changes if name in self.refusals), None):
            raise error
        self.writes += 1
        self.schedule["status"] = {name: value for name, value in (self.status | changes).items() if value is not None}
        return self._changed()

    def _changed(self):
        self.schedule["metadata"]["resourceVersion"] = str(int(self.schedule["metadata"]["resourceVersion"]) + 1)
        return copy.deepcopy(self.schedule)

    def create(self, body):
        name = body["metadata"]["name"]
        if name in self.runs:
            raise KubeError(409, "AlreadyExists", name)
        body["metadata"] |= {"uid": name, "generation": 1, "creationTimestamp": timestamp(self.now)}
        self.runs[name] = body
        self.created.append(int(name.split("-")[2][:2]))
        return copy.deepcopy(self.set(name, "Running"))

    def set(self, run, phase, verdict=None, has_begun=True, **status):
        body = self.runs[run if isinstance(run, str) else f"nightly-20260101-{run:02}00"]
        body["status"] = status | {
            "observedGeneration": 1,
            "phase": phase,
            "conditions": [{"type": "Ready", "reason": phase, "message": f"It is {phase}."}],
            "evidence": "s3://memory/runs/x" if has_begun else None,
            "finishedAt": timestamp(self.now),
            "gate": verdict and {"verdict": verdict, "message": "The numbers."},
        }
        return body

    def edit(self, **spec):
        self.schedule["spec"] |= spec
        self.schedule["metadata"]["generation"] += 1
        self.worker.see(Resource(SCHEDULE, self._changed()))

    async def at(self, hours, seconds=0):
        self.now = NOW + timedelta(hours=hours, seconds=seconds)
        if not self.watch_lags:
            for known in self.directory.all(RUN):
                self.directory.see(Resource(RUN, known.body, is_gone=True))
            for body in self.runs.values():
                self.directory.see(Resource(RUN, copy.deepcopy(body)))
        await self.worker.run_pass()
        return self.ready["reason"]

    @property
    def status(self):
        return self.schedule["status"]

    @property
    def ready(self):
        return self.status["conditions"][0]

    @property
    def kept(self):
        return [int(name.split("-")[2][:2]) for name in self.runs]


async def test_each_tick_has_one_run_even_if_that_is_deleted_and_the_operator_restarts():
    story = Story()
    assert argo_health(story.schedule) == "Progressing"
    assert (await story.at(0, 5), story.created, argo_health(story.schedule)) == ("Scheduled", [], "Healthy")
    await story.at(1)
    assert (story.status["active"], story.status["lastScheduleTime"]) == ([*story.runs], "2026-01-01T01:00:00Z")
    story.runs.clear()
    await story.at(1, 5)
    story.restart()
    await story.at(1, 10)
    writes = story.writes
    await story.at(1, 15)
    assert (story.created, story.writes, story.status["nextScheduleTime"]) == ([1], writes, "2026-01-01T02:00:00Z")
    await story.at(2)
    assert (story.created, story.status["missedTicks"]) == ([1, 2], 0)


@pytest.mark.parametrize("policy", ["Forbid", "Allow", "Replace"])
@pytest.mark.parametrize("watch_lags", [False, True])
async def test_a_run_that_was_created_but_not_noted_is_not_created_again(policy, watch_lags):
    story = Story(concurrencyPolicy=policy)
    story.refusals["lastScheduleTime"] = DOWN
    with pytest.raises(KubeError):
        await story.at(1)
    story.refusals, story.watch_lags = {}, watch_lags
    story.restart()
    assert await story.at(1, 5) == "Scheduled"
    assert (story.created, story.kept, story.status["lastScheduleTime"]) == ([1], [1], "2026-01-01T01:00:00Z")


async def test_a_run_is_not_pruned_before_its_tick_is_noted():
    story = Story(successfulRunsHistoryLimit=0)
    story.refusals["lastScheduleTime"] = DOWN
    with pytest.raises(KubeError):
        await story.at(1)
    story.refusals = {}
    story.set(1, "Complete")
    story.restart()
    await story.at(1, 600)
    assert (story.created, story.kept) == ([1], [])


async def test_after_an_outage_only_the_last_tick_runs_and_only_within_its_deadline():
    story = Story(startingDeadlineSeconds=600)
    await story.at(3, 599)
    assert (story.created, story.status["missedTicks"]) == ([3], 2)
    story.set(3, "Complete")
    await story.at(4, 601)
    await story.at(4, 610)
    assert (story.created, story.status["missedTicks"], story.events.count("TickMissed")) == ([3], 3, 2)


async def test_a_year_of_missed_minutes_is_not_walked_through():
    story = Story(schedule="* * * * *")
    await story.at(365 * 24)
    assert ([*story.runs], story.status["missedTicks"]) == (["nightly-20270101-0000"], 10_000)


async def test_a_tick_waits_for_the_run_before_it_and_says_when_that_will_not_end():
    story = Story()
    await story.at(1)
    assert (await story.at(2), story.ready["status"]) == ("WaitingForRun", "True")
    story.set(1, "Stalled")
    assert (await story.at(3), argo_health(story.schedule)) == ("BlockedByRun", "Degraded")
    assert "nightly-20260101-0100, which will not end by itself" in story.ready["message"]
    story.set(1, "Complete")
    assert await story.at(3, 60) == "Scheduled"
    assert (story.created, story.status["missedTicks"]) == ([1, 3], 1)


@pytest.mark.parametrize(("phase", "kept"), [("Stalled", [2]), ("Pending", [2]), ("Preparing", [1])])
async def test_a_run_that_is_stuck_before_it_began_gives_way_to_the_mended_template(phase, kept):
    story = Story()
    await story.at(1)
    story.set(1, phase, has_begun=False)
    assert await story.at(1, 60) == ("Scheduled" if phase == "Preparing" else "RunNeedsAttention")
    await story.at(2)
    assert story.kept == kept


@pytest.mark.parametrize(
    ("policy", "phase", "kept"),
    [("Allow", "Running", [1, 2]), ("Replace", "Running", [2]), ("Replace", "Scoring", [1])],
)
async def test_the_other_concurrency_policies(policy, phase, kept):
    story = Story(concurrencyPolicy=policy)
    await story.at(1)
    story.set(1, phase)
    await story.at(2)
    assert story.kept == kept


@pytest.mark.parametrize("policy", ["Forbid", "Replace"])
async def test_a_run_by_hand_is_waited_for_even_before_the_watch_shows_it(policy):
    story = Story(concurrencyPolicy=policy)
    story.create(run_of_schedule(story.schedule, NOW, by_hand=True))
    story.watch_lags = True
    assert (await story.at(1), story.kept) == ("WaitingForRun", [0])


async def test_resuming_or_another_expression_starts_nothing_for_the_past():
    story = Story(suspend=True)
    assert (await story.at(1), story.ready["status"], argo_health(story.schedule)) == ("Suspended", "True", "Suspended")
    story.edit(suspend=False, schedule="0 20 * * *")
    await story.at(2, 30)
    story.edit(schedule="0 3,6 * * *")
    await story.at(5)
    await story.at(6)
    assert (story.created, story.status["missedTicks"]) == ([6], 0)


async def test_history_is_pruned_by_kind_and_the_status_outlives_it():
    story = Story(successfulRunsHistoryLimit=1, concurrencyPolicy="Allow")
    endings = [("Complete", "Passed"), ("Complete", "Passed"), ("Failed", None), ("Skipped", "Passed")]
    for hour, ending in enumerate([*endings, ("Skipped", "Passed"), ("Complete", "Regressed")], 1):
        await story.at(hour)
        story.set(hour, *ending)
    story.set(6, "Complete", "Regressed", webhook={"state": "Retrying"})
    await story.at(6, 5)
    assert story.kept == [2, 5, 6]
    story.edit(successfulRunsHistoryLimit=0, failedRunsHistoryLimit=0)
    await story.at(6, 10)
    assert story.kept == [6]
    story.set(6, "Complete", "Regressed", webhook={"state": "Delivered"})
    await story.at(6, 15)
    story.restart()
    await story.at(6, 20)
    assert (story.kept, story.status["lastRun"]["verdict"]) == ([], "Regressed")
    assert story.status["lastSuccessfulTime"] == "2026-01-01T06:00:10Z"


async def test_a_run_without_the_label_is_left_alone():
    story = Story(successfulRunsHistoryLimit=0)
    await story.at(1)
    del story.set(1, "Complete")["metadata"]["labels"][SCHEDULE_LABEL]
    await story.at(1, 5)
    assert story.kept == [1]


@pytest.mark.parametrize(("is_required", "health"), [(False, "Healthy"), (True, "Degraded")])
async def test_a_regression_fails_a_sync_only_if_asked_and_never_stops_the_ticks(is_required, health):
    story = Story({"gates": {"minScore": 1, "requiredForReady": is_required}})
    await story.at(1)
    story.set(1, "Complete", "Regressed")
    await story.at(2)
    assert (story.status["conditions"][-1]["reason"], argo_health(story.schedule)) == ("Regressed", health)
    story.set(2, "Complete", "Passed")
    await story.at(2, 5)
    assert argo_health(story.schedule) == "Healthy"


@pytest.mark.parametrize(
    ("options", "verdict"),
    [({"parallelism": 2}, "Passed"), ({"tasks": {"sample": 5}}, "Regressed"), ({"variants": ["other"]}, "Regressed")],
)
async def test_a_run_by_hand_clears_a_regression_only_if_it_ran_the_template(options, verdict):
    story = Story({"gates": {"minScore": 1}})
    await story.at(1)
    story.set(1, "Complete", "Regressed")
    await story.at(1, 5)
    by_hand = run_of_schedule(story.schedule, story.now, by_hand=True)
    by_hand["spec"] |= options
    story.set(story.create(by_hand)["metadata"]["name"], "Complete", "Passed")
    await story.at(1, 10)
    assert story.status["lastRun"]["verdict"] == verdict


async def test_faults_are_named_and_mending_them_resumes():
    story = Story({"variants": ["agent", "absent"]}, timeZone="Berlin")
    assert await story.at(1) == "InvalidSpec"
    assert "spec.timeZone: is not a known time zone" in story.ready["message"]
    story.edit(timeZone="UTC")
    assert (await story.at(1, 30), argo_health(story.schedule)) == ("ReferenceNotFound", "Progressing")
    assert "AgentVariant absent" in story.ready["message"]
    story.refusals["create"] = KubeError(403, "Forbidden", "exceeded quota")
    assert await story.at(2) == "RunRefused"
    story.refusals = {}
    await story.at(2, 5)
    assert story.created == [2]


def test_a_run_has_the_template_and_joins_the_series():
    schedule = Story({"onlyWhenChanged": True, "gates": {"regression": {}}}).schedule
    schedule["spec"]["runTemplate"]["metadata"] = {"labels": {"team": "a", SCHEDULE_LABEL: "other"}}
    EvalScheduleSpec.model_validate(schedule["spec"])
    runs = [run_of_schedule(schedule, NOW, by_hand=by_hand) for by_hand in (False, True)]
    specs = [EvalRunSpec.model_validate(run["spec"]) for run in runs]
    assert [(spec.series, spec.only_when_changed) for spec in specs] == [("nightly", True), ("nightly", False)]
    assert runs[0]["metadata"]["labels"] == {"team": "a", SCHEDULE_LABEL: "nightly"}
    with pytest.raises(ValidationError, match="needs a baseline"):
        EvalRunSpec.model_validate(schedule["spec"]["runTemplate"]["spec"])


def test_the_longest_names_give_legal_names_that_differ():
    schedule, names = Story().schedule, set()
    for ending in "ab":
        schedule["metadata"]["name"] = "n" * 62 + ending
        names |= {run_of_schedule(schedule, NOW, by_hand=by_hand)["metadata"]["name"] for by_hand in (False, True)}
    assert [len(name) for name in names] == [63] * 4
