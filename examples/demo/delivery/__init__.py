"""Brings the demo to a cluster: the local one, or one that the user has."""
