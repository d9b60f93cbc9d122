"""The manual's examples, for tests that run them."""

import re

from tests.support.paths import ROOT

DOCS = ROOT / "docs"


def code_blocks(page, language):
    blocks = re.findall(rf"^```{language}\n(.*?)^```$", (DOCS / page).read_text(), re.MULTILINE | re.DOTALL)
    assert blocks, f"{page} has no {language} example"
    return blocks
