import sys

import pytest

from proctor_runner.harbor.no_litellm import stand_in_for_litellm

_BOUND_TO_LITELLM = ("litellm", "harbor.llms.litellm_config", "harbor.agents.installed.mini_swe_agent")


@pytest.fixture(autouse=True)
def runner_process(monkeypatch):
    """Like a runner: no credentials in the environment, and LiteLLM's stand-in, which must not reach other tests."""
    for provider in ("ANTHROPIC", "OPENAI", "GEMINI", "GOOGLE"):
        for suffix in ("API_KEY", "AUTH_TOKEN", "BASE_URL", "API_BASE"):
            monkeypatch.delenv(f"{provider}_{suffix}", raising=False)
    monkeypatch.setattr(sys, "path", list(sys.path))
    real = {name: sys.modules.pop(name) for name in _BOUND_TO_LITELLM if name in sys.modules}
    stand_in_for_litellm()
    yield
    for name in _BOUND_TO_LITELLM:
        sys.modules.pop(name, None)
    sys.modules.update(real)
