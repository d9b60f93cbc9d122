"""What one task is, and why it cannot run. Needs no network."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from proctor_api.base import TASK_NAME_LIMIT, TASK_NAME_PATTERN
from proctor_api.errors import RefusedError, noted
from proctor_api.plans.prepared import Needs, PreparedTask, Sandbox, Service
from proctor_api.wording import printable
from proctor_runner.bundles import digest_of_task
from proctor_runner.harbor import durations
from proctor_runner.harbor.tasks import EnvironmentConfig, TaskConfig, VerifierEnvironmentDefinition
from proctor_runner.images.references import unpinned
from proctor_runner.tasks import harbor_task, image_builds, own_data, settings, templates, verifier_steps
from proctor_runner.tasks.compose.file import COMPOSE_PATH
from proctor_runner.tasks.compose.services import read_services
from proctor_runner.tasks.discovery import Found
from proctor_runner.tasks.given import Given
from proctor_runner.tasks.staging import stage

_PATCH = "/logs/artifacts/model.patch"


@dataclass
class Checked:
    name: str
    problems: list[str] = field(default_factory=list)
    # Its images are only named so far. It may be there despite problems, so that its images get checked too.
    task: PreparedTask | None = None
    assumed_secrets: list[str] = field(default_factory=list)  # those that its suite will have to give


def check_task(found: Found, copy: Path, given: Given) -> Checked:
    """Check a task, and leave its clean copy at `copy`."""
    problems = [found.problem] if found.problem else []
    task = None
    given = given if given.assumed is None else replace(given, assumed=set())
    if len(found.name) > TASK_NAME_LIMIT or not re.fullmatch(TASK_NAME_PATTERN, found.name):
        problems.append(
            f"a task's name is at most {TASK_NAME_LIMIT} letters, digits and -_.+, and starts with none of -.+. "
            "Rename the folder."
        )
    if not found.problem:
        with noted(problems):
            problems += stage(found.folder, copy)
            if config := harbor_task.read_config(copy, problems):
                task = _describe(found.name, copy.resolve(), config, given, problems)
    problems = [printable(problem) for problem in dict.fromkeys(problems)]
    return Checked(printable(found.name), problems, task, sorted(map(printable, given.assumed or ())))


def _describe(name: str, folder: Path, config: TaskConfig, given: Given, problems: list[str]) -> PreparedTask | None:
    if not any("instruction.md" in problem for problem in problems):
        with noted(problems):
            harbor_task.check_loads(folder)
    verifiers = harbor_task.separate_verifiers(folder, config)
    problems += settings.unsupported(config, verifiers)
    problems += templates.task_problems(config, verifiers, given)
    problems += (impossible := settings.impossible_numbers(config, verifiers))
    if verifiers:
        with noted(problems):
            _check_patch_is_written(folder, config)
    main, services = None, list[Service]()
    with noted(problems):
        main, services = _agent_side(folder, config, given, problems)
    verifier, steps = None, list[verifier_steps.Step]()
    if verifiers and not config.steps and (verifiers[0].bundled_tests or main):
        with noted(problems):
            verifier, steps = _verifier_side(folder, verifiers[0])
    if main is None or impossible:
        return None
    return PreparedTask(
        name=name,
        digest=digest_of_task(folder),
        main=main,
        verifier=verifier,
        verifier_steps=steps,
        services=services,
        step_names=[step.name for step in config.steps or []],
        setup_timeout_seconds=durations.setup_seconds(config, verifiers),
        agent_timeout_seconds=durations.agent_seconds(config),
        verifier_timeout_seconds=durations.verifier_seconds(config),
        needs_wall=harbor_task.needs_wall(config, verifiers),
        closed_setup=harbor_task.has_closed_setup(config),
        has_solution=_has_solution(folder, config),
    )


def _check_patch_is_written(folder: Path, config: TaskConfig) -> None:
    """`harbor publish` leaves pre_artifacts.sh out. A verifier that then gets no patch scores 0, with no error."""
    if _PATCH not in config.artifacts or config.verifier.collect or (folder / "pre_artifacts.sh").exists():
        return
    if (folder / "instruction.md").is_file() and b"model.patch" not in (folder / "instruction.md").read_bytes():
        raise RefusedError(
            f"nothing writes {_PATCH}, which the verifier is to grade. Add the task's pre_artifacts.sh (a Harbor "
            "dataset lacks it, so use the git source), or a [[verifier.collect]] hook."
        )


def _has_solution(folder: Path, config: TaskConfig) -> bool:
    # As in Harbor's oracle, a step with no solution folder uses the task's.
    own = [folder / "steps" / step.name / "solution" for step in config.steps or []]
    places = [place if place.exists() else folder / "solution" for place in own] or [folder / "solution"]
    return all((place / "solve.sh").is_file() for place in places)


def _needs(environment: EnvironmentConfig) -> Needs:
    return Needs(
        cpus=environment.cpus,
        memory_mb=environment.memory_mb,
        storage_mb=environment.storage_mb,
        gpus=environment.gpus or None,
        gpu_types=environment.gpu_types or None if environment.gpus else None,
    )


def _agent_side(
    folder: Path, config: TaskConfig, given: Given, problems: list[str]
) -> tuple[Sandbox | None, list[Service]]:
    environment = config.environment
    main: Sandbox | None
    if not (has_compose := (folder / COMPOSE_PATH).exists()):
        own_data.check_compose_name(folder)
    if has_compose:
        main, services = read_services(folder, environment, _needs(environment), given, problems)
    elif environment.docker_image:
        main, services = Sandbox(image=unpinned(environment.docker_image), needs=_needs(environment)), []
    elif (folder / "environment/Dockerfile").exists():
        image = image_builds.unbuilt(folder, "environment", environment.build_timeout_sec)
        main, services = Sandbox(image=image, needs=_needs(environment)), []
    else:
        raise RefusedError("task.toml names no image. Set [environment] docker_image, or add environment/Dockerfile.")
    if main:
        unknown = settings.services_named(config) - {"main", *(service.name for service in services)}
        problems += [
            f'task.toml collects from the service "{name}", which {COMPOSE_PATH} does not start. Correct the name.'
            for name in sorted(unknown)
        ]
    return main, services


def _verifier_side(
    folder: Path, definition: VerifierEnvironmentDefinition
) -> tuple[Sandbox, list[verifier_steps.Step]]:
    context = definition.directory.relative_to(folder).as_posix()
    if (definition.directory / "docker-compose.yaml").exists():
        raise RefusedError(
            f"{context}/docker-compose.yaml: a separate verifier cannot have services. "
            "Give the verifier an image and no compose file, or exclude the task."
        )
    config, steps = definition.config, list[verifier_steps.Step]()
    if config.docker_image:
        image = unpinned(config.docker_image)
    elif definition.bundled_tests and (replay := verifier_steps.read_steps(folder, context)):
        image, steps = unpinned(replay[0]), replay[1]
    else:
        image = image_builds.unbuilt(folder, context, config.build_timeout_sec)
    return Sandbox(image=image, needs=_needs(config)), steps
