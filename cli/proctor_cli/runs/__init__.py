"""Finds, follows, lists and repairs runs."""
