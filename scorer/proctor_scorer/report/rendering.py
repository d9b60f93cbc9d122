"""Fills the templates. Every page holds its own style and script, and may load only files of the report."""

import base64
import hashlib
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from proctor_api import wording
from proctor_api.base import digest_of
from proctor_api.errors import shorten
from proctor_scorer.report import addresses, grid, method, texts
from proctor_scorer.report.drawing import charts, tokens, trend
from proctor_scorer.tables.formats import Table

_PACKAGE = Path(__file__).parent
_TEMPLATES = _PACKAGE / "templates"
_NAME_LIMIT = 200
_ROW_LIMIT = 300


def render(template: str, **values: object) -> bytes:
    return _environment().get_template(template).render(values).encode(errors="replace")


@cache
def renderer_digest() -> str:
    """Changes with the code and the templates, which may make another page of the same evidence."""
    paths = [*_PACKAGE.parent.rglob("*.py"), *_TEMPLATES.iterdir()]
    return digest_of([path.read_text(encoding="utf-8") for path in sorted(paths)])


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        finalize=lambda value: texts.visible(value) if type(value) is str else value,
    )
    environment.filters |= {
        "counted": wording.counted,
        "diff_lines": texts.diff_lines,
        "dollars": wording.dollars,
        "excerpt": texts.excerpt,
        "moment": method.moment,
        "name": lambda name: shorten(name, _NAME_LIMIT),
        "number": "{:,.0f}".format,
        "percent": wording.percent,
        "some_of": wording.some_of,
    }
    environment.tests["table"] = lambda section: isinstance(section, Table)
    modules = (addresses, charts, grid, tokens, trend)
    environment.globals |= {module.__name__.rpartition(".")[2]: module for module in modules}
    environment.globals |= {
        "overview_style": _inlined("page.css", "overview.css"),
        "attempt_style": _inlined("page.css", "attempt.css"),
        "row_limit": _ROW_LIMIT,
        "zip": zip,
        "overview_script": _inlined("view.js", "listing.js", "leaderboard.js", "grid.js"),
        "attempt_script": _inlined("view.js", "listing.js", "transcript.js"),
        "pair_script": _inlined("view.js", "listing.js", "pair.js"),
    }
    return environment


def _inlined(*names: str) -> dict[str, Markup]:
    """The files' text, and the hash by which the page's policy allows it."""
    text = "".join((_TEMPLATES / name).read_text(encoding="utf-8") for name in names)
    digest = base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
    return {"text": Markup(text), "hash": Markup(f"'sha256-{digest}'")}
