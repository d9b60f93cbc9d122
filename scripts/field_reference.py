"""Generates docs/fields.md from the CRDs' schemas: `python -m scripts.field_reference [--check]`."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from proctor_api.base import NAME_LIMIT, Name
from proctor_api.resources import API_VERSION
from proctor_api.resources.crds import Schema, schema_of
from proctor_api.resources.kinds import KINDS, Kind

PAGE = Path(__file__).parents[1] / "docs/fields.md"
INTRODUCTION = f"""\
<!-- Generated from api/proctor_api/resources by `make generate`. -->

# Field reference

All kinds are namespaced, have `apiVersion: {API_VERSION}`, and a `metadata.name` of at most {NAME_LIMIT} characters.
`kubectl explain evalrun.spec.fit` gives the same descriptions.

`[]` stands for each entry of a list. A field that is **required** is so only where its parent is given. A *DNS name*
has small letters, digits, dashes and dots, and begins and ends with a letter or a digit.
"""
_DNS_NAME = TypeAdapter(Name).json_schema()["pattern"]
_RULES = "x-kubernetes-validations"


@dataclass
class Section:
    """A kind's spec or status."""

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
    return "#" + title.lower().replace(" ", "-")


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
    return "time" if schema.get("format") == "date-time" else str(schema["type"])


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


def page() -> str:
    reference, kinds = Reference(), sorted(KINDS, key=lambda kind: kind.name)
    contents = " · ".join(f"[{kind.name}]({_anchor(kind.name)})" for kind in kinds) + "\n"
    return "\n".join([INTRODUCTION, contents, *(block for kind in kinds for block in _blocks_of(kind, reference))])


def main(arguments: list[str]) -> None:
    text = page()
    if "--check" not in arguments:
        PAGE.write_text(text)
    elif not PAGE.exists() or PAGE.read_text() != text:
        sys.exit("Out of date: docs/fields.md. Run `make generate`.")


if __name__ == "__main__":
    main(sys.argv[1:])
