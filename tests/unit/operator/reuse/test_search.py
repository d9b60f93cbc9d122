"""Which earlier attempts a run takes."""

import random
from datetime import timedelta

import pytest

from proctor_api.ledger import layout
from proctor_api.ledger.annotations import Annotation
from proctor_api.ledger.catalog import RECAP_EVERY, read_catalog
from proctor_api.ledger.records import FollowUp, Judgement, Outcome
from proctor_api.ledger.reused import NOT_REGRADED
from proctor_api.plans.plan import AttemptId, Plan
from proctor_api.plans.prepared import Criterion, Needs, Sandbox, TaskOutline
from proctor_api.plans.sandboxes import SandboxSettings, WallSettings
from proctor_api.resources.run import Fit, PodSettings
from proctor_api.resources.suite import Review, Scoring, VerifierSettings
from proctor_operator.reuse.identity import conditions_of
from proctor_scorer.job.writing import score_run
from tests.support.builders import IMAGE, NOW, a_benchmark, a_plan, a_record, a_task, a_variant
from tests.support.reuse import Namespace
from tests.support.story import metered

A = AttemptId("agent", "bench", "a", 1)
JUDGE = a_variant("judge", agent={"name": "command", "command": "true"})
REVIEWED = {"benchmark": {"review": Review(agent_variant="judge")}, "judges": [JUDGE]}
ENDINGS = (Outcome.GRADED, Outcome.GRADED, Outcome.AGENT_ERROR, Outcome.VERIFIER_ERROR)


def test_a_pilot_that_grows_pays_only_for_what_is_new_and_the_next_run_finds_it_all():
    runs = Namespace()
    assert len(runs.finish(runs.start("ab", name="pilot"))) == 2
    assert len(runs.finish(runs.start("abc", name="full", attempts=2, reuse={"from": ["pilot"]}))) == 4
    again = runs.start("abc", name="full", attempts=2)
    assert sorted(run.name for run, _ in runs.reused(again).values()) == ["full"] * 4 + ["pilot"] * 2


@pytest.mark.parametrize(
    ("name", "reuse", "count"),
    [("first", {}, 2), ("first", {"policy": "Never"}, 0), ("other", {}, 0), ("other", {"policy": "Any"}, 2)],
)
def test_the_policy_says_where_to_look(name, reuse, count):
    runs = Namespace()
    runs.run(name="first")
    assert len(runs.reused(runs.start(name=name, reuse=reuse))) == count


@pytest.mark.parametrize(
    "change",
    [
        {"tasks": [a_task("a", digest="edited")]},
        {"tasks": [a_task("a", main=Sandbox(image=IMAGE.model_copy(update={"pinned": "tasks.test/base@sha256:b"})))]},
        {"tasks": [a_task("a", main=Sandbox(image=IMAGE, needs=Needs(cpus=2)))]},
        {"tasks": [a_task("a", agent_timeout_seconds=1)]},
        {"variants": [a_variant(agent={"name": "oracle"})]},
        {"fit": Fit(timeout_multiplier=2)},
        {"fit": Fit(max_cpus=1)},
        {"pod": PodSettings(runtime_class_name="gvisor")},
        {"pod_defaults": PodSettings(runtime_class_name="gvisor")},
        {"wall": WallSettings(enabled=False)},
        {"sandbox": SandboxSettings(use_proxy=True)},
        {"benchmark": {"verifier": VerifierSettings(env={"STRICT": "1"})}},
        {"benchmark": {"secrets": [{"name": "TOKEN", "secretRef": {"name": "tokens", "key": "hub"}}]}},
        {"benchmark": {"scoring": Scoring(rule="AllRubrics")}},
    ],
)
def test_what_could_change_a_result_is_run_afresh(change):
    runs = Namespace()
    runs.run("a")
    assert runs.reused(runs.start(**{"tasks": "a"} | change)) == {}


@pytest.mark.parametrize(
    "change",
    [
        {"variants": ["renamed"]},
        {"suite": "other", "max_tries": 9, "proctor_version": "9", "series": "s"},
        {"benchmark": {"name": "renamed", "weight": 2, "scoring": Scoring(rule="Reward")}},
        {"pod": PodSettings(priority_class_name="low")},
    ],
)
def test_what_could_not_is_no_obstacle(change):
    runs = Namespace()
    runs.run("a")
    assert len(runs.reused(runs.start("a", **change))) == 1


def test_a_field_that_is_added_later_counts_once_it_is_set():
    class LaterPlan(Plan):
        patience: int = 1

    assert conditions_of(LaterPlan(**dict(a_plan()))) == conditions_of(a_plan())
    assert conditions_of(LaterPlan(**dict(a_plan()), patience=2)) != conditions_of(a_plan())


def test_an_unknown_version_and_a_corrected_price_are_run_afresh():
    latest = a_variant().model_copy(update={"version": "latest"})
    priced = a_variant(agent=metered().spec.agent, model={"name": "openai/big", "price": {"input": 1, "output": 1}})
    assert priced.digest == metered().digest
    for before, after in ((latest, latest), (metered(), priced)):
        runs = Namespace()
        runs.run(variants=[before])
        assert runs.reused(runs.start(variants=[after])) == {}


def test_the_age_is_that_of_the_attempt_however_often_it_is_handed_on():
    runs = Namespace()
    runs.run()
    counts = []
    for days, reuse in ((6, {}), (2, {}), (0, {"maxAge": "8d1h"})):
        runs.now += timedelta(days=days)
        counts.append(len(runs.reused(runs.start(reuse=reuse))))
    assert counts == [2, 0, 2]


@pytest.mark.parametrize("harm", ["trial/config.json", "record.json", "damage"])
def test_an_attempt_whose_evidence_is_gone_is_run_again(harm):
    runs = Namespace()
    folder = f"{layout.run_folder(runs.run().run)}/attempts/{A}/1"
    if harm == "damage":
        runs.store.put(f"{folder}/record.json", b"{")
    else:
        runs.store.delete(f"{folder}/{harm}")
    assert runs.finish(runs.start()) == [A]


def test_lost_tries_stay_behind_and_an_attempt_that_was_lost_is_run():
    runs = Namespace()
    first = runs.run(fields=lambda attempt: {"outcome": Outcome.INFRASTRUCTURE_ERROR})
    runs.write(first, a_record(A, 2, finished_at=runs.now))
    second = runs.start()
    (record,) = runs.histories(second)[A].tries
    assert (record.try_, record.origin.work, list(runs.reused(second))) == (1, f"{A}/2", [A])


def _grown(seed, rewards):
    """Several runs of chance shapes, some cut short. Gives what the last one reuses."""
    shapes, runs = random.Random(seed), Namespace()

    def fields(attempt):
        outcome = rewards.choice(ENDINGS)
        ending = {"outcome": outcome} | ({"reward": rewards.choice((0, 1))} if outcome == Outcome.GRADED else {})
        return None if shapes.random() < 0.2 else ending

    for _ in range(5):
        # Two of the variants are alike, and so compete for the same attempts.
        variants = shapes.sample([a_variant("one"), a_variant("twin"), a_variant("other", agent={"name": "oracle"})], 2)
        reuse = {"policy": shapes.choice(("Any", "Any", "SameName", "Never"))}
        tasks, name, attempts = shapes.sample("abc", 2), shapes.choice("xy"), shapes.randint(1, 3)
        plan = runs.run(tasks, fields=fields, name=name, reuse=reuse, variants=variants, attempts=attempts)
        reused = runs.reused(plan)
        assert len(set(reused.values())) == len(reused), "a run holds an attempt twice"
        yield reused


@pytest.mark.parametrize("seed", range(25))
def test_the_choice_never_depends_on_a_result_and_holds_no_attempt_twice(seed):
    assert list(_grown(seed, random.Random(1))) == list(_grown(seed, random.Random(2)))


@pytest.mark.parametrize("seed", range(25))
def test_attempts_under_way_are_waited_for_and_the_order_of_their_ends_decides_nothing(seed):
    draw, runs = random.Random(seed), Namespace()
    first = runs.start("ab", attempts=3)
    order = draw.sample(list(first.attempts()), 6)
    second = runs.start("abc", attempts=(wanted := draw.randint(1, 4)), busy=[first.run])
    while runs.awaited:
        assert runs.store.get(layout.reused_tasks(second.run)) is None
        runs.write(first, a_record(order.pop(), reward=draw.choice((0, 1)), finished_at=runs.now))
        runs.take(second, busy=[first.run])
    reused = runs.reused(second)
    assert len(reused) == 2 * min(wanted, 3)
    assert all(work.attempt == attempt for attempt, (_, work) in reused.items())


def _reviewed(runs, **options):
    first = runs.run("a", **REVIEWED | options)
    found = Judgement(ruling="Flagged", explanation="", rubric_digest="r", judge="judge", judge_digest=JUDGE.digest)
    runs.write(first, a_record(A, 1, Outcome.INFRASTRUCTURE_ERROR, follow_up=FollowUp(kind="review", number=1)))
    runs.write(first, a_record(A, judgement=found, follow_up=FollowUp(kind="review", number=2)))
    runs.store.put(layout.annotation(first.run, 1), Annotation(attempt=str(A), made_at=NOW, repair_note="x").encode())


@pytest.mark.parametrize(
    ("change", "is_kept"),
    [
        ({}, True),
        ({"judges": [a_variant("judge", agent={"name": "command", "command": "false"})]}, False),
        (
            {
                "benchmark": REVIEWED["benchmark"]
                | {"review_rubric": [Criterion(name="a", description="", guidance="")]}
            },
            False,
        ),
    ],
)
def test_a_review_comes_along_unless_its_judge_or_rubric_was_mended(change, is_kept):
    runs = Namespace()
    _reviewed(runs)
    runs.start("a", **REVIEWED)
    history = runs.histories(runs.start("a", **REVIEWED | change))[A]
    assert [(review.follow_up.number, review.origin.work) for review in history.reviews] == [
        (1, f"{A}/1/review/2")
    ] * is_kept
    assert (history.tries[0].reward, [item.repair_note for item in history.annotations]) == (1, ["x"])


def test_a_review_that_is_being_paid_for_is_waited_for():
    runs = Namespace()
    first = runs.run(fields=lambda attempt: {"reward": attempt == A}, **REVIEWED)
    runs.start(busy=[first.run], **REVIEWED)
    assert runs.awaited == {first.run: 1}


@pytest.mark.parametrize(
    ("is_separate", "rest", "ending", "expected"),
    [
        (True, "same", {}, [(NOT_REGRADED, None)]),
        (True, "same", {"outcome": Outcome.AGENT_ERROR, "cause": "OOMKilled"}, [("OOMKilled", None)]),
        (True, "edited", {}, []),
        (False, "same", {}, []),
    ],
)
def test_work_is_kept_without_its_reward_if_only_a_separate_verifier_has_changed(is_separate, rest, ending, expected):
    runs, verifier = Namespace(), Sandbox(image=IMAGE) if is_separate else None
    for digest, without in (("old", "same"), ("new", rest)):
        outline = TaskOutline(digest_without_tests=without, tests_name_answer=False)
        runs.store.put(layout.task_outline(digest), outline.encode())
    runs.run([a_task("a", digest="old", verifier=verifier)], fields=lambda attempt: ending)
    history = runs.histories(runs.start([a_task("a", digest="new", verifier=verifier)]))[A]
    assert [(record.cause, record.reward) for record in history.tries] == expected


def test_the_catalog_begins_with_the_runs_before_it_and_then_needs_no_listing(monkeypatch):
    runs, old = Namespace(), a_plan(created_at=NOW - timedelta(days=1))
    runs.store.put(layout.plan(old.run), old.encode())
    plans = [old, runs.start(reuse={"policy": "Never"})]
    for listing in ("folders", "sizes"):
        monkeypatch.setattr(runs.store, listing, None)
    plans += [runs.run(name=f"run-{number}") for number in range(RECAP_EVERY + 2)]
    runs.take(plans[3])
    assert len(runs.reused(runs.start(name="run-0"))) == 2
    assert [item.run for item in read_catalog(runs.store, old.run.namespace)][:-1] == [plan.run for plan in plans]


@pytest.mark.parametrize(("is_scored", "requests"), [(False, 2), (True, 1)])
def test_an_attempt_costs_few_requests_however_many_variants_are_alike(monkeypatch, is_scored, requests):
    runs, shape, keys = Namespace(), {"variants": list("uvwxyz"), "attempts": 2}, []
    first = runs.run(**shape)
    if is_scored:
        score_run(runs.store, first.run)
    get = runs.store.get
    monkeypatch.setattr(runs.store, "get", lambda key: keys.append(key) or get(key))
    plan = runs.start(**shape)
    assert sum("/attempts/" in key for key in keys) == requests * plan.attempt_count
    assert {attempt: work.attempt for attempt, (_, work) in runs.reused(plan).items()} == {
        a: a for a in plan.attempts()
    }


@pytest.mark.parametrize(
    ("earlier", "key", "ending"),
    [
        ({"outcome": Outcome.VERIFIER_ERROR, "cause": "AmbiguousReward"}, "speed", (None, 0.4)),
        ({"rewards": {"works": 1, "speed": 0.4, "reward": 1}}, "speed", (None, 0.4)),
        ({"rewards": {"speed": 0.4, "json.reward": 1, "reward": 0.4}}, "reward", (None, 1)),
        ({"rewards": {"speed": 0.4, "reward": 1}}, "reward", (None, 1)),
        ({"rewards": {"speed": 0.4, "reward": 1}}, "pace", ("AmbiguousReward", None)),
    ],
)
def test_a_new_reward_key_reads_the_stored_numbers_and_pays_for_nothing(earlier, key, ending):
    runs = Namespace()
    runs.run("a", fields=lambda _: {"rewards": {"works": 1, "speed": 0.4}} | earlier)
    (record,) = runs.histories(runs.start("a", benchmark={"scoring": Scoring(reward_key=key)}))[A].tries
    assert (record.cause, record.reward) == ending


def test_a_reward_that_a_key_chose_is_not_taken_by_a_run_without_one():
    runs = Namespace()
    runs.run("a", benchmark={"scoring": Scoring(reward_key="speed")})
    assert runs.reused(runs.start("a")) == {}


def test_an_attempt_is_looked_for_once_though_its_task_is_in_several_benchmarks(monkeypatch):
    runs, asked = Namespace(), []
    alike = {"benchmarks": [a_benchmark(name, "a") for name in ("one", "two", "three")]}
    first = runs.start().model_copy(update=alike)
    runs.store.put(layout.plan(first.run), first.encode())
    runs.finish(first)
    exists = runs.store.exists
    monkeypatch.setattr(runs.store, "exists", lambda key: asked.append(key) or exists(key))
    later = first.model_copy(update={"run": first.run.model_copy(update={"uid": "later"})})
    runs.take(later)
    assert [ours == work.attempt for ours, (_, work) in runs.reused(later).items()] == [True] * 3
    assert sum("/trial/" in key for key in asked) == 3
