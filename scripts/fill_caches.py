"""Gives the end-to-end tests a head start. They meet any error again, and decide what it means."""

from proctor_api.errors import ProctorError
from proctor_cli.local import LocalCluster

try:
    LocalCluster().fill_caches()
except ProctorError as error:
    print(f"Could not prepare the cluster ahead of its tests. {error}")
