"""What the runner makes of a sandbox's cgroup, in the files of v1 and v2."""

from types import SimpleNamespace

import pytest

from proctor_runner.pod.attempt_pod import AttemptPod
from proctor_runner.pod.limit_watch import LimitWatch
from proctor_runner.wall.wall import NoWall
from tests.support.builders import a_task

SMALL = 200 << 20


def v1(memory=9223372036854771712, kills=0, quota=-1, throttled=0):
    return (
        f"memory/memory.limit_in_bytes:{memory}\nmemory/memory.oom_control:oom_kill_disable 0\n"
        f"memory/memory.oom_control:oom_kill {kills}\ncpu/cpu.cfs_quota_us:{quota}\ncpu/cpu.cfs_period_us:100000\n"
        f"cpu/cpu.stat:nr_throttled {throttled}\n"
    )


def v2(memory="max", kills=0, quota="max", throttled=0):
    return (
        f"memory.max:{memory}\nmemory.events:oom 7\nmemory.events:oom_kill {kills}\nmemory.events:oom_group_kill 0\n"
        f"memory.oom.group:1\ncpu.max:{quota} 100000\ncpu.stat:nr_throttled {throttled}\n"
    )


@pytest.mark.parametrize("files", [v1, v2])
@pytest.mark.parametrize(
    ("planned", "cgroup", "ending", "disclosed", "is_fault"),
    [
        ({}, {"kills": 1}, "Finished", "", False),
        ({"memory": SMALL}, {"memory": SMALL, "kills": 1}, "Finished", "", False),
        ({}, {"memory": SMALL}, "Finished", "200 MiB of memory", False),
        ({}, {"memory": SMALL, "kills": 1}, "Finished", "200 MiB of memory", True),
        ({"memory": 2 * SMALL}, {"memory": SMALL, "kills": 1}, "Finished", "200 MiB of memory", True),
        ({"memory": SMALL / 2}, {"memory": SMALL, "kills": 1}, "Finished", "200 MiB of memory", False),
        ({"cpu": 0.5}, {"quota": 50000, "throttled": 900}, "TimedOut", "", False),
        ({}, {"quota": 50000, "throttled": 900}, "Finished", "0.5 CPUs", False),
        ({}, {"quota": 50000}, "TimedOut", "0.5 CPUs", False),
        ({}, {"quota": 50000, "throttled": 900}, "TimedOut", "0.5 CPUs", True),
    ],
)
async def test_only_a_limit_that_was_not_planned_counts(files, planned, cgroup, ending, disclosed, is_fault):
    async def tool(*_, **__):
        return files(**cgroup)

    main = SimpleNamespace(name="main", supervisor=SimpleNamespace(), tool=tool)
    pod = AttemptPod(a_task(), {"main": main}, NoWall())
    watch = LimitWatch(pod, {"main": planned})
    await watch.begin()
    pod.agent_ending = ending
    await watch.look()
    assert pod.oom_kills_sandbox is (files is v2)
    assert [disclosed in warning for warning in pod.warnings] == [True] * bool(disclosed)
    assert [(fault.kind, fault.cause) for fault in pod.faults] == [("Misconfigured", "LimitImposed")] * is_fault
