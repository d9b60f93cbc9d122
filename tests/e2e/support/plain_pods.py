"""Pods that are not Proctor's, for tests of the cluster itself."""

import json
import uuid

from proctor_cli.local import shell


def start_pod(cluster, image, *command, node=None):
    name = f"local-{uuid.uuid4().hex[:8]}"
    options = ("--restart=Never", f"--image={image}", f"--overrides={json.dumps({'spec': {'nodeName': node}})}")
    cluster.kubectl("run", name, "--namespace=default", *options, "--command", "--", *command)
    return f"pod/{name}"


def wait_for_phase(cluster, pod, *phases):
    def phase():
        return cluster.kubectl("get", pod, "--namespace=default", "--output=jsonpath={.status.phase}")

    assert shell.eventually(lambda: phase() in phases, 180), cluster.kubectl("describe", pod, "--namespace=default")
