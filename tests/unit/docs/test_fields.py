"""The generator of docs/fields.md."""

import pytest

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


@pytest.mark.parametrize(
    "row",
    [
        "| `maxTries` | integer | `3` | 1 to 20 |",
        "| `budget.usd` | number | **required** | 0 to 1,000,000,000 |",
        "| `fit.limitMultiplier` | number | `1` | above 0; at most 100 |",
        "| `variants` | list of string | **required** | 1 to 50 entries; no repeats; each at most 63 characters,",
        "| `concurrencyPolicy` | `Forbid`, `Allow`, `Replace` | `Forbid` | |",
        "| `startedAt` | time | When",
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
