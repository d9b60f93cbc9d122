"""The reference task in examples/, with its image built beforehand since no base image can be pulled here."""

import shutil

import yaml

from tests.e2e.support.lab import Run, manifest
from tests.support.paths import ROOT

EXAMPLE = ROOT / "examples/reference-task"
SOLUTION = (EXAMPLE / "tasks/health/solution/solve.sh").read_text()


def start_reference_run(lab, folder, variants, **run):
    """Applies the example's own manifests."""
    task = shutil.copytree(EXAMPLE / "tasks", folder / "tasks") / "health"
    image = lab.cluster.build_image(task / "environment", "reference-task")
    settings = (task / "task.toml").read_text().replace("[environment]", f'[environment]\ndocker_image = "{image}"')
    (task / "task.toml").write_text(settings)
    suite, evalrun = (yaml.safe_load((EXAMPLE / name).read_text()) for name in ("suite.yaml", "evalrun.yaml"))
    suite["spec"]["benchmarks"][0]["source"] = lab.push(task.parent)
    evalrun["spec"] |= {"variants": list(variants), "fit": {"requestMultiplier": 0.1}} | run
    lab.kubectl("delete", "evalrun", "reference-task", "--ignore-not-found")
    lab.apply(suite, *(manifest("AgentVariant", name, spec) for name, spec in variants.items()), evalrun)
    return Run(lab, "reference-task")
