"""Reads what others wrote: users' text and YAML, and other programs' JSON."""
