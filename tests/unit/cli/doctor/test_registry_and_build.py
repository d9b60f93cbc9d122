import pytest

from proctor_api.errors import ProctorError
from proctor_api.plans.builds import NODE_IS_UNFIT
from proctor_api.resources.suite import ImageRewrite
from proctor_cli.cluster.connection import Connection
from proctor_cli.doctor import trial_build
from proctor_cli.doctor.in_pod.registry import examine
from proctor_operator.settings import BuildSettings
from tests.support.cluster import SETTINGS, ended
from tests.support.preparing import registry
from tests.support.registry import basic, pull_secret
from tests.support.sources import serving, write

__all__ = ["registry"]


def test_a_registry_that_only_the_nodes_can_read_fails_until_the_jobs_have_a_login(registry, tmp_path):
    registry.configs, registry.logins = {"proctor.test/proctor": {}}, [basic("bot", "word")]
    with pytest.raises(ProctorError, match=r"Nodes pull proctor.test/proctor:1, but a Job .* in imagePullSecrets"):
        examine(SETTINGS, tmp_path)
    write(tmp_path / "pull", pull_secret(**{"proctor.test": "word"}))
    (tmp_path / "typo").mkdir()
    found = examine(SETTINGS, tmp_path)
    assert found == "A Job can look up images in proctor.test. Pull Secrets: pull, typo (missing or unusable)."


def test_an_image_that_was_loaded_into_the_nodes_is_no_failure(registry, tmp_path):
    registry.logins = []
    assert "matters only if" in examine(SETTINGS.model_copy(update={"image": "proctor:dev"}), tmp_path)


def test_a_mirror_that_cannot_be_used_is_named(tmp_path):
    with serving(lambda *_: (404, {}, b"")) as url:
        host = url.removeprefix("http://")
        rewrites = [ImageRewrite.model_validate({"from": "docker.io", "to": f"{host}/hub"})]
        settings = SETTINGS.model_copy(update={"image_rewrites": rewrites})
        with pytest.raises(ProctorError, match=rf"imageRewrites lead to {host}.*registry\.insecure"):
            examine(settings, tmp_path)
        assert f"{host} answers" in examine(settings.model_copy(update={"insecure_registries": [host]}), tmp_path)


class Api:
    def __init__(self, status):
        self.status, self.methods = status, []

    def request(self, method, path, body=None):
        if method == "GET":
            return {"metadata": {}, "items": []}
        if "dryRun" not in path:
            self.methods.append(method)
            self.pod = body or self.pod
        return body

    def get(self, path):
        made = {"uid": "uid", "creationTimestamp": "2026-01-01T00:00:00Z"}
        return self.pod | {"metadata": self.pod["metadata"] | made, "status": self.status}


UNSCHEDULABLE = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "No node."}


@pytest.mark.parametrize(
    ("status", "seconds", "finding"),
    [
        ({"containerStatuses": [ended("push")]}, 60, "Passed: A Dockerfile was built, with"),
        ({"initContainerStatuses": [ended("build", NODE_IS_UNFIT, "Error", "Set it.")]}, 60, "Failed: Set it."),
        ({"conditions": [UNSCHEDULABLE]}, 0, "cannot be scheduled: No node. Check builds.pod"),
    ],
)
def test_the_trial_builds_end_is_read_and_its_pod_is_deleted(status, seconds, finding):
    api, settings = Api(status), SETTINGS.model_copy(update={"builds": BuildSettings(repository="built.test/tasks")})
    check = trial_build.examine(Connection(api, "evals"), settings, seconds)
    assert finding in f"{check.result}: {check.message}"
    assert api.methods == ["POST", "DELETE"]
