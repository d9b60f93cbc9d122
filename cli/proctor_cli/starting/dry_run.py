"""`proctor run --dry-run`. It writes nothing, and never prints a Secret."""

import sys

import yaml

from proctor_api.errors import ProctorError
from proctor_cli.starting.applying import changes_of, problems_of
from proctor_cli.starting.forecast import forecast_of, sentences
from proctor_cli.starting.submission import Submission
from proctor_cli.ui.output import Format, print_data
from proctor_cli.ui.terminal import note


def rehearse(submission: Submission, pilot: str | None, output: Format, *, overwrite: bool) -> None:
    """Raises the problems, after it has printed what it can."""
    changes = changes_of(submission)
    problems = problems_of(submission, changes, overwrite=overwrite)
    try:
        forecast = forecast_of(submission, pilot)
    except ProctorError as error:
        forecast, problems = None, [*problems, str(error)]
    # Left out rather than blanked, since someone will pipe this to kubectl.
    manifests = [change.wanted for change in changes if change.wanted["kind"] != "Secret"]
    if output == Format.TABLE:
        sys.stdout.write(yaml.safe_dump_all(manifests, sort_keys=False, explicit_start=True))
        sys.stdout.flush()
        fates = [f"{change} (dry run)" for change in changes if not change.objection(overwrite=overwrite)]
        note("\n".join(["", *fates, *(sentences(forecast) if forecast else ())]))
    else:
        foreseen = forecast.model_dump(mode="json") if forecast else None
        print_data({"manifests": manifests, "forecast": foreseen, "problems": problems}, output)
    if problems:
        raise ProctorError("\n".join(problems))
