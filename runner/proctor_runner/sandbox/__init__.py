"""Runs commands in the containers of the Pod, and moves files in and out of them."""
