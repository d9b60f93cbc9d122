"""The generator of docs/fields.md."""

import re
from typing import get_args

import pytest
from pydantic import BaseModel

from proctor_api.resources.crds import schema_of
from proctor_api.resources.kinds import KINDS
from scripts import field_reference


@pytest.fixture(scope="module")
def page():
    return field_reference.page()


def schemas_in(schema):
    yield schema
    for inner in (*schema.get("properties", {}).values(), *([schema["items"]] if "items" in schema else [])):
        yield from schemas_in(inner)


def test_every_field_is_described_and_every_rule_is_quoted(page):
    text = page.replace("\\", "")
    models = [model for kind in KINDS for model in (kind.spec, kind.status)]
    schemas = [schema for model in models for schema in schemas_in(schema_of(model))]
    fields = [item for schema in schemas for item in schema.get("properties", {}).items()]
    messages = [rule["message"] for schema in schemas for rule in schema.get("x-kubernetes-validations", ())]
    assert messages
    assert [
        name for name, field in fields if f"{name}` |" not in text or field.get("description", "\0") not in text
    ] == []
    assert [message for message in messages if message not in text] == []


def fields_in(annotation):
    """From the models, because in a schema a class's docstring stands in for a field's missing description."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for field in annotation.model_fields.values():
            yield annotation.__name__, field
            yield from fields_in(field.annotation)
    for inner in get_args(annotation):
        yield from fields_in(inner)


@pytest.mark.parametrize("document", field_reference.FORMATS, ids=lambda document: document.title)
def test_every_field_of_a_document_is_described(page, document):
    text, fields = page.replace("\\", ""), list(fields_in(document.model))
    assert fields
    assert {f"{model}.{field.alias}" for model, field in fields if (field.description or "\0") not in text} == set()


def test_the_documents_follow_the_resources(page):
    documents = ["results.json", "Comparisons", "same-task.json", "record.json", "gateway.jsonl", "gate.json"]
    assert re.findall("^## (.*)", page, re.MULTILINE) == [*sorted(kind.name for kind in KINDS), *documents]


@pytest.mark.parametrize(
    "row",
    [
        "| `maxTries` | integer | `3` | 1 to 20 |",
        "| `budget.usd` | number | **required** | 0 to 1,000,000,000 |",
        "| `fit.limitMultiplier` | number | `1` | above 0; at most 100 |",
        "| `variants` | list of string | **required** | 1 to 50 entries; no repeats; each at most 63 characters,",
        "| `concurrencyPolicy` | `Forbid`, `Allow`, `Replace` | `Forbid` | |",
        "| `startedAt` | time | When",
        "| `variants[].pricesAsOf` | date | The date",
        "| `baselineIndex` | object | A's index on the shared tasks. Has the fields of `variants[].index` in "
        "[results.json](#resultsjson). |",
    ],
)
def test_a_row_has_the_type_the_default_and_the_limits(page, row):
    assert row in page


def test_the_check_fails_on_a_stale_page_and_leaves_it_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(field_reference, "PAGE", tmp_path / "fields.md")
    monkeypatch.setattr(field_reference, "page", lambda: "new")
    field_reference.PAGE.write_text("old")
    with pytest.raises(SystemExit, match="make generate"):
        field_reference.main(["--check"])
    assert field_reference.PAGE.read_text() == "old"
    field_reference.main([])
    field_reference.main(["--check"])
