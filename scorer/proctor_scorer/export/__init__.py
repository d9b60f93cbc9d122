"""Writes a run in the shape of a Harbor job."""
