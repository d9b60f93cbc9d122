"""What an attempt wrote: from its Pod's log while it runs, and from its evidence afterwards."""

import codecs
import json
import re
import sys
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace

from proctor_api.clients.kube import KubeError
from proctor_api.clients.store import read
from proctor_api.errors import ProctorError
from proctor_api.ledger import layout
from proctor_api.ledger.follow_ups import judgement_in
from proctor_api.ledger.reader import read_history, read_repairs
from proctor_api.ledger.records import Record
from proctor_api.plans.plan import AttemptId, FollowUpId, FollowUpKind, RunId, WorkId
from proctor_api.pods import pod_layout
from proctor_cli.runs.evalruns import POLL_SECONDS, require_run
from proctor_cli.runs.stored_runs import StoredRun
from proctor_cli.runs.work_pods import pods_of
from proctor_cli.ui.terminal import columns, note, one_line, plain, say

_OUTPUTS = re.compile(r"(steps/[^/]+/)?(agent/[^/]+\.(txt|log|pane)|verifier/test-std(out|err)\.txt)|exception\.txt")
_JSON_LINE = re.compile(r"^\{.*\}\n", re.MULTILINE)
_CHUNK = 1 << 16
_POLLS_FOR_A_RECORD = 60


def latest(found: StoredRun, named: AttemptId | WorkId, kind: FollowUpKind | None, *, follow: bool) -> WorkId:
    """The try, or the follow-up of that kind, that is under way. Otherwise the last that ended."""
    if not isinstance(named, AttemptId) and (kind is None or isinstance(named, FollowUpId)):
        return named
    attempt = named if isinstance(named, AttemptId) else named.attempt
    while True:
        running = [work for work in pods_of(found) if work.attempt == attempt and getattr(work, "kind", None) == kind]
        history = read_history(found.store, found.plan, attempt, read_repairs(found.store, found.plan.run))
        records = {None: history.tries, FollowUpKind.REVIEW: history.reviews, FollowUpKind.REGRADE: history.regrades}
        if begun := [*running, *(record.work_id for record in records[kind])]:
            return max(begun, key=lambda work: work.number)
        if not (follow and found.live and not found.live.has_ended):
            remedy = " Give --follow to wait for it." if found.live and not found.live.has_ended else ""
            raise ProctorError(f"{attempt} {f'has had no {kind}' if kind else 'has not started'}.{remedy}")
        time.sleep(2 * POLL_SECONDS)
        found = replace(found, live=require_run(found.connection, found.live.name))


def show(found: StoredRun, work: WorkId, *, follow: bool) -> None:
    is_streamed, polls_left = False, 0
    while True:
        # The Pod first: the operator deletes it only after its record exists.
        pod = pods_of(found).get(work)
        if record := _record(found, work):
            break
        if pod:
            polls_left = _POLLS_FOR_A_RECORD
            is_streamed = is_streamed or _print_live(found, pod["name"], follow=follow)
            if not follow:
                note(f"{work} is under way." if is_streamed else f"{work} is starting, in Pod {pod['name']}.")
                return
        elif polls_left:  # one that something else deleted gets its record afterwards
            polls_left -= 1
        else:
            raise ProctorError(
                f"{work} has neither a Pod nor a record. `proctor attempts` tells how many tries it had."
            )
        time.sleep(POLL_SECONDS)
    _print_outputs(found, work, with_agents=not is_streamed)
    note(ending_of(record))


def _record(found: StoredRun, work: WorkId) -> Record | None:
    if own := read(found.store, layout.record(found.plan.run, work), Record):
        return own
    history = read_history(found.store, found.plan, work.attempt, read_repairs(found.store, found.plan.run))
    return next((record for record in history.records if record.work_id == work), None)


def _kept_in(found: StoredRun, work: WorkId) -> tuple[RunId, WorkId]:
    record = _record(found, work)
    return record.kept_in(found.plan.run) if record else (found.plan.run, work)


def ending_of(record: Record) -> str:
    if judgement := judgement_in(record):
        return one_line(f"{record.work_id}: {judgement.ruling}. {judgement.explanation}")
    reward = "" if record.reward is None else f", with reward {record.reward:g}"
    return one_line(
        f"{record.work_id}: {record.outcome}{reward}. {f'{record.cause}: {record.message}' * bool(record.cause)}"
    )


def list_files(found: StoredRun, work: WorkId) -> None:
    say(
        "\n".join(
            columns([("BYTES", "FILE"), *((str(size), name) for name, size in _require_files(found, work).items())])
        )
    )
    if found.store.exists(remainder := layout.trial_remainder(*_kept_in(found, work))):
        note(f"More are packed in {found.store.url(remainder)}, which `proctor export` unpacks.")


def print_file(found: StoredRun, work: WorkId, name: str) -> None:
    if name not in _require_files(found, work):
        raise ProctorError(f"The evidence of {work} has no file {name}. --list names those that it has.")
    if sys.stdout.isatty():
        _print(as_text(_chunks(found, work, name)))
    else:
        sys.stdout.buffer.writelines(_chunks(found, work, name))


def _print_live(found: StoredRun, pod: str, *, follow: bool) -> bool:
    """False if the runner has not started, or is gone."""
    query = {"container": pod_layout.RUNNER, "follow": str(follow).lower()}
    try:
        log = found.connection.api.stream(f"{found.connection.path('Pod', pod)}/log", query)
        return _print(map(readable, as_text(log)))
    except KubeError as error:
        if error.status not in (400, 404):
            raise
        return False


def _print_outputs(found: StoredRun, work: WorkId, *, with_agents: bool) -> None:
    names = [name for name, size in _files(found, work).items() if size and _OUTPUTS.fullmatch(name)]
    names = [name for name in names if with_agents or "agent/" not in name]
    for name in sorted(names, key=lambda name: (name == "exception.txt", name)):
        say(f"==> {name} <==")
        _print(as_text(_chunks(found, work, name)))
    if with_agents and not names:
        note("Its evidence holds no output of the agent or the verifier. --list names the files that it has.")


def _files(found: StoredRun, work: WorkId) -> dict[str, int]:
    prefix = f"{layout.trial_folder(*_kept_in(found, work))}/"
    return {key.removeprefix(prefix): size for key, size in found.store.sizes(prefix)}


def _require_files(found: StoredRun, work: WorkId) -> dict[str, int]:
    if files := _files(found, work):
        return files
    raise ProctorError(f"{work} has left no evidence, which is uploaded as it ends. Try without --list and --file.")


def _chunks(found: StoredRun, work: WorkId, name: str) -> Iterator[bytes]:
    with found.store.reading(f"{layout.trial_folder(*_kept_in(found, work))}/{name}") as next_bytes:
        yield from iter(lambda: next_bytes(_CHUNK), b"")


def _print(texts: Iterable[str]) -> bool:
    """Whether there was anything."""
    last = None
    for text in texts:
        print(text, end="", flush=True)
        last = text or last or ""
    if last and not last.endswith("\n"):
        print(flush=True)
    return last is not None


def readable(log: str) -> str:
    """The runner's own lines are JSON. An agent's begin with `agent| `, and so cannot pass for them."""

    def spoken(line: re.Match[str]) -> str:
        try:
            entry = json.loads(line[0])
            return "" if entry["level"] == "debug" else f"proctor| {one_line(entry['message'])}\n"
        except (ValueError, KeyError, TypeError):
            return line[0]

    return _JSON_LINE.sub(spoken, log)


def as_text(chunks: Iterable[bytes]) -> Iterator[str]:
    """Cut at the ends of lines where it can be, so that a colour is seen whole and dropped."""
    held = ""
    for text in codecs.iterdecode(chunks, "utf-8", errors="replace"):
        held += text
        cut = held.rfind("\n") + 1 or (len(held) if len(held) > _CHUNK else 0)
        if cut:
            yield plain(held[:cut])
            held = held[cut:]
    if held:
        yield plain(held)
