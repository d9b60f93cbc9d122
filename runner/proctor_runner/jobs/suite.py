"""The prepare Job's work: from a suite's spec to a stored PreparedSuite, the builds that it awaits, or its problems."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from proctor_api.clients.store import Store, write_once
from proctor_api.errors import ProctorError, RefusedError, noted
from proctor_api.ledger import layout
from proctor_api.mount_paths import CONFIG_MAPS_FOLDER, PULL_SECRETS_FOLDER, SECRETS_FOLDER
from proctor_api.plans.builds import BuildOrder
from proctor_api.plans.prepared import (
    Criterion,
    PreparedBenchmark,
    PreparedSuite,
    PreparedTask,
    SuiteReply,
    SuiteRequest,
    TaskOutline,
)
from proctor_api.resources.suite import Benchmark
from proctor_api.wording import printable
from proctor_runner import bundles
from proctor_runner.evidence import graded_files
from proctor_runner.images import built, needed, pull_secrets, references
from proctor_runner.images.references import Reference
from proctor_runner.images.refusals import MissingImageError, RateLimitedError
from proctor_runner.images.registries import Registries, Resolved
from proctor_runner.jobs import verifier_models
from proctor_runner.jobs.review_rubric import read_rubric
from proctor_runner.tasks import Checked, ReadBenchmark, pin, read_benchmark, verifier_problems


def prepare_suite(
    request: SuiteRequest,
    store: Store,
    *,
    secrets: Path = SECRETS_FOLDER,
    pull_folder: Path = PULL_SECRETS_FOLDER,
    config_maps: Path = CONFIG_MAPS_FOLDER,
) -> SuiteReply:
    problems = references.rewrite_problems(request.spec.image_rewrites, "spec.imageRewrites")
    problems += references.rewrite_problems(request.image_rewrites, "the chart's imageRewrites")
    logins: list[pull_secrets.Entry] = []
    for index, secret in enumerate(request.spec.image_pull_secrets):
        with noted(problems, f"spec.imagePullSecrets[{index}].name: "):
            logins += pull_secrets.read(pull_folder / secret.name)
    logins += pull_secrets.read_all(pull_folder)
    # With either of those wrong, what a registry said would only mislead.
    can_ask_registries = not problems

    read, rubrics = {}, {}
    for index, benchmark in enumerate(request.spec.benchmarks):
        field = f"spec.benchmarks[{index}]"
        read[field] = read_benchmark(benchmark, secrets, lambda: store, partial(_store_bundle, store))
        wrong = [*read[field].problems, *verifier_problems(benchmark), *_secret_problems(benchmark, secrets)]
        problems += [f"{field}.{problem}" for problem in wrong]
        if benchmark.review and benchmark.review.rubric:
            with noted(problems, f"{field}.review.rubric: "):
                rubrics[field] = read_rubric(benchmark.review.rubric, config_maps)

    verifier_prices = verifier_models.check_judges(request.spec, secrets, problems)
    targets = _targets(read.values(), request) if can_ask_registries else {}
    try:
        with Registries(logins, request.insecure_registries, store) as registries:
            images = _resolve(targets, registries)
        orders = _look_for_built(read.values(), request, pull_folder, store, images, problems)
    except RateLimitedError:
        # Nobody should wait hours to be told of a fault that is known now.
        if not problems and not any(checked.problems for item in read.values() for checked in item.tasks):
            raise
        images, orders = {}, []
    prepared = [_prepared(field, item, rubrics.get(field), images, problems) for field, item in read.items()]
    if problems:
        return SuiteReply(problems=[printable(problem) for problem in problems])
    if orders:
        return SuiteReply(builds=orders)

    suite = PreparedSuite(attempts_per_task=request.spec.attempts_per_task, benchmarks=prepared)
    write_once(store, layout.prepared_suite(suite.digest), suite)
    images_are_pinned = all(isinstance(target, Reference) and target.digest for target in targets.values())
    # A registry may drop a built image, which a run's own Job then has built again.
    has_builds = any(needed.builds_of(task) for task in _tasks(read.values()))
    reproducible = images_are_pinned and not has_builds and all(benchmark.pinned for benchmark in read.values())
    return SuiteReply(
        suite_digest=suite.digest,
        tasks=suite.task_count,
        verifier_prices=verifier_prices,
        architectures=_architectures(images.values(), request, logins, store),
        # A judge has today's prices, and its key may have stopped working. A ConfigMap may be edited.
        reproducible=reproducible and not verifier_prices and not rubrics,
    )


def _secret_problems(benchmark: Benchmark, folder: Path) -> Iterator[str]:
    for index, secret in enumerate(benchmark.secrets):
        try:
            secret.secret_ref.read(folder)
        except ProctorError as error:
            yield f"secrets[{index}]: {error}"


def outline_of(task: Path) -> TaskOutline:
    # Through a link, the agent's side of the task could hold what lies in tests/.
    links = (task / path for path, kind in bundles.entries_of(task) if kind == "link" and not path.startswith("tests/"))
    is_linked = any(link.resolve().is_relative_to(task.resolve() / "tests") for link in links)
    digest = bundles.digest_of_task(task, without=() if is_linked else ("tests/",))
    return TaskOutline(digest_without_tests=digest, tests_name_answer=graded_files.tests_name_answer(task))


def _store_bundle(store: Store, checked: Checked, copy: Path) -> None:
    if not checked.task or checked.problems:
        return
    if not store.exists(key := layout.task_outline(checked.task.digest)):
        store.put(key, outline_of(copy).encode())
    if not store.exists(key := layout.task_bundle(checked.task.digest)):
        file = copy.with_name("bundle.tar.gz")
        bundles.pack(copy, file)
        store.upload(key, file)


def _tasks(read: Iterable[ReadBenchmark]) -> list[PreparedTask]:
    return [checked.task for benchmark in read for checked in benchmark.tasks if checked.task]


def _targets(read: Iterable[ReadBenchmark], request: SuiteRequest) -> dict[str, Reference | RefusedError]:
    """Where each image is to be found, by the name that tasks give it."""
    rewrites = [*request.spec.image_rewrites, *request.image_rewrites]
    targets: dict[str, Reference | RefusedError] = {}
    for name in dict.fromkeys(name for task in _tasks(read) for name in needed.images_of(task)):
        try:
            targets[name] = references.rewrite(name, rewrites)
        except RefusedError as error:
            targets[name] = RefusedError(f"image {name}: after imageRewrites, {error}")
    return targets


def _resolve(
    targets: dict[str, Reference | RefusedError], registries: Registries
) -> dict[str, Resolved | RefusedError]:
    answers = registries.resolve_all(target for target in targets.values() if isinstance(target, Reference))

    def answer(name: str, target: Reference | RefusedError) -> Resolved | RefusedError:
        if isinstance(target, RefusedError):
            return target
        if isinstance(found := answers[target], Resolved):
            return found
        rewritten = "" if target == references.parse(name) else f", rewritten to {target}"
        return RefusedError(f"image {name}{rewritten}: {found}")

    return {name: answer(name, target) for name, target in targets.items()}


def _architectures(
    images: Iterable[object], request: SuiteRequest, logins: list[pull_secrets.Entry], store: Store
) -> dict[str, list[str]]:
    found = {image.pinned: image for image in images if isinstance(image, Resolved)}
    # Nodes may have Proctor's image from a place that a Pod cannot ask.
    with suppress(RefusedError, RateLimitedError), Registries(logins, request.insecure_registries, store, 0) as asked:
        found[request.own_image] = asked.resolve(references.parse(request.own_image))
    return {name: list(image.architectures) for name, image in found.items() if image.architectures}


def _look_for_built(
    read: Iterable[ReadBenchmark],
    request: SuiteRequest,
    pull_folder: Path,
    store: Store,
    images: dict[str, Resolved | RefusedError],
    problems: list[str],
) -> list[BuildOrder]:
    """Adds to `images` those that were built before, and returns the orders for the others."""
    builds = {name: build for task in _tasks(read) for name, build in needed.builds_of(task).items()}
    if not builds or not request.build_repository:
        images |= {name: built.nowhere_to_push(build) for name, build in builds.items()}
        return []
    repository, logins = None, None
    with noted(problems, "the chart's builds.repository: "):
        repository = built.repository_named(request.build_repository)
    with noted(problems, "the chart's builds.secretName: "):
        logins = pull_secrets.read_all(pull_folder, filter(None, [request.build_secret]))
    if repository is None or logins is None:
        return []
    orders = built.orders_for(_tasks(read), images, repository, request.insecure_registries)
    tags = {name: references.parse(order.image) for name, order in orders.items()}
    with Registries(logins, request.insecure_registries, store) as registries:
        answers = registries.resolve_all(tags.values())
    images |= {name: found for name, tag in tags.items() if isinstance(found := answers[tag], Resolved)}
    if errors := [error for error in answers.values() if not isinstance(error, Resolved | MissingImageError)]:
        problems.append(built.repository_problem(request.build_repository, errors[0]))
    return [order for name, order in orders.items() if name not in images]


def _prepared(
    field: str,
    read: ReadBenchmark,
    rubric: list[Criterion] | None,
    images: dict[str, Resolved | RefusedError],
    problems: list[str],
) -> PreparedBenchmark:
    resolved = {name: image for name, image in images.items() if isinstance(image, Resolved)}
    tasks: list[PreparedTask] = []
    for checked in read.tasks:
        names = [*needed.images_of(checked.task), *needed.builds_of(checked.task)] if checked.task else []
        wrong = checked.problems + [str(images[name]) for name in names if isinstance(images.get(name), RefusedError)]
        if checked.task and all(name in resolved for name in names):
            with noted(wrong):
                tasks.append(pin(checked.task, resolved))
        problems += [f'{field} task "{checked.name}": {problem}' for problem in wrong]
    return PreparedBenchmark(
        name=read.spec.name,
        weight=read.spec.weight,
        scoring=read.spec.scoring,
        verifier=read.spec.verifier,
        secrets=read.spec.secrets,
        review=read.spec.review,
        review_rubric=rubric,
        origin=read.origin,
        excluded=read.spec.exclude,
        tasks=tasks,
    )
