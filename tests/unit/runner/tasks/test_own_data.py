import pytest

from tests.support.sources import write

POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:" + "a" * 64 + "\nsize 9\n"
PUZZLE = {"instruction.md": "Some files are Git LFS pointers. List them."}
COMPOSE = "environment/docker-compose.yml"


@pytest.mark.parametrize("name", ["docker-compose.yml", "compose.yaml", "compose.yml"])
def test_a_compose_file_under_another_name_is_refused_if_it_is_the_only_one(check, name):
    (only,) = check(files={f"environment/{name}": "services: {}"}).problems
    assert only.startswith(f"environment/{name} is not read")
    assert "Rename it" in only
    assert check(files={f"environment/{name}": "", "environment/docker-compose.yaml": "services: {}"}).problems == []


@pytest.mark.parametrize(
    ("step", "instruction", "service", "is_data"),
    [
        ("COPY --chown=1 a ./docker-compose.yml /app/", "", "main", True),
        ('ADD ["docker-compose*.yml", "/app/"]', "", "web", True),
        ("COPY . /app", "Mend /app/docker-compose.yml.", "web", True),
        ("COPY . /app", "The services of docker-compose.yml are up.", "main", False),
        ("COPY . /app", "Query the database.", "db", False),
        ("COPY other.yml docker-compose.yml", "", "db", False),
        ("# COPY docker-compose.yml /app/", "", "db", False),
    ],
)
def test_a_compose_file_is_data_when_the_task_names_it(check, step, instruction, service, is_data):
    files = {"environment/Dockerfile": f"FROM a\n{step}\n", COMPOSE: f"services:\n  {service}: {{}}\n"}
    assert (check(files=files | {"instruction.md": f"Do this. {instruction}"}).problems == []) == is_data


@pytest.mark.parametrize(
    ("name", "files", "is_data"),
    [
        ("environment/a.bin", PUZZLE, True),
        ("environment/a.bin", PUZZLE | {"environment/.gitattributes": "*.bin filter=lfs"}, True),
        ("environment/a.bin", {"tests/check.py": "assert 'oid sha256' not in text"}, True),
        ("environment/a.bin", {}, False),
        ("environment/a.bin", {"solution/solve.sh": "apt-get install git-lfs"}, False),
        ("environment/a.bin", PUZZLE | {".gitattributes": "*.bin filter=lfs diff=lfs"}, False),
        ("tests/a.bin", PUZZLE, False),
    ],
)
def test_a_pointer_is_data_only_in_a_task_about_pointers(check, name, files, is_data):
    problems = [problem.partition(". ")[0] for problem in check(files=files | {name: POINTER}).problems]
    assert problems == ([] if is_data else [f"{name} is a Git LFS pointer"])


def test_a_pointer_that_the_repository_keeps_in_lfs_is_missing(check, tmp_path):
    write(tmp_path, {".gitattributes": "/task/environment/** filter=lfs\n"})
    assert len(check(files=PUZZLE | {"environment/a/b": POINTER}).problems) == 1
