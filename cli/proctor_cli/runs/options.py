"""The arguments and options that the commands about runs share."""

import math
import re
from typing import Annotated

import typer

_UNITS = {"h": 3600, "m": 60, "s": 1}
_PART = r"(\d+(?:\.\d+)?)([hms])"
STALL_TIMEOUT = "10m"


def seconds_of(text: str) -> float:
    if text != "0" and not re.fullmatch(f"({_PART})+", text):
        raise typer.BadParameter(f"{text!r} is no duration. Write it as kubectl does: 90s, 10m or 1h30m, or 0 for ever")
    return sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, text))


def _duration(text: str) -> str:
    seconds_of(text)
    return text


def _dollars(usd: float | None) -> float | None:
    if usd is not None and not (math.isfinite(usd) and usd >= 0):
        raise typer.BadParameter("give an amount of 0 or more, such as 50")
    return usd


def names_of(kind: str, incomplete: str) -> list[str]:
    """For completion, where an error would only garble the prompt."""
    from proctor_api.errors import ProctorError
    from proctor_cli.cluster.connection import connect

    try:
        return [name for name in connect().names(kind) if name.startswith(incomplete)]
    except ProctorError:
        return []


def _runs(incomplete: str) -> list[str]:
    return names_of("EvalRun", incomplete)


def suites(incomplete: str) -> list[str]:
    return names_of("BenchmarkSuite", incomplete)


def variants(incomplete: str) -> list[str]:
    return names_of("AgentVariant", incomplete)


def schedules(incomplete: str) -> list[str]:
    return names_of("EvalSchedule", incomplete)


def _named(name: str) -> str:
    """An unset variable in a script must not come to mean the newest run."""
    if not name:
        raise typer.BadParameter("the run's name is empty")
    return name


def _named_if_given(name: str | None) -> str | None:
    return None if name is None else _named(name)


Run = Annotated[
    str, typer.Argument(metavar="RUN", help="NAME or NAMESPACE/NAME.", autocompletion=_runs, callback=_named)
]
Sources = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="SOURCE...",
        help="A run, an export or a Harbor job folder, as for `score`. By default the newest run.",
        autocompletion=_runs,
        callback=lambda names: names and [*map(_named, names)],
    ),
]
VariantPatterns = Annotated[
    list[str] | None,
    typer.Option(
        "--variant", metavar="PATTERN", help="Only this variant, with *. May be repeated.", autocompletion=variants
    ),
]
Causes = Annotated[
    list[str] | None,
    typer.Option(
        "--cause",
        metavar="CAUSE",
        help="Only with this cause or state, such as OOMKilled, VerifierError or Running. May be repeated.",
    ),
]
RunOrNewest = Annotated[
    str | None,
    typer.Argument(
        metavar="RUN",
        help="NAME or NAMESPACE/NAME. By default the newest.",
        autocompletion=_runs,
        callback=_named_if_given,
    ),
]
Wait = Annotated[bool, typer.Option("--wait", "-w", help="Follow the run to its end, and exit with its code.")]
Timeout = Annotated[
    str,
    typer.Option(
        metavar="DURATION", help="Stop waiting after this long, such as 2h.", callback=_duration, show_default=False
    ),
]
StallTimeout = Annotated[
    str,
    typer.Option(
        metavar="DURATION", help="Stop waiting once it has been stalled for this long. 0 is never.", callback=_duration
    ),
]
Budget = Annotated[
    float | None,
    typer.Option(
        metavar="USD",
        help="Start no attempt once this much is spent, and stop those under way at 25% more.",
        callback=_dollars,
    ),
]
Parallelism = Annotated[int | None, typer.Option(metavar="N", min=1, help="The most attempts at once.")]
Tasks = Annotated[
    list[str] | None,
    typer.Option("--task", metavar="PATTERN", help="Only TASK or BENCHMARK/TASK, with *. May be repeated."),
]
Sweeps = Annotated[
    list[str] | None,
    typer.Option(
        "--sweep",
        metavar="FIELD=A,B",
        help="Run each agent with each value of model, version, env.NAME, maxCostUsd or a setting. May be repeated.",
    ),
]
FindBest = Annotated[bool, typer.Option("--find-best", help="Stop once the best variant is known, within --margin.")]
FindIndex = Annotated[bool, typer.Option("--find-index", help="Stop once each index is known, within --margin.")]
FindVerdict = Annotated[bool, typer.Option("--find-verdict", help="Stop once the gates' verdict is certain.")]
Margin = Annotated[
    float | None, typer.Option(metavar="POINTS", help="In points of the index. For --find-best it is 2 by default.")
]


def stop_when_of(*, best: bool, index: bool, verdict: bool, margin: float | None) -> dict[str, object] | None:
    asked = [question for question, is_given in (("Best", best), ("Index", index), ("Gates", verdict)) if is_given]
    if len(asked) > 1:
        raise typer.BadParameter("a run stops at one question: keep one of --find-best, --find-index, --find-verdict")
    if margin is not None and not (best or index):
        raise typer.BadParameter("it goes with --find-best or --find-index", param_hint="--margin")
    if margin is None and index:
        raise typer.BadParameter("say to within how many points, such as --margin 5", param_hint="--find-index")
    if margin is not None and not 0.1 <= margin <= 50:
        raise typer.BadParameter("give 0.1 to 50 points of the index, such as 2 for 2%", param_hint="--margin")
    return {"question": asked[0]} | ({} if margin is None else {"marginPoints": margin}) if asked else None
