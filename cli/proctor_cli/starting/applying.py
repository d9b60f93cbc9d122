"""Creates a submission's objects. All are checked before the first is written."""

from dataclasses import replace
from itertools import count

from proctor_api.clients.kube import Json, KubeError
from proctor_api.errors import ProctorError
from proctor_api.ledger.catalog import read_catalog, unknown_runs
from proctor_api.plans.variants import needs_job
from proctor_api.resources.model import SecretKeyRef
from proctor_api.resources.reuse import FRESH
from proctor_api.resources.suite import BenchmarkSuiteSpec
from proctor_api.resources.variant import REFERENCE_AGENTS, AgentVariantSpec
from proctor_cli.cluster.connection import Connection
from proctor_cli.runs.evalruns import STRICT, EvalRun
from proctor_cli.starting import agents
from proctor_cli.starting.changes import Change
from proctor_cli.starting.objects import label_of, name_of, numbered, spec_of
from proctor_cli.starting.submission import Submission
from proctor_cli.ui.terminal import note


def under_new_name(submission: Submission) -> Submission:
    """For --again: NAME-2, NAME-3 and so on. One of them that has not ended is the run that was asked for."""
    if not (name := name_of(submission.run)):
        return replace(submission, run=submission.run | {"spec": submission.run["spec"] | FRESH})
    taken = {name_of(run): run for run in submission.connection.all("EvalRun")}

    def will_do(candidate: str) -> bool:
        run = taken.get(candidate)
        return run is None or not (EvalRun(run).has_ended or Change(submission.run, run).objection(overwrite=True))

    free = next(filter(will_do, (numbered(name, number) for number in count(1))))
    # These were meant for the earlier run. A new one would be cancelled at once, or pay for its reviews twice.
    dropped = ("reuse", "restores") if free == name else ("reuse", "restores", "cancel", "repairs")
    spec = {key: value for key, value in submission.run["spec"].items() if key not in dropped}
    spec |= {} if free in taken else FRESH
    metadata = submission.run["metadata"] | {"name": free}
    return replace(submission, run=submission.run | {"metadata": metadata, "spec": spec})


def changes_of(submission: Submission) -> list[Change]:
    """The run's is the last."""
    documents = [*submission.others, submission.run]
    return [Change(each, submission.connection.get(each["kind"], name_of(each))) for each in documents]


def problems_of(submission: Submission, changes: list[Change], *, overwrite: bool) -> list[str]:
    require_operator(submission.connection, pushes=submission.folder is not None)
    problems = [objection for change in changes if (objection := change.objection(overwrite=overwrite))]
    if changes[-1].existing is None:
        problems += _missing(submission) + _unknown_runs(submission)
    elif not problems and EvalRun(changes[-1].existing).status.evidence:
        problems += [
            f"{label_of(submission.run)} has begun, and a change of {label_of(change.wanted)} cannot reach it. "
            "Give --name, or --again once it has ended or is cancelled."
            for change in changes[:-1]
            if change.differences and change.wanted["kind"] != "Secret"
        ]
        problems += _moving_tags(submission) if "against" in submission.run["spec"] else []
    if problems:
        return problems
    for change in changes:
        try:
            _write(submission.connection, change, {"dryRun": "All"})
        except KubeError as error:
            if error.may_pass:
                raise
            problems.append(f"{label_of(change.wanted)} is refused: {error}")
    return problems or agent_problems(changes)


def start(submission: Submission, *, overwrite: bool) -> EvalRun:
    connection, folder, changes = submission.connection, submission.folder, changes_of(submission)
    if problems := problems_of(submission, changes, overwrite=overwrite):
        raise ProctorError("\n".join([*problems, "Nothing was changed."]))
    if folder and changes[-1].existing is None:
        folder.push(connection.store)
        note(f"{connection.store.url(folder.prefix)} pushed")
    for change in changes:
        written = _write(connection, change, {})
        note(str(replace(change, wanted=change.wanted | {"metadata": written["metadata"]})))
    run = EvalRun(written)
    if changes[-1].existing and run.has_ended:
        when = f"ended at {run.status.finished_at:%Y-%m-%d %H:%M} UTC" if run.status.finished_at else "has ended"
        ways_on = f"`proctor extend {run.name}` pays only for what it lacks, and `proctor run --again` for all of it"
        note(f"This run {when}. Nothing was started: {ways_on}.")
    elif changes[-1].existing:
        note("This run is there already, so no second one was started.")
    return run


def _write(connection: Connection, change: Change, query: dict[str, str]) -> Json:
    kind, name = change.wanted["kind"], name_of(change.wanted)
    if change.existing is None:
        return connection.api.request("POST", connection.path(kind), change.wanted, STRICT | query)
    if change.differences:
        return connection.api.request("PATCH", connection.path(kind, name), change.patch, STRICT | query)
    return change.existing


def require_operator(connection: Connection, *, pushes: bool) -> None:
    """A run in a namespace that no operator serves would wait for ever, and say nothing."""
    try:
        theirs = connection.release.settings["store"]["bucket"]
    except KubeError as error:
        if error.status == 403:
            return
        raise
    if pushes and (ours := connection.store.settings.bucket) != theirs:
        raise ProctorError(f"PROCTOR_STORE_BUCKET is {ours}, but the operator reads {theirs}. Unset or correct it.")


def _missing(submission: Submission) -> list[str]:
    problems = []

    def named(kind: str, name: str, role: str = "") -> Json | None:
        found = submission.find(kind, name)
        if found is None:
            namespace = submission.connection.namespace
            problems.append(f"Namespace {namespace} has no {kind} {name}{role}. Add its file with -f.")
        return found

    suite, needs_judges = named("BenchmarkSuite", submission.run["spec"]["suite"]), False
    for name in submission.run["spec"]["variants"]:
        if document := named("AgentVariant", name):
            variant = spec_of(AgentVariantSpec, document)
            needs_judges |= variant.agent.name not in REFERENCE_AGENTS
            problems += [_no_key(name, variant, key) for key in variant.secret_keys() if _lacks(submission, key)]
    if suite and needs_judges:
        benchmarks = spec_of(BenchmarkSuiteSpec, suite).benchmarks
        for judge in sorted({benchmark.review.agent_variant for benchmark in benchmarks if benchmark.review}):
            named("AgentVariant", judge, ", which is the suite's judge")
    return problems


def _moving_tags(submission: Submission) -> list[str]:
    """The earlier run's verdict would pass for that of today's build."""
    variants = filter(None, (submission.find("AgentVariant", name) for name in submission.run["spec"]["variants"]))
    return [
        f"{label_of(submission.run)} has begun, and {image} may have been rebuilt since. Give another --name, or "
        "none: if the image is the same, its attempts are reused."
        for image in (variant["spec"]["agent"].get("image") for variant in variants)
        if image and "@" not in image
    ]


def _unknown_runs(submission: Submission) -> list[str]:
    connection, own = submission.connection, name_of(submission.run)
    names = submission.run["spec"].get("reuse", {}).get("from", ())
    if gone := {name for name in names if name != own and not connection.get("EvalRun", name)}:
        try:
            gone -= {item.run.name for item in read_catalog(connection.store, connection.namespace)}
        except KubeError as error:
            if error.status == 403:
                return []  # the run will tell
            raise
    return [unknown_runs(gone, connection.namespace)] if gone else []


def _lacks(submission: Submission, key: SecretKeyRef) -> bool:
    try:
        secret = submission.find("Secret", key.name) or {}
    except KubeError as error:
        if error.status == 403:
            return False  # the run will tell
        raise
    return key.key not in {**secret.get("data", {}), **secret.get("stringData", {})}


def _no_key(name: str, variant: AgentVariantSpec, key: SecretKeyRef) -> str:
    assert variant.model
    return (
        f"AgentVariant {name} needs the {key}, which is not there. With --agent, set "
        f"{agents.variables_of(variant.model.provider)[0][0]}. Otherwise: "
        f"kubectl create secret generic {key.name} --from-file={key.key}=FILE"
    )


def agent_problems(changes: list[Change]) -> list[str]:
    specs = {
        label_of(change.wanted): spec
        for change in changes
        if change.wanted["kind"] == "AgentVariant"
        and change.verb != "unchanged"
        and needs_job(spec := AgentVariantSpec.model_validate(change.wanted["spec"]))
    }
    if not specs:
        return []
    from proctor_cli.validating import variants

    found = variants.problems_of(list(specs.values()))
    return [f"{label}: {problem}" for label, problems in zip(specs, found, strict=True) for problem in problems]
