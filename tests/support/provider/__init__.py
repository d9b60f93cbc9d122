"""A model provider that follows a script, over the real Anthropic, OpenAI and Gemini protocols."""

from tests.support.provider.script import Counts, Fault, Script, Step
from tests.support.provider.server import KEY, Entry, ScriptedProvider

__all__ = ["KEY", "Counts", "Entry", "Fault", "Script", "ScriptedProvider", "Step"]
