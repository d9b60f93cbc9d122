"""Has a model write the prompts, as an ordinary run: in sandboxes, metered, and under a budget."""

import json
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from proctor_api.clients.kube import Json
from proctor_api.errors import shorten
from proctor_api.wording import counted, dollars
from proctor_cli.authoring import task_files
from proctor_cli.authoring.mining import prompts
from proctor_cli.authoring.mining.candidates import Candidate
from proctor_cli.authoring.mining.errands import Errand, run_errands
from proctor_cli.authoring.mining.journal import Journal
from proctor_cli.authoring.repository import Clone
from proctor_cli.ui.terminal import say
from proctor_runner.bundles import digest_of_task

PROMPT_FILE = "/logs/artifacts/prompt.md"
# Some agents get their instruction as one argument, which Linux limits to 128 KiB.
_DIFF_CHARACTERS, _MESSAGE_CHARACTERS, _PROMPT_CHARACTERS = 25_000, 4000, 8000
_BRIEF = f"""\
The repository in the working directory is about to get the change below. Write the issue that asks for it, and save it
as {PROMPT_FILE}. Change nothing else.

A developer will get your issue and this repository, and will see neither the change nor its tests. The work passes if
those tests do. So describe what is wrong or missing, and every behaviour that the tests check, with an example or two.
Do not say how to make the change, quote none of its code, and do not mention the tests, the commit or any link. A list
of the new names that the tests need is added to your text for you. Use at most 400 words.
"""
_TEST = f"""\
#!/bin/sh
if cp {PROMPT_FILE} /logs/verifier/prompt.md; then echo 1; else echo 0; fi >/logs/verifier/reward.txt
"""


def write_prompts(
    clone: Clone, candidates: Sequence[Candidate], folder: Path, scratch: Path, variant: str, spec: Json
) -> None:
    """For the tasks that nobody has edited, and that this variant has not been asked about."""
    journal = Journal.of(folder)

    def is_open(candidate: Candidate) -> bool:
        entry = journal.commits.get(candidate.commit)
        if entry is None or entry.writer == variant or not (folder / entry.task).is_dir():
            return False
        return entry.digest == digest_of_task(folder / entry.task)

    asked = {journal.commits[candidate.commit].task: candidate for candidate in filter(is_open, candidates)}
    if not asked:
        return
    for name, candidate in asked.items():
        _write_errand(scratch / "mine-prompts" / name, folder / name, clone, candidate)
    say(f"{variant} writes {counted(len(asked), 'prompt')}.")
    with run_errands(scratch / "mine-prompts", "prompt.md", spec, variant=variant) as (errands, usd):
        written = 0
        for name, candidate in asked.items():
            errand = errands[name]
            problem = _problem(errand, prompts.solution_lines(clone, candidate))
            if not is_open(candidate):
                continue
            if problem:
                say(f"{name} keeps the commit's message, since {problem}.")
            else:
                _put_in(
                    folder / name, prompts.prompt_of(errand.text or "", prompts.interface_of(clone, candidate)), variant
                )
                written += 1
            if errand.was_tried:
                news = {"writer": variant, "digest": digest_of_task(folder / name)}
                journal.commits[candidate.commit] = journal.commits[candidate.commit].model_copy(update=news)
                journal.save(folder)
    cost = "a cost that was not measured" if usd is None else dollars(usd)
    say(f"{variant} wrote {counted(written, 'prompt')}, for {cost}.")


def _write_errand(errand: Path, task: Path, clone: Clone, candidate: Candidate) -> None:
    shutil.copytree(task / "environment", errand / "environment")
    shutil.copy(task / "task.toml", errand)
    task_files.write(errand / "tests/test.sh", _TEST)
    change = candidate.change
    parts = {
        "The commit's message": shorten(candidate.message, _MESSAGE_CHARACTERS),
        "The change": shorten(clone.diff(change.base, change.solution, candidate.code), _DIFF_CHARACTERS),
        "Its tests": shorten(clone.diff(change.base, change.solution, change.tests), _DIFF_CHARACTERS),
    }
    sections = "".join(f"\n## {title}\n\n{text}\n" for title, text in parts.items())
    task_files.write(errand / "instruction.md", _BRIEF + sections.replace("\0", ""))


def _problem(errand: Errand, solution: list[str]) -> str | None:
    if not errand.was_tried:
        return "the budget or the cluster kept the writer from it. The same command takes it up again"
    if not errand.text or prompts.is_thin(errand.text) or len(errand.text) > _PROMPT_CHARACTERS or "\0" in errand.text:
        return f"the writer left no prompt of a usable length. See `{errand.logs_command}`"
    return "the writer's prompt repeats code of the solution" if prompts.giving_away(errand.text, solution) else None


def _put_in(task: Path, prompt: str, variant: str) -> None:
    config = (task / "task.toml").read_text(encoding="utf-8")
    mark = f'prompt = "model-written"\nwriter = {json.dumps(variant)}\n'
    task_files.write(task / "task.toml", re.sub(r"(?m)^prompt = .*\n(writer = .*\n)?", mark, config, count=1))
    task_files.write(task / "instruction.md", prompt)
