"""`proctor results`"""

from enum import StrEnum
from typing import Annotated

import typer

from proctor_cli.runs.options import RunOrNewest


class ResultsFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    YAML = "yaml"
    CSV = "csv"
    MARKDOWN = "markdown"
    SUMMARY = "summary"
    JUNIT = "junit"


def results(
    run: RunOrNewest = None,
    output: Annotated[ResultsFormat, typer.Option("--output", "-o", help="The format.")] = ResultsFormat.TABLE,
) -> None:
    """Print a run's results, even after its EvalRun is deleted.

    It reads them from the store. Add /UID to RUN for an earlier run of that name. The format summary is Markdown for a
    pull request, and junit is JUnit XML for a CI server.
    """
    from proctor_cli.runs.stored_results import gate_sections, print_junit, print_summary, require_results
    from proctor_cli.runs.stored_runs import find_stored
    from proctor_cli.scoring.options import Output
    from proctor_cli.scoring.printing import show
    from proctor_cli.ui.output import Format, print_data
    from proctor_scorer.tables import ranking

    found = find_stored(run or "")
    scored = require_results(found)
    if output in (ResultsFormat.JSON, ResultsFormat.YAML):
        print_data(scored.model_dump(mode="json"), Format(output))
    elif output == ResultsFormat.SUMMARY:
        print_summary(found, scored)
    elif output == ResultsFormat.JUNIT:
        print_junit(found)
    else:
        sections = [*ranking.sections_of(scored), *gate_sections(found)]
        show(Output(output), scored, sections, ranking.spreadsheet_rows(scored))
