"""docs/faults.md names a test for each known mistake."""

from tests.support.manual import DOCS


def test_each_known_mistake_has_a_test():
    page = (DOCS / "faults.md").read_text()
    section = page.partition("## Mistakes that other harnesses have made")[2].partition("\n## ")[0]
    rows = [line for line in section.splitlines() if line.startswith("|")][2:]
    assert len(rows) == 13
    assert all(".py::test_" in row for row in rows)
