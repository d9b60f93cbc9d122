"""Whether doctor notices that the wall leaves the cluster's own addresses open."""

import pytest

from proctor_api.errors import ProctorError
from proctor_api.plans.sandboxes import WallSettings
from proctor_cli.doctor import addresses


def examined(learnt, **wall):
    env = {item["name"]: item.get("value", "10.0.0.4,fd00::4") for item in addresses.variables(learnt)}
    return addresses.examine(WallSettings(**wall), env | {"KUBERNETES_SERVICE_HOST": "198.51.100.1"})


def test_a_public_range_fails_until_the_operator_or_the_chart_closes_it():
    with pytest.raises(ProctorError, match=r"reach the cluster's Services such as 198\.51\.100\.1\. Set readNodes"):
        examined([])
    assert examined(["198.51.100.0/24"]).endswith("are closed.")
    assert examined([], denied_cidrs=["198.51.100.0/24"]).endswith("are closed.")
    assert examined(None).endswith("is not known.")
    assert "opens the cluster's Services" in examined([], allowed_cidrs=["198.51.100.0/24"])
