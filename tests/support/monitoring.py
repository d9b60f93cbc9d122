"""The alert rules and the dashboard that the chart ships."""

import json

from tests.support.paths import ROOT

CHART = ROOT / "charts/proctor"
ALERTS = CHART / "monitoring/alerts.yaml"
DASHBOARD = CHART / "monitoring/dashboard.json"


def dashboard_queries():
    """With its variables filled in, as Grafana does when all is selected."""
    queries = [target["expr"] for panel in json.loads(DASHBOARD.read_text())["panels"] for target in panel["targets"]]
    return [q.replace("$namespace", ".*").replace("$run", ".*").replace("$__rate_interval", "5m") for q in queries]
