"""How long Harbor may take over each phase of a task."""

from proctor_runner.harbor.tasks import HealthcheckConfig, StepConfig, TaskConfig, VerifierEnvironmentDefinition


def health_seconds(check: HealthcheckConfig | None) -> float:
    if check is None:
        return 0
    # One more round, for the check that may be under way when the start period ends.
    return check.start_period_sec + (check.retries + 1) * (check.timeout_sec + check.interval_sec)


def setup_seconds(config: TaskConfig, verifiers: list[VerifierEnvironmentDefinition]) -> float:
    """To start each sandbox, the verifier's included, and to set up each step."""
    environments = [config.environment, *(verifier.config for verifier in verifiers)]
    seconds = sum(each.build_timeout_sec + health_seconds(each.healthcheck) for each in environments)
    return seconds + sum(step_setup_seconds(config, step) for step in config.steps or [])


def step_setup_seconds(config: TaskConfig, step: StepConfig) -> float:
    """Harbor gives a step's setup.sh no limit, so it is allowed as long as the sandbox's start."""
    return float(config.environment.build_timeout_sec + health_seconds(step.healthcheck))


def agent_seconds(config: TaskConfig) -> float | None:
    if not config.steps:
        return config.agent.timeout_sec
    limits = [step.agent.timeout_sec or config.agent.timeout_sec for step in config.steps]
    return None if None in limits else sum(filter(None, limits))


def verifier_seconds(config: TaskConfig) -> float:
    hooks = sum(hook.timeout_sec for hook in config.verifier.collect)
    if not config.steps:
        return config.verifier.timeout_sec + hooks
    # A step that sets no timeout has Harbor's default, not the task's.
    return sum(
        step.verifier.timeout_sec + hooks + sum(hook.timeout_sec for hook in step.verifier.collect)
        for step in config.steps
    )
