"""Turns what teams already have into tasks and manifests."""
