"""Generates docs/fields.md from the models: `python -m scripts.field_reference [--check]`."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, TypeAdapter

from proctor_api.base import NAME_LIMIT, Name
from proctor_api.evidence.metering import Exchange
from proctor_api.ledger.records import Record
from proctor_api.resources import API_VERSION
from proctor_api.resources.crds import Schema, schema_of
from proctor_api.resources.kinds import KINDS, Kind
from proctor_api.results.comparison import Comparison
from proctor_api.results.document import Results
from proctor_api.results.same_task import SameTaskRecords
from proctor_api.results.series import DeliveryHeading, GateReport

PAGE = Path(__file__).parents[1] / "docs/fields.md"
INTRODUCTION = f"""\
<!-- Generated from the models in api/proctor_api by `make generate`. -->

# Field reference

This page lists every field of the resources that you write, and then of the documents that Proctor writes for you.

All kinds are namespaced, have `apiVersion: {API_VERSION}`, and a `metadata.name` of at most {NAME_LIMIT} characters.
`kubectl explain evalrun.spec.fit` gives the same descriptions.

`[]` stands for each entry of a list. A field that is **required** is so only where its parent is given. A *DNS name*
has small letters, digits, dashes and dots, and begins and ends with a letter or a digit.

In the documents, scores are fractions from 0 to 1, and costs are in USD. A null means that something was not measured
or does not apply, and never stands for 0 or no.
"""
_DNS_NAME = TypeAdapter(Name).json_schema()["pattern"]
_RULES = "x-kubernetes-validations"


class Format(NamedTuple):
    """A document that users read."""

    title: str
    model: type[BaseModel]
    introduction: str
    level: int = 2


FORMATS = (
    Format(
        "results.json",
        Results,
        "A run's scores, in its folder in the store. `proctor results -o json` and `proctor score -o json` print the "
        "same format. The `results` of an [EvalRun's status](#evalrun-status) are the entries of `variants`, abridged "
        "if they are large.",
    ),
    Format(
        "Comparisons",
        Comparison,
        "What `proctor compare A B -o json` prints. A is the `baseline` and B the `variant`. Every figure is of the "
        "tasks that both ran.",
    ),
    Format(
        "same-task.json",
        SameTaskRecords,
        "The same record of every attempt, for choosing an agent on one task. It lies beside results.json, and "
        "`proctor score --same-task -o json` prints the same format.",
    ),
    Format(
        "record.json",
        Record,
        "How one try, review or regrade ended. It is written once, beside that work's evidence, and the run's results "
        "are worked out from these records.",
    ),
    Format(
        "gateway.jsonl",
        Exchange,
        "The gateway's log, in a try's evidence. It has a line for each time that a request was sent to a model, and "
        "holds no prompt and no reply. A field with no value is left out.",
    ),
    Format("gate.json", GateReport, "The verdict of a run's gates, beside results.json."),
    Format(
        "The webhook",
        DeliveryHeading,
        "A webhook is posted a JSON object with the `verdict`, the `message` and the worst 50 `checks` of gate.json. A "
        "check's fields with no value are left out. The object also has these fields.",
        level=3,
    ),
)


@dataclass
class Section:
    """A kind's spec or status, or a document."""

    title: str
    is_spec: bool
    rows: list[list[str]] = field(default_factory=list)
    rules: dict[str, list[str]] = field(default_factory=dict)  # the paths that each message is about


class Reference:
    """Spells each object out once, and links to that place from the others that have the same fields."""

    def __init__(self) -> None:
        self._first_places: dict[str, tuple[Section, str]] = {}

    def add_fields(self, section: Section, schema: Schema, path: str = "") -> None:
        for rule in schema.get(_RULES, ()):
            place = (path + rule.get("fieldPath", "")).removeprefix(".")
            section.rules.setdefault(rule["message"], []).append(place or "spec")
        for name, item in schema.get("properties", {}).items():
            self._add_field(section, item, f"{path}.{name}".removeprefix("."), name in schema.get("required", ()))

    def _add_field(self, section: Section, schema: Schema, path: str, is_required: bool) -> None:
        inner, inner_path = (schema["items"], f"{path}[]") if "items" in schema else (schema, path)
        link = self._link_to_twin(section, inner, inner_path)
        meaning = " ".join(filter(None, [_text(schema.get("description", "")), link]))
        spec_only = [_default(schema, is_required), "; ".join(_limits(schema))] if section.is_spec else []
        section.rows.append([f"`{path}`", _type(schema), *spec_only, meaning])
        if not link:
            self.add_fields(section, inner, inner_path)

    def _link_to_twin(self, section: Section, schema: Schema, path: str) -> str:
        if "properties" not in schema:
            return ""
        shape = json.dumps([schema.get(key) for key in ("properties", "required", _RULES)])
        home, first = self._first_places.setdefault(shape, (section, path))
        if home is section:
            return "" if first == path else f"Has the fields of `{first}`."
        return f"Has the fields of `{first}` in [{home.title}]({_anchor(home.title)})."


def _anchor(title: str) -> str:
    return "#" + title.lower().replace(" ", "-").replace(".", "")


def _text(description: str) -> str:
    """Outside its code spans, nothing of a description is Markdown."""
    parts = " ".join(description.split()).split("`")
    parts[::2] = [re.sub(r"([*<\[\\$~])", r"\\\1", part) for part in parts[::2]]
    return "`".join(parts)


def _type(schema: Schema) -> str:
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"])
    if "items" in schema:
        return f"list of {_type(schema['items'])}"
    if "additionalProperties" in schema:
        return f"map of {_type(schema['additionalProperties'])}"
    if schema.get("x-kubernetes-preserve-unknown-fields"):
        return "free-form object"
    return {"date-time": "time", "date": "date"}.get(schema.get("format", ""), str(schema["type"]))


def _default(schema: Schema, is_required: bool) -> str:
    if is_required:
        return "**required**"
    value = schema.get("default")
    # An object's default only repeats those of its fields.
    if value is None or isinstance(value, dict):
        return ""
    return f"`{value if value and isinstance(value, str) else json.dumps(value)}`"


def _range(low: float | None, high: float | None, unit: str = "") -> Iterator[str]:
    least, most = (f"{bound:,.12g}" if bound is not None else None for bound in (low, high))
    if least and most:
        yield f"{least} to {most}{unit}"
    elif least or most:
        yield f"at least {least}{unit}" if least else f"at most {most}{unit}"


def _limits(schema: Schema) -> Iterator[str]:
    if schema.get("exclusiveMinimum"):
        yield f"above {schema['minimum']:g}"
        yield from _range(None, schema.get("maximum"))
    else:
        yield from _range(schema.get("minimum"), schema.get("maximum"))
    yield from _range(schema.get("minLength"), schema.get("maxLength"), " characters")
    yield from _range(schema.get("minItems"), schema.get("maxItems") or schema.get("maxProperties"), " entries")
    if pattern := schema.get("pattern"):
        yield "a DNS name" if pattern == _DNS_NAME else f"matches `{pattern}`"
    if schema.get("x-kubernetes-list-type") == "set":
        yield "no repeats"
    if keys := schema.get("x-kubernetes-list-map-keys"):
        yield f"unique by {' and '.join(f'`{key}`' for key in keys)}"
    if each := ", ".join(
        _limits(entry) if (entry := schema.get("items") or schema.get("additionalProperties")) else ()
    ):
        yield f"each {each}"


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join("|" + "".join(_cell(text) for text in line) + "\n" for line in lines)


def _cell(text: str) -> str:
    return " " + text.replace("|", r"\|") + " |" if text else " |"


def _blocks_of(kind: Kind[Any], reference: Reference) -> Iterator[str]:
    yield f"## {kind.name}\n\n{_text(kind.description)}\n"
    for part, model in (("spec", kind.spec), ("status", kind.status)):
        section = Section(f"{kind.name} {part}", is_spec=part == "spec")
        reference.add_fields(section, schema_of(model))
        yield f"### {section.title}\n"
        yield _table(["field", "type", *(["default", "limits"] if section.is_spec else []), "meaning"], section.rows)
        if section.rules:
            rules = ([", ".join(f"`{path}`" for path in paths), _text(text)] for text, paths in section.rules.items())
            yield _table(["rule on", "what the API server says when it is broken"], rules)


def _blocks_of_format(document: Format, reference: Reference) -> Iterator[str]:
    section = Section(document.title, is_spec=False)
    reference.add_fields(section, schema_of(document.model))
    yield f"{'#' * document.level} {document.title}\n\n{document.introduction}\n"
    yield _table(["field", "type", "meaning"], section.rows)


def page() -> str:
    reference, kinds = Reference(), sorted(KINDS, key=lambda kind: kind.name)
    titles = [*(kind.name for kind in kinds), *(document.title for document in FORMATS if document.level == 2)]
    blocks = [INTRODUCTION, " · ".join(f"[{title}]({_anchor(title)})" for title in titles) + "\n"]
    blocks += [block for kind in kinds for block in _blocks_of(kind, reference)]
    blocks += [block for document in FORMATS for block in _blocks_of_format(document, reference)]
    return "\n".join(blocks)


def main(arguments: list[str]) -> None:
    text = page()
    if "--check" not in arguments:
        PAGE.write_text(text)
    elif not PAGE.exists() or PAGE.read_text() != text:
        sys.exit("Out of date: docs/fields.md. Run `make generate`.")


if __name__ == "__main__":
    main(sys.argv[1:])
