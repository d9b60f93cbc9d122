"""The network wall around the sandboxes, which share the runner's network namespace."""
