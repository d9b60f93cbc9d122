"""Stopping early: when the attempts so far answer a run's question. No I/O."""
