"""Runs to report on, and ways to read a page as a browser would."""

import json
from html.parser import HTMLParser

from proctor_api.ledger import layout
from proctor_api.ledger.annotations import Annotation
from proctor_api.ledger.follow_ups import Repair
from proctor_api.ledger.records import FollowUp, Judgement, Outcome, Timing, Usage
from proctor_api.plans.plan import AttemptId
from proctor_api.resources.suite import Review
from proctor_scorer.report import addresses
from proctor_scorer.report.pages import Report
from proctor_scorer.scoring.leaderboard import score
from proctor_scorer.sources.runs.variants import read_run
from tests.support.builders import NOW, RUN, a_benchmark, a_plan, a_record
from tests.unit.scorer.samples import stored


class Html(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self._texts = [], []
        self.feed(page.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.lasttag not in ("style", "script"):
            self._texts.append(data)

    @property
    def text(self):
        return " ".join(" ".join(self._texts).split())

    @property
    def links(self):
        return [attributes["href"] for tag, attributes in self.tags if tag == "a"]


def report_of(variants, history=None):
    return Report(variants, score(variants), history)


def pages_of(report):
    rest = {page.path: page.make() for page in (*report.summary_pages(), *report.attempt_pages())}
    return {addresses.FIRST_PAGE: report.first_page(), **rest}


def a_trajectory(message="Done.", command="ls", output="README"):
    call = {"tool_call_id": "1", "function_name": "bash", "arguments": {"command": command}}
    observation = {"results": [{"source_call_id": "1", "content": output}]}
    acted = {"source": "agent", "message": message, "tool_calls": [call], "observation": observation}
    return {"steps": [{"source": "user", "message": "Mend it."}, acted]}


def put_trial(store, record, files):
    for name, content in files.items():
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        store.put(f"{layout.trial_folder(RUN, record.work_id)}/{name}", data)


def one_attempt(files):
    """The text of the page of an attempt whose trial has these files."""
    plan = a_plan()
    record = a_record(next(plan.attempts()))
    store = stored(plan, [record])
    put_trial(store, record, files)
    return Html(next(report_of(read_run(store, plan)).attempt_pages()).make()).text


def measured(cost):
    usage = Usage(cost_usd=cost, input_tokens=900, cache_read_tokens=4000, output_tokens=100)
    return {"usage": usage, "usage_source": "Gateway", "timing": Timing(agent_seconds=60, task_seconds=75)}


def an_eventful_run():
    """Its store and plan. Each task of the variant `agent` is named after what befell it."""
    tasks = ("cleared", "flagged", "overruled", "pending", "regraded", "retried")
    plan = a_plan([a_benchmark(tasks=tasks, review=Review(agent_variant="judge"))], variants=("agent", "idle"))
    at = {task: AttemptId("agent", "bench", task, 1) for task in tasks}

    def review(task, ruling):
        judgement = Judgement(
            ruling=ruling, explanation=f"Why {task} was {ruling}.", rubric_digest="r", judge="judge", judge_digest="j"
        )
        return a_record(at[task], follow_up=FollowUp(kind="review", number=1), judgement=judgement)

    regrade = a_record(at["regraded"], follow_up=FollowUp(kind="regrade", number=1), reward=0)
    records = [
        *(a_record(at[task], has_trajectory=True, **measured(2)) for task in tasks[:4]),
        *(review("cleared", "Cleared"), review("flagged", "Flagged"), review("overruled", "Flagged")),
        *(a_record(at["regraded"], outcome=Outcome.VERIFIER_ERROR, cause="VerifierCrashed"), regrade),
        a_record(at["retried"], outcome=Outcome.INFRASTRUCTURE_ERROR, cause="Evicted", message="The node ran dry."),
        a_record(at["retried"], try_=2, reward=0),
        *(a_record(attempt, reward=0) for attempt in plan.attempts() if attempt.variant == "idle"),
    ]
    store = stored(plan, [])
    for record in records:
        store.put(layout.record(RUN, record.work_id), record.encode())
    put_trial(store, records[1], {"agent/trajectory.json": a_trajectory(), "repository.diff": b"@@ -1 +1 @@\n-a\n+b\n"})
    put_trial(store, regrade, {"verifier/test-stdout.txt": b"2 failed the second time"})
    repair = Repair(name="again", action="Regrade", begun_at=NOW, after={str(at["regraded"]): 0})
    store.put(layout.repair(RUN, 1), repair.encode())
    said = Annotation(attempt=str(at["overruled"]), made_at=NOW, ruling="Cleared", reason="It read the manual.")
    store.put(layout.annotation(RUN, 1), said.encode())
    return store, plan
