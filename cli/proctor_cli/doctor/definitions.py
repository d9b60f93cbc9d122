"""Whether the cluster knows every kind and field that this version does. It would drop the others unnoticed."""

from collections.abc import Iterator

from proctor_api.clients.kube import Json
from proctor_api.clients.kube_blocking import ApiServer
from proctor_api.errors import ProctorError
from proctor_api.resources import API_VERSION, crds
from proctor_api.resources.kinds import KINDS

_REMEDY = "Upgrade the release that has crds.install=true, or run `kubectl apply --server-side -f crds/`"
_SHOWN = 5


def examine(api: ApiServer) -> str:
    # Every user may read this document, and few may read the CRDs themselves.
    published = api.get(f"/openapi/v3/apis/{API_VERSION}") or {}
    schemas = published.get("components", {}).get("schemas", {})
    by_kind = {name.rpartition(".")[2]: schema for name, schema in schemas.items()}
    if absent := [kind.name for kind in KINDS if kind.name not in by_kind]:
        raise ProctorError(f"The cluster has no CRD for {', '.join(absent)}. {_REMEDY}.")
    missing = [
        path
        for kind in KINDS
        for part, model in (("spec", kind.spec), ("status", kind.status))
        for path in missing_parts(
            crds.schema_of(model), by_kind[kind.name].get("properties", {}).get(part, {}), f"{kind.name}.{part}"
        )
    ]
    if missing:
        more = f" and {len(missing) - _SHOWN} more" if len(missing) > _SHOWN else ""
        raise ProctorError(f"The CRDs are out of date: they lack {', '.join(missing[:_SHOWN])}{more}. {_REMEDY}.")
    return f"All {len(KINDS)} are there, with every field of this version."


def missing_parts(ours: Json, theirs: Json, path: str) -> Iterator[str]:
    """The fields and the choices of our schema that theirs lacks. A later version's may have more."""
    if "enum" in theirs:
        yield from (f"{path}={choice}" for choice in ours.get("enum", ()) if choice not in theirs["enum"])
    for name, field in ours.get("properties", {}).items():
        if name in theirs.get("properties", {}):
            yield from missing_parts(field, theirs["properties"][name], f"{path}.{name}")
        else:
            yield f"{path}.{name}"
    for inner in ("items", "additionalProperties"):
        if inner in ours:
            yield from missing_parts(ours[inner], theirs.get(inner, {}), path)
