"""The variables that a verifier gets. None comes from the runner's environment, where an agent may keep its own."""

from collections.abc import Mapping

from proctor_api.resources.suite import VerifierSettings
from proctor_runner.harbor.tasks import get_required_host_vars


def verifier_env(
    of_task: Mapping[str, str],
    given: VerifierSettings | None,
    secrets: Mapping[str, str],
    key: str = "",
    base_url: str = "",
) -> dict[str, str]:
    """`key` and `base_url` are those of the judge's route. What the suite gives wins over the task."""
    of_model = given.model_variables(key, base_url) if given else {}
    of_suite = _filled(given.env if given else {}, {**secrets, **of_model}) | of_model
    return _filled(of_task, {**secrets, **of_suite}) | of_suite


def _filled(env: Mapping[str, str], values: Mapping[str, str]) -> dict[str, str]:
    """As in Harbor, a template is a whole value. What fills it is taken as it is."""

    def fill(value: str) -> str:
        templates = get_required_host_vars({"": value})
        return next((values.get(name, default or "") for name, default in templates), value)

    return {name: fill(value) for name, value in env.items()}
