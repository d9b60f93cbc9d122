"""A model provider that follows a script, over the real Anthropic, OpenAI and Gemini protocols."""

from scripted.provider.script import Counts, Fault, Script, Step
from scripted.provider.server import KEY, Entry, ScriptedProvider

__all__ = ["KEY", "Counts", "Entry", "Fault", "Script", "ScriptedProvider", "Step"]
