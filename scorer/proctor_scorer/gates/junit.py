"""A run as JUnit XML. What the agent earned is a failure, and what says nothing of it is an error."""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from proctor_api.plans.plan import Plan
from proctor_api.resources.gates import CheckResult, Verdict
from proctor_api.results.series import GateReport
from proctor_scorer.attempts import Variant
from proctor_scorer.scoring.scores import Scored
from proctor_scorer.tables.formats import printable

_ENDINGS = {Verdict.REGRESSED: "failure", Verdict.INCONCLUSIVE: "error"}
_TOTALS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_of(plan: Plan, gate: GateReport | None, variants: Sequence[Variant]) -> bytes:
    root = Element("testsuites", name=plan.run.name)
    if gate:
        SubElement(root, "testsuite", name="Gates").extend([*map(_check, gate.checks)])
    for variant in variants:
        SubElement(root, "testsuite", name=variant.name).extend([*_attempts(plan, variant)])
    for group in (root, *root):
        group.attrib |= {total: str(sum(1 for _ in group.iter(tag))) for total, tag in _TOTALS.items()}
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True)) + b"\n"


def _check(check: CheckResult) -> Element:
    case = _case(f"Gates.{check.variant}", check.check)
    if tag := _ENDINGS.get(check.verdict):
        _end(case, tag, check.verdict, check.message)
    else:
        SubElement(case, "system-out").text = printable(check.message)
    return case


def _attempts(plan: Plan, variant: Variant) -> Iterator[Element]:
    scored = Scored(variant)
    for (attempt, verdict), bounds in zip(scored.verdicts, scored.bounds(), strict=True):
        case = _case(variant.name, attempt.name)
        if (seconds := attempt.deciding.seen.timing.task_seconds) is not None:
            case.set("time", f"{seconds:.3f}")
        logs = f"proctor logs {plan.run.namespace}/{plan.run.name} {attempt.address}"
        if not bounds.is_known:
            cause = "ReviewPending" if verdict.score else verdict.cause
            _end(case, "error", cause, f"It has no trustworthy score: {cause}.", logs)
        elif verdict.score < 1:
            _end(case, "failure", verdict.cause, f"It scored {min(verdict.score, 0.999):.3g}: {verdict.cause}.", logs)
        yield case
    for attempt in variant.unfinished:
        case = _case(variant.name, attempt.name)
        SubElement(case, "skipped", message="The run was cancelled or stopped early, so it does not count.")
        yield case


def _case(group: str, name: str) -> Element:
    return Element("testcase", classname=printable(group), name=printable(name))


def _end(case: Element, tag: str, kind: str, message: str, details: str = "") -> None:
    # XML cannot hold most control characters, not even as references.
    SubElement(case, tag, type=printable(kind), message=printable(message)).text = printable(details or message)
