"""`proctor score`"""

from typing import Annotated

import typer

from proctor_cli.scoring.options import (
    DatasetOption,
    JsonOption,
    MaxErrorShareOption,
    Output,
    OutputOption,
    PricesOption,
    SuiteOption,
)


def score(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE...",
            help="A Harbor or Pier job folder, an export, or a run: NAME, NAMESPACE/NAME or its s3:// address.",
        ),
    ],
    suite: SuiteOption = None,
    prices: PricesOption = None,
    dataset: DatasetOption = None,
    max_error_share: MaxErrorShareOption = None,
    same_task: Annotated[
        bool, typer.Option("--same-task", help="Give each attempt's same-task record in place of the scores.")
    ] = False,
    output: OutputOption = Output.TABLE,
    as_json: JsonOption = False,
) -> None:
    """Score runs and Harbor jobs from their evidence, as one leaderboard.

    It needs no cluster. While a run is still going, a variant has no score until all of its attempts have ended. A run
    whose plan is missing, or whose plan or a record is damaged, is not scored, and the error names the file.

    The format csv has a row for each variant's index, with the benchmark empty, and a row for each benchmark. Scores
    are fractions in JSON and CSV. In CSV, text that a spreadsheet would run begins with an apostrophe.

    SOURCES

    \b
      - A run in the cluster is its NAME, with -n and --context.
      - A run in the store is NAMESPACE/NAME/UID, or the s3:// address in its
        status.evidence. Without the UID it is the newest run of that name,
        which is slower, because all evidence under the name is listed.
      - A run on disk is a folder from `proctor export`, or a copy of the run's
        folder in the store.
      - Harbor or Pier jobs are any folder that holds trial folders, at most 8
        levels down.

    The store is the one that PROCTOR_STORE_BUCKET, PROCTOR_STORE_ENDPOINT and PROCTOR_STORE_REGION name, with boto3's
    usual credentials, AWS_PROFILE and AWS_ENDPOINT_URL. With none of them set, it is the local cluster's if that runs,
    or else that of the namespace's release.

    Variants are ranked together when they ran the same tasks, by digest, under the same rules and weights. Otherwise
    none is ranked, and the results say how they differ and score them on the tasks that all share. A paired difference
    is always over the tasks that those two share. Other images, prompts, judges, review rubrics, resource policies or
    numbers of attempts are named, and do not stop the ranking. A variant that is in two runs has two rows, such as
    codex@nightly and codex@weekly. Harbor's task digests are not Proctor's, so a job's tasks never agree with a run's.

    HARBOR AND PIER JOBS

    \b
      - A variant is the configured agent, model, settings and environment
        variables, less secrets. The version that trials report is no part of
        it, so several versions make one row, which says so. A note tells when
        a trajectory names only other models.
      - A variant's trials are pooled across jobs, unless a task's digest or
        limits differ. Copies of a trial count once. A trial with no digest is
        matched by its task's name alone, and its row says so.
      - Each data set is a benchmark under the rule Binary. Use --dataset where
        different data sets have one name, such as tasks.
      - Tokens and cost come from result.json, or else from the trajectory with
        its continuations and subagents, up to 200 documents. A step counts
        once, in totals too, even if it is copied context, a resumed session
        repeats it, or an older Harbor split it off a reply of Claude Code's.
        A cost of 0, or tokens that are all 0, count as missing.
      - Rubric counts come from verifier/evaluation_results.json. A 0 with no
        counts and no agent/answer.txt is a plain failure.
      - Reward files, verifiers that ran no test, and a task's steps are read
        as in a run. A task has as many steps as its longest trial.
      - A pass with no trajectory, tokens or tool call keeps its score, but its
        variant is not publishable, unless that is oracle or nop.
      - A 0 after a provider's error, such as ApiRateLimitError, is an
        infrastructure error. A pass after one stands.
      - The analysis.json from `harbor analyze` is a trial's review, if it
        names that trial and has a reward_hacking outcome. It cannot clear a
        trial with no trajectory. Once one pass of a job's data set has such an
        outcome, every pass needs one. The file names no judge and no rubric,
        so those cannot be compared, and its cost is not counted.
      - A damaged or unfinished trial scores 0 and is named under problems. If
        nothing tells whose it was, it is scored under the name unknown, and no
        variant of its job is publishable. Nor is any if the job's result.json
        planned more trials than there are folders.
      - With --same-task, only a trial's own agent/trajectory.json is read, so
        the behaviours of a task with several steps are not known.

    SCORING BY ANOTHER SUITE

    --suite takes the rules, reward keys, weights, exclusions, expectedTasks, attemptsPerTask and review of the file's
    one BenchmarkSuite. Benchmarks are matched by name, with or without Harbor's org/ before it. If there is only one on
    each side, they match whatever their names. A benchmark's source is not checked, and may be left out. A rule that no
    attempt has the data for is refused, such as ResolveRate on a Harbor job. A flagged attempt scores 0 even if that
    suite asks for no review.

    SCORING AT OTHER PRICES

    --prices takes a file of prices in USD per million tokens, with the fields of a variant's model.helperPrices:

    \b
      prices:
        - {model: small-coder, input: 1, output: 5, cacheRead: 0.1}
        - model: large-coder
          input: 2
          output: 10
          longContext: [{aboveTokens: 200000, input: 4, output: 15}]

    A run is priced again request by request, from the gateway's log, and so are its reviews and regrades. Models that
    the file leaves out keep their cost. For the others, the file's prices replace even a cost that the provider stated.
    Where several providers sell a model, write provider/model, so that each variant gets its own provider's price.

    Without that log, the requests are the trajectory's steps, if those add up to its totals. Otherwise the totals are
    priced, unless they could hide a long-context rate. An attempt keeps its recorded cost if the file names none of its
    models, and has no cost if the file names only some. Cache reads or writes that were not counted apart are priced as
    input. Each row's notes say what was done.
    """
    from proctor_api.results.unfinished import so_far
    from proctor_cli.scoring.printing import printable_errors, show
    from proctor_cli.scoring.sources import Rescoring, read_variants
    from proctor_scorer.scoring import leaderboard, publishing
    from proctor_scorer.scoring.same_task import records_of
    from proctor_scorer.tables import ranking
    from proctor_scorer.tables import same_task as same_task_tables

    chosen = Output.JSON if as_json else output
    with printable_errors():
        rescoring = Rescoring(suite, prices)
        variants = rescoring.applied_to(read_variants(sources, dataset or ()))
        records = records_of(variants) if same_task else None
    if records:
        show(chosen, records, same_task_tables.sections_of(records), same_task_tables.spreadsheet_rows(records))
        return
    share = publishing.DEFAULT_MAX_ERROR_SHARE if max_error_share is None else max_error_share
    results = so_far(leaderboard.score(variants, share))
    show(chosen, results, ranking.sections_of(results), ranking.spreadsheet_rows(results))
