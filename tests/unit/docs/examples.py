"""Checks a piece of YAML as whatever it is an example of.

One with an apiVersion is a whole manifest. Any other is a fragment, whose top-level keys must all belong to one of the
places below. It is put there, into a minimal document, and that is checked. What fits no place is a problem.
"""

import json
from collections.abc import Callable
from typing import NamedTuple

import jsonschema
import yaml
from pydantic import ValidationError

from proctor_api.resources import API_VERSION, GROUP
from proctor_api.resources.kinds import RUN, SCHEDULE, SUITE, VARIANT
from proctor_api.resources.model import ModelSpec
from proctor_api.resources.suite import Benchmark
from proctor_cli.local.release import merged
from proctor_cli.validating.manifests import resources_in
from proctor_scorer.sources.user_files import PriceFile
from tests.unit.docs.pages import ROOT

CHART = ROOT / "charts/proctor"
VALUES_SCHEMA = json.loads((CHART / "values.schema.json").read_text())
DEFAULT_VALUES = yaml.safe_load((CHART / "values.yaml").read_text())
# No schema of these is at hand.
FOREIGN_KINDS = {"ConfigMap", "Secret", "Kustomization", "Component", "ClusterQueue", "LocalQueue", "ResourceFlavor"}
# Prometheus's, Kustomize's and those of a GitHub workflow.
FOREIGN_KEYS = {"scrape_configs", "components", "name", "on", "permissions", "concurrency", "env", "jobs"}

BENCHMARK = {"name": "tasks", "source": {"s3": {"prefix": "tasks"}}}
MODEL = {"name": "openai/model"}
MINIMAL_SPECS = {
    RUN: {"suite": "tasks", "variants": ["agent"]},
    SCHEDULE: {"schedule": "@daily", "runTemplate": {"spec": {"suite": "tasks", "variants": ["agent"]}}},
    SUITE: {"benchmarks": [BENCHMARK]},
    VARIANT: {"agent": {"name": "codex"}, "model": MODEL},
}


class Place(NamedTuple):
    name: str
    keys: set[str]
    problems_of: Callable[[dict], list[str]]


def manifest_problems(document):
    problems = []
    resources = resources_in([document], "", problems)
    return problems or ([] if resources else [f"{document.get('kind')} is no known kind"])


def spec_problems(kind, fragment):
    spec = MINIMAL_SPECS[kind] | fragment
    return manifest_problems({"apiVersion": API_VERSION, "kind": kind.name, "metadata": {"name": "x"}, "spec": spec})


def values_problems(fragment):
    validator = jsonschema.validators.validator_for(VALUES_SCHEMA)(VALUES_SCHEMA)
    return [f"{error.json_path}: {error.message}" for error in validator.iter_errors(merged(DEFAULT_VALUES, fragment))]


def price_problems(fragment):
    try:
        PriceFile.model_validate(fragment)
    except ValidationError as error:
        return [str(error)]
    return []


def keys_of(model):
    return {field.alias for field in model.model_fields.values()}


PLACES = [
    *(
        Place(f"{kind.name} spec", keys_of(kind.spec), lambda part, kind=kind: spec_problems(kind, part))
        for kind in MINIMAL_SPECS
    ),
    Place("benchmark", keys_of(Benchmark), lambda part: spec_problems(SUITE, {"benchmarks": [BENCHMARK | part]})),
    Place("model", keys_of(ModelSpec), lambda part: spec_problems(VARIANT, {"model": MODEL | part})),
    Place("chart values", set(VALUES_SCHEMA["properties"]), values_problems),
    Place("prices", keys_of(PriceFile), price_problems),
    Place("foreign", FOREIGN_KEYS, lambda _: []),
]


def check(document):
    """What it is an example of, and what is wrong with it."""
    if not isinstance(document, dict) or not document:
        return "unknown", ["is no mapping"]
    if "apiVersion" in document:
        is_foreign = document.get("kind") in FOREIGN_KINDS and not document["apiVersion"].startswith(GROUP)
        return ("foreign", []) if is_foreign else (document.get("kind"), manifest_problems(document))
    is_spec = document.keys() == {"spec"}
    fragment = document["spec"] if is_spec else document
    places = [
        place for place in PLACES if fragment.keys() <= place.keys and (place.name.endswith("spec") or not is_spec)
    ]
    if not places:
        return "unknown", [f"no one place has the keys {', '.join(fragment)}: correct them, or add to PLACES"]
    return min(((place.name, place.problems_of(fragment)) for place in places), key=lambda result: len(result[1]))
