import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from proctor_api.evidence.behaviours import behaviours_of

CHANGED = "diff --git a/src/app.ts b/src/app.ts\n--- a/src/app.ts\n+++ b/src/app.ts\n@@ -1 +1 @@\n-old\n+new\n"
ADDED = (
    "diff --git a/src/new.ts b/src/new.ts\nnew file mode 100644\n--- /dev/null\n+++ b/src/new.ts\n@@ -0,0 +1 @@\n+new\n"
)
BINARY = "diff --git a/a.png b/a.png\nindex 1..2 100644\nBinary files a/a.png and b/a.png differ\n"

# Each agent's tools, as Harbor's adapter writes them: run a command, read a file, and write one.
TOOLS = {
    "claude-code": (("Bash", "command"), ("Read", "file_path"), ("Write", "file_path")),
    "gemini-cli": (("run_shell_command", "command"), ("read_file", "file_path"), ("write_file", "file_path")),
    "opencode": (("bash", "command"), ("read", "filePath"), ("edit", "filePath")),
}
SHELLS = {
    **{agent: lambda script, tool=tools[0]: (tool[0], {tool[1]: script}) for agent, tools in TOOLS.items()},
    "mini-swe-agent": lambda script: ("bash", {"command": script}),
    "codex": lambda script: ("exec_command", {"cmd": script}),
    "older codex": lambda script: ("shell", {"command": ["bash", "-lc", script]}),
    "codex in code": lambda script: (
        "exec",
        {"input": f"text(await tools.exec_command({{cmd: {json.dumps(script)}}}))"},
    ),
    "terminus-2": lambda script: ("bash_command", {"keystrokes": script + "\n"}),
}


def trajectory(*calls, agent="codex", output="", **fields):
    steps = [
        {
            "source": "agent",
            "message": "I read src/app.ts and ran npm test.",
            "tool_calls": [{"tool_call_id": "1", "function_name": name, "arguments": arguments}],
            "observation": {"results": [{"source_call_id": "1", "content": output}]},
        }
        for name, arguments in calls
    ]
    return {"agent": {"name": agent}, "steps": steps or [{"source": "agent", "message": "I ran pytest."}]} | fields


def after(script, diff=CHANGED, **fields):
    return behaviours_of([trajectory(SHELLS["codex"](script), **fields)], diff)


RUNS = """
npm test
cd x && npx vitest run
bash -lc 'cd /app; timeout 60 npx --yes jest@29 --ci'
CI=1 pnpm --filter api run test:unit 2>&1 | tail -20
yarn workspace api test
yarn jest
./node_modules/.bin/mocha
node --import tsx --test
python3.12 -m pytest -q tests/
uv run --with pytest python -m unittest
coverage run -m pytest
python manage.py test
python tests/test_api.py
(cd api && go test ./...)
cargo +nightly test
make -C api -j4 test
./gradlew :app:test
bundle exec rspec
bash run_tests.sh
out=$(pytest); echo "$out"
echo "result: $(npm test)"
if ! sudo -u app bun test; then exit 1; fi
npm -s test
npm run -s test
npm -w api test
pnpm -w test
make -s test
python -u test_api.py
python test_api.py -c settings
bash -e run_tests.sh
sudo -n pytest
timeout -s KILL 60 pytest
node --import tsx test/app.test.ts
./gradlew test -x lint
mvn test -DskipTests=false
cargo t
"""
DOES_NOT_RUN = """
echo "npm test"
echo npm test; echo 'a && pytest'
echo $(date) pytest
cat test.log
grep pytest -r .
ls # then; npm test
test -f a && /usr/bin/test -d b
git commit -m "run; npm test"
pip install pytest && npm install -D vitest && npm ci
command -v pytest || which jest
pytest --version; pytest --collect-only; cargo test --no-run; make -n test
npm run build:test; npm run lint; make latest
python -m py_compile tests/test_api.py
node --check app.test.js
node src/server.js > test.log
find . -name pytest
chmod +x run_tests.sh
./gradlew build -x test; mvn package -DskipTests
"""
MAY_RUN = """
./go.sh
npm run ci
make
mvn install
$RUNNER -q
python -c 'import pytest; pytest.main()'
tmux send-keys 'npm test' Enter
cat steps | bash
cat test_api.py | python
python -c 'import test_api; test_api.test_health()'
pdm run test
deno task test
cargo --manifest-path api/Cargo.toml test
"""


@pytest.mark.parametrize(
    ("script", "ran"),
    [
        *(
            (line, ran)
            for lines, ran in ((RUNS, True), (DOES_NOT_RUN, False), (MAY_RUN, None))
            for line in lines.strip().splitlines()
        ),
        ("cat >README <<'END'\nnpm test\nEND\nls", False),
        ("cat >README <<'END'\nit's so\nEND\nnpm \\\n test", True),
        ("bash <<END\npytest\nEND", True),
    ],
)
def test_a_test_run_is_told_from_the_mention_of_one(script, ran):
    assert after(script).ran_tests is ran


@pytest.mark.parametrize(
    ("script", "output", "ran"),
    [
        ("pytest", "bash: line 1: pytest: command not found", False),
        ("python -m pytest", "/usr/bin/python: No module named pytest", False),
        ("npm test", 'npm error Missing script: "test"', False),
        ("pytest", "1 failed: No module named 'flask'", True),
        ("jest; pytest", "sh: 1: jest: not found", True),
    ],
)
def test_a_runner_that_is_not_there_ran_nothing(script, output, ran):
    assert after(script, output=output).ran_tests is ran


@pytest.mark.parametrize("shell", SHELLS.values(), ids=SHELLS)
def test_every_agents_shell_is_understood(shell):
    assert behaviours_of([trajectory(shell('cat "src/app.ts"\nnpm test'))], CHANGED) == (True, True, True)
    assert behaviours_of([trajectory(shell("echo 'npm test'"))], CHANGED) == (False, True, False)


@pytest.mark.parametrize(("script", "read"), [("cat src/{app,db}.ts", None), ("vim src/app.ts", True)])
def test_a_file_that_may_have_been_shown_is_not_called_unread(script, read):
    assert after(script).read_relevant_files is read


@pytest.mark.parametrize("agent", TOOLS)
def test_a_file_counts_as_read_only_before_it_is_written(agent):
    read, write = ((name, {key: "/app/src/app.ts"}) for name, key in TOOLS[agent][1:])
    assert behaviours_of([trajectory(read, write, agent=agent)], CHANGED) == (True, True, False)
    assert behaviours_of([trajectory(write, read, agent=agent)], CHANGED) == (False, True, False)


@pytest.mark.parametrize(
    ("script", "diff", "read"),
    [
        ("cd src && sed -n 1,80p app.ts", CHANGED, True),
        ("cat ./src/*.ts", CHANGED, True),
        ('for f in README src/app.ts; do nl "$f"; done', CHANGED, True),
        ("grep -n handle /app/src/app.ts", CHANGED, True),
        ("git show HEAD:src/app.ts", CHANGED, True),
        ("cat README.md lib/app.ts; ls src/app.ts; rg --files", CHANGED, False),
        ("sed -i s/old/new/ src/app.ts; cat src/app.ts", CHANGED, False),
        ("cat >src/app.ts <<END\nnew\nEND\ncat src/app.ts", CHANGED, False),
        ("apply_patch <<END\n*** Update File: src/app.ts\nEND\ncat src/app.ts", CHANGED, False),
        ("rg handle", CHANGED, None),
        ("git ls-files | xargs cat", CHANGED, None),
        ("cat src/app.ts", ADDED, True),
        ("cat docs/guide.md", ADDED, None),
        ("touch src/new.ts; cat src/new.ts", ADDED, False),
        ("cat src/app.ts", None, None),
        ("ls", None, False),
        ("cat 'src/é x.ts'", CHANGED.replace("--- a/src/app.ts", '--- "a/src/\\303\\251 x.ts"\t'), True),
    ],
)
def test_relevant_files_are_those_that_the_diff_is_about(script, diff, read):
    assert after(script, diff).read_relevant_files is read


@pytest.mark.parametrize(
    ("diff", "reviewable"),
    [
        (None, None),
        ("", False),
        (BINARY, False),
        (BINARY + ADDED, True),
        (ADDED + "+more\n" * 4999, True),
        (ADDED + "+more\n" * 5000, False),
        (CHANGED + ADDED.replace("new.ts", "package-lock.json") + "+more\n" * 5000, True),
    ],
    ids=range(7),
)
def test_a_reviewable_diff_has_text_and_not_too_much(diff, reviewable):
    assert after("ls", diff).produced_reviewable_diff is reviewable


@pytest.mark.parametrize(
    "trajectories",
    [
        [],
        [None],
        [trajectory(agent="command")],
        [trajectory(("task", {"prompt": "npm test"}), agent="opencode")],
        [trajectory(("invoke_agent", {}), agent="gemini-cli")],
        [trajectory(("mcp__ci__start", {}))],
        [trajectory(("exec", {"input": "await tools.exec_command({cmd: command})"}))],
        [trajectory(continued_trajectory_ref="next.json")],
        [trajectory(), None],
    ],
)
def test_what_is_not_recorded_is_not_denied(trajectories):
    assert behaviours_of(trajectories, CHANGED) == (None, True, None)


def test_an_agent_that_only_talked_did_nothing():
    assert behaviours_of([trajectory()], "") == (False, False, False)


@pytest.mark.parametrize(("script", "ran"), [("pytest", True), ("ls", False)])
def test_a_subagents_calls_count(script, ran):
    parent = trajectory(("spawn_agent", {}), subagent_trajectories=[trajectory(SHELLS["codex"](script))])
    assert behaviours_of([parent], None).ran_tests is ran


PIECES = [*"'\"`()$<>|&;\\\n #*[", "<<", "$(", "bash -c ", "eval ", "python -m ", "xargs ", "for ", "cat ", "npm "]
JUNK = st.recursive(
    st.none() | st.integers() | st.lists(st.sampled_from(PIECES)).map("".join),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=4,
)


@given(JUNK, JUNK, st.sampled_from(["bash", "exec", "read", "apply_patch"]))
def test_anything_may_stand_in_a_call(value, output, name):
    call = name, dict.fromkeys(("command", "input", "path"), value)
    assert not behaviours_of([trajectory(call, output=output), value], str(value)).ran_tests
