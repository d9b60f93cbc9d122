import os

import pytest

from proctor_api.errors import ProctorError
from proctor_api.ledger.catalog import SHELL_PREFIX, enter_in_catalog, read_catalog
from proctor_api.plans.plan import RunId
from proctor_cli.terminal.keyboard import window_message
from proctor_cli.terminal.session import open_shell
from tests.support.builders import RUN, a_plan
from tests.support.sources import write_task
from tests.support.store import MemoryStore


def test_a_window_size_never_holds_telnets_escape():
    assert window_message(os.terminal_size((80, 24))) == b"\xff\xfa\x1f\x00\x50\x00\x18\xff\xf0"
    assert window_message(os.terminal_size((255, 511)))[3:-2] == b"\x00\xfe\x01\xfe"


def test_nothing_starts_without_a_task_and_a_terminal(tmp_path):
    with pytest.raises(ProctorError, match="folder of one task"):
        open_shell(tmp_path)
    with pytest.raises(ProctorError, match="needs a terminal"):
        open_shell(write_task(tmp_path))


def test_a_shells_run_stays_out_of_the_catalog():
    store = MemoryStore()
    enter_in_catalog(store, a_plan())
    enter_in_catalog(store, a_plan(run=RunId(namespace=RUN.namespace, name=f"{SHELL_PREFIX}1", uid=RUN.uid)))
    assert [item.run for item in read_catalog(store, RUN.namespace)] == [RUN]
