"""The cluster that all end-to-end tests share."""

import os
from contextlib import ExitStack

import pytest

from proctor_api.errors import ProctorError
from proctor_cli.local import LocalCluster, MachineError
from tests.e2e.support.lab import NAMESPACE, SHARED_NAMESPACE, Lab
from tests.support.ordering import arrange

_SLOWEST_FIRST = ("test_chaos", "test_demo", "test_reviews", "test_spend", "test_sandbox")
_NOT_RUN = pytest.StashKey[str]()


@pytest.fixture(scope="session")
def cluster(request):
    """The local cluster, running the current source. One that was running before is left running."""
    cluster = LocalCluster(report=print)
    if NAMESPACE != SHARED_NAMESPACE:
        cluster.install(NAMESPACE)
        yield cluster
        cluster.helm("uninstall", "proctor", "--namespace", NAMESPACE)
        return
    with ExitStack() as cleanup:
        try:
            cleanup.enter_context(cluster.running())
        except ProctorError as error:
            # Only an unfit machine excuses the tests. A broken image or chart fails them everywhere.
            if not isinstance(error, MachineError) or os.environ.get("CI", "").lower() in ("true", "1"):
                pytest.exit(_explain(error, request.session), returncode=1)
            request.config.stash[_NOT_RUN] = _explain(error, request.session)
            pytest.skip("the local cluster cannot start on this machine")
        yield cluster


@pytest.fixture
def lab(cluster):
    lab = Lab(cluster)
    yield lab
    lab.clean_up()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    arrange(items, _SLOWEST_FIRST)


def _explain(error, session):
    tests = [item for item in session.items if "cluster" in item.fixturenames]
    files = sorted({item.nodeid.partition("::")[0] for item in tests})
    return "\n".join([f"The cluster did not come up. {error}", f"NOT RUN: {len(tests)} tests, in", *files])


def pytest_terminal_summary(terminalreporter, config):
    if _NOT_RUN in config.stash:
        terminalreporter.section("end-to-end tests were not run", red=True)
        terminalreporter.write_line(config.stash[_NOT_RUN])
