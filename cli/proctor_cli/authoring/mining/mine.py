"""The steps of mining, and what is said of each."""

import shlex
import shutil
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import batched
from pathlib import Path

from proctor_api.base import digest_of
from proctor_api.errors import ProctorError
from proctor_api.reading.files import read_file
from proctor_api.wording import counted
from proctor_cli.authoring import runners
from proctor_cli.authoring.mining import candidates, images, prompts, writer
from proctor_cli.authoring.mining.candidates import Candidate, Search
from proctor_cli.authoring.mining.detection import Overrides, toolchain_of
from proctor_cli.authoring.mining.drafts import Draft
from proctor_cli.authoring.mining.errands import Errand, run_errands
from proctor_cli.authoring.mining.journal import Entry, Journal
from proctor_cli.authoring.mining.proof import Proof, read_proof
from proctor_cli.authoring.mining.toolchain import Toolchain
from proctor_cli.authoring.repository import Clone, cloned
from proctor_cli.cluster.connection import Connection, connect
from proctor_cli.starting.applying import require_operator
from proctor_cli.ui.terminal import note, say
from proctor_runner.bundles import digest_of_task
from proctor_runner.images import references
from proctor_runner.tasks import check_tasks, find_tasks

_PROOFS_A_RUN = 100
_BYTES_A_RUN = 2 << 30  # of checked-out files, which with their history must stay within the limit on a source
# Of what the task will reserve. A proof is no measurement, and a busy node helps to bring flaky tests out.
_PROOF_RESERVES = 0.25
_TOO_LARGE = f"it changes over {candidates.SOURCE_FILES} source files or {candidates.SOURCE_LINES:,} lines"
_UNKNOWN = "no Python, JavaScript or Go project was found at the root. Give --image, --setup and --test"


@dataclass(frozen=True)
class Options:
    search: Search
    overrides: Overrides
    repeats: int = 3
    parallelism: int = 4
    writer: str | None = None
    budget_usd: float | None = None
    dry_run: bool = False


def mine(repository: str, folder: Path, options: Options) -> None:
    _check(folder, options.overrides)
    note("Reading the history.")
    with cloned(repository) as clone, tempfile.TemporaryDirectory(prefix="proctor-") as scratch:
        found, cut_short = candidates.find_candidates(clone, options.search)
        if not found:
            raise ProctorError(
                f"No commit changes both source and tests. {cut_short or 'Check --since, --branch and the paths.'}"
            )
        say(f"Found {counted(len(found), 'commit')} with changes to both source and tests. {cut_short or ''}".strip())
        mining = Mining(clone, folder, options, Path(scratch), Journal.of(folder))
        toolchains = mining.choose(found)
        if options.dry_run:
            return
        connection = connect()
        require_operator(connection, pushes=True)
        if options.writer:
            connection.require("AgentVariant", options.writer)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            mining.journal.save(folder)
        except OSError as error:
            raise ProctorError(f"Cannot write {folder}: {error.strerror}. Choose another place with -o.") from None
        drafts = mining.build(connection, [each for each in found if each.commit in toolchains], toolchains)
        at_once = min(_PROOFS_A_RUN, 1 + _BYTES_A_RUN // (1 + clone.size(found[0].commit)))
        for number, some in enumerate(batched(drafts, at_once)):
            mining.prove(Path(scratch) / str(number) / "mine-proof", some)
        if options.writer:
            spec = {"parallelism": options.parallelism, "budget": {"usd": options.budget_usd}}
            writer.write_prompts(clone, found, folder, Path(scratch), options.writer, spec)
        mining.sum_up()


def _check(folder: Path, given: Overrides) -> None:
    if folder.exists() and not folder.is_dir():
        raise ProctorError(f"{folder} is a file. Give a folder for the tasks.")
    if given.image is not None:
        references.parse(given.image)
    if given.test is not None and not given.test.strip():
        raise ProctorError("--test is empty. Give the command that runs the tests, or leave the option out.")


@dataclass
class Mining:
    clone: Clone
    folder: Path
    options: Options
    scratch: Path
    journal: Journal
    counts: Counter[str] = field(default_factory=Counter)

    def choose(self, found: list[Candidate]) -> dict[str, Toolchain]:
        """For each commit that is still to be proven."""
        chosen, known = {}, 0
        for candidate in found:
            entry = self.journal.commits.get(candidate.commit)
            toolchain = toolchain_of(self.clone, candidate, self.options.overrides)
            is_settled = entry and (not entry.dropped or (toolchain and entry.tried_with == _tried_with(toolchain)))
            if is_settled or (self.folder / candidate.name).exists():
                known += 1
            elif candidate.is_too_large or toolchain is None:
                self._drop(candidate, _TOO_LARGE if toolchain else _UNKNOWN)
            elif not (self.options.writer or prompts.description_of(candidate.message, ())):
                self._drop(candidate, "its message does not say what is wanted. A --writer can")
            else:
                chosen[candidate.commit] = toolchain
        if known:
            say(f"{known} of them were kept or dropped before, and are left as they are.")
        _show(list(chosen.values()))
        return chosen

    def build(
        self, connection: Connection, found: list[Candidate], toolchains: dict[str, Toolchain]
    ) -> list[tuple[Candidate, Toolchain, str]]:
        """Those whose image could be built, with its name."""
        groups: dict[str, list[Candidate]] = defaultdict(list)
        for candidate in found:
            groups[toolchains[candidate.commit].image_key].append(candidate)
        for key, group in groups.items():
            oldest, earlier = group[-1].change.base, self.journal.image_commits.get(key)
            if not (earlier and earlier in self.clone.text("rev-list", oldest)):
                self.journal.image_commits[key] = oldest
        self.journal.save(self.folder)
        orders = {
            key: images.Order(toolchains[group[0].commit], self.journal.image_commits[key])
            for key, group in groups.items()
        }
        built = {}
        if orders:
            say(f"Building {counted(len(orders), 'image')}, which may take minutes. `kubectl get jobs` shows them.")
        outcomes = images.build_images(connection, self.clone, orders, self.scratch, self.options.parallelism)
        for number, (key, outcome) in enumerate(outcomes, 1):
            which = f"Image {number} of {len(orders)}, from commit {orders[key].commit[:7]},"
            if outcome.image:
                built[key] = outcome.image
                say(f"{which} is ready.")
                continue
            say(f"{which} cannot be built. Give another --setup or --image, or a later --since.\n{outcome.problem}")
            for candidate in groups[key]:
                self._drop(candidate, "its image cannot be built")
        ready = ((each, toolchains[each.commit]) for each in found)
        return [(each, chain, built[chain.image_key]) for each, chain in ready if chain.image_key in built]

    def prove(self, place: Path, ready: tuple[tuple[Candidate, Toolchain, str], ...]) -> None:
        drafts = {each.name: Draft(place / each.name, each, toolchain, image) for each, toolchain, image in ready}
        used = {name: draft.write_for_proof(self.clone, self.options.repeats) for name, draft in drafts.items()}
        for checked in check_tasks(find_tasks(place)):
            if checked.problems:
                draft = drafts.pop(checked.name)
                draft.folder.rename(self.scratch / checked.name)
                self._drop(draft.candidate, checked.problems[0].rstrip("."))
        if not drafts:
            return
        say(f"Proving {counted(len(drafts), 'commit')}. Below, oracle's score is the share that make some test pass.")
        spec = {"parallelism": self.options.parallelism, "fit": {"requestMultiplier": _PROOF_RESERVES}}
        with run_errands(place, "proof.tsv", spec) as (errands, _):
            for name, draft in drafts.items():
                self._settle(draft, errands[name], used[name])
        shutil.rmtree(place)

    def _settle(self, draft: Draft, errand: Errand, used: list[str]) -> None:
        candidate, row = draft.candidate, errand.row
        proof = Proof(f"its proof ended as {row.cause or row.state}")
        if row.reward is not None and errand.text:
            proof = read_proof(errand.text, used)
        if proof.flaw:
            self._drop(candidate, f"{proof.flaw}\n          {errand.logs_command}")
            entry = Entry(task=candidate.name, dropped=proof.flaw, tried_with=_tried_with(draft.toolchain))
        else:
            draft.keep(self.clone, proof, self.folder / candidate.name)
            self.counts.update(kept=1)
            tests = f"{len(proof.fail_to_pass)} to make pass, {len(proof.pass_to_pass)} to keep passing"
            say(f"Kept    {candidate.name}: {tests}{f', {len(proof.flaky)} flaky left out' * bool(proof.flaky)}")
            entry = Entry(task=candidate.name, digest=digest_of_task(self.folder / candidate.name))
        if errand.was_tried:
            self.journal.commits[candidate.commit] = entry
            self.journal.save(self.folder)

    def _drop(self, candidate: Candidate, reason: str) -> None:
        self.counts.update(dropped=1)
        say(f"Dropped {candidate.name}: {reason}")

    def sum_up(self) -> None:
        tasks, place = find_tasks(self.folder), shlex.quote(str(self.folder))
        if not tasks:
            raise ProctorError("No commit made a sound task. See why above, and try --image, --setup or --test.")
        kept, dropped = self.counts["kept"], self.counts["dropped"]
        say(f"Kept {kept} and dropped {dropped}. {place} has {counted(len(tasks), 'task')}.")
        configs = (task.folder / "task.toml" for task in tasks)
        if thin := sum(b'\nprompt = "thin"' in (read_file(config) or b"") for config in configs):
            say(
                f'The prompts of {thin} may say too little, and are marked `prompt = "thin"` in task.toml. '
                "Edit their instruction.md, or have a model write them with --writer."
            )
        say("Next, see what it takes to run an agent on them:")
        say(f"proctor run {place} --agent claude-code:claude-sonnet-5 --dry-run")


def _show(toolchains: list[Toolchain]) -> None:
    """As the options that would override them."""
    for (image, setup, test), count in Counter((each.image, each.setup, each.test) for each in toolchains).items():
        say(f"For {counted(count, 'commit')}:\n  --image {image}\n  --setup {_quoted(setup)}\n  --test {_quoted(test)}")
        if not runners.runners_in(test):
            say("  This names no known test runner, so it must print TAP or write JUnit XML.")
    if toolchains:
        say(f"That takes {counted(len({each.image_key for each in toolchains}), 'image')}.")


def _quoted(command: str) -> str:
    return f'"{command}"' if "'" in command and set(command).isdisjoint('"$`\\!') else shlex.quote(command)


def _tried_with(toolchain: Toolchain) -> str:
    return digest_of([toolchain.image_key, toolchain.test])[:16]
