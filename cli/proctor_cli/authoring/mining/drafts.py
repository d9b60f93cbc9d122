"""A candidate's folder: first as a task that proves it, and then as the task that is kept."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from proctor_cli.authoring import file_kinds, task_files
from proctor_cli.authoring.mining import prompts
from proctor_cli.authoring.mining.candidates import Candidate
from proctor_cli.authoring.mining.images import HISTORY_DEPTH
from proctor_cli.authoring.mining.proof import Proof
from proctor_cli.authoring.mining.toolchain import Toolchain
from proctor_cli.authoring.repository import Clone
from proctor_cli.authoring.scripts import script

RUN_SECONDS = 900
# Room for a busy node, and for a solution that is slower than the reference.
_SLOWDOWN = 5


@dataclass(frozen=True)
class Draft:
    folder: Path
    candidate: Candidate
    toolchain: Toolchain
    image: str

    def write_for_proof(self, clone: Clone, repeats: int) -> list[str]:
        """The solution reaches the verifier just as in the kept task. Returns the runners whose reports are read."""
        task, change = self.folder, self.candidate.change
        clone.pack(change.base, task / "environment" / task_files.OWN_COMMIT_FILE, HISTORY_DEPTH)
        task_files.write_solution(task, clone, change)
        patterns = file_kinds.test_patterns((), ())
        reporting, settings = task_files.write_tests(task, clone, change, self.toolchain.test, patterns)
        # No agent could guess the settings that hidden tests need, so the verifier brings the commit's with the tests.
        task_files.write_changes(task / "tests/test-changes", clone, change.solution, [*change.tests, *settings])
        task_files.write_lines(task / "tests/let-through.txt", [])
        task_files.write(task / "tests/test.sh", script("verifier/prove.sh"))
        task_files.write(task / "tests/limits.txt", f"{repeats} {RUN_SECONDS}\n")
        task_files.write(task / "instruction.md", "Apply the solution.\n")
        seconds = (2 * repeats + 2) * RUN_SECONDS
        task_files.write_config(task, {}, image=self.image, verifier_seconds=seconds, closed_verifier=True)
        return reporting.runners

    def keep(self, clone: Clone, proof: Proof, target: Path) -> None:
        task, candidate = self.folder, self.candidate
        (task / "tests/limits.txt").unlink()
        task_files.write(task / "tests/test.sh", script("verifier/test.sh"))
        task_files.write_lines(task / "tests/must-pass.txt", [*proof.fail_to_pass, *proof.pass_to_pass])
        description = prompts.description_of(candidate.message, prompts.solution_lines(clone, candidate))
        prompt = prompts.prompt_of(description, prompts.interface_of(clone, candidate))
        task_files.write(task / "instruction.md", prompt)
        metadata: task_files.Metadata = {
            "commit": candidate.commit,
            "base_commit": candidate.change.base,
            "date": candidate.date.isoformat(),
            "source_files": len(candidate.code),
            "source_lines": candidate.lines,
            "fail_to_pass": len(proof.fail_to_pass),
            "pass_to_pass": len(proof.pass_to_pass),
            "flaky": len(proof.flaky),
            "base_image": self.toolchain.image,
            "setup": self.toolchain.setup,
            "prompt": "thin" if prompts.is_thin(description) else "commit-message",
        }
        seconds = max(task_files.VERIFIER_SECONDS, _SLOWDOWN * proof.seconds)
        task_files.write_config(task, metadata, image=self.image, verifier_seconds=seconds, closed_verifier=True)
        # Whole or not at all. Inside a hidden folder, nothing takes it for a task.
        half_way = target.parent / ".mining" / target.name
        shutil.rmtree(half_way.parent, ignore_errors=True)
        shutil.copytree(task, half_way, symlinks=True)
        half_way.rename(target)
        half_way.parent.rmdir()
