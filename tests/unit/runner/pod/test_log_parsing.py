import json
from types import SimpleNamespace

import pytest

from proctor_runner.pod.log_parsing import bounded_memory, guard_log_parsing


def test_parsing_that_would_fill_the_runner_raises_instead_and_the_bound_is_lifted_afterwards():
    with pytest.raises(MemoryError), bounded_memory(16 << 20):
        bytearray(256 << 20)
    assert len(bytearray(256 << 20)) == 256 << 20


async def test_a_log_that_harbor_cannot_parse_is_a_warning():
    async def parse(_):
        json.loads(b"\xff")

    warnings = []
    trial = SimpleNamespace(_sync_agent_output=parse)
    guard_log_parsing(trial, SimpleNamespace(warn=warnings.append))
    await trial._sync_agent_output(None)
    assert ["UnicodeDecodeError" in warning for warning in warnings] == [True]
