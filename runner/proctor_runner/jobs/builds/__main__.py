"""`fetch ORDER`, `build ORDER` or `push ORDER`"""

import sys

from proctor_api.plans import builds
from proctor_runner.jobs.builds import builder, steps


def main(step: str, order: str) -> None:
    if step == builds.BUILD:
        steps.run(builder.build, order)
    else:
        # Imported late because the builder has no use for its clients, which are slow to load.
        from proctor_runner.jobs.builds import transfers

        steps.run({builds.FETCH: transfers.fetch, builds.PUSH: transfers.push}[step], order)


if __name__ == "__main__":
    main(*sys.argv[1:])
