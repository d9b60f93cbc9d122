"""The commands, options and make targets that the pages name exist."""

import re
import shlex

import pytest
import typer
from typer.core import TyperGroup

from proctor_cli.main import app
from tests.unit.docs.pages import PAGES, ROOT, blocks_of, code_spans_of

PROCTOR = typer.main.get_command(app)
# To the end of the line, or of its part of a pipeline.
INVOCATION = re.compile(r"(?:^|[$|&;(] *|^ +|\.venv/bin/|kubectl )proctor +([^#|&;\n]*)", re.MULTILINE)
# Docker's, kubectl's and Helm's
FOREIGN_OPTIONS = {"--platform", "--cascade", "--reuse-values", "--reset-then-reuse-values", "--values"}


def options_of(command):
    return {"--help", "-h"} | {name for param in command.params for name in (*param.opts, *param.secondary_opts)}


def with_subcommands(command):
    names = command.list_commands(None) if isinstance(command, TyperGroup) else ()
    return [command, *(each for name in names for each in with_subcommands(command.get_command(None, name)))]


def unknown_in(arguments):
    command, words = PROCTOR, iter(shlex.split(arguments))
    for word in words:
        if re.match(r"--?[a-z]", word):
            name, has_value, _ = word.partition("=")
            if name not in options_of(command):
                yield name
            elif not has_value and any(name in param.opts and not param.is_flag for param in command.params):
                next(words, None)
        elif isinstance(command, TyperGroup):
            command = command.get_command(None, word)
            if command is None:
                yield word
                return


def code_of(page):
    shell = [block.text.replace("\\\n", " ") for block in blocks_of(page) if block.language in ("sh", "console")]
    return "\n".join([*shell, *code_spans_of(page)])


def test_each_proctor_command_exists_with_its_options():
    found = [(page.name, arguments) for page in PAGES for arguments in INVOCATION.findall(code_of(page))]
    assert len(found) > 100
    assert [(page, arguments, word) for page, arguments in found for word in unknown_in(arguments)] == []


def test_an_option_that_is_named_alone_belongs_to_some_command():
    known = FOREIGN_OPTIONS.union(*map(options_of, with_subcommands(PROCTOR)))
    spans = [(page.name, span) for page in PAGES for span in code_spans_of(page) if re.match(r"--?[a-z]", span)]
    assert len(spans) > 30
    assert [(page, span) for page, span in spans if re.split("[ =]", span)[0] not in known] == []


def test_each_make_target_exists():
    rules = re.findall(r"^([a-z0-9 -]+):(?!=)", (ROOT / "Makefile").read_text(), re.MULTILINE)
    targets = set(" ".join(rules).split())
    named = {target for page in PAGES for target in re.findall(r"^make ([a-z0-9-]+)", code_of(page), re.MULTILINE)}
    assert {"demo", "test"} <= named <= targets


@pytest.mark.parametrize(
    ("arguments", "unknown"),
    [
        ("-n evals tasks init x --test 'pytest --quiet' --repo=.", []),
        ("rn ./tasks", ["rn"]),
        ("tasks pull", ["pull"]),
        ("watch x --budget 5", ["--budget"]),
    ],
)
def test_a_wrong_command_is_caught(arguments, unknown):
    assert list(unknown_in(arguments)) == unknown
