"""`make demo`: brings up the local cluster, runs the sample suite, and saves the results in build/demo."""

import argparse
import json
import sys
import time
from pathlib import Path
from typing import Any

import yaml
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from proctor_api.errors import ProctorError
from proctor_api.resources.reuse import FRESH
from proctor_api.results.document import Results
from proctor_cli.local import LocalCluster
from proctor_runner.tasks import push_tasks
from proctor_scorer.tables.ranking import print_results

DEMO = Path(__file__).resolve().parent
ROOT = DEMO.parent.parent
RESULTS = ROOT / "build/demo/results.json"
REPORT = ROOT / "build/demo/report/index.html"
# A stall that lasts this long will not mend by itself.
STALL_SECONDS = 120

console = Console(markup=False, highlight=False)


def watch(cluster: LocalCluster) -> dict[str, Any]:
    """Show the run's progress, and return its status once it is complete."""
    columns = (TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=console, disable=not console.is_terminal) as progress:
        bar, shown, moving_at = progress.add_task("Pending", total=None), "", time.monotonic()
        while True:
            status: dict[str, Any] = json.loads(cluster.kubectl("get", "evalrun/demo", "-o", "json"))["status"]
            phase = status.get("phase", "Pending")
            finished, _, planned = status.get("progress", "0/").partition("/")
            progress.update(bar, description=phase, completed=int(finished), total=int(planned) if planned else None)
            if not console.is_terminal and shown != (shown := f"{phase} {status.get('progress', '')}"):
                console.print(shown)
            if phase == "Complete":
                return status
            if phase != "Stalled":
                moving_at = time.monotonic()
            if phase == "Failed" or time.monotonic() - moving_at > STALL_SECONDS:
                raise ProctorError(f"The run cannot go on. {status['conditions'][0]['message']}")
            time.sleep(2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--attempts", type=int, help="attempts at each task, in place of the suite's three")
    suite = yaml.safe_load((DEMO / "suite.yaml").read_text())
    suite["spec"]["attemptsPerTask"] = parser.parse_args().attempts or suite["spec"]["attemptsPerTask"]
    # The scripted provider is in the checkout, and is not installed.
    sys.path.append(str(ROOT))
    from examples.demo.scripted_codex import NOTE, scripted_variant

    cluster = LocalCluster(report=console.print)
    cluster.start()
    cluster.build_image(DEMO / "image", "demo", tag="1")
    store = cluster.bucket.open()
    for benchmark in sorted((DEMO / "tasks").iterdir()):
        push_tasks(store, benchmark, f"sources/demo/{benchmark.name}")

    with scripted_variant(cluster) as variant:
        run = yaml.safe_load((DEMO / "evalrun.yaml").read_text())
        run["spec"]["variants"].append(variant)
        run["spec"] |= FRESH  # or a second demo would have no attempt to show
        console.print("Applying the suite, the variants and the run")
        cluster.kubectl("delete", "evalrun/demo", "--ignore-not-found")
        cluster.kubectl("apply", "-f", DEMO / "variants.yaml", "-f", "-", stdin=yaml.safe_dump_all([suite, run]))
        status = watch(cluster)

    RESULTS.parent.mkdir(parents=True, exist_ok=True)
    folder = status["evidence"].removeprefix(store.url(""))
    store.download(f"{folder}/results.json", RESULTS)
    for key, _ in store.sizes(f"{folder}/report/"):
        page = RESULTS.parent / key.removeprefix(f"{folder}/")
        page.parent.mkdir(parents=True, exist_ok=True)
        store.download(key, page)
    print_results(Results.decode(RESULTS.read_bytes(), str(RESULTS)), console)
    console.print(f"\n{NOTE}\nSaved {RESULTS.relative_to(ROOT)} and {REPORT.relative_to(ROOT)}.")
    console.print(f"The evidence is in {status['evidence']}.")
    console.print(f"To look around: source {cluster.env_file}; kubectl get evalrun\nTo stop: .venv/bin/proctor down")


if __name__ == "__main__":
    try:
        main()
    except ProctorError as error:
        sys.exit(str(error))
