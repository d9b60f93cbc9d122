"""Small repositories with a history to mine."""

import os
from unittest import mock

from tests.support.sources import git, write

SHOP = "def shipping(total):\n    return 0 if total > 5000 else 490\n"
TESTS = "import unittest\nimport shop\n\nclass Shop(unittest.TestCase):\n"
VOUCHERS = """\
Add vouchers. A voucher is taken off the total, which never falls below zero, however large the voucher is.

    return max(total - voucher, 0)

Fixes #7
Signed-off-by: Test <test@example.test>
"""


def _dated(month):
    return mock.patch.dict(
        os.environ, dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"2025-{month:02}-01T12:00Z")
    )


def record(folder, files, message, month=1):
    git(write(folder, files), "init")
    git(folder, "add", "--all")
    with _dated(month):
        git(folder, "commit", f"--message={message}")
    return git(folder, "rev-parse", "HEAD")


def make_shop(folder):
    """A fix, a commit whose test passes without it, and a merged branch of two commits."""

    def with_test(name, condition):
        return {
            "test_shop.py": (folder / "test_shop.py").read_text() + f"    def test_{name}(self): assert {condition}\n"
        }

    first = TESTS + "    def test_small(self): assert shop.shipping(1) == 490\n"
    record(folder, {"shop.py": SHOP, "test_shop.py": first, "README.md": "A shop."}, "Begin")
    fixed = SHOP.replace(">", ">=")
    record(folder, {"shop.py": fixed} | with_test("free", "shop.shipping(5000) == 0"), "Ship for free from $50", 2)
    record(folder, {"shop.py": f"# Cents\n{fixed}"} | with_test("large", "shop.shipping(9000) == 0"), "Tidy up", 3)
    git(folder, "switch", "--create", "vouchers")
    code = f"# Cents\n{fixed}def discounted(total, voucher):\n    return max(total - voucher, 0)\n"
    record(folder, {"shop.py": code, "pytest.ini": "[pytest]\n"}, VOUCHERS, 3)
    record(folder, with_test("voucher", "shop.discounted(3, 5) == 0"), "Test it", 3)
    git(folder, "switch", "main")
    with _dated(4):
        git(folder, "merge", "--no-ff", "--message=Merge pull request #8 from shop/vouchers", "vouchers")
    return folder
