"""Runs the sample suite, prints the table, and saves the results and the report in build/demo.

`make demo` starts a cluster on this machine for that. `make try` uses one that you have, and `make untry` cleans it.
"""

import argparse
import os
import shutil
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import yaml
from rich.console import Console

from examples.demo.delivery import local_cluster, model_hosting, own_cluster
from examples.demo.delivery.venue import DEMO, ROOT, Venue
from examples.demo.scripted_models import NOTE
from proctor_api.clients.kube import Json
from proctor_api.clients.store import Store
from proctor_api.errors import ProctorError
from proctor_api.resources.run_status import Phase
from proctor_api.results.document import Results
from proctor_cli.runs.evalruns import EvalRun, follow, require_run
from proctor_cli.runs.progress import state_of
from proctor_cli.runs.progress_display import display
from proctor_runner.tasks import push_tasks
from proctor_scorer.report.finding import opening_of
from proctor_scorer.tables.ranking import print_results

RESULTS = ROOT / "build/demo/results.json"
REPORT = ROOT / "build/demo/report/index.html"
# A stall that lasts this long will not mend by itself.
STALL_SECONDS = 120

console = Console(markup=False, highlight=False)


def manifests(file: str) -> list[Json]:
    return list(yaml.safe_load_all((DEMO / file).read_text()))


def set_up(venue: Venue) -> None:
    console.print("Pushing the tasks, and starting the scripted models")
    for benchmark in sorted((DEMO / "tasks").iterdir()):
        push_tasks(venue.connection.store, benchmark, f"sources/demo/{benchmark.name}")
    model_hosting.start(venue)

    console.print("Applying the suite, four agents and a judge")
    objects, now = manifests("variants.yaml"), datetime.now(UTC).isoformat()
    for variant in (item for item in objects if item["kind"] == "AgentVariant"):
        # Or a second demo would reuse the attempts of the first, and have none to show.
        variant["spec"]["env"] = {"DEMO_STARTED": now}
    venue.kubectl("delete", "-f", DEMO / "evalrun.yaml", "--ignore-not-found")
    venue.kubectl("apply", "-f", "-", "-f", DEMO / "suite.yaml", stdin=yaml.dump_all(objects))


def carry_out(venue: Venue, manifest: Json) -> EvalRun:
    """Apply a run, show its progress, and return it once it is complete."""
    connection, metadata = venue.connection, manifest["metadata"]
    console.print(f"\n{metadata['annotations']['kubernetes.io/description']}", style="bold")
    venue.kubectl("apply", "-f", "-", stdin=yaml.dump(manifest))
    states, moving_at = follow(connection, require_run(connection, metadata["name"])), time.monotonic()
    with display(sys.stdout) as show:
        while True:
            show(run := next(states))
            if run.status.phase == Phase.COMPLETE:
                return run
            if run.status.phase != Phase.STALLED:
                moving_at = time.monotonic()
            if run.has_ended or time.monotonic() - moving_at > STALL_SECONDS:
                remedy = f"`.venv/bin/proctor doctor -n {connection.namespace}` checks the cluster"
                raise ProctorError(f"The run cannot go on. {state_of(run)}\n{remedy}.")


def save(store: Store, evidence: str) -> None:
    shutil.rmtree(REPORT.parent, ignore_errors=True)
    RESULTS.parent.mkdir(parents=True, exist_ok=True)
    folder = evidence.removeprefix(store.url(""))
    store.download(f"{folder}/results.json", RESULTS)
    for key, _ in store.sizes(f"{folder}/report/"):
        page = RESULTS.parent / key.removeprefix(f"{folder}/")
        page.parent.mkdir(parents=True, exist_ok=True)
        store.download(key, page)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    places = parser.add_subparsers(dest="command")
    trying = places.add_parser("try", prog="make try ARGS=", help="in a cluster of yours, with Docker or Podman")
    removing = places.add_parser("untry", prog="make untry ARGS=", help="take it out of that cluster again")
    for command in (trying, removing):
        command.add_argument("--context", metavar="NAME", help="the kubeconfig's context, if not the current one")
        command.add_argument("--yes", action="store_true", help="change the cluster without asking")
    trying.add_argument("--values", type=Path, metavar="FILE", help="more values for the chart")
    trying.add_argument(
        "--registry-image", default=own_cluster.REGISTRY_IMAGE, metavar="IMAGE", help="in place of %(default)s"
    )
    given = parser.parse_args()
    if given.command == "try" and given.values and not given.values.is_file():
        trying.error(f"--values: {given.values} is no file")
    return given


def main() -> None:
    given = parse_arguments()
    for name in [name for name in os.environ if name.startswith("PROCTOR_STORE_")]:
        del os.environ[name]  # the demo's store is its release's
    if given.command == "untry":
        own_cluster.remove(given.context, given.yes)
        return
    if given.command == "try":
        venue, hints = own_cluster.prepare(given.context, given.yes, given.values, given.registry_image)
    else:
        venue, hints = local_cluster.prepare()

    set_up(venue)
    runs = [carry_out(venue, manifest) for manifest in manifests("evalrun.yaml")]
    evidence = str(runs[-1].status.evidence)
    save(venue.connection.store, evidence)
    results = Results.decode(RESULTS.read_bytes(), str(RESULTS))
    console.print()
    print_results(results, console)
    # The tables are longer than a screen, so the finding comes again at their end.
    found = opening_of(results)
    console.print(f"\n{found.headline}", style="bold")
    console.print(*found.support, *found.doubts, *found.background, sep="\n")
    console.print(f"\n{NOTE}\nSaved {RESULTS.relative_to(ROOT)} and {REPORT.relative_to(ROOT)}.")
    console.print(f"The evidence is in {evidence}.\n{hints}", soft_wrap=True)


if __name__ == "__main__":
    try:
        main()
    except ProctorError as error:
        sys.exit(str(error))
    except (KeyboardInterrupt, EOFError):
        sys.exit(130)
