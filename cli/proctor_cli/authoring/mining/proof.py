"""What repeated runs of the tests, without and with the solution, show of a candidate."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

_KILLED = 137
# pytest names a doctest by its object's dotted path. It lies in the source, where an agent may rightly word it anew.
_DOCTEST = r"\w+(\.\w+)+"
# Plug-ins report these as tests, and a solution in another style is still a solution.
_STYLE_CHECK = r"(?i:ruff|format|mypy(-status)?|black|flake-?8|pycodestyle|pydocstyle|pylint|isort)"
_NOT_OF_BEHAVIOUR = re.compile(rf"[^:]*::({_DOCTEST}|{_STYLE_CHECK})")


@dataclass(frozen=True)
class Proof:
    flaw: str | None = None  # why the candidate makes no sound task
    fail_to_pass: list[str] = field(default_factory=list)
    pass_to_pass: list[str] = field(default_factory=list)
    flaky: list[str] = field(default_factory=list)
    seconds: int = 0  # of the slowest run with the solution


def read_proof(table: str, runners: list[str]) -> Proof:
    """A line of proof.tsv has a run, such as before-1, and `ended` with a code and seconds, or a status and a test."""
    passed: dict[str, set[str]] = defaultdict(set)
    endings: dict[str, list[int]] = {}
    reported: dict[str, set[str]] = defaultdict(set)
    for run, status, rest in (line.split("\t", 2) for line in table.split("\n") if line.count("\t") >= 2):
        if status == "ended":
            endings[run] = [int(number) for number in rest.split()]
            continue
        reported[run].add(rest)
        if status == "passed" and not ("pytest" in runners and _NOT_OF_BEHAVIOUR.fullmatch(rest)):
            passed[run].add(rest)
    before, after = ([passed[run] for run in endings if run.startswith(stage)] for stage in ("before", "after"))
    code = endings["after-1"][0]
    if code == _KILLED:
        return Proof("with the solution, the tests ran out of time or memory")
    if not passed["after-1"]:
        seen = "no test passes" if "after-1" in reported else f"the test command exits with {code} and no report"
        return Proof(f"with the solution, {seen}")
    always = set.intersection(*after)
    # No later attempt could pass a test under today's name. If no name took its place, that run was only cut short.
    if reported["another-day"] - reported["after-1"]:
        always &= reported["another-day"]
    fail_to_pass, pass_to_pass = always - set.union(*before), always.intersection(*before)
    flaky = (set.union(*after) - always) | (always - fail_to_pass - pass_to_pass)
    if not fail_to_pass:
        is_flaky = passed["after-1"] - passed["before-1"]
        return Proof(
            "the tests that the solution makes pass are flaky" if is_flaky else "the solution makes no test pass"
        )
    return Proof(
        None,
        sorted(fail_to_pass),
        sorted(pass_to_pass),
        sorted(flaky),
        max(seconds for run, (_, seconds) in endings.items() if run.startswith("after")),
    )
