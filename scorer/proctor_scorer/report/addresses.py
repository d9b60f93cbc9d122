"""The pages' file names. Any name gives a short, safe one of its own, also where letter case is ignored."""

import re
from urllib.parse import urlencode

from proctor_api.base import digest_of
from proctor_scorer.report.texts import visible

FIRST_PAGE = "index.html"
PAIR_PAGE = "compare.html"
LISTING = "attempts.js"
# All that a report may hold.
PAGE = re.compile(r"(index|compare)\.html|attempts\.js|tasks-\d+\.html|(attempts|variants)/[0-9a-f]{16}\.html")


def grid_page(number: int) -> str:
    return FIRST_PAGE if number == 1 else f"tasks-{number}.html"


def variant_page(variant: str) -> str:
    return f"variants/{digest_of(variant)[:16]}.html"


def attempt_page(variant: str, benchmark: str, task: str, position: int) -> str:
    """By position, since the trials of two Harbor jobs may have one name."""
    return f"attempts/{digest_of([variant, benchmark, task, position])[:16]}.html"


def query(**view: str) -> str:
    """A view, as the pages' scripts read it."""
    return "?" + urlencode({name: visible(value) for name, value in view.items() if value})
