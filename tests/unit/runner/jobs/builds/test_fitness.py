import pytest

from proctor_runner.jobs.builds import builder, fitness
from proctor_runner.jobs.builds.handover import UnfitNodeError, Work
from tests.support.sources import write

USUAL = {"self/status": "CapEff:\t00000000800000c2\n", "sys/user/max_user_namespaces": "63000\n"}


@pytest.mark.parametrize(
    ("node", "told"),
    [
        ({"sys/user/max_user_namespaces": "0\n"}, "user.max_user_namespaces is 0, as on Bottlerocket"),
        ({"sys/kernel/apparmor_restrict_unprivileged_userns": "1\n"}, "as on Ubuntu 24.04"),
        ({"sys/kernel/apparmor_restrict_unprivileged_userns": "0\n"}, "Choose nodes or a runtime"),
    ],
)
def test_what_forbids_the_user_namespace_is_named_with_both_remedies(tmp_path, node, told):
    message = str(fitness.cannot_start("denied", write(tmp_path, USUAL | node)))
    assert told in message
    assert "builds.sysAdmin" in message


def test_sys_admin_is_not_advised_to_a_builder_that_has_it(tmp_path):
    node = write(tmp_path, {"self/status": "CapEff:\t00000000802000c2\n", "sys/user/max_user_namespaces": "0\n"})
    assert "even with SYS_ADMIN. Choose other nodes" in str(fitness.cannot_start("denied", node))


def test_nothing_is_built_beside_a_token_that_a_webhook_added(order, tmp_path, monkeypatch):
    Work(tmp_path).task.mkdir()
    monkeypatch.setenv("AZURE_FEDERATED_TOKEN_FILE", str(tmp_path / "token"))
    with pytest.raises(UnfitNodeError, match='skip the container "build"'):
        builder.build(order(), Work(tmp_path))
