"""Reading Proctor's resources from files, and checking them as the API server would."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from proctor_api.base import Name
from proctor_api.errors import field_path, noted
from proctor_api.reading.documents import read_documents
from proctor_api.reading.loose_json import objects, objects_at, value_at
from proctor_api.resources import API_VERSION, GROUP
from proctor_api.resources.kinds import KINDS
from proctor_api.resources.stray_keys import stray_keys, without_nulls
from proctor_api.resources.validation import Spec
from proctor_api.resources.written import as_written

_KINDS = {kind.name: kind for kind in KINDS}


@dataclass(frozen=True)
class Resource:
    label: str  # the file, the kind and the name
    spec: Spec


class _Metadata(BaseModel):
    name: Name | None = None
    generate_name: str | None = Field(default=None, alias="generateName")


def read_resources(file: Path, problems: list[str]) -> list[Resource]:
    """The valid ones. Other kinds, such as Secrets, are passed over."""
    return resources_in(read_manifests(file, problems), str(file), problems)


def resources_in(documents: list[dict[str, Any]], file: str, problems: list[str]) -> list[Resource]:
    resources = []
    for written in documents:
        document = without_nulls(written)
        kind, version = str(document.get("kind", "resource")), str(document.get("apiVersion"))
        if kind not in _KINDS and not version.startswith(GROUP):
            continue
        name = value_at(document, "metadata", "name")
        label = f"{file}: {kind}" + (f' "{name}"' if name else "")
        wrong = stray_keys(written, _KINDS[kind].spec) if kind in _KINDS else []
        wrong += _envelope_problems(document)
        if kind in _KINDS and (spec := _spec(_KINDS[kind].spec, document.get("spec"), wrong)):
            resources.append(Resource(label, spec))
        problems += [f"{label}: {problem}" for problem in wrong]
    return resources


def read_manifests(file: Path, problems: list[str]) -> list[dict[str, Any]]:
    """Of every kind, with Lists unpacked. Keys with no value are still there."""
    documents: list[Any] = []
    with noted(problems):
        loaded = read_documents(Path(), str(file))
        try:
            documents = json.loads(json.dumps(loaded))
        except (TypeError, ValueError, RecursionError) as error:
            problems.append(f"{file}: {error}. Correct the file.")
    items = [item for each in objects(documents) if each.get("kind") == "List" for item in objects_at(each, "items")]
    return [document for document in objects(documents) if document.get("kind") != "List"] + items


def _envelope_problems(document: dict[str, Any]) -> list[str]:
    problems = []
    if document.get("apiVersion") != API_VERSION:
        problems.append(f"apiVersion: is not Proctor's. Write {API_VERSION}.")
    if str(document.get("kind")) not in _KINDS:
        problems.append(f"kind: is not one of Proctor's. Write one of {', '.join(_KINDS)}.")
    try:
        metadata = _Metadata.model_validate(document.get("metadata", {}))
        if not metadata.name and not metadata.generate_name:
            problems.append("metadata.name: is missing. Add it.")
    except ValidationError:
        problems.append("metadata.name: is not a legal name. Use up to 63 small letters, digits, dashes and dots.")
    return problems


def _spec(model: type[Spec], data: object, problems: list[str]) -> Spec | None:
    if spec := as_written(model, {} if data is None else data, "spec", problems):
        problems += _repeats(spec, ("spec",))
    return spec


def _repeats(value: object, place: tuple[str | int, ...]) -> Iterator[str]:
    """Entries of the lists that the API server keeps unique."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _repeats(item, (*place, index))
    elif isinstance(value, BaseModel):
        for name, field in type(value).model_fields.items():
            inner, path = getattr(value, name), (*place, field.alias or name)
            schema: Any = field.json_schema_extra
            if inner and isinstance(schema, dict) and schema.get("x-kubernetes-list-type") in ("map", "set"):
                keys = schema.get("x-kubernetes-list-map-keys")
                names = ["/".join(str(item.model_dump()[key]) for key in keys) if keys else item for item in inner]
                repeated = [name for name, count in Counter(names).items() if count > 1]
                yield from (f'{field_path(path)}: "{name}" is there twice. Remove or rename one.' for name in repeated)
            yield from _repeats(inner, path)
