"""`make chaos`: a seeded schedule of faults on a cluster of its own. docs/faults.md says what is injected."""

import argparse
import json
import signal
import sys
import tempfile
from functools import partial
from pathlib import Path

from proctor_api.errors import ProctorError
from proctor_cli.local import LocalCluster, shell
from tests.chaos import audit, follow_ups, schedule, stopping
from tests.chaos.attempts import Attempts
from tests.chaos.journal import Journal
from tests.chaos.stage import staged
from tests.e2e.support.tasks import build_image

# Its API server, kubelet and registry are killed, so it is never the one that other work uses.
CLUSTER, NODES = "chaos", 2
# Their faults stay within a namespace, so they are played side by side.
LATER_ACTS = {"follow-ups": follow_ups.perform, "stopping": stopping.perform}
ACTS = ("attempts", *LATER_ACTS)
OUTPUT = Path("build/chaos.json")
tell = partial(print, file=sys.stderr, flush=True)


def perform(cluster, options, folder):
    journal, image = Journal(tell), build_image(cluster, folder / "image", "plain")

    def play_later(act):
        with staged(cluster, options.patience) as stage, journal.surviving(stage, f"The act {act}"):
            LATER_ACTS[act](stage, journal, folder / act, image)

    def start_later_acts():
        return [shell.in_background(partial(play_later, act)) for act in LATER_ACTS if act in options.acts]

    if "attempts" in options.acts:
        with staged(cluster, options.patience) as stage:
            attempts = Attempts(stage, journal, options.schedule)
            attempts.disturb(folder / "attempts", image)
            later = start_later_acts()
            attempts.repeat_undisturbed()
    else:
        later = start_later_acts()
    for act in later:
        act.result()
    return journal.report()


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--size", type=int, default=schedule.USUAL_SIZE, help="rounds; the default has every fault")
    parser.add_argument("--patience", type=int, default=600, help="seconds to wait for any one step")
    parser.add_argument("--acts", nargs="+", choices=ACTS, default=ACTS, help="play only these")
    parser.add_argument(
        "--rounds", nargs="+", metavar="STRIKE[:CONDITION]", help="of the act attempts, in place of the seed's"
    )
    options = parser.parse_args()
    if not 0 <= options.size <= 1000:
        parser.error("--size must be from 0 to 1000.")
    try:
        options.schedule = schedule.of(options.rounds) if options.rounds else schedule.draw(options.seed, options.size)
    except KeyError as name:
        parser.error(f"There is no fault {name}. docs/faults.md lists them.")

    # So that the cluster is stopped then too.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    OUTPUT.unlink(missing_ok=True)
    with LocalCluster(CLUSTER, report=tell).running(nodes=NODES) as cluster, tempfile.TemporaryDirectory() as folder:
        nodes = len(cluster.kubectl("get", "nodes", "--output=name").split())
        report = {"seed": options.seed, "size": len(options.schedule.rounds), "nodes": nodes}
        report |= perform(cluster, options, Path(folder))
        OUTPUT.parent.mkdir(exist_ok=True)
        OUTPUT.write_text(json.dumps(report, indent=1) + "\n")
    print(json.dumps({key: value for key, value in report.items() if not isinstance(value, list | dict)}, indent=1))
    if broken := audit.broken_promises(report):
        sys.exit("\n".join([f"Promises were broken. See {OUTPUT}.", *broken]))


if __name__ == "__main__":
    try:
        main()
    except ProctorError as error:
        sys.exit(str(error))
