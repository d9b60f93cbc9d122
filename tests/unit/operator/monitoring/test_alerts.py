"""The alert rules under promtool, and that they, the dashboard and the manual name only what the operator exports."""

import re
import subprocess

import yaml

from proctor_cli.local import programs
from proctor_operator.monitoring import instruments
from proctor_operator.watching.status_metrics import GAUGES
from tests.support.manual import DOCS
from tests.support.monitoring import ALERTS, DASHBOARD, dashboard_queries

(GROUP,) = yaml.safe_load(ALERTS.read_text())["groups"]
RULES = GROUP["rules"]
# The stories begin at time 0, so these lie ten minutes short of 12 hours and of a day before.
HALF_A_DAY_AGO, A_DAY_AGO = (f"{600 - hours * 3600}x200" for hours in (12, 24))
RUN = 'namespace="evals", run="pilot"'
SCHEDULE = 'namespace="evals", schedule="nightly"'
UP = {'proctor_namespace_served{namespace="evals", pod="old"}': "1x200"}
OF_RUN, OF_SCHEDULE = 'namespace="evals",run="pilot"', 'namespace="evals",schedule="nightly"'


def phase(name, reason="Any", pod="old"):
    return f'proctor_run_phase{{{RUN}, phase="{name}", reason="{reason}", pod="{pod}"}}'


def of_run(gauge, labels=""):
    return f"proctor_run_{gauge}{{{RUN}{labels}}}"


def tries(lost, graded, cause="Evicted", last_record="0+60x200"):
    return {
        of_run("tries", f', outcome="InfrastructureError", cause="{cause}"'): lost,
        of_run("tries", ', outcome="Graded"'): graded,
        of_run("last_progress_timestamp_seconds"): last_record,
    }


# Series with a sample each minute, and all that fires at some minutes.
STORIES = {
    "no operator was ever scraped": ({}, {5: {}, 11: {"ProctorOperatorDown": ""}}),
    "one namespace loses its operator": (
        UP | {'proctor_namespace_served{namespace="other"}': "1x20 0x20 stale"},
        {25: {}, 35: {"ProctorOperatorDown": 'namespace="other"'}, 99: {"ProctorOperatorDown": 'namespace="other"'}},
    ),
    "an alert is carried over from one operator to the next": (
        {
            'proctor_namespace_served{namespace="evals", pod="old"}': "1x9 stale",
            'proctor_namespace_served{namespace="evals", pod="new"}': "_x10 1x50",
            phase("Stalled", "WrongKey"): "1x9 stale",
            phase("Stalled", "WrongKey", pod="new"): "_x10 1x20 stale",
        },
        {14: {}, 16: {"ProctorRunStalled": OF_RUN}, 40: {}},
    ),
    "a run waits for a day": (
        UP | {phase("Running"): "1x200", of_run("last_progress_timestamp_seconds"): HALF_A_DAY_AGO},
        {65: {}, 75: {"ProctorRunNotProgressing": OF_RUN}},
    ),
    "a suspended run may wait": (
        UP | {phase("Suspended"): "1x200", of_run("last_progress_timestamp_seconds"): HALF_A_DAY_AGO},
        {75: {}},
    ),
    "a run fails": (
        UP | {phase("Failed"): "1x200", of_run("finished_timestamp_seconds"): A_DAY_AGO},
        {1: {"ProctorRunFailed": OF_RUN}, 11: {}},
    ),
    "an outage late in a long run": (
        UP | tries("_x60 1+1x20 21x100", "5000+1x200"),
        {62: {}, 75: {"ProctorInfrastructureErrors": OF_RUN}, 120: {}},
    ),
    "a large run loses a few": (UP | tries("0+1x200", "0+20x200"), {20: {}, 100: {}}),
    "a small run loses a few": (UP | tries("4x200", "1x200"), {20: {}}),
    "a run is cancelled": (UP | tries("50x200", "1x200", cause="Cancelled"), {20: {}}),
    "old losses are scraped for the first time": (UP | tries("50x200", "1x200", last_record="-9000x200"), {20: {}}),
    "a budget runs out": (
        UP
        | {
            of_run("spend_usd"): "0+10x20 200x60",
            of_run("budget_usd"): "200x80",
            phase("Running"): "1x20 stale",
            phase("Stalled", "BudgetExhausted"): "_x21 1x60",
        },
        {17: {}, 19: {"ProctorBudgetNearlySpent": OF_RUN}, 60: {"ProctorBudgetExhausted": OF_RUN}},
    ),
    "a tick is late, then given up": (
        UP
        | {
            f"proctor_schedule_next_timestamp_seconds{{{SCHEDULE}}}": "600x39 90000x100",
            f"proctor_schedule_last_missed_timestamp_seconds{{{SCHEDULE}}}": "_x40 2400x100",
        },
        {24: {}, 26: {"ProctorScheduleMissed": OF_SCHEDULE}, 90: {"ProctorScheduleMissed": OF_SCHEDULE}, 101: {}},
    ),
    "a schedule is invalid": (
        UP | {f'proctor_schedule_stalled{{{SCHEDULE}, reason="InvalidSpec"}}': "1x30"},
        {10: {}, 16: {"ProctorScheduleStalled": OF_SCHEDULE}},
    ),
    "a scheduled run regresses, and the next passes": (
        UP
        | {
            f'proctor_schedule_gate_verdict{{{SCHEDULE}, verdict="Regressed"}}': "1x30 stale",
            f'proctor_schedule_gate_verdict{{{SCHEDULE}, verdict="Passed"}}': "_x31 1x30",
            of_run("gate_verdict", ', schedule="nightly", verdict="Regressed"'): "1x60",
            of_run("finished_timestamp_seconds", ', schedule="nightly"'): "0x60",
        },
        {1: {"ProctorGateRegressed": OF_SCHEDULE}, 45: {}},
    ),
    "a schedule's gates cannot tell": (
        UP | {f'proctor_schedule_gate_verdict{{{SCHEDULE}, verdict="Inconclusive"}}': "1x30 stale"},
        {1: {"ProctorGateInconclusive": OF_SCHEDULE}, 45: {}},
    ),
    "a run on its own regresses": (
        UP
        | {of_run("gate_verdict", ', verdict="Regressed"'): "1x200", of_run("finished_timestamp_seconds"): A_DAY_AGO},
        {1: {"ProctorGateRegressed": OF_RUN}, 11: {}},
    ),
}


def promtool(*arguments):
    done = subprocess.run(
        [programs.debian_program("promtool", "prometheus"), *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def expectation(minute, firing):
    return {
        "expr": 'count without (alertstate, severity) (ALERTS{alertstate="firing"})',
        "eval_time": f"{minute}m",
        "exp_samples": [{"labels": f'{{alertname="{name}",{labels}}}', "value": 1} for name, labels in firing.items()],
    }


def test_each_alert_fires_when_it_should_and_at_no_other_time(tmp_path):
    tests = [
        {
            "name": name,
            "interval": "1m",
            "input_series": [{"series": key, "values": values} for key, values in series.items()],
            "promql_expr_test": [expectation(*moment) for moment in moments.items()],
        }
        for name, (series, moments) in STORIES.items()
    ]
    (tmp_path / "tests.yaml").write_text(yaml.safe_dump({"rule_files": [str(ALERTS)], "tests": tests}))
    promtool("test", "rules", tmp_path / "tests.yaml")
    fired = {name for _, moments in STORIES.values() for firing in moments.values() for name in firing}
    assert fired == {rule["alert"] for rule in RULES if "alert" in rule}


def test_every_query_of_the_dashboard_is_valid(tmp_path):
    rules = [{"record": f"query_{number}", "expr": query} for number, query in enumerate(dashboard_queries())]
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump({"groups": [{"name": "dashboard", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "rules.yaml")


def exported():
    suffixes = {"counter": ["_total"], "histogram": ["_bucket", "_sum", "_count"]}
    own = [family for family in instruments.REGISTRY.collect() if family.name.startswith("proctor_")]
    return {f"proctor_{name}" for name in GAUGES} | {f.name + suffix for f in own for suffix in suffixes[f.type]}


def test_rules_and_dashboard_name_only_real_metrics():
    named = set(re.findall(r"(?<![\w:])proctor_\w+", ALERTS.read_text() + DASHBOARD.read_text()))
    assert len(named) > 15
    assert named - exported() == set()


def test_the_manual_lists_every_metric_and_alert():
    words = set(re.findall(r"`(\w+)`", (DOCS / "monitoring.md").read_text()))
    names = {re.sub(r"^proctor_(run_|schedule_)?|_(bucket|sum|count)$", "", name) for name in exported()}
    assert (names | {rule["alert"] for rule in RULES if "alert" in rule}) - words == set()
