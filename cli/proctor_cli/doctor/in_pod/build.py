"""`fetch ORDER` or `push ORDER`: the steps around a trial build, which needs neither the store nor a registry."""

import sys

from proctor_api.plans import builds
from proctor_api.plans.builds import BuildOrder
from proctor_runner.jobs.builds import build_wall, fitness, steps
from proctor_runner.jobs.builds.handover import Work, check_is_plain


def _write_task(order: BuildOrder, work: Work) -> None:
    fitness.write_probe(work.task)
    build_wall.close(order)


def _look_at_image(order: BuildOrder, work: Work) -> None:
    build_wall.lift(order)
    check_is_plain(work.image)


if __name__ == "__main__":
    steps.run({builds.FETCH: _write_task, builds.PUSH: _look_at_image}[sys.argv[1]], sys.argv[2])
