"""Manifests and their names."""

import re

from pydantic import ValidationError

from proctor_api.base import NAME_LIMIT, digest_of
from proctor_api.clients.kube import Json
from proctor_api.errors import ProctorError, describe_invalid
from proctor_api.resources import API_VERSION
from proctor_api.resources.validation import Spec

_HASH_LENGTH = 8


def manifest(kind: str, name: str, spec: Json) -> Json:
    return {"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec}


def name_of(document: Json) -> str:
    """Empty for an object that has only a generateName."""
    return str(document["metadata"].get("name", ""))


def label_of(document: Json) -> str:
    return f"{document['kind']} {name_of(document) or document['metadata']['generateName']}"


def spec_of[S: Spec](model: type[S], document: Json) -> S:
    """The cluster may hold fields that this release does not know, and specs that only the operator refuses."""
    try:
        return model.model_validate(document["spec"], extra="ignore")
    except ValidationError as error:
        problems = "; ".join(describe_invalid(error, "spec"))
        raise ProctorError(f"{label_of(document)}: {problems}. Correct it and apply it again.") from None


def slug(text: str, limit: int = NAME_LIMIT) -> str:
    """A legal name. One that had to be cut keeps a hash of the whole, so that two do not become one."""
    name = re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-") or "tasks"
    return name if len(name) <= limit else hashed(name[: limit - _HASH_LENGTH - 1], name)


def hashed(stem: str, identity: object) -> str:
    return f"{stem.rstrip('-.')}-{digest_of(identity)[:_HASH_LENGTH]}"


def numbered(name: str, number: int) -> str:
    return name if number == 1 else f"{name[: NAME_LIMIT - len(str(number)) - 1].rstrip('-.')}-{number}"
