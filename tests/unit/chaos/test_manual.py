"""docs/faults.md names every fault that is injected, and only tests that exist."""

import re

from tests.chaos.conditions import CONDITIONS
from tests.chaos.strikes import STRIKES
from tests.chaos.workload import MISBEHAVIOURS
from tests.support.paths import ROOT

PAGE = (ROOT / "docs/faults.md").read_text()
_TEST = re.compile(r"`([\w/]+\.py)::(\w+)`")


def test_every_fault_is_listed():
    assert [name for name in (*STRIKES, *CONDITIONS, *MISBEHAVIOURS) if f"`{name}`" not in PAGE] == []


def test_each_known_mistake_has_tests_and_they_exist():
    section = PAGE.partition("## Mistakes that other harnesses have made")[2].partition("\n## ")[0]
    rows = [line for line in section.splitlines() if line.startswith("|")][2:]
    assert len(rows) == 13
    assert all(_TEST.search(row) for row in rows)
    missing = [
        f"{file}::{name}"
        for file, name in _TEST.findall(PAGE)
        if f"def {name}(" not in (ROOT / "tests" / file).read_text()
    ]
    assert missing == []
