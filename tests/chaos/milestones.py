"""Faults at the moments that come once in a run: its preparation, its plan, its deletion and its scoring."""

from tests.chaos.store_proxy import REQUESTS_PER_CALL, Harm

NAME = "disturbed"
DOOMED = "doomed"
_SCORER_WRITES = f"PUT .*/{NAME}/[^/]+/results.json"


def begin_and_delete(stage, note, label, parallelism):
    """Leaves a second run of the same name under way, and returns the first."""
    proxy = stage.store_proxy
    stage.provider.held.add(DOOMED)
    with proxy.trap(Harm.HOLD_ANSWER, "PUT .*/plan.json") as plan:
        with proxy.trap(Harm.HOLD_ANSWER, "PUT .*/jobs/.*/reply.json") as reply:
            doomed = stage.begin(NAME, [DOOMED], 1)
            note("operator-killed-in-preparation", f"{stage.struck(reply)}; {stage.kill_operator()}")
        note("operator-killed-after-the-plan", f"{stage.struck(plan)}; {stage.kill_operator()}")

    target = stage.next_target(DOOMED)
    target.start.is_interrupted = True
    # The old Pod cannot end before the new run has begun.
    with proxy.trap(Harm.HOLD, f"PUT .*/{doomed.uid}/.*/findings.json") as findings:
        stage.kubectl("delete", "evalrun", NAME)
        note("run-deleted", f"its Pod was stopped; {stage.struck(findings)}")
        again = stage.begin(NAME, [label], parallelism)
        note("run-created-again", f"{again.uid} took the name of {doomed.uid}")
    return doomed


def kill_scorer(stage, note, let_finish):
    with stage.store_proxy.trap(Harm.SWALLOW, _SCORER_WRITES) as trap:
        let_finish()
        evidence = stage.struck(trap)
        (pod,) = stage.running(stage.selector("score"), "score")
        stage.signal(pod, "score")
        stage.until(lambda: stage.reason() == "JobFailed", "the run to tell of the scorer's death")
    note("scorer-killed", evidence)


def spoil_scoring(stage, note, let_finish):
    """The traps are laid from the last to the first, so that no scorer can slip through between two of them."""
    proxy = stage.store_proxy
    with (
        proxy.trap(Harm.HOLD_ANSWER, _SCORER_WRITES) as last,
        proxy.trap(Harm.REFUSE, _SCORER_WRITES, refusals=REQUESTS_PER_CALL) as down,
        proxy.trap(Harm.SLOW, f"GET .*/{NAME}/[^/]+/results.json") as slow,
    ):
        kill_scorer(stage, note, let_finish)
        note("store-slow-in-scoring", stage.struck(slow))
        note("store-down-in-scoring", stage.struck(down))
        note("operator-killed-in-scoring", f"{stage.struck(last)}; {stage.kill_operator()}")
