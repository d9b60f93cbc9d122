"""The act of a run that stops early, once it knows the better of two variants."""

from tests.chaos.schedule import Round
from tests.chaos.store_proxy import Harm
from tests.chaos.workload import write_named_task

# They hit attempts that the first look has to wait for.
ROUNDS = [
    Round.of("runner-killed", "operator-killed-after-a-record"),
    Round.of("pod-vanishes-in-upload"),
    Round.of("pod-vanishes-and-its-findings-land-late"),
]
_TASKS = 16
_DURING = "early stopping"
_DECISION = "PUT .*/stops/1.json"


def perform(stage, journal, folder, image):
    for number in range(_TASKS):
        write_named_task(folder / f"task-{number}", image, instruction="[[ $RUN == *-weak ]] || touch /app/done")
    stage.apply_suite(folder)
    stage.provider.held.add("race-strong")
    race = _begin(stage, "race")
    with journal.surviving(stage, "The race"):
        journal.play(stage, ROUNDS, "race-strong", _DURING)
        _spoil_decision(stage, journal)
    stage.provider.release("race-strong")
    stage.wait_until_scored(_TASKS)
    journal.check_leaks(stage)

    records, kept = race.records(), race.json("stops/1.json")["kept"]
    for label, count in kept.items():
        own, starts = [record for record in records if record["variant"] == label], stage.starts(label)
        journal.check_work(begun := {start.task for start in starts}, own, starts)
        if len(begun) != count:
            journal.surprise(f"{label} was to keep {count} attempts, and began {len(begun)}.")
    journal.check_bill(race, records, stage.provider.starts[:], sum(kept.values()))

    calm = _begin(stage, "calm")
    stage.wait_until_scored(_TASKS)
    journal.compare(_DURING, _answer(race), _answer(calm))


def _begin(stage, name):
    return stage.begin(name, [f"{name}-strong", f"{name}-weak"], 2, stopWhen={"question": "Best"})


def _spoil_decision(stage, journal):
    """The latest trap is met first."""
    trap = stage.store_proxy.trap
    with trap(Harm.HOLD_ANSWER, _DECISION) as after:
        with trap(Harm.SWALLOW, _DECISION) as before, trap(Harm.REFUSE, _DECISION) as down:
            stage.provider.release("race-strong")
            journal.note("store-down-at-a-decision", stage.struck(down), _DURING)
            evidence = f"{stage.struck(before)}; {stage.kill_operator()}"
        journal.note("operator-killed-before-a-decision", evidence, _DURING)
        journal.note("operator-killed-after-a-decision", f"{stage.struck(after)}; {stage.kill_operator()}", _DURING)


def _answer(run):
    """How many attempts were under way at the decision is left to chance, and nothing else is."""

    def short(variant):
        return variant.removeprefix(f"{run.name}-")

    stop = run.json("stops/1.json")
    graded = (record for record in run.records() if record["outcome"] == "Graded")
    return {
        "best": short(run.status["answer"]["best"]),
        "after": stop["after"],
        "reasons": {short(finding["variant"]): finding["reason"] for finding in stop["findings"]},
        "rewards": sorted({(short(record["variant"]), record["reward"]) for record in graded}),
    }
