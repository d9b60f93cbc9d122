import pytest

from proctor_runner import limits
from proctor_runner.bundles import digest_of_task
from tests.support.sources import commit, git, write, write_task


def source(url, **fields):
    return {"source": {"git": {"url": url, **fields}}}


def test_a_branch_a_tag_and_a_commit_each_give_their_own_files(prepare, git_url, tmp_path):
    repository = tmp_path / "repo"
    write_task(repository / "tasks/a")
    first = commit(repository)
    git(repository, "tag", "--annotate", "v1", "--message=One")
    write_task(repository / "tasks/b")
    second = commit(repository)
    refs = ("HEAD", "main", "v1", first)
    _, suite = prepare(*(source(f"{git_url}/repo", ref=ref, path="./tasks/") for ref in refs))
    expected = [(second, 2), (second, 2), (first, 1), (first, 1)]
    assert [(b.origin, len(b.tasks)) for b in suite.benchmarks] == [
        (f"git+{git_url}/repo@{hash_}#tasks", count) for hash_, count in expected
    ]


def test_modes_and_links_are_kept_and_attributes_change_nothing(prepare, git_url, tmp_path):
    task = write_task(tmp_path / "repo/a", files={"environment/locked.sh": "#!/bin/sh\n"})
    (task / "environment/locked.sh").chmod(0o644)
    (task / "tests/same").symlink_to("test.sh")
    write(tmp_path / "repo", {".gitattributes": "*.sh eol=crlf\n*/solution export-ignore\n"})
    commit(tmp_path / "repo")
    _, suite = prepare(source(f"{git_url}/repo"))
    assert suite.benchmarks[0].tasks[0].digest == digest_of_task(task)


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"ref": "gone"}, "ref: {url} has no 'gone'."),
        ({"ref": "0123456"}, "ref: {url} has no '0123456'."),
        ({"ref": "1" * 40}, "ref: {url} has no '1111"),
        ({"ref": "--upload-pack=x"}, "ref: '--upload-pack=x' is not a name"),
        ({"ref": "main:main"}, "ref: 'main:main' is not a name"),
        ({"path": "gone"}, "path: commit "),
        ({"path": "a/task.toml"}, "path: commit "),
        ({"path": "../x"}, "path: '../x' is not a folder inside"),
        ({"url": "--upload-pack=x"}, "url: is not an address"),
        ({"url": "ext::true"}, "url: is not an address"),
        ({"url": "file:///repo"}, "url: is not an address"),
        ({"url": "{url}-gone"}, "url: cannot fetch {url}-gone"),
    ],
)
def test_a_wrong_field_is_named(prepare, git_url, tmp_path, fields, problem):
    write_task(tmp_path / "repo/a")
    commit(tmp_path / "repo")
    url = f"{git_url}/repo"
    reply, _ = prepare(source(**{"url": url} | {key: value.format(url=url) for key, value in fields.items()}))
    (only,) = reply.problems
    assert only.startswith("spec.benchmarks[0].source.git." + problem.format(url=url))


def test_a_token_in_the_address_is_refused_and_not_repeated(prepare, git_url):
    (problem,) = prepare(source(git_url.replace("://", "://bot:hunter2@") + "/repo"))[0].problems
    assert "holds credentials" in problem
    assert "hunter2" not in problem


def test_a_private_repository_needs_the_right_secret(prepare, git_url, tmp_path):
    write_task(tmp_path / "private/a")
    commit(tmp_path / "private")
    write(tmp_path / "secrets", {"good/username": "bot", "good/password": "t@k/en\n"})
    write(tmp_path / "secrets", {"bad/username": "bot", "bad/password": "hunter2", "half/username": "bot"})
    url = f"{git_url}/private"
    assert prepare(source(url, secretName="good"))[0].tasks == 1
    none, bad, half = prepare(source(url), source(url, secretName="bad"), source(url, secretName="half"))[0].problems
    assert "is private or does not exist" in none
    assert bad.endswith('refused the Secret "bad". Give a token that may read the repository.')
    assert 'secretName: the Secret "half" is missing or lacks password.' in half


def test_a_submodule_is_not_taken_for_an_empty_folder(prepare, git_url, tmp_path):
    repository = tmp_path / "repo"
    write_task(repository / "a")
    hash_ = commit(repository)
    for path in ("a/environment/app", "b"):
        git(repository, "update-index", "--add", "--cacheinfo", f"160000,{hash_},{path}")
    git(repository, "commit", "--message=Submodules")
    problems = prepare(source(f"{git_url}/repo"))[0].problems
    assert [problem.split('"')[1] for problem in problems if "is a git submodule" in problem] == ["a", "b"]


def test_a_source_over_the_limit_is_refused(prepare, git_url, tmp_path, monkeypatch):
    write_task(tmp_path / "repo/a")
    commit(tmp_path / "repo")
    monkeypatch.setattr(limits, "SOURCE_FILES", 3)
    (problem,) = prepare(source(f"{git_url}/repo"))[0].problems
    assert problem.startswith("spec.benchmarks[0].source.git: holds more than 3 files")
