"""What `proctor check` does and says."""

from proctor_api.errors import ProctorError
from proctor_api.resources.run_status import Phase
from proctor_cli.runs.stored_results import require_results
from proctor_cli.runs.stored_runs import find_stored
from proctor_cli.runs.waiting import Patience, command_for, wait_for_end
from proctor_cli.starting import applying
from proctor_cli.starting.submission import Request, compose
from proctor_cli.ui.exit_codes import ExitCode
from proctor_cli.ui.output import Format, print_data
from proctor_cli.ui.terminal import say
from proctor_scorer.tables.formats import print_sections
from proctor_scorer.tables.trust import suite_check_sections


def check_suite(request: Request, patience: Patience, output: Format) -> ExitCode:
    # Always anew, since a branch or an image's tag may have moved.
    submission = applying.under_new_name(compose(request))
    run = wait_for_end(submission.connection, applying.start(submission, overwrite=False), patience, output)
    if run.status.phase != Phase.COMPLETE:
        return ExitCode.NOT_COMPLETED
    results = require_results(find_stored(f"{run.namespace}/{run.name}/{run.uid}"))
    if (check := results.suite_check) is None or len(check.cheats) < len(request.objects):
        raise ProctorError("The operator is too old to check suites. Upgrade it.")
    if output != Format.TABLE:
        print_data({"run": run.name} | check.model_dump(mode="json"), output)
    else:
        say("")
        print_sections(suite_check_sections(results))
        listed = [*check.solution_fails, *check.nothing_passes, *check.cheat_passes, *check.unchecked]
        if first := next(iter(listed), None):
            say(f"To see why:\n  {command_for('logs', run)} {first.variant}/{first.benchmark}/{first.task}/1")
    return ExitCode.DONE if check.sound else ExitCode.UNSOUND_TASKS
