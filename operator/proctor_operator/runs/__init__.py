"""Carries an EvalRun from its plan to its results."""
