"""A task's model. `proctor validate` loads this, so nothing here may load the Trial."""

from harbor.models.task.config import (
    AgentConfig,
    EnvironmentConfig,
    HealthcheckConfig,
    MultiStepRewardStrategy,
    NetworkMode,
    SolutionConfig,
    StepConfig,
    TaskConfig,
    VerifierConfig,
)
from harbor.models.task.paths import TaskPaths
from harbor.models.task.task import Task
from harbor.models.task.verifier_mode import VerifierEnvironmentDefinition, resolve_verifier_environment_definition
from harbor.utils.env import embedded_env_var_templates, get_required_host_vars
