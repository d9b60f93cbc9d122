"""A planned variant, as an agent that Harbor's Trial can run."""

from proctor_runner.agents.access import Access
from proctor_runner.agents.config import harbor_agent
from proctor_runner.kits.archive import fetch_kit

__all__ = ["Access", "fetch_kit", "harbor_agent"]
