"""A job's configuration, which `proctor import` reads."""

from harbor.models.job.config import DatasetConfig, JobConfig
from harbor.models.trial.config import AgentConfig, TaskConfig
