"""A regrade gets through the store the very files that were graded, or is refused."""

import json
import os

import pytest

from proctor_api.ledger import layout
from proctor_api.ledger.records import Outcome
from proctor_api.plans.plan import AttemptId, TryId
from proctor_runner.evidence import graded_files, named_files, uploads
from proctor_runner.scrub import Scrubber
from proctor_runner.work import saved_trial, saved_work
from tests.support.builders import RUN, a_record
from tests.support.sources import write
from tests.support.store import MemoryStore
from tests.unit.runner.evidence.test_tracked_files import LocalContainer, shell

TRY = TryId(AttemptId("agent", "bench", "task", 1), 1)
KEY = "placeholder-key"
MANIFEST = [
    {"source": "/logs/artifacts", "destination": "artifacts/logs/artifacts", "type": "directory", "status": "ok"},
    {"source": "/fix.patch", "destination": "artifacts/fix.patch", "type": "file", "status": "ok"},
    {"source": "/never", "destination": "artifacts/never", "type": "file", "status": "failed"},
]


@pytest.fixture
def trial(tmp_path):
    return write(tmp_path / "trial", {"artifacts/fix.patch": "+fix", "artifacts/manifest.json": json.dumps(MANIFEST)})


def through_the_store(trial, *, has_inventory=True, lost=None):
    """Why the copy cannot be graded, and the copy."""
    store, remainder, copy = MemoryStore(), trial.with_name("remainder"), trial.with_name("copy")
    if has_inventory:
        graded_files.write(graded_files.take(trial, with_answer=True), trial)
    Scrubber([KEY]).folder(trial)
    for key, path in uploads.split(trial, layout.trial_folder(RUN, TRY), remainder).items():
        if path.name != lost:
            store.upload(key, path)
    if remainder.exists():
        store.upload(layout.trial_remainder(RUN, TRY), remainder)
    saved_trial.download(store, RUN, TRY, copy)
    return saved_work.restore(copy, with_answer=True), copy


def test_modes_times_links_odd_names_and_empty_folders_come_back(trial):
    write(trial, {"artifacts/app/run": "true", "artifacts/app/odd\n*": "", "agent/answer.txt": "42", "agent/log": KEY})
    (trial / "artifacts/app/run").chmod(0o750)
    (trial / "artifacts/app/link").symlink_to("./run")
    os.utime(trial / "artifacts/app/link", (1000, 1000), follow_symlinks=False)
    (trial / "artifacts/app/empty").mkdir()
    problem, copy = through_the_store(trial)
    assert problem is None
    assert graded_files.take(copy, with_answer=True) == graded_files.take(trial, with_answer=True)


@pytest.mark.parametrize("has_inventory", [True, False])
@pytest.mark.parametrize(
    ("files", "lost", "named"),
    [
        ({"artifacts/fix.patch": f"+{KEY}"}, None, "artifacts/fix.patch"),
        ({"agent/answer.txt": KEY}, None, "agent/answer.txt"),
        ({}, "fix.patch", "artifacts/fix.patch"),
    ],
)
def test_work_that_was_scrubbed_or_lost_is_refused_by_name(trial, has_inventory, files, lost, named):
    assert named in through_the_store(write(trial, files), has_inventory=has_inventory, lost=lost)[0]


def test_an_earlier_runners_patch_is_graded_again(trial):
    problem, copy = through_the_store(trial, has_inventory=False)
    assert problem is None
    assert (copy / "artifacts/logs/artifacts").is_dir()


def test_an_earlier_runners_program_is_not_since_its_mode_is_lost(trial):
    assert "no file modes" in through_the_store(write(trial, {"artifacts/run": "true"}), has_inventory=False)[0]


@pytest.mark.parametrize(
    ("fields", "is_refused"),
    [
        ({}, False),
        ({"outcome": Outcome.VERIFIER_ERROR}, False),
        ({"outcome": Outcome.VERIFIER_ERROR, "cause": "CollectionFailed"}, True),
        ({"outcome": Outcome.AGENT_ERROR}, True),
        ({"evidence_complete": False}, True),
    ],
)
def test_only_work_that_reached_its_verifier_and_the_store_is_graded_again(fields, is_refused):
    assert bool(saved_work.record_problem(a_record(TRY.attempt, **fields))) == is_refused


def test_a_shared_verifier_must_read_the_answer_and_the_answer_must_be_there(trial, tmp_path):
    task = write(tmp_path / "task", {"tests/test.sh": "cat /app/answer.txt"})
    assert "do not name" in saved_work.answer_problem(task, trial)
    write(task, {"tests/judge.py": "open('/logs/agent/answer.txt')"})
    assert "left no" in saved_work.answer_problem(task, trial)
    assert saved_work.answer_problem(task, write(trial, {"agent/answer.txt": "42"})) is None


@pytest.mark.parametrize(
    ("diff", "fields", "told"),
    [
        (None, {}, ""),
        ("+x", {"tracked_files_changed": True}, ""),
        (None, {"tracked_files_changed": True}, "not saved whole"),
        ("+x", {"warnings": ["repository.diff was cut to 16 MiB."]}, "not saved whole"),
        (None, {"warnings": ["The repository's diff could not be made: no git"]}, "not saved whole"),
        ("+[redacted]", {}, "scrubbing"),
        ("Binary files /dev/null and b/__pycache__/a.pyc differ", {}, ""),
        ("Binary files /dev/null and b/out/plot.png differ", {}, "plot.png"),
    ],
)
def test_a_shared_verifier_needs_all_of_the_changes_to_the_repository(trial, diff, fields, told):
    write(trial, {"repository.diff": diff} if diff else {})
    task = write(trial.with_name("task"), {"tests/test.sh": "file out/plot.png >/dev/null"})
    problem = saved_work.diff_problem(a_record(TRY.attempt, **fields), task, trial)
    assert told in problem if told else problem is None


@pytest.mark.parametrize("test", ["git log -1", "run(['/usr/bin/git', 'status'])", "cat /app/.git/HEAD"])
def test_a_shared_verifier_that_uses_git_would_miss_the_agents_commits(trial, test):
    record, task = a_record(TRY.attempt), trial.with_name("task")
    write(task, {"tests/test.sh": "# Needs no git.\necho github", "tests/rubrics.json": '["Mentions git"]'})
    assert saved_work.diff_problem(record, task, trial) is None
    assert "use git" in saved_work.diff_problem(record, write(task, {"tests/check.py": test}), trial)


@pytest.mark.parametrize(
    ("lost", "told"),
    [
        ("", ""),
        ("touch unnamed src/unnamed; mkdir __pycache__ .pytest_cache dist", ""),
        ("echo x >out.log", "out.log"),
        ("echo x >>kept", "kept"),
        ("rm kept", "kept"),
        ("mkdir build", "build/"),
        ("touch 'a plot.png'", "a plot.png"),
        ("chmod +x kept", "kept"),
        ("touch ../outside", "../outside"),
        ("touch src/built", "{0}/app/src/./built"),
        ("touch ../out/any", "{0}/out/"),
        ("touch ../configured", "{0}/configured"),
    ],
)
async def test_a_shared_verifier_must_find_the_same_at_each_path_that_it_names(tmp_path, lost, told):
    test = f"""# Nothing in dist counts.
        rm -r __pycache__ .pytest_cache; ls * build/ *.png; cat kept out.log ../outside /proc/uptime
        diff -r {tmp_path}/out expected; cd src; ./built"""
    task = write(tmp_path / "task", {"tests/test.sh": test, "tests/config.json": f'["{tmp_path}/configured"]'})
    write(tmp_path, {"app/kept": "one", "app/src/a.c": "", "out/old": ""})
    sandbox, words = LocalContainer(tmp_path / "app"), named_files.words_of_tests(task)
    fresh = await named_files.look(sandbox, None, words)
    shell(lost, cwd=sandbox.workdir).check_returncode()
    graded_files.write({}, tmp_path, await named_files.look(sandbox, None, words))
    problem = saved_work.sandbox_problem(graded_files.named_files_in(tmp_path), fresh)
    assert told.format(tmp_path) in problem if told else problem is None


def test_a_sandbox_that_could_not_be_asked_is_never_the_same():
    unasked = {"words": [], "found": None}
    assert "could not be compared" in saved_work.sandbox_problem(unasked, unasked)
