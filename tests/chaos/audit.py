"""Holds what happened against the promises. No I/O."""

from collections import Counter, defaultdict

_FINAL = ("Graded", "AgentError", "VerifierError")
_DOUBT_USD, _CENT = 1, 0.01


def _final(records):
    return [record for record in records if record["outcome"] in _FINAL]


def lost(tasks, records, starts):
    """Attempts with no result, and agents that the provider saw and the ledger does not know."""
    finished = {record["task"] for record in _final(records)}
    recorded = {record["pod"]["name"] for record in records if record["pod"]}
    unfinished = [f"{task} has no result" for task in tasks if task not in finished]
    return unfinished + [f"{start.pod} started, and has no record" for start in starts if start.pod not in recorded]


def graded_twice(records, starts):
    """Attempts whose agent started again without an excuse, by the provider's count, or that have two results."""
    by_task = defaultdict(list)
    for start in starts:
        by_task[start.task].append(start)
    results = Counter(record["task"] for record in _final(records))
    return sorted(
        {task for task, count in results.items() if count > 1}
        | {task for task, seen in by_task.items() if not all(start.is_interrupted for start in seen[:-1])}
        | {task for task, seen in by_task.items() if len({start.pod for start in seen}) < len(seen)}
    )


def wasted_tries(records, starts):
    """Tries that were given up though no fault had ended them. With fewer tries allowed, they would be zeros."""
    interrupted = {start.pod for start in starts if start.is_interrupted}
    return [
        f"{record['task']}, try {record['try']}: {record['cause']}: {record['message']}"
        for record in records
        # A configuration error uses no try. Had its agent started, graded_twice would tell.
        if record["outcome"] == "InfrastructureError" and (record["pod"] or {}).get("name") not in interrupted
    ]


def spend_gaps(records, starts, total_usd):
    """An answer costs a dollar. In a try that was lost, the last one may have been cut or have come too late."""
    in_doubt = {
        record["pod"]["name"] for record in records if record["outcome"] == "InfrastructureError" and record["pod"]
    }
    counted = {record["pod"]["name"]: record["spendUsd"] or 0 for record in records if record["pod"]}
    gaps = [
        f"{start.pod} was billed ${start.answers}, and its record counts {counted.get(start.pod)}."
        for start in starts
        if abs(counted.get(start.pod, 0) - start.answers)
        > (start.is_interrupted and start.pod in in_doubt) * _DOUBT_USD + _CENT
    ]
    billed = {start.pod for start in starts}
    gaps += [
        f"{pod} was billed nothing, and its record counts {usd}."
        for pod, usd in counted.items()
        if usd and pod not in billed
    ]
    if abs(sum(counted.values()) - (total_usd or 0)) > _CENT:
        gaps.append(f"The records count ${sum(counted.values()):.2f}, and the status {total_usd}.")
    return gaps


def scores(status, records):
    """All that two runs of the same work must agree on. None if the run was not scored."""
    if status.get("phase") != "Complete":
        return None
    (result,) = status["results"]
    return {
        "index": result["index"],
        "attempts": result["attempts"],
        "passes": [benchmark["passes"] for benchmark in result["benchmarks"]],
        "tasks": {record["task"]: record["reward"] or 0 for record in _final(records)},
    }


def broken_promises(report):
    broken = [f"{key} is {report[key]}" for key in ("lost", "gradedTwice", "leaked") if report[key]]
    if not report["scoreMatches"]:
        broken.append("the scores differ from those of the undisturbed run")
    return broken + report["surprises"]
