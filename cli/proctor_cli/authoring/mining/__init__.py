"""`proctor tasks mine`: from a repository's history to tasks that are proven on the cluster."""
