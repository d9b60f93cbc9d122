"""Reads what a try leaves behind: the gateway's log, the trajectory and the diff."""
