"""Finds the cluster, the namespace, the release and the store that a command works with."""
