"""Holds each namespace's Lease, watches its objects, and wakes the workers that they concern."""
