"""Turns the records of a run into its results."""
