"""What the pages point to exists."""

import functools
import re
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import pytest

from tests.unit.docs.pages import PAGES, ROOT, blocks_of, code_spans_of, inline_tokens_of, tokens_of

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
# `tests/` alone is also a folder of every task.
OUR_PATH = re.compile(
    r"(?<![\w/.-])(?:examples|charts|scripts|\w+/proctor_\w+|tests/(?:unit|e2e|acceptance|bench|chaos))/[\w./-]*[\w/]"
)


@functools.cache
def anchors_of(page):
    """As GitHub makes them."""
    anchors = []
    for opening, inline in pairwise(tokens_of(page)):
        if opening.type == "heading_open":
            slug = re.sub(r"[^\w -]", "", "".join(child.content for child in inline.children)).lower().replace(" ", "-")
            anchors.append(slug)
    return {f"{slug}-{count}" if (count := anchors[:at].count(slug)) else slug for at, slug in enumerate(anchors)}


def links_of(page):
    """The relative ones, as a file and an anchor."""
    addresses = (token.attrs.get("href") or token.attrs.get("src") for token in inline_tokens_of(page))
    relative = (parts for parts in map(urlsplit, filter(None, addresses)) if not parts.scheme)
    return [((page.parent / unquote(link.path)).resolve() if link.path else page, link.fragment) for link in relative]


@each_page
def test_links_lead_to_files_and_headings(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links_of(page)
        if not file.exists() or (anchor and anchor not in anchors_of(file))
    ]
    assert broken == []


@each_page
def test_the_paths_that_it_names_exist(page):
    code = [*code_spans_of(page), *(block.text for block in blocks_of(page))]
    assert [path for path in OUR_PATH.findall("\n".join(code)) if not (ROOT / path).exists()] == []


@each_page
def test_no_placeholder_is_left(page):
    paragraphs = [token.content for token in tokens_of(page) if token.type == "inline"]
    assert [text for text in paragraphs if re.fullmatch(r"[A-Z_]{4,}", text)] == []


def test_the_tests_that_the_pages_name_exist():
    named = [span.split("::") for page in PAGES for span in code_spans_of(page) if ".py::" in span]
    assert len(named) > 30
    assert [name for file, name in named if f"def {name}(" not in (ROOT / "tests" / file).read_text()] == []


def test_the_manual_can_be_read_in_an_evening():
    prose = [page for page in PAGES if page.name not in ("CHANGELOG.md", "fields.md")]
    assert sum(len(page.read_text().split()) for page in prose) <= 30_000


def test_the_readme_leads_to_every_page():
    readme, *manual = PAGES
    assert set(manual) - {file for file, _ in links_of(readme)} == set()


def test_anchors_are_made_as_on_github(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# What `NET_ADMIN` needs (ours)\n## The task's digest\n## Limits\n## Limits\n```\n# no\n```\n")
    assert anchors_of(page) == {"what-net_admin-needs-ours", "the-tasks-digest", "limits", "limits-1"}
