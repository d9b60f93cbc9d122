"""From the command line to the objects of one run."""

import os
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from proctor_api.clients.kube import Json
from proctor_api.errors import ProctorError
from proctor_cli.cluster import target
from proctor_cli.cluster.connection import Connection, connect
from proctor_cli.runs.evalruns import stated
from proctor_cli.starting import against, agents, sweeps
from proctor_cli.starting.files import CREATED_KINDS, read_files
from proctor_cli.starting.objects import hashed, label_of, manifest, name_of
from proctor_cli.validating.manifests import resources_in

if TYPE_CHECKING:
    from proctor_cli.starting.task_folder import TaskFolder

_STEM_LIMIT = 45


@dataclass(frozen=True)
class Request:
    folder: Path | None = None
    suite: str | None = None
    schedule: str | None = None
    files: list[str] = field(default_factory=list)
    agents: list[str] = field(default_factory=list)
    variants: list[str] = field(default_factory=list)
    name: str | None = None
    spec: Json = field(default_factory=dict)  # the fields of the run that options set
    name_prefix: str = ""
    sweeps: list[str] = field(default_factory=list)
    base: Json | None = None  # the run that is extended
    objects: list[Json] = field(default_factory=list)  # variants that the command itself brings


@dataclass(frozen=True)
class Submission:
    connection: Connection
    others: list[Json]  # in the order of creation
    run: Json
    folder: "TaskFolder | None" = None

    def find(self, kind: str, name: str) -> Json | None:
        """As it will be once the submission is applied."""
        own = next((each for each in self.others if (each["kind"], name_of(each)) == (kind, name)), None)
        return own or self.connection.get(kind, name)


def compose(request: Request) -> Submission:
    documents = read_files(request.files)
    sweep = sweeps.sweep_of(request.sweeps)
    options = sweeps.agent_options(request.agents, sweep)
    composed = [each for option in options for each in agents.objects_for(option, os.environ)] + request.objects
    variants = [*(name_of(each) for each in composed if each["kind"] == "AgentVariant"), *request.variants]
    runs = [document for document in documents if document["kind"] == "EvalRun"]
    extended = request.base["spec"] if request.base else {}
    _check_choice(request, runs, variants)
    connection = connect(_namespace_of([*documents, *filter(None, [request.base])]))
    folder, suite = None, request.suite
    if request.folder:
        from proctor_cli.starting.task_folder import TaskFolder  # loads Harbor

        folder = TaskFolder.read(request.folder)
        composed.append(folder.suite)
        suite = folder.suite_name
    if request.schedule:
        runs = [_run_of_schedule(connection, request.schedule)]
    run = runs[0] if runs else manifest("EvalRun", "", extended | stated(suite=suite))
    if sweep:
        given = Submission(connection, documents, run)
        named = request.variants if variants else run["spec"]["variants"]
        bases, held = (
            [given.find("AgentVariant", name) or connection.require("AgentVariant", name) for name in names]
            for names in (named, extended.get("variants", ()))
        )
        composed = sweeps.swept(composed, bases, sweep, held)
        variants = [name_of(each) for each in composed if each["kind"] == "AgentVariant"]
    variants = [*extended.get("variants", ()), *variants]
    spec = merged(run["spec"], request.spec | ({"variants": list(dict.fromkeys(variants))} if variants else {}))
    # Another question replaces the manifest's, and does not take over its margin.
    spec |= {key: value for key, value in request.spec.items() if key == "stopWhen"}
    metadata = run["metadata"]
    if is_held := "against" in request.spec:
        spec = against.held(spec, run["spec"], of_schedule=bool(request.schedule))
    if is_held and request.schedule:
        metadata = against.without_schedule(metadata)
    if is_held and not request.name:
        # The same command may mean a rebuilt agent. Reuse goes by digest, so an unchanged one is not paid for twice.
        metadata = {key: value for key, value in metadata.items() if key != "name"}
        metadata["generateName"] = f"against-{spec['against']['series'][:_STEM_LIMIT].rstrip('.-')}-"
    elif request.name or not runs:
        name = _name_for(request.name_prefix + (folder.stem if folder else spec["suite"]), spec)
        if request.base:
            name = hashed(name_of(request.base)[:_STEM_LIMIT], [name, request.base["metadata"]["uid"]])
        name = request.name or name
        metadata = {key: value for key, value in metadata.items() if key != "generateName"} | {"name": name}
    run = run | {"metadata": metadata, "spec": spec}
    problems: list[str] = []
    if not resources_in([run], "With these options", problems) or problems:
        raise ProctorError("\n".join(problems))
    others = _each_once([document for document in documents + composed if document["kind"] != "EvalRun"])
    return Submission(connection, sorted(others, key=lambda each: CREATED_KINDS.index(each["kind"])), run, folder)


def merged(base: Json, changes: Json) -> Json:
    both = (key for key in changes if isinstance(changes[key], dict) and isinstance(base.get(key), dict))
    return base | changes | {key: merged(base[key], changes[key]) for key in both}


def _check_choice(request: Request, runs: list[Json], variants: list[str]) -> None:
    sources = {"TASKS": request.folder, "--suite": request.suite, "--from": request.schedule}
    given = [name for name, value in sources.items() if value] + [f"-f with {label_of(run)}" for run in runs]
    if request.base and runs:
        raise ProctorError(f"An extension is a run of its own, so leave {label_of(runs[0])} out of the files.")
    if len(given) > 1:
        raise ProctorError(f"One run is started at a time, but there are {' and '.join(given)}. Keep one.")
    if not (given or request.base):
        cause = "The files hold no EvalRun" if request.files else "Nothing was named to run"
        raise ProctorError(f"{cause}. Give a folder of tasks, --suite, --from, or -f with an EvalRun.")
    if (request.folder or request.suite) and not (variants or request.base):
        raise ProctorError("No agent was named. Give --agent, such as claude-code:claude-sonnet-5, or --variant.")


def _namespace_of(documents: list[Json]) -> str | None:
    named = {document["metadata"].get("namespace") for document in documents} | {target.chosen().namespace}
    namespaces = sorted(str(name) for name in named if name)
    if len(namespaces) > 1:
        raise ProctorError(
            f"A run lies in one namespace, but the files and --namespace name {' and '.join(namespaces)}. Keep one."
        )
    return namespaces[0] if namespaces else None


def _run_of_schedule(connection: Connection, name: str) -> Json:
    from proctor_api.resources.schedule import run_of_schedule

    return run_of_schedule(connection.require("EvalSchedule", name), datetime.now(UTC), by_hand=True)


def _name_for(stem: str, spec: Json) -> str:
    """The same experiment gets the same name, so that asking for it twice pays once."""
    tasks = {key: sorted(value) if key == "names" else value for key, value in spec.get("tasks", {}).items() if value}
    defining = {"suite": spec["suite"], "attemptsPerTask": spec.get("attemptsPerTask"), "tasks": tasks or None}
    defining |= {"stopWhen": spec["stopWhen"]} if "stopWhen" in spec else {}
    return hashed(stem[:_STEM_LIMIT], defining | {"variants": sorted(spec["variants"])})


def _each_once(documents: list[Json]) -> list[Json]:
    kept: dict[str, Json] = {}
    for document in documents:
        if kept.setdefault(label_of(document), document) != document:
            raise ProctorError(f"{label_of(document)} is given twice, with different contents. Keep one.")
    return list(kept.values())
