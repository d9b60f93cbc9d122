"""The manifests that `-f` names."""

import base64
import sys
import tempfile
from pathlib import Path

from proctor_api.clients.kube import Json
from proctor_api.errors import ProctorError
from proctor_api.resources.kinds import KINDS
from proctor_api.resources.stray_keys import stray_metadata, without_nulls
from proctor_cli.validating.manifests import read_manifests, resources_in

# In the order of creation: each may name those before it.
CREATED_KINDS = ("Secret", "ConfigMap", "BenchmarkSuite", "AgentVariant", "EvalRun")
_SUFFIXES = (".yaml", ".yml", ".json")
_KEPT_METADATA = ("name", "generateName", "namespace", "labels", "annotations")


def read_files(names: list[str]) -> list[Json]:
    problems: list[str] = []
    documents = []
    for name in names:
        found = _read_standard_input(problems) if name == "-" else _read(Path(name), problems)
        if not found and not problems:
            problems.append(f"{name} holds no manifests. Name a YAML or JSON file, or a folder of them.")
        documents += found
    if problems:
        raise ProctorError("\n".join([*problems, "Nothing was started."]))
    return [_as_new(document) for document in documents]


def _read_standard_input(problems: list[str]) -> list[Json]:
    with tempfile.TemporaryDirectory(prefix="proctor-") as folder:
        (file := Path(folder) / "stdin").write_bytes(sys.stdin.buffer.read())
        wrong: list[str] = []
        documents = _read(file, wrong)
    problems += [problem.replace(str(file), "standard input") for problem in wrong]
    return documents


def _read(path: Path, problems: list[str]) -> list[Json]:
    if path.is_dir():
        files = sorted(file for file in path.iterdir() if file.suffix in _SUFFIXES and not file.name.startswith("."))
        return [document for file in files if file.is_file() for document in _read(file, problems)]
    documents = read_manifests(path, problems)
    resources_in(documents, str(path), problems)
    documents = [without_nulls(document) for document in documents]
    problems += [f"{path}: {problem}" for document in documents if (problem := _other_problem(document))]
    return documents


def _other_problem(document: Json) -> str | None:
    kind, metadata = document.get("kind"), document.get("metadata")
    if not kind:
        return "a document has no kind. Add it, or remove the document."
    if kind not in CREATED_KINDS:
        return f"`proctor run` creates no {kind}, only {', '.join(CREATED_KINDS)}. Apply it with kubectl."
    if isinstance(metadata, dict) and not isinstance(metadata.get("namespace", ""), str):
        return f"{kind}: metadata.namespace: is not text. Write one name, in quotes."
    if any(kind == ours.name for ours in KINDS):
        return None
    if not isinstance(metadata, dict) or not isinstance(metadata.get("name"), str):
        return f"a {kind} has no metadata.name. Add it."
    if stray := stray_metadata(document):
        return f"{kind} {metadata['name']}: {stray[0]}"
    for field in ("data", "stringData", "binaryData"):
        values = document.get(field, {})
        # The API server's own complaint could quote a key.
        if not isinstance(values, dict) or not all(isinstance(value, str) for value in values.values()):
            return f"{kind} {metadata['name']}: {field} must map names to text. Put each value in quotes."
    if kind == "Secret" and not all(map(_is_base64, document.get("data", {}).values())):
        return f"Secret {metadata['name']}: data is not base64. Put plain text under stringData."
    return None


def _is_base64(text: str) -> bool:
    try:
        base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        return False
    return True


def _as_new(document: Json) -> Json:
    """What `kubectl get -o yaml` printed can be run again."""
    metadata = {key: value for key, value in document["metadata"].items() if key in _KEPT_METADATA}
    return {key: value for key, value in document.items() if key != "status"} | {"metadata": metadata}
