"""Generates the CRDs from the models: `python -m proctor_api.resources.crds [--check]`, from the repository's root."""

import sys
from pathlib import Path
from typing import Any, override

import yaml
from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from proctor_api.base import NAME_LIMIT
from proctor_api.resources import GROUP, VERSION
from proctor_api.resources.kinds import KINDS, Kind
from proctor_api.resources.validation import Rule, Spec

# The chart renders its copy as templates, because Helm never upgrades a folder named crds.
FOLDERS = (Path("crds"), Path("charts/proctor/definitions"))
HEADER = "# Generated from api/proctor_api/resources by `make generate`.\n"

type Schema = dict[str, Any]


def _validation(rule: Rule) -> Schema:
    return {"rule": rule.cel, "message": rule.message} | ({"fieldPath": f".{rule.field}"} if rule.field else {})


class _WithRules(GenerateJsonSchema):
    @override
    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        result = super().model_schema(schema)
        model: type[BaseModel] = schema["cls"]
        if issubclass(model, Spec) and model.rules:
            result["x-kubernetes-validations"] = [_validation(rule) for rule in model.rules]
        for field in model.model_fields.values():
            # Spelled out, because the API server checks a default against the rules before it fills anything in.
            if isinstance(field.default_factory, type) and issubclass(field.default_factory, Spec):
                values = field.default_factory().to_json_data().items()
                result["properties"][field.alias]["default"] = {k: v for k, v in values if v not in ([], {})}
        return result


def _structural(schema: Schema, definitions: Schema) -> Schema:
    """Rewrite JSON Schema in the subset that Kubernetes accepts: no references, no unions, no nulls."""
    schema = {key: value for key, value in schema.items() if key != "title" and value is not None}
    if "$ref" in schema:
        return _structural(definitions[schema.pop("$ref").rpartition("/")[2]] | schema, definitions)
    if "anyOf" in schema:
        (choice,) = [option for option in schema.pop("anyOf") if option.get("type") != "null"]
        return _structural(choice | schema, definitions)
    if "exclusiveMinimum" in schema:
        schema |= {"minimum": schema["exclusiveMinimum"], "exclusiveMinimum": True}
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    if "properties" in schema:
        schema["properties"] = {name: _structural(item, definitions) for name, item in schema["properties"].items()}
    if "items" in schema:
        schema["items"] = _structural(schema["items"], definitions)
    others = schema.pop("additionalProperties", False)
    if others is True:
        schema["x-kubernetes-preserve-unknown-fields"] = True
    elif others:
        schema["additionalProperties"] = _structural(others, definitions)
    return schema


def schema_of(model: type[BaseModel]) -> Schema:
    schema = model.model_json_schema(schema_generator=_WithRules)
    return _structural(schema, schema.pop("$defs", {}))


def definition_of(kind: Kind[Any]) -> Schema:
    root = {
        "type": "object",
        "description": kind.description,
        "required": ["spec"],
        "x-kubernetes-validations": [
            {
                "rule": f"size(self.metadata.name) <= {NAME_LIMIT}",
                "message": f"metadata.name becomes a label value: shorten it to {NAME_LIMIT} characters",
            }
        ],
        "properties": {
            "apiVersion": {"type": "string"},
            "kind": {"type": "string"},
            "metadata": {"type": "object"},
            "spec": schema_of(kind.spec) | {"description": "What is asked for."},
            "status": schema_of(kind.status) | {"description": "What has happened.", "default": {}},
        },
    }
    columns = [
        {"name": column.name, "type": column.type, "jsonPath": column.path, "priority": int(column.wide_only)}
        for column in kind.columns
    ]
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind.plural}.{GROUP}"},
        "spec": {
            "group": GROUP,
            "scope": "Namespaced",
            "names": {
                "kind": kind.name,
                "plural": kind.plural,
                "singular": kind.name.lower(),
                "categories": ["proctor"],
            },
            "versions": [
                {
                    "name": VERSION,
                    "served": True,
                    "storage": True,
                    "subresources": {"status": {}},
                    "additionalPrinterColumns": columns,
                    "schema": {"openAPIV3Schema": root},
                }
            ],
        },
    }


def generated_files() -> dict[Path, str]:
    return {
        folder / f"{kind.plural}.yaml": HEADER + yaml.safe_dump(definition_of(kind), sort_keys=False, width=120)
        for folder in FOLDERS
        for kind in KINDS
    }


def main(arguments: list[str]) -> None:
    stale = {path: text for path, text in generated_files().items() if not path.exists() or path.read_text() != text}
    if stale and "--check" in arguments:
        sys.exit(f"Out of date: {', '.join(map(str, stale))}. Run `make generate`.")
    for path, text in stale.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


if __name__ == "__main__":
    main(sys.argv[1:])
