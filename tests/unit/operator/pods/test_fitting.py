"""Pods under a namespace's LimitRange. The real API server judges the same in the acceptance tests."""

import pytest

from proctor_operator.pods.fitting import fitted
from proctor_operator.pods.rules import rules_of

DISK = "ephemeral-storage"
RUNNER = {"name": "runner", "resources": {"requests": {"memory": "128Mi"}, "limits": {"memory": "1Gi"}}}


def under(rule, resource, request, limit=None):
    """The request and the limit of the runner, and of a sandbox with these."""
    main = {
        "name": "main",
        "resources": {"requests": {resource: request}, "limits": {resource: limit} if limit else {}},
    }
    rules = rules_of([{"spec": {"limits": [{"type": "Container"} | rule]}}], [])
    spec = fitted({"containers": [RUNNER, main]}, rules, ["main"])
    return [item["resources"][part].get(resource) for item in spec["containers"] for part in ("requests", "limits")]


@pytest.mark.parametrize(
    ("rule", "given", "expected"),
    [
        ({}, ["16Mi"], ["128Mi", "1Gi", "16Mi", None]),
        ({"min": {"memory": "256Mi"}}, ["16Mi"], ["256Mi", "1024Mi", "256Mi", None]),
        ({"min": {"memory": "256Mi"}}, ["64Mi", "64Mi"], ["256Mi", "1024Mi", "256Mi", "256Mi"]),
        ({"maxLimitRequestRatio": {"memory": "3"}}, ["0"], ["342Mi", "1024Mi", "683Mi", "2048Mi"]),
        ({"max": {"memory": "512Mi"}}, ["16Mi"], ["128Mi", "512Mi", "16Mi", "512Mi"]),
        ({"max": {"memory": "512Mi"}}, ["2Gi", "2Gi"], ["128Mi", "512Mi", "2048Mi", "2048Mi"]),
        ({"default": {"memory": "200Mi"}}, ["16Mi"], ["128Mi", "1024Mi", "16Mi", "200Mi"]),
        ({"type": "Pod", "min": {"memory": "400Mi"}}, ["16Mi"], ["384Mi", "1024Mi", "16Mi", None]),
        ({"type": "Pod", "max": {"memory": "1536Mi"}}, ["1Gi", "1Gi"], ["128Mi", "512Mi", "1024Mi", "1024Mi"]),
    ],
)
def test_memory_changes_no_more_than_the_rule_demands_and_a_stated_limit_is_never_lowered(rule, given, expected):
    assert under(rule, "memory", *given) == expected


def test_a_default_disk_limit_is_raised_to_what_the_task_reserves_and_leaves_room_for_our_files():
    assert under({"default": {DISK: "1Gi"}}, DISK, "5Gi") == ["1Mi", "10240Mi", "5120Mi", "5120Mi"]
