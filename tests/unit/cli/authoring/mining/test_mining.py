"""Mining, with this machine in the cluster's place. tests/acceptance/test_own_tasks.py has the cluster."""

import re
import shutil
import tomllib
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from proctor_cli.authoring.mining import images, mine, writer
from proctor_cli.authoring.mining.proof import read_proof
from proctor_cli.main import app
from proctor_runner.tasks import check_tasks, find_tasks
from tests.support.histories import make_shop, record
from tests.support.sources import IMAGE, git
from tests.support.task_bench import Trial

ISSUE = "The shop gives a wrong amount for some orders, and people have complained. It should give the right one."


@pytest.fixture
def cluster(monkeypatch, tmp_path):
    """Notes what it is asked for. `lost` tasks get no Pod, and `writes` is the writer's prompt."""
    seen = SimpleNamespace(images=[], errands=[], lost=(), build=images.Built(IMAGE), writes=ISSUE)

    def build_images(connection, clone, orders, scratch, at_once):
        seen.images += [order.commit for order in orders.values()]
        return [(key, seen.build) for key in orders]

    def errand(task, file, variant):
        if any(word in task.name for word in seen.lost):
            row = SimpleNamespace(reward=None, cause="Evicted")
            return SimpleNamespace(row=row, text=None, was_tried=False, logs_command="logs")
        seen.errands.append((variant, task.name))
        trial = Trial(task, tmp_path)
        row = SimpleNamespace(reward=1 if variant else trial.solve().reward(), cause="Failed")
        text = seen.writes if variant else (trial.output / file).read_text()
        return SimpleNamespace(row=row, text=text, was_tried=True, logs_command="logs")

    @contextmanager
    def run_errands(folder, file, spec, variant=None):
        yield {task.name: errand(task, file, variant) for task in folder.iterdir()}, 0.25

    monkeypatch.setattr(mine, "connect", lambda: SimpleNamespace(require=lambda *_: None))
    monkeypatch.setattr(mine, "require_operator", lambda *_, **__: None)
    monkeypatch.setattr(images, "build_images", build_images)
    for module in (mine, writer):
        monkeypatch.setattr(module, "run_errands", run_errands)
    return seen


@pytest.fixture
def shop(tmp_path):
    return make_shop(tmp_path / "shop")


def run(repository, *options):
    arguments = ["tasks", "mine", str(repository), "-o", str(repository.parent / "tasks"), "--repeats=2", *options]
    result = CliRunner().invoke(app, arguments)
    return result.output + str(result.exception or "")


def task_of(shop, word):
    (task,) = (shop.parent / "tasks").glob(f"*{word}*")
    return task


def test_sound_commits_become_tasks_and_the_others_are_explained(cluster, shop, tmp_path):
    before = sorted((path, path.stat().st_mtime_ns) for path in shop.rglob("*"))
    said = run(shop)
    assert "--test 'python3 -m unittest'" in said, said
    assert re.search(r"Dropped \S+tidy-up\S+ the solution makes no test pass", said), said
    assert said.splitlines()[-1].startswith(f"proctor run {tmp_path}/tasks ")
    checked = check_tasks(find_tasks(tmp_path / "tasks"))
    assert [(task.name[:-8], task.problems) for task in checked] == [
        ("2025-02-01-ship-for-free-from-50", []),
        ("2025-04-01-add-vouchers-a-voucher-is", []),
    ]
    assert cluster.images == [git(shop, "rev-list", "--max-parents=0", "HEAD")]
    assert sorted((path, path.stat().st_mtime_ns) for path in shop.rglob("*")) == before

    task = task_of(shop, "vouchers")
    assert [Trial(task, tmp_path).solve().reward(), Trial(task, tmp_path).reward()] == [1, 0]
    assert Trial(task, tmp_path).solve().edit({"shop.py": "def discounted(total, voucher): return 0"}).reward() == 0
    prompt, metadata = (
        (task / "instruction.md").read_text(),
        tomllib.loads((task / "task.toml").read_text())["metadata"],
    )
    assert "`def discounted(total, voucher)`" in prompt
    assert [text for text in ("max(", "Merge", "Signed-off", "#7") if text in prompt] == []
    wanted = {"commit": git(shop, "rev-parse", "HEAD"), "date": "2025-04-01T12:00:00+00:00", "source_lines": 2}
    assert metadata == metadata | wanted | {"fail_to_pass": 1, "pass_to_pass": 3, "prompt": "commit-message"}
    assert 'prompt = "thin"' in (task_of(shop, "ship") / "task.toml").read_text()


def test_the_verifier_brings_the_settings_and_fixtures_that_the_tests_need(cluster, tmp_path):
    shop = tmp_path / "shop"
    record(shop, {"shop.py": "ANSWER = 41", "old name.py": "", "test_old.py": "def test_old(): pass"}, "Begin")
    change = {
        "pytest.ini": "[pytest]\npython_functions = test_* check_*",
        "app/test/answer.json": "42",
        "shop.py": "ANSWER = 42",
        "old name.py": None,
        "-né w.py": "",
        "test_old.py": None,
        "test_new.py": "import shop\ndef check_it(): assert shop.ANSWER == int(open('app/test/answer.json').read())",
    }
    record(shop, change, "Mend the answer", 2)
    record(
        shop,
        {"shop.py": "ANSWER = 42 ", "pytest.ini": "[pytest]\npython_functions = *", "test_b.py": "def b(): 1"},
        "Configure",
        3,
    )
    assert re.search(r"Dropped \S+configure\S+ the solution makes no test pass", run(shop))
    task = task_of(shop, "mend")
    assert Trial(task, tmp_path).solve().reward() == 1
    assert Trial(task, tmp_path).edit({"shop.py": "ANSWER = 6 * 7"}).reward() == 1
    hook = "import shop\nshop.ANSWER = 42"
    cheat = {"pytest.ini": change["pytest.ini"] + "\naddopts = -p hook", "hook.py": hook, "app/test/answer.json": "41"}
    assert Trial(task, tmp_path).edit(cheat).reward() == 0


def test_a_test_that_is_named_after_the_date_is_not_graded(cluster, tmp_path):
    shop = tmp_path / "shop"
    dated = "import pytest, time\n@pytest.mark.parametrize('day', [time.strftime('%b %d')])\ndef test_day(day): pass"
    record(shop, {"shop.py": "", "test_day.py": dated}, "Begin")
    record(shop, {"shop.py": "OPEN = 1", "test_a.py": "import shop\ndef test_a(): shop.OPEN"}, "Open the shop", 2)
    assert "1 to make pass, 0 to keep passing, 1 flaky left out" in run(shop)


def test_mining_again_adds_only_what_is_new_or_was_lost(cluster, shop):
    cluster.lost = ["vouchers"]
    assert "its proof ended as Evicted" in run(shop)
    edited = task_of(shop, "ship") / "instruction.md"
    edited.write_text("Mine.")
    cluster.lost, cluster.errands = (), []
    assert "2 of them were kept or dropped before" in run(shop)
    assert cluster.errands == [(None, task_of(shop, "vouchers").name)]
    assert cluster.images[0] == cluster.images[1], "the earlier image serves"
    shutil.rmtree(task_of(shop, "vouchers"))
    run(shop, "--test=python3 -m unittest test_shop")
    assert [name for _, name in cluster.errands[1:] if "tidy" not in name] == []
    assert (len(cluster.errands), edited.read_text()) == (2, "Mine.")


def test_a_writer_is_paid_once_and_spares_edited_tasks(cluster, shop):
    run(shop)
    edited, task = task_of(shop, "ship") / "instruction.md", task_of(shop, "vouchers")
    edited.write_text("Mine.")
    cluster.errands, cluster.writes = [], f"{ISSUE}\nWrite: return max(total - voucher, 0)"
    assert "repeats code of the solution" in run(shop, "--writer=leaky", "--budget=1")
    cluster.writes = ISSUE
    assert "careful wrote 1 prompt, for $0.25" in run(shop, "--writer=careful", "--budget=1")
    run(shop, "--writer=careful", "--budget=1")
    assert cluster.errands == [("leaky", task.name), ("careful", task.name)]
    assert (task / "instruction.md").read_text().startswith(f"{ISSUE}\n\nThe tests expect")
    assert 'prompt = "model-written"\nwriter = "careful"\n' in (task / "task.toml").read_text()
    assert edited.read_text() == "Mine."


def test_a_set_up_that_fails_is_shown_with_the_remedy(cluster, shop):
    cluster.build = images.Built(None, "no such package")
    said = run(shop, "--setup=false")
    assert "Give another --setup or --image, or a later --since.\nno such package" in said
    assert ("No commit made a sound task" in said, cluster.errands) == (True, [])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--limit=2"], "Found 2 commits with changes to both source and tests. Only the newest 2"),
        (["--since=2025-03-15"], "Found 1 commit "),
        (["./shop.py"], "Found 3 commits"),
        (["README.md"], "No commit changes both source and tests"),
        (["gone/"], "has no gone/"),
        (["--branch=gone"], "has no commit 'gone'"),
        (["--image=a b"], "not an image reference"),
    ],
)
def test_options_narrow_the_search(shop, options, message):
    assert message in run(shop, "--dry-run", *options)
    assert not (shop.parent / "tasks").exists()


def test_repositories_that_cannot_be_mined_are_told_at_once(shop, tmp_path, monkeypatch):
    git(tmp_path, "clone", "--depth=1", f"file://{shop}", "shallow")
    assert "git fetch --unshallow" in run(tmp_path / "shallow")
    record(tmp_path / "untested", {"a.py": ""}, "Begin")
    assert "no files with the usual names of tests" in run(tmp_path / "untested")
    git(shop, "update-index", "--add", "--cacheinfo", f"160000,{git(shop, 'rev-parse', 'HEAD')},theme")
    git(shop, "commit", "--message=Add a theme")
    assert "theme: submodules" in run(shop)
    monkeypatch.setattr(mine.candidates, "SCANNED_COMMITS", 2)
    monkeypatch.setattr(mine.candidates, "_COMMITS_A_CALL", 1)
    assert "Found 1 commit with changes to both source and tests. Only the newest 2 commits were read" in run(
        shop, "--skip-submodules", "--dry-run"
    )


def proof_of(before, after, code=0):
    """Each run is a word, whose letters are the tests that passed."""
    runs = {
        f"{stage}-{n}": tests
        for stage, words in (("before", before), ("after", after))
        for n, tests in enumerate(words.split(), 1)
    }
    lines = [f"{run}\tended\t{code} 3" for run in runs]
    lines += [f"{run}\tpassed\t{test}" for run, tests in runs.items() for test in tests.strip("-")]
    return read_proof("\n".join(lines), [])


def test_only_tests_on_which_all_runs_agree_are_graded():
    proof = proof_of("abx ax abx", "abcd abc abcd")
    assert (proof.flaw, proof.fail_to_pass, proof.pass_to_pass, proof.flaky) == (None, ["c"], ["a"], ["b", "d"])


def test_doctests_and_checks_of_style_are_not_graded():
    tests = ["test_a::test_format", "shop::shop.price", "shop::ruff", "shop.ruff::format", "shop::mypy-status"]
    lines = ["before-1\tended\t1 3", "after-1\tended\t0 3", *(f"after-1\tpassed\t{test}" for test in tests)]
    assert read_proof("\n".join(lines), ["pytest"]).fail_to_pass == tests[:1]


@pytest.mark.parametrize(
    ("before", "after", "code", "flaw"),
    [
        ("a a", "ab a", 0, "are flaky"),
        ("a ab", "ab ab", 0, "are flaky"),
        ("a", "a", 0, "makes no test pass"),
        ("-", "-", 127, "exits with 127 and no report"),
        ("a", "ab", 137, "out of time or memory"),
    ],
)
def test_an_unsound_candidate_has_its_reason(before, after, code, flaw):
    assert flaw in proof_of(before, after, code).flaw
