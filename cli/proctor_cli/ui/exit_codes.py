"""What the commands exit with. Scripts rely on these."""

from enum import IntEnum


class ExitCode(IntEnum):
    DONE = 0
    ERROR = 1
    USAGE = 2
    REGRESSED = 3
    INCONCLUSIVE = 4
    NOT_COMPLETED = 5  # the run was cancelled, or nothing ran
    GAVE_UP = 6  # on waiting; the run goes on
    UNSOUND_TASKS = 7
    INTERRUPTED = 130
