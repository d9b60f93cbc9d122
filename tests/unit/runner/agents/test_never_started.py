import pytest

from proctor_runner.agents.never_started import Turn, why_never_started

MISSING = "/installed-agent/command.sh: line 1: acme: command not found\n"
EXIT_1, EXIT_127 = (Turn("Crashed", f"The command exited with {code}.") for code in (1, 127))
WORK = "Reading the code.\n" * 1000


@pytest.mark.parametrize(
    ("turn", "output", "has_started"),
    [
        (EXIT_127, MISSING, False),
        (EXIT_127, "", False),
        (Turn("Finished"), MISSING, False),
        (EXIT_1, "python3: can't open file '/agent.py': [Errno 2] No such file or directory", False),
        (EXIT_1, "ModuleNotFoundError: No module named 'acme'", False),
        (EXIT_1, "Error: Cannot find module '/agent.js'", False),
        (EXIT_1, "usage: acme [-h]\nacme: error: the following arguments are required: task", False),
        (Turn("Crashed", "Command failed (exit 126): goose run"), "", False),
        (Turn("Crashed", "KeyError", ran_commands=False), "", False),
        (Turn("Crashed", "Command failed (exit 1): codex", keeps_trajectory=True), "Error loading config", False),
        (Turn("TimedOut", keeps_trajectory=True), "Reconnecting...", False),
        (Turn("Finished", keeps_trajectory=True), "", False),
        (EXIT_1, "I give up.", True),
        (EXIT_1, "", True),
        (EXIT_127, WORK + MISSING, True),
        (Turn("Finished"), "", True),
        (Turn("Finished"), MISSING + "Done without it.", True),
        (Turn("TimedOut"), "", True),
        # Harbor may fail to read the logs of a new version, whose zeros must not all be tried again.
        (Turn("Crashed", keeps_trajectory=True), WORK, True),
        (Turn("Finished", keeps_trajectory=True), "Done.", True),
    ],
)
def test_whether_it_started(tmp_path, turn, output, has_started):
    (tmp_path / "command.txt").write_text(output)
    message = why_never_started(turn, tmp_path)
    assert (message is None) == has_started
    assert has_started or " ".join(output.split()) in message
