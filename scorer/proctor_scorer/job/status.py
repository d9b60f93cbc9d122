"""The part of an EvalRun's status that holds its results."""

import json
from typing import Any

from proctor_api.errors import shorten
from proctor_api.results.document import Results
from proctor_api.results.variants import VariantResult
from proctor_api.wording import counted, estimated

# Every watcher of the run is sent the whole status at each change.
_RESULTS_BYTES = 90_000
_SUMMARY_CHARACTERS = 160
_REASON_CHARACTERS = 200

type Entry = dict[str, Any]


def status_of(results: Results) -> dict[str, Any]:
    answer = {"answer": results.answer.to_json_data()} if results.answer else {}
    return {"results": _entries(results), "indexSummary": index_summary(results), **answer}


def index_summary(results: Results) -> str:
    first = results.variants[0]
    if first.score.value is None:
        ran = sum(benchmark.tasks > 0 for benchmark in first.benchmarks)
        return f"none: {ran} of {len(first.benchmarks)} benchmarks ran"
    scope = f" ({first.tasks} of {first.suite_tasks} tasks)" if first.tasks < first.suite_tasks else ""
    if any(variant.estimate for variant in results.variants):
        scope = " (stopped early)"
    if any(source.run and source.run.cancelled_at for source in results.sources):
        # Each variant got as far as it did, so the first one's tasks do not speak for the others.
        scope = f" (cancelled after {counted(sum(variant.attempts for variant in results.variants), 'attempt')})"
    scores = [_score(variant) for variant in results.variants]
    shown = len(scores)
    while shown > 1 and len(" ".join(scores[:shown])) > _SUMMARY_CHARACTERS:
        shown -= 1
    more = f" and {len(scores) - shown} more" if shown < len(scores) else ""
    return " ".join(scores[:shown]) + more + scope


def _score(variant: VariantResult) -> str:
    return f"{variant.name}={estimated(variant.score.value, is_estimate=variant.estimate is not None)}"


def _entries(results: Results) -> list[Entry]:
    """The entries of `variants`: whole where they fit, and otherwise with less and less detail."""
    entries = [variant.model_dump(mode="json") for variant in results.variants]
    for abridge in (_without_detail, _without_lists, _headline):
        if len(json.dumps(entries, separators=(",", ":"))) <= _RESULTS_BYTES:
            break
        entries = [abridge(entry) | {"abridged": True} for entry in entries]
    return entries


def _without_detail(entry: Entry) -> Entry:
    benchmarks = [_only(item, "name", "tasks", "suiteTasks", "attempts", "passAt1") for item in entry["benchmarks"]]
    return _without(entry, "settings") | {"benchmarks": benchmarks}


def _without_lists(entry: Entry) -> Entry:
    reasons = [shorten(reason, _REASON_CHARACTERS) for reason in entry["unpublishableReasons"]]
    return _without(entry, "tiedWith", "notes", "zeros", "discardedTries", "reused") | {"unpublishableReasons": reasons}


def _headline(entry: Entry) -> Entry:
    return _without(entry, "benchmarks")


def _only(entry: Entry, *names: str) -> Entry:
    return {name: entry[name] for name in names}


def _without(entry: Entry, *names: str) -> Entry:
    return {name: value for name, value in entry.items() if name not in names}
