"""docs/troubleshooting.md has a row for each reason that the source can give, and for no other."""

import ast
import functools
import re

from proctor_api.evidence import metering
from proctor_api.ledger import failures, imposed_limits, rewards
from proctor_api.ledger.records import Outcome
from proctor_api.resources.gates import DeliveryState, Verdict
from proctor_api.resources.kinds import SUITE, VARIANT
from proctor_operator.pods import faults
from tests.unit.docs.pages import DOCS, ROOT

# What takes a reason, and as which argument. A run that is stalled by a try shows that try's cause.
REASON_TAKERS = {"State": 1, "Aspect": 2, "StalledError": 0, "WaitingError": 0, "JobDriver": 2, "emit": 0}
CAUSE_TAKERS = {"fault": 1, "_disrupted": 0, "_broken": 0, "CannotFollowUpError": 0}

# All that each expression can come to. One that is not here fails the test, so that no reason slips past.
COMPUTED = {
    "f'Invalid{question.command.title()}'": ["InvalidSuite", "InvalidVariant"],
    "f'{kind.name}NotFound'": [f"{kind.name}NotFound" for kind in (SUITE, VARIANT)],
    "f'Gate{gate.verdict}'": [f"Gate{verdict}" for verdict in Verdict],
    "f'Webhook{self._last.state}'": [f"Webhook{state}" for state in (DeliveryState.RETRYING, DeliveryState.GIVEN_UP)],
    "record.outcome": [outcome for outcome in Outcome if outcome != Outcome.GRADED],
    "ending.cause or 'Misconfigured'": ["Misconfigured"],
    **dict.fromkeys(("verdict.value", "gate.verdict.value", "last.verdict"), tuple(Verdict)),
    "AMBIGUOUS_REWARD": [rewards.AMBIGUOUS_REWARD],
    "TESTS_NOT_RUN": [failures.TESTS_NOT_RUN],
    # The causes of configuration errors
    "BUDGET_EXHAUSTED": ["BudgetExhausted"],
    "EVICTED_AT_START": [faults.EVICTED_AT_START],
    "IMAGE_MISSING": [faults.IMAGE_MISSING],
    "LIMIT_IMPOSED": [imposed_limits.LIMIT_IMPOSED],
    "PULL_RATE_LIMITED": [faults.PULL_RATE_LIMITED],
    "RUNNER_LATE": [faults.RUNNER_LATE],
    "UNSCHEDULABLE": [faults.UNSCHEDULABLE],
    "WRONG_ARCHITECTURE": [failures.WRONG_ARCHITECTURE],
    "wait.reason": faults._BAD_SETUP,
    "verdict.cause": [*metering.REMEDIES, metering.Failure.CONTEXT_OVERFLOW, metering.Failure.CONTENT_REFUSED],
    # These pass on a reason that was given elsewhere.
    **dict.fromkeys(("state.reason", "ready.reason", "ending.reason", "item['reason']", "stall['reason']"), ()),
    **dict.fromkeys(("self._activity", "*self._failure", "reason", "cause"), ()),
}
# The webhook's Job waits under this reason, which goes into status.webhook and no condition.
NEVER_SHOWN = {"Sending"}


@functools.cache
def nodes_in(file):
    return list(ast.walk(ast.parse(file.read_text())))


def nodes_of(*packages, but=()):
    files = [file for package in packages for file in (ROOT / package).rglob("*.py") if not str(file).endswith(but)]
    return [node for file in files for node in nodes_in(file)]


def words_in(nodes):
    texts = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    return {text for text in texts if re.fullmatch(r"([A-Z][a-z]+)+", text)}


def name_of(node):
    return getattr(node, "attr", None) or getattr(node, "id", None)


def names_set_by(node):
    if isinstance(node, ast.Assign):
        return [name_of(part) for part in ast.walk(node.targets[0])]
    return [node.arg] if isinstance(node, ast.keyword) else []


def given(nodes, takers, variable):
    """The arguments of those that take it, and the values of keywords and variables of its name."""
    for node in nodes:
        if isinstance(node, ast.Call) and name_of(node.func) in takers:
            yield from node.args[takers[name_of(node.func)] :][:1]
        elif variable in names_set_by(node):
            yield node.value


def stalling_causes():
    for node in nodes_of("operator", "runner"):
        arguments = {keyword.arg: keyword.value for keyword in getattr(node, "keywords", ())}
        if name_of(arguments.get("kind")) == "MISCONFIGURED":
            yield arguments["cause"]


def reasons():
    """Not those that the operator reads from Pods and statuses, or puts into metrics."""
    nodes = nodes_of("operator", but=("pods/view.py", "schedules/runs.py", "watching/status_metrics.py"))
    found = set()
    for node in (*given(nodes, REASON_TAKERS, "reason"), *stalling_causes()):
        found.update([node.value] if isinstance(node, ast.Constant) else COMPUTED[ast.unparse(node)])
    return found - NEVER_SHOWN


def explained():
    first_cells = re.findall(r"^\| (`.*?) \|", (DOCS / "troubleshooting.md").read_text(), re.MULTILINE)
    return set(re.findall(r"`(\w+)`", " ".join(first_cells)))


def test_every_reason_of_a_condition_or_an_event_has_a_row():
    found = reasons()
    assert {"NothingRan", "Scoring", "TickMissed", "StoreUnreachable", "WrongKey", "NotPublishable"} < found
    assert found - explained() == set()


def test_every_cause_that_is_spelled_out_where_a_try_ends_has_a_row():
    found = words_in(
        part for node in given(nodes_of("operator", "runner"), CAUSE_TAKERS, "cause") for part in ast.walk(node)
    )
    assert {"WallUnavailable", "VerifierTimedOut", "NoTrajectory", "RunnerDied"} < found
    assert found - explained() == set()


def test_no_row_is_left_from_a_reason_that_is_gone():
    words = words_in(nodes_of("operator", "runner") + nodes_of("api", "scorer"))
    assert explained() - words - reasons() == set()
