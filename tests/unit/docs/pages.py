"""The README, the changelog, the guide for contributors and the manual, parsed."""

import functools
from typing import NamedTuple

from markdown_it import MarkdownIt

from tests.support.manual import DOCS

ROOT = DOCS.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md", *sorted(DOCS.glob("*.md"))]


class Block(NamedTuple):
    place: str
    language: str
    text: str


@functools.cache
def tokens_of(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def inline_tokens_of(page):
    return [child for token in tokens_of(page) for child in token.children or ()]


def blocks_of(page):
    code = (token for token in tokens_of(page) if token.type in ("fence", "code_block"))
    return [Block(f"{page.name}:{token.map[0] + 1}", token.info, token.content) for token in code]


def code_spans_of(page):
    return [token.content for token in inline_tokens_of(page) if token.type == "code_inline"]
