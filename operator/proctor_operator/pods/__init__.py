"""Builds Pods and Jobs, and reads what became of them. Nothing here does any I/O."""
