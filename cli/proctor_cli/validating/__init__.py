"""Reads manifests and tasks, and finds their problems without a cluster."""
