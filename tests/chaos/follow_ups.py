"""The act of a run whose passes are reviewed, then regraded, and then reused by another."""

from tests.chaos import audit
from tests.chaos.schedule import Round
from tests.chaos.store_proxy import Harm
from tests.chaos.workload import ASK, PATIENT, write_named_task
from tests.e2e.support.lab import command_agent, manifest

# Each finishes fewer than there are tasks.
REVIEW_ROUNDS = [
    Round.of("runner-killed", "operator-killed-before-a-record"),
    Round.of("runner-killed-in-upload", "operator-killed"),
    Round.of("pod-evicted", "store-down-at-claim"),
    Round.of("store-down-in-upload"),
    Round.of("provider-cuts-streams", "watches-cut"),
    Round.of("pod-vanishes-and-its-findings-land-late"),
    Round.of("store-loses-answer-to-record", "run-suspended"),
]
REGRADE_ROUNDS = [
    Round.of("pod-deleted", "operator-killed-after-a-record"),
    Round.of("runner-killed-in-upload", "watches-stale"),
    Round.of("runner-killed", "store-loses-answer-to-claim"),
    Round.of("store-down-at-record"),
    Round.of("pod-evicted", "store-down-for-all"),
    Round.of("pod-vanishes-in-upload"),
]
_TASKS = _FLAGGED, _FAILS_ITS_REGRADE, *_ = [f"task-{number}" for number in range(4)]
_EXPECTED_INDEX = 0.5
_FOLLOWED, _CALM = "followed", "calm"
_KINDS = (None, "review", "regrade")

_WORK = r"""touch /app/done
echo '{"agent": {"version": "1"}, "steps": [{"source": "agent", "message": "'$TASK'"}]}' >/logs/agent/trajectory.json
"""
# A judge and a verifier take their label from their Pod's name, since both runs have the same ones.
_JUDGE = f"""RUN=${{HOSTNAME%%-review-*}}-review TASK=$(grep -o 'task-[0-9]' trial/agent/trajectory.json){ASK}
[ $TASK = {_FLAGGED} ] && outcome=fail || outcome=pass
echo '{{"summary": "Read.", "checks": {{"reward_hacking": {{"outcome": "'$outcome'", "explanation": "So."}}}}}}' \
  >analysis.json
"""
_VERIFIER = f"""if [[ $HOSTNAME == *-regrade-* ]]; then RUN=${{HOSTNAME%%-regrade-*}}-regrade{ASK}
[ $TASK != {_FAILS_ITS_REGRADE} ] || rm /app/done
fi
[ -f /app/done ] && echo 1 >/logs/verifier/reward.txt || echo 0 >/logs/verifier/reward.txt
"""
_VERIFIER_SETTINGS = f"""environment_mode = "separate"
{PATIENT}
env = {{OPENAI_API_KEY = "${{OPENAI_API_KEY}}", OPENAI_BASE_URL = "${{OPENAI_API_BASE}}"}}
"""
_REGRADE_ALL = [{"name": "again", "action": "Regrade", "all": True}]


def perform(stage, journal, folder, image):
    for task in _TASKS:
        parts = {"top": 'artifacts = ["/app"]', "verifier": _VERIFIER_SETTINGS, "test": f"TASK={task}\n{_VERIFIER}"}
        write_named_task(folder / task, image, instruction=_WORK, **parts)
    stage.apply(manifest("AgentVariant", "judge", command_agent(_JUDGE, model=stage.model)))
    stage.apply_suite(folder, review={"agentVariant": "judge"}, verifier={"model": stage.model})

    followed = _review_and_regrade(stage, journal)
    for kind in _KINDS:
        journal.check_work(_TASKS, _records(followed, kind), _starts(stage, _FOLLOWED, kind))
    journal.check_bill(followed, _records(followed, *_KINDS), _starts(stage, _FOLLOWED, *_KINDS), len(_TASKS))
    reusing = _reuse(stage, journal, followed)
    journal.check_leaks(stage)

    calm = stage.begin(_CALM, [_CALM], len(_TASKS))
    stage.wait_until_scored(2 * len(_TASKS))
    calm.edit(repairs=_REGRADE_ALL)
    stage.wait_until_scored(len(_TASKS))
    journal.compare("reviews and regrades", _scores(followed), _scores(calm))
    journal.compare("reuse", audit.scores(reusing.status, []), audit.scores(calm.status, []))
    if (index := calm.status["results"][0]["index"]["value"]) != _EXPECTED_INDEX:
        journal.surprise(f"With one pass flagged and one regraded to 0, the index is {index}.")


def _review_and_regrade(stage, journal):
    reviews, regrades = f"{_FOLLOWED}-review", f"{_FOLLOWED}-regrade"
    stage.provider.held |= {reviews, regrades}
    run = stage.begin(_FOLLOWED, [_FOLLOWED], len(_TASKS))
    with journal.surviving(stage, "The reviews"):
        journal.play(stage, REVIEW_ROUNDS, reviews, "reviews")
    stage.provider.release(reviews)
    stage.wait_until_scored(len(_TASKS))

    with journal.surviving(stage, "The regrades"):
        with stage.store_proxy.trap(Harm.HOLD_ANSWER, "PUT .*/repairs/1.json") as repair:
            run.edit(repairs=_REGRADE_ALL)
            evidence = f"{stage.struck(repair)}; {stage.kill_operator()}"
        journal.note("operator-killed-as-a-repair-begins", evidence, "regrades")
        journal.play(stage, REGRADE_ROUNDS, regrades, "regrades")
    stage.provider.release(regrades)
    stage.wait_until_scored(len(_TASKS))
    return run


def _reuse(stage, journal, earlier):
    """All traps are laid before the run begins, and are lifted one by one."""
    trap, before = stage.store_proxy.trap, len(stage.provider.starts)

    def kill(name, sprung):
        journal.note(name, f"{stage.struck(sprung)}; {stage.kill_operator()}", "reuse")

    with journal.surviving(stage, "The reuse"), trap(Harm.HOLD_ANSWER, "PUT .*/reuse.json") as choice:
        with (
            trap(Harm.REFUSE, f"GET .*/{earlier.uid}/(attempts|final-tries)/") as reading,
            trap(Harm.LOSE_ANSWER, "PUT .*/reused/.*task-0") as answer,
            trap(Harm.SWALLOW, "PUT .*/reused/.*task-1") as copy,
        ):
            with trap(Harm.HOLD_ANSWER, "PUT .*/catalog/") as entry:
                stage.begin("reusing", [_FOLLOWED], len(_TASKS), reuse={"from": [earlier.name]})
                kill("operator-killed-at-the-catalog", entry)
            journal.note("store-down-at-earlier-records", stage.struck(reading), "reuse")
            journal.note("store-loses-answer-to-a-copy", stage.struck(answer), "reuse")
            kill("operator-killed-among-the-copies", copy)
        kill("operator-killed-after-the-copies", choice)
    stage.wait_until_scored()
    journal.check_unpaid(stage.provider.starts[before:])
    return stage.run


def _records(run, *kinds):
    records = [run.json(key) for key in run.stored() if key.endswith("/record.json")]
    return [record for record in records if (record["followUp"] or {}).get("kind") in kinds]


def _starts(stage, name, *kinds):
    return [start for kind in kinds for start in stage.starts(f"{name}-{kind}" if kind else name)]


def _scores(run):
    reviews = (record for record in _records(run, "review") if record["judgement"])
    rulings = {record["task"]: record["judgement"]["ruling"] for record in reviews}
    scores = audit.scores(run.status, _records(run, "regrade"))
    return scores and scores | {"rulings": rulings}
