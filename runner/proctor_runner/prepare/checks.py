"""What one task is, and why it cannot run. Needs no network."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from proctor_api.base import TASK_NAME_LIMIT, TASK_NAME_PATTERN
from proctor_api.prepared import Image, Needs, PreparedTask, Sandbox
from proctor_runner.bundles import digest_of_task
from proctor_runner.prepare import harbor_task, references, settings, verifier_steps
from proctor_runner.prepare.discovery import Found
from proctor_runner.prepare.harbor_task import EnvironmentConfig, TaskConfig, VerifierEnvironmentDefinition
from proctor_runner.prepare.problems import RefusedError, noted, printable
from proctor_runner.prepare.staging import stage

COMPOSE_FILE = "docker-compose.yaml"


@dataclass
class Checked:
    name: str
    problems: list[str] = field(default_factory=list)
    # Its images are only named so far. It may be there despite problems, so that its images get checked too.
    task: PreparedTask | None = None


def check_task(found: Found, copy: Path) -> Checked:
    """Check a task, and leave its clean copy at `copy`."""
    problems = [found.problem] if found.problem else []
    task = None
    if len(found.name) > TASK_NAME_LIMIT or not re.fullmatch(TASK_NAME_PATTERN, found.name):
        problems.append(
            f"a task's name is at most {TASK_NAME_LIMIT} letters, digits and -_.+, and starts with none of -.+. "
            "Rename the folder."
        )
    if not found.problem:
        with noted(problems):
            problems += stage(found.folder, copy)
            if config := harbor_task.read_config(copy, problems):
                task = _describe(found.name, copy.resolve(), config, problems)
    return Checked(printable(found.name), [printable(problem) for problem in dict.fromkeys(problems)], task)


def _describe(name: str, folder: Path, config: TaskConfig, problems: list[str]) -> PreparedTask | None:
    if not any("instruction.md" in problem for problem in problems):
        with noted(problems):
            harbor_task.check_loads(folder)
    definition = harbor_task.verifier_of(folder, config, None)
    verifiers = [definition] if definition else []
    problems += settings.unsupported(config, verifiers)
    problems += settings.unfilled_templates(config, verifiers)
    problems += (impossible := settings.impossible_numbers(config, verifiers))
    main, verifier, steps = None, None, list[verifier_steps.Step]()
    with noted(problems):
        main = _sandbox(_agent_image(folder, config.environment), config.environment)
    if definition and (definition.bundled_tests or main):
        with noted(problems):
            reference, steps = _verifier_image(folder, definition)
            verifier = _sandbox(reference, definition.config)
    if main is None or impossible:
        return None
    return PreparedTask(
        name=name,
        digest=digest_of_task(folder),
        main=main,
        verifier=verifier,
        verifier_steps=steps,
        setup_timeout_seconds=settings.setup_seconds(config, verifiers),
        agent_timeout_seconds=settings.agent_seconds(config),
        verifier_timeout_seconds=settings.verifier_seconds(config),
        needs_wall=harbor_task.needs_wall(config, verifiers),
        has_solution=(folder / "solution/solve.sh").is_file(),
    )


def _sandbox(reference: str, environment: EnvironmentConfig) -> Sandbox:
    references.parse(reference)
    needs = Needs(cpus=environment.cpus, memory_mb=environment.memory_mb, storage_mb=environment.storage_mb)
    return Sandbox(image=Image(reference=reference, pinned=""), needs=needs)


def _agent_image(folder: Path, environment: EnvironmentConfig) -> str:
    if (folder / "environment" / COMPOSE_FILE).exists():
        raise RefusedError(f"environment/{COMPOSE_FILE}: Proctor cannot run compose tasks yet. Exclude the task.")
    if environment.docker_image:
        return environment.docker_image
    if (folder / "environment/Dockerfile").exists():
        raise RefusedError(
            "has only environment/Dockerfile, and Proctor cannot build images yet. "
            "Build and push the image, and name it in [environment] docker_image."
        )
    raise RefusedError("task.toml names no image. Set [environment] docker_image.")


def _verifier_image(folder: Path, definition: VerifierEnvironmentDefinition) -> tuple[str, list[verifier_steps.Step]]:
    context = definition.directory.relative_to(folder).as_posix()
    if (definition.directory / COMPOSE_FILE).exists():
        raise RefusedError(f"{context}/{COMPOSE_FILE}: a separate verifier cannot have services. Exclude the task.")
    if definition.config.docker_image:
        return definition.config.docker_image, []
    return verifier_steps.read_steps(folder, context)
