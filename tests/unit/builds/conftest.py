import pytest

from proctor_api.builds import Build, BuildOrder


@pytest.fixture
def order():
    def make(task="a", seconds=600):
        build = Build(context="environment", dockerfile="environment/Dockerfile", digest=task, timeout_seconds=seconds)
        return BuildOrder(build=build, task=task, task_digest="digest", image=f"built.test/tasks:{task}")

    return make
