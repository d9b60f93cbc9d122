"""The chart's optional objects for the Prometheus Operator and Grafana."""

import subprocess

import yaml

from proctor_cli.local import programs
from proctor_operator.monitoring.server import PORT
from tests.support.manual import code_blocks
from tests.support.monitoring import ALERTS, CHART, DASHBOARD


def render(values=""):
    needed = "--set=image.repository=proctor.test/proctor,store.bucket=evals"
    programs.fetch_from_conda(print)
    command = [programs.CONDA / "bin/helm", "template", "one", CHART, needed, "--values=-"]
    text = subprocess.run(command, input=values, stdout=subprocess.PIPE, text=True, check=True).stdout
    return {each["kind"]: each for each in yaml.load_all(text, yaml.CSafeLoader) if each}


def test_none_is_made_unless_asked_for():
    assert not render().keys() & {"ServiceMonitor", "PrometheusRule", "ConfigMap"}


def test_the_manuals_values_lead_from_the_monitor_to_the_operators_port():
    objects = render(code_blocks("monitoring.md", "yaml")[0])
    monitor, service, pod = objects["ServiceMonitor"], objects["Service"], objects["Deployment"]["spec"]["template"]
    (endpoint,), (port,) = monitor["spec"]["endpoints"], service["spec"]["ports"]
    assert monitor["spec"]["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert service["spec"]["selector"].items() <= pod["metadata"]["labels"].items()
    assert (endpoint["port"], endpoint["honorLabels"]) == (port["name"], True)
    assert pod["spec"]["containers"][0]["ports"] == [{"name": port["targetPort"], "containerPort": PORT}]

    assert monitor["metadata"]["labels"]["release"] == objects["PrometheusRule"]["metadata"]["labels"]["release"]
    assert objects["PrometheusRule"]["spec"] == yaml.safe_load(ALERTS.read_text())
    assert objects["ConfigMap"]["metadata"]["labels"]["grafana_dashboard"] == "1"
    assert objects["ConfigMap"]["data"] == {"proctor.json": DASHBOARD.read_text()}
