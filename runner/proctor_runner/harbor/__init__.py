"""The only importer of Harbor. It passes on public names, and holds every use of a private one and every patch.

To upgrade Harbor, change its version in pyproject.toml, run `make lock`, and run tests/unit/runner/harbor. A test
that fails names what changed: read Harbor's new code, then correct this folder and the contract. Then run `make test`
and tests/acceptance/test_real_agents.py, since public behaviour changes too.
"""
