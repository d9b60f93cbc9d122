"""Finds what `proctor score`, `compare` and `export` are given: folders, and runs in a store."""

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from proctor_api.base import UID
from proctor_api.clients.store import Store, StoreSettings, require
from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.plans.plan import Plan, RunId
from proctor_cli.cluster.stores import open_store
from proctor_scorer.attempts import Variant
from proctor_scorer.scoring.repricing import at_prices
from proctor_scorer.scoring.rescoring import under_suite
from proctor_scorer.sources.harbor_jobs.folders import Job, find_jobs_and_runs
from proctor_scorer.sources.harbor_jobs.variants import variants_of_jobs
from proctor_scorer.sources.naming import distinctly_named
from proctor_scorer.sources.runs.folder import RunFolder
from proctor_scorer.sources.runs.variants import read_run
from proctor_scorer.sources.user_files import read_prices, read_suite

_NAME = "[a-z0-9][-a-z0-9.]*"
_RUN = re.compile(
    rf"(s3://(?P<bucket>[^/]+)/runs/)?(?P<namespace>{_NAME})/(?P<name>{_NAME})(/(?P<uid>{_NAME}))?"
    r"(/|/plan\.json|/results\.json)?"
)
_RUN_FORMS = "NAME, NAMESPACE/NAME, or the s3://BUCKET/runs/NAMESPACE/NAME/UID that its status.evidence gives"


class Rescoring:
    """The user's files are read first, so that a mistake in one costs no download."""

    def __init__(self, suite: Path | None, prices: Path | None) -> None:
        self._suite = read_suite(suite) if suite else None
        self._prices = read_prices(prices) if prices else None

    def applied_to(self, variants: list[Variant]) -> list[Variant]:
        if self._suite:
            variants = under_suite(variants, *self._suite)
        return at_prices(variants, self._prices) if self._prices else variants


def read_variants(sources: Sequence[str], datasets: Sequence[str] = ()) -> list[Variant]:
    """What is named twice counts once."""
    jobs, of_runs = _find(sources)
    return distinctly_named([*of_runs, *variants_of_jobs(jobs, _benchmark_names(datasets, jobs))])


def read_pair(first: str, second: str, datasets: Sequence[str] = ()) -> list[Variant]:
    """The two variants that SOURCE or SOURCE:VARIANT name. They stay two even if they are configured alike."""
    choices = [_split(first), _split(second)]
    found = {source: _find([source]) for source in dict(choices)}
    names = _benchmark_names(datasets, [job for jobs, _ in found.values() for job in jobs])
    pair = []
    for source, name in choices:
        jobs, of_runs = found[source]
        variants = distinctly_named([*of_runs, *variants_of_jobs(jobs, names)])
        chosen = [variant for variant in variants if name in ("", variant.name)]
        if len(chosen) != 1:
            cause = f"has no variant {name}" if name else "has several variants"
            known = ", ".join(sorted(variant.name for variant in variants))
            raise ProctorError(f"{source} {cause}. Write {source}:VARIANT, with one of: {known}.")
        pair += chosen
    return distinctly_named([replace(variant) for variant in pair])


def _split(choice: str) -> tuple[str, str]:
    """A folder's name and a variant's may both hold colons."""
    cuts = [index for index, letter in enumerate(choice) if letter == ":" and not choice.startswith("://", index)]
    folders = [index for index in (len(choice), *reversed(cuts)) if is_folder(choice[:index])]
    cut = next(iter(folders + cuts), len(choice))
    return choice[:cut], choice[cut + 1 :]


def is_folder(text: str) -> bool:
    # Path would take "" for the current folder, and raise on a text that is too long for a name.
    return os.path.isdir(text)  # noqa: PTH112


def _find(sources: Sequence[str]) -> tuple[list[Job], list[Variant]]:
    jobs: list[Job] = []
    runs: dict[RunId, list[Variant]] = {}
    for source in sources:
        if is_folder(source):
            found, folders = find_jobs_and_runs(Path(source))
            jobs += found
            runs |= {run.plan.run: read_run(run, run.plan) for run in map(RunFolder, folders)}
        else:
            store, plan = find_run(source, "Name a Harbor job folder, an exported folder, or a run as")
            runs[plan.run] = read_run(store, plan)
    return jobs, [variant for run in sorted(runs, key=str) for variant in runs[run]]


def _benchmark_names(datasets: Sequence[str], jobs: Sequence[Job]) -> dict[str, str]:
    known = sorted({job.folder.name for job in jobs} | {trial.dataset for job in jobs for trial in job.trials} - {""})
    names = {}
    for pair in datasets:
        name, _, benchmark = pair.rpartition("=")
        if name not in known or not benchmark:
            choices = f"where NAME is one of: {', '.join(known)}" if known else "and only for Harbor jobs"
            raise ProctorError(f"--dataset {pair} names no data set or job folder. Give NAME=BENCHMARK, {choices}.")
        names[name] = benchmark
    return names


def find_run(source: str, remedy: str = "Name a run as") -> tuple[Store, Plan]:
    if re.fullmatch(rf"{_NAME}(/{UID})?", source) and not os.path.lexists(source):
        return _find_by_name(source, remedy)
    match = _RUN.fullmatch(source)
    if match is None or os.path.lexists(source):
        cause = "is not a run in a store" if os.path.lexists(source) or source.startswith("s3:") else "does not exist"
        raise ProctorError(f"{source} {cause}. {remedy} {_RUN_FORMS}.")
    try:
        store = _store_of(match["bucket"], match["namespace"]) if match["bucket"] else open_store(match["namespace"])
    except ProctorError as error:
        raise ProctorError(f"{source} is no folder here, and cannot be looked up as a run. {error}") from None
    run = RunId(namespace=match["namespace"], name=match["name"], uid=match["uid"] or "")
    keys = [layout.plan(run)] if run.uid else _plans_under(store, layout.run_folder(run))
    plans = [require(store, key, Plan) for key in keys]
    if not plans:
        folder = store.url(layout.run_folder(run))
        raise ProctorError(f"{source} is no folder here, and {folder} holds no run. {remedy} {_RUN_FORMS}.")
    newest = max(plans, key=lambda plan: plan.created_at)
    if len(plans) > 1:
        print(
            f"{len(plans)} runs had this name. Using the newest, {source.rstrip('/')}/{newest.run.uid}", file=sys.stderr
        )
    return store, newest


def _find_by_name(name: str, remedy: str) -> tuple[Store, Plan]:
    # It loads the Kubernetes client, which a folder has no need of.
    from proctor_cli.runs.stored_runs import find_stored

    try:
        found = find_stored(name)
        return found.store, found.plan
    except ProctorError as error:
        cause = f"{name} does not exist here, and cannot be looked up as a run."
        raise ProctorError(f"{cause} {error} {remedy} {_RUN_FORMS}.") from None


def _plans_under(store: Store, prefix: str) -> list[str]:
    return [key for key, _ in store.sizes(prefix) if key.removeprefix(prefix).partition("/")[2] == "plan.json"]


def _store_of(bucket: str, namespace: str) -> Store:
    """The local cluster's store is used only if it has this bucket, and the user has pointed to no other."""
    chosen = ("PROCTOR_STORE_", "AWS_ENDPOINT_URL", "AWS_PROFILE")
    if not any(name.startswith(chosen) and value for name, value in os.environ.items()):
        from proctor_cli.cluster.releases import NoTunnelError  # loads the Kubernetes client

        try:
            if (local := open_store(namespace)).settings.bucket == bucket:
                return local
        except ProctorError as error:
            # At AWS, a bucket of this name would be a stranger's.
            if isinstance(error, NoTunnelError) and error.bucket == bucket:
                raise
    return Store(StoreSettings.from_env({**os.environ, "PROCTOR_STORE_BUCKET": bucket}))
