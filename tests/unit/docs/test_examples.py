"""All YAML in the README, the manual and examples/ is valid."""

import json
import re
import string
from collections import Counter

import pytest
import yaml

from proctor_api.reading.documents import documents_in
from proctor_api.resources.kinds import KINDS
from tests.unit.docs.examples import BENCHMARK, PLACES, check
from tests.unit.docs.pages import PAGES, ROOT, blocks_of

OTHER_LANGUAGES = {"", "text", "console", "sh", "json", "dockerfile", "python", "toml"}
HEREDOC = re.compile(r"^([^\n]*)<<-?'?(\w+)'?\n(.*?)^\2$", re.MULTILINE | re.DOTALL)
ELIDED_SOURCE = "source: {…}"


def yaml_in(page):
    """Its yaml blocks, and all here-documents of its commands but Dockerfiles."""
    variables = dict(re.findall(r"^([A-Z_]+)=(\S*)", page.read_text(), re.MULTILINE))
    for block in blocks_of(page):
        if block.language == "yaml":
            yield block.place, block.text.replace(ELIDED_SOURCE, f"source: {json.dumps(BENCHMARK['source'])}")
        for command, _, text in HEREDOC.findall(block.text):
            if "Dockerfile" not in command:
                yield block.place, string.Template(text).safe_substitute(variables)


def example_files():
    """Not those that are part of a task, which are Harbor's."""
    tasks = {file.parent for file in (ROOT / "examples").rglob("task.toml")}
    files = [file for file in (ROOT / "examples").rglob("*.y*ml") if tasks.isdisjoint(file.parents)]
    return [(str(file.relative_to(ROOT)), file.read_text()) for file in sorted(files)]


def checked(texts):
    results = [(place, *check(item)) for place, text in texts for item in documents_in(text, str(place))]
    assert {place for place, *_ in results} == {place for place, _ in texts}
    assert [f"{place}: {problem}" for place, _, problems in results for problem in problems] == []
    return Counter(what for _, what, _ in results)


def test_the_yaml_of_every_page_is_valid():
    texts = [text for page in PAGES for text in yaml_in(page)]
    counts = checked(texts)
    # Counted in another way than they were found, so that a block which the parser misses is noticed.
    assert len(texts) >= sum(len(re.findall(r"```ya?ml", page.read_text(), re.IGNORECASE)) for page in PAGES) > 25
    assert counts.keys() >= {kind.name for kind in KINDS} | {place.name for place in PLACES} - {"EvalSchedule spec"}
    assert counts["foreign"] == 2


def test_every_example_file_is_valid():
    counts = checked(example_files())
    assert counts.keys() == {kind.name for kind in KINDS} | {"chart values", "foreign"}


def test_no_yaml_hides_under_another_language():
    others = [block for page in PAGES for block in blocks_of(page) if block.language != "yaml"]
    assert [block.place for block in others if block.language not in OTHER_LANGUAGES] == []
    keys = "|".join({"apiVersion", "spec"}.union(*(place.keys for place in PLACES)))
    looks_like_yaml = re.compile(rf"^\s*({keys}):(\s|$)", re.MULTILINE)
    assert [block.place for block in others if looks_like_yaml.search(HEREDOC.sub("", block.text))] == []


def test_every_json_block_parses():
    blocks = [block for page in PAGES for block in blocks_of(page) if block.language == "json"]
    assert blocks
    assert all(json.loads(block.text) for block in blocks)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("paralelism: 4", "no one place"),
        ("{parallelism: 4, watchNamespaces: [a]}", "no one place"),
        ("spec: {watchNamespaces: [a]}", "no one place"),
        ("- a list", "no mapping"),
        ("spec: {budget: {dollars: 5}}", "spec.budget.dollars"),
        ("fit: {requestMultiplier: 2}", "must not exceed"),
        ("review: {judge: a}", "review.judge"),
        ("store: {bukket: a}", "bukket"),
        ("prices: [{model: a, input: 1}]", "output"),
        ("{apiVersion: apps/v1, kind: Deployment}", "no known kind"),
        ("{apiVersion: evals.proctor.dev/v1, kind: EvalRun, metadata: {name: a}}", "apiVersion"),
    ],
)
def test_a_wrong_example_is_caught(text, problem):
    assert problem in " ".join(check(yaml.safe_load(text))[1])
