"""`proctor run`"""

from pathlib import Path
from typing import Annotated

import typer

from proctor_cli.runs import options
from proctor_cli.runs.options import STALL_TIMEOUT, Budget, Parallelism, StallTimeout, Tasks, Timeout, Wait
from proctor_cli.ui.output import Format, FormatOption


def run(
    folder: Annotated[Path | None, typer.Argument(metavar="TASKS", help="A folder of tasks, or one task.")] = None,
    files: Annotated[
        list[str] | None,
        typer.Option("--filename", "-f", metavar="FILE", help="Manifests: a file, a folder, or -. May be repeated."),
    ] = None,
    suite: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A BenchmarkSuite, in place of TASKS.", autocompletion=options.suites),
    ] = None,
    schedule: Annotated[
        str | None,
        typer.Option("--from", metavar="NAME", help="Run an EvalSchedule now.", autocompletion=options.schedules),
    ] = None,
    agent: Annotated[
        list[str] | None,
        typer.Option(
            metavar="AGENT:MODEL",
            help="Such as claude-code:claude-sonnet-5, with the key in ANTHROPIC_API_KEY. May be repeated.",
        ),
    ] = None,
    variant: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="An AgentVariant. May be repeated.", autocompletion=options.variants),
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(metavar="SERIES[:VARIANT]", help="Hold the run to this series' baseline, without joining it."),
    ] = None,
    sweep: options.Sweeps = None,
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="The run's name.")] = None,
    attempts: Annotated[int | None, typer.Option(metavar="N", min=1, help="Attempts at each task.")] = None,
    task: Tasks = None,
    sample: Annotated[int | None, typer.Option(metavar="N", min=1, help="At most N tasks of each benchmark.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Draws another sample.")] = None,
    find_best: options.FindBest = False,
    find_index: options.FindIndex = False,
    find_verdict: options.FindVerdict = False,
    margin: options.Margin = None,
    parallelism: Parallelism = None,
    budget: Budget = None,
    max_age: Annotated[
        str | None, typer.Option(metavar="AGE", help="Reuse no attempt older than this. By default 7d.")
    ] = None,
    extends: Annotated[str | None, typer.Option(hidden=True)] = None,
    again: Annotated[bool, typer.Option("--again", help="Reuse nothing. If it has ended, run it as NAME-2.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Change the objects that exist and differ.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the manifests, the attempts and the cost. Write nothing.")
    ] = False,
    pilot: Annotated[
        str | None, typer.Option(metavar="RUN", help="With --dry-run: project the cost from this run.")
    ] = None,
    wait: Wait = False,
    timeout: Timeout = "0",
    stall_timeout: StallTimeout = STALL_TIMEOUT,
    output: FormatOption = Format.TABLE,
) -> None:
    """Start a run, from a folder of tasks, manifests or a schedule.

    \b
      proctor run ./tasks --agent codex@0.60.0:gpt-5.4 --agent oracle --wait
      proctor run -f suite.yaml -f variants/ -f run.yaml
      proctor run --suite nightly --variant tuned --sample 5 --attempts 1
      proctor run --from nightly

    A folder is pushed to sources/FOLDER-HASH in the store and becomes a suite of that name, so editing a task makes a
    new suite. Files may hold Secrets, ConfigMaps, suites, variants and one EvalRun. The options set the run's fields,
    also on top of a file's, and --agent and --variant replace a file's list of variants. Everything is checked, also by
    the API server, before the first thing is written.

    AGENTS AND KEYS

    --agent AGENT[@VERSION]:[PROVIDER/]MODEL makes a variant. Claude Code, Codex and Gemini CLI need no provider. The
    key, and the address if it is not the usual one, come from your environment:

    \b
      provider        key                 address                 Secret
      anthropic       ANTHROPIC_API_KEY   ANTHROPIC_BASE_URL      anthropic
      openai          OPENAI_API_KEY      OPENAI_BASE_URL         openai
      openrouter      OPENROUTER_API_KEY  OPENROUTER_BASE_URL     openrouter
      google, gemini  GEMINI_API_KEY or   GOOGLE_GEMINI_BASE_URL  gemini
                      GOOGLE_API_KEY
      any other, such VLLM_API_KEY, if    VLLM_BASE_URL, which    vllm-HASH
      as vllm         it needs one        is required

    The key goes into that Secret as api-key, and is never printed. With no key in the environment, a Secret that is
    already there is used. Each other address has a Secret of its own, so a provider's stored key is never sent to it.

    SWEEPS

    --sweep FIELD=A,B runs each --agent, each --variant, or else each variant of the file's run, once with each value.
    Several sweeps give every combination, up to 50 variants. The field is model, version, maxCostUsd, env.NAME, or any
    setting of the agent. Each combination becomes an AgentVariant with a name such as codex-gpt-5-4-low, unless it
    would equal another. Numbers, true and false are passed to a setting as such, and a value cannot hold a comma. The
    results and the report give the mean score and cost for each value, and a grid if two things were varied.

    RUNNING IT TWICE

    The same command twice starts one run. Without a file or --name, a run's name ends in a hash of its suite, variants,
    attempts, selection and question. Only --from, --against and a file with generateName start a new run each time.

    \b
      - An object that exists and is the same is left as it is.
      - If a Secret, ConfigMap, suite or variant exists and differs, nothing is
        changed unless you give --overwrite.
      - If the same run exists, no second one starts, and --wait follows the
        first. Once it has ended, --again starts NAME-2, which reuses nothing
        and leaves out a file's cancel and repairs.
      - If only its budget or parallelism differs, --overwrite changes them.
      - Another experiment of that name is an error. Give --name or --again.

    BEFORE YOU PAY

    --dry-run writes nothing. It prints the manifests, without Secrets, and on standard error:

    \b
      - The number of attempts. A suite that the cluster has not prepared is
        fetched on your machine to count them.
      - The tasks that fit no node, by the Pod's requests, selector, node
        affinity and tolerations. It takes the nodes as empty, and knows
        nothing of autoscalers, quotas or what admission adds to a Pod.
      - The attempts that will be reused, what that saves, and why the others
        will not be.
      - The projected cost: each benchmark's mean cost in a pilot run, times
        its new attempts, plus the pilot's share of verifiers, reviews and
        discarded tries. The pilot is the newest of the suite's last ten
        complete runs that had the same variant, or --pilot RUN. Costs vary
        widely by task, so a small pilot gives only the order of magnitude.

    WAITING AND EXIT CODES

    --wait follows the run as `proctor watch` does. It gives up after --timeout, and once the run has been stalled for
    --stall-timeout. It waits up to 10 minutes for an API server that is away. With -o json or yaml, standard output
    holds the EvalRun alone.

    \b
        0  It is done, even if the result is unpublishable, as a pilot's is.
        1  There was an error. Its cause and remedy are on standard error.
        2  An option is wrong.
        3  A gate says Regressed.
        4  A gate says Inconclusive.
        5  The run was cancelled, or nothing ran.
        6  It gave up waiting, and left the run as it is.
      130  You pressed Ctrl-C, which leaves the run going.
    """
    if pilot and not dry_run:
        raise typer.BadParameter("it only projects a cost, so give --dry-run too", param_hint="--pilot")
    stop_when = options.stop_when_of(best=find_best, index=find_index, verdict=find_verdict, margin=margin)
    from proctor_cli.runs.evalruns import stated
    from proctor_cli.runs.waiting import Patience, finish, wait_for_end
    from proctor_cli.starting import applying
    from proctor_cli.starting.extension import extending
    from proctor_cli.starting.submission import Request, compose

    selection = stated(names=task, sample=sample, seed=seed)
    spec = stated(attemptsPerTask=attempts, tasks=selection, parallelism=parallelism, budget=stated(usd=budget))
    spec |= stated(stopWhen=stop_when, reuse=stated(maxAge=max_age))
    if against is not None:
        series, has_variant, counterpart = against.partition(":")
        spec["against"] = {"series": series} | ({"variant": counterpart} if has_variant else {})
    request = Request(folder, suite, schedule, files or [], agent or [], variant or [], name, spec, sweeps=sweep or [])
    submission = compose(extending(extends, request) if extends else request)
    if again:
        submission = applying.under_new_name(submission)
    if dry_run:
        from proctor_cli.starting.dry_run import rehearse

        rehearse(submission, pilot, output, overwrite=overwrite)
        return
    started = applying.start(submission, overwrite=overwrite)
    if wait:
        started = wait_for_end(submission.connection, started, Patience.of(timeout, stall_timeout), output)
    finish(started, output, has_waited=wait)
