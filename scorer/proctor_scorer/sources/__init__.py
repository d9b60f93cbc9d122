"""Reads attempts from runs and from Harbor jobs, and what users add to them."""
