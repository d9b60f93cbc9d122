"""Kits: an agent, installed once, that runs in any task's sandbox with no network."""
