"""Keys that are no field, where a model's validation does not see them.

A key with no value counts as left out, and kubectl drops it unseen. But `{usd: 1,000}` is `usd: 1` and such a key.
"""

import json
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ValidationError

from proctor_api.errors import field_path
from proctor_api.reading.loose_json import object_at, text_at, value_at

NOT_A_FIELD = "is not a field. Check its spelling and its indentation"

_ENVELOPE = ("apiVersion", "kind", "metadata", "spec", "status")
_METADATA = (
    *("name", "generateName", "namespace", "labels", "annotations", "finalizers", "ownerReferences", "managedFields"),
    *("uid", "resourceVersion", "generation", "selfLink"),
    *("creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"),
)
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"

type Place = tuple[str | int, ...]


def without_nulls(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: without_nulls(value) for key, value in data.items() if value is not None}
    return [without_nulls(item) for item in data] if isinstance(data, list) else data


def stray_keys(document: dict[str, Any], spec: type[BaseModel]) -> list[str]:
    """Those around the spec, and those with no value in it."""
    problems = [f"{key}: is not a field. Move it under spec, or remove it." for key in document if key not in _ENVELOPE]
    problems += [f"{field_path(('spec', *place))}: {NOT_A_FIELD}." for place in _valueless(document.get("spec"), spec)]
    return problems + stray_metadata(document)


def stray_metadata(document: dict[str, Any]) -> list[str]:
    return [f"metadata.{key}: {NOT_A_FIELD}." for key in object_at(document, "metadata") if key not in _METADATA]


def dropped_by_kubectl(body: dict[str, Any], spec: type[BaseModel]) -> list[str]:
    """The fields that `kubectl apply` did not send. Its note of the file still has them."""
    try:
        applied = value_at(json.loads(text_at(body, "metadata", "annotations", _LAST_APPLIED) or "{}"), "spec")
    except (ValueError, RecursionError):
        return []
    return [
        field_path(("spec", *place))
        for place in dict.fromkeys([*_valueless(applied, spec), *_ends_of_numbers(applied, ())])
        # The note outlives a correction that is made in another way.
        if _is_within(without_nulls(_at(applied, place[:-1])), _at(body["spec"], place[:-1]))
    ]


def _valueless(data: object, model: type[BaseModel]) -> Iterator[Place]:
    try:
        model.model_validate(data, by_name=False)
    except ValidationError as error:
        for item in error.errors():
            if item["type"] == "extra_forbidden" and item["input"] is None:
                yield item["loc"]


def _ends_of_numbers(data: object, place: Place) -> Iterator[Place]:
    """Also in a map that takes any key, such as an agent's settings."""
    if isinstance(data, dict):
        for key, value in data.items():
            if value is None and key.isdigit():
                yield (*place, key)
            yield from _ends_of_numbers(value, (*place, key))


def _at(data: Any, place: Place) -> Any:
    try:
        for part in place:
            data = data[part]
    except (LookupError, TypeError):
        return None
    return data


def _is_within(applied: object, live: object) -> bool:
    """The API server adds defaults."""
    if isinstance(applied, dict) and isinstance(live, dict):
        return all(_is_within(value, live.get(key)) for key, value in applied.items())
    if isinstance(applied, list) and isinstance(live, list):
        return len(applied) == len(live) and all(map(_is_within, applied, live))
    return applied == live
