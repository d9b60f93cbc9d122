"""Carries artifacts from the agent's sandbox, through the trial folder, to a verifier."""
