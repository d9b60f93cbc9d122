"""Runs Harbor's Trial in the Pod: its phases, its models and its verifier."""
