"""The end of what the agent printed, and whether it shows a provider's error where there is no gateway to tell."""

import re
from collections.abc import Sequence
from pathlib import Path

from proctor_api.ledger.failures import Fault, FaultKind, Findings
from proctor_api.reading.loose_json import objects_at, text_at
from proctor_runner.scrub import Scrubber

# Enough for an error and the closing statistics that agents print after it.
_END_CHARACTERS = 4000
_LAST_WORDS_CHARACTERS = 600
_FILES_READ = 5
_STATUS = r"(40[1238]|429|5\d\d)\b"
# As providers, their SDKs and the agents word it. A task's own output is unlikely to.
_PROVIDER_ERROR = re.compile(
    rf"API Error: ({_STATUS}|Overloaded|Connection|Request timed out|Rate limit|Repeated 529|Server error|Stream idle)"
    rf"|(unexpected status|last status:|Error code:|got status:) {_STATUS}|stream disconnected before completion"
    r"|(litellm|openai|anthropic)\.(exceptions\.)?(RateLimit|Authentication|PermissionDenied|ServiceUnavailable"
    r"|InternalServer|Overloaded|APIConnection|APITimeout)Error"
    r"|\b(rate_limit_error|rate_limit_exceeded|overloaded_error|authentication_error|permission_error|billing_error"
    r"|insufficient_quota|invalid_api_key|RESOURCE_EXHAUSTED|resource_exhausted|API_KEY_INVALID)\b"
    r"|\"(type|status)\\?\": ?\\?\"(api_error|server_error|UNAVAILABLE)\\?\"|AI_(APICall|Retry)Error"
    r"|(Throttling|ServiceUnavailable|ModelNotReady|ServiceQuotaExceeded|ExpiredToken)Exception"
    r"|[Cc]redit balance is too low|hit your usage limit|used all available credits|requires more credits"
    r"|Invalid API key|Incorrect API key|[Mm]odel is (at capacity|overloaded)"
)
# Any program may print these, so they count only as the last words of an agent that did not finish.
_HTTP_ERROR = re.compile(
    r"Too Many Requests|50[234] (Bad Gateway|Service Unavailable|Gateway Time)"
    rf"|(returned error:|HTTP( Error|/1\.[01])?) {_STATUS}|rate.limit(ed| exceeded| reached)",
    re.IGNORECASE,
)


def last_output(trial_folder: Path, scrubber: Scrubber) -> str:
    """Harbor's adapters copy it to a text file, and quote it in the error with which they end."""
    for folder in _latest_first(trial_folder):
        files = sorted(folder.glob("agent/*.txt"))[:_FILES_READ] or [folder / "exception.txt"]
        if text := "\n".join(filter(None, (_end_of(file, scrubber) for file in files))):
            return text
    return ""


def quoted(output: str) -> str:
    return f"The agent's last output: {output[-_LAST_WORDS_CHARACTERS:]}" if output else "The agent printed nothing."


def with_direct_error(findings: Findings, output: str, trajectory: object, prompts: Sequence[str]) -> Findings:
    """An error that the agent got over is too far from the end to be seen.

    The agent can print one at will, so it always uses a try, also where the account is the cause.
    """
    if findings.reward in (None, 1):
        return findings
    last_step = next((text_at(step, "message") for step in objects_at(trajectory, "steps")[-1:]), "")
    has_finished = findings.measurements.agent_ending == "Finished"
    # An agent that reports on its work repeats the task's words, and a new try would be a second chance.
    task = "\n".join(prompts).lower() if has_finished else ""
    errors = _PROVIDER_ERROR.finditer(f"{output}\n{last_step[:_LAST_WORDS_CHARACTERS]}")
    found = next((error for error in errors if error[0].lower() not in task), None)
    if not (found or has_finished):
        found = _HTTP_ERROR.search(output[-_LAST_WORDS_CHARACTERS:])
    if not found:
        return findings
    message = f"The agent ended on what looks like its provider's error: {found[0]}. {quoted(output)}"
    fault = Fault(kind=FaultKind.WORK_LOST, cause="ProviderError", message=message)
    return findings.model_copy(update={"faults": [fault, *findings.faults]})


def _latest_first(trial_folder: Path) -> list[Path]:
    """Harbor moves the logs to a step's folder when the step ends."""
    return [trial_folder, *sorted(trial_folder.glob("steps/*/"), key=lambda step: -step.stat().st_mtime_ns)]


def _end_of(file: Path, scrubber: Scrubber) -> str:
    if file.is_symlink() or not file.is_file():
        return ""
    with file.open("rb") as opened:
        # More than is kept, so that the cut cannot leave half a secret.
        opened.seek(max(0, file.stat().st_size - 8 * _END_CHARACTERS))
        return scrubber.data(opened.read()).decode(errors="replace").strip()[-_END_CHARACTERS:]
