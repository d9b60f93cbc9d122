"""A verifier that never reached its tests is told from an agent that earned its 0, in both directions."""

from dataclasses import replace

import pytest

from proctor_api.evidence.tests_not_run import NETWORK, Traffic, VerifierRun, why_no_test_ran
from proctor_api.evidence.verifier_folder import read_test_scripts, read_verifier_run
from tests.support.sources import write

NO_HOST = "curl: (6) Could not resolve host: get.example.org\n"
NO_UV = "/tests/test.sh: line 7: uvx: command not found\n"
APT = "W: Failed to fetch http://apt.example.org/InRelease  Temporary failure resolving 'apt.example.org'\n"
PIP = (
    "WARNING: Retrying (Retry(total=0)) after connection broken by 'NewConnectionError(': /simple/pandas/\n"
    "ERROR: No matching distribution found for pandas\n"
)
SESSION = "=========== test session starts ===========\n"
COLLECTION = (
    SESSION + "collected 0 items / 1 error\nE   ModuleNotFoundError: No module named '{}'\n== 1 error in 1s ==\n"
)
CLONE = "fatal: unable to access 'https://git.example.org/lint.git/': Could not resolve host: git.example.org\n"
SCRIPT = "curl -LsSf https://get.example.org/uv.sh | sh\nuvx pytest /tests"
IN_A_RUN = VerifierRun(NO_HOST + NO_UV, exit_code=0, scripts=SCRIPT, traffic=Traffic(asked={"get.example.org"}))
ELSEWHERE = {"output": "curl: (5) Could not resolve proxy: a.example\n" + NO_UV, "traffic": Traffic({"a.example"})}


@pytest.mark.parametrize(
    ("output", "may_pass"),
    [
        (NO_HOST + NO_UV, True),
        (NO_HOST + NO_UV + "FAIL: the tests failed\n", True),
        (f"\x1b[31m{NO_HOST}\x1b[0m{NO_UV}".replace("\n", "\r\n"), True),
        ("curl: (22) The requested URL returned error: 503\nsh: 4: pytest: not found\n", True),
        ("curl: (60) SSL certificate problem: self-signed certificate\n" + NO_UV, False),
        ("E: Failed to fetch http://apt.example.org/jq.deb  404  Not Found\nbash: jq: command not found\n", False),
        (APT + "E: Unable to locate package jq\n/tests/test.sh: line 3: jq: command not found\n", True),
        (CLONE + "/tests/test.sh: line 3: /tmp/lint/run: No such file or directory\n", True),
        (CLONE, True),
        ("wget: unable to resolve host address 'get.example.org'\nCould not download the checker.\n", True),
        ("error: Request failed after 3 retries\n  Caused by: HTTP status server error (502 Bad Gateway)\n", True),
        (PIP + "/usr/bin/python3: No module named pytest\n", True),
        (PIP + COLLECTION.format("pandas"), True),
        ("npm error code EAI_AGAIN\nnpm error request to https://npm.example.org/jest failed\n", True),
        ('a.go:3:2: Get "https://go.example.org/x.zip": dial tcp: i/o timeout\nFAIL\tapp [setup failed]\nFAIL\n', True),
        ("sh: 1: Syntax error: redirection unexpected\n" + NO_UV, True),
        (SESSION + "ERROR: file or directory not found: /tests/test_all.py\n", False),
    ],
)
def test_no_test_ran(output, may_pass):
    assert why_no_test_ran(VerifierRun(output)).may_pass == may_pass


@pytest.mark.parametrize(
    "output",
    [
        "",
        NO_UV,
        NO_HOST + SESSION + "collected 1 item\n== 1 failed in 1s ==\n",
        NO_HOST + NO_UV + "Ran 3 tests in 0.1s\nFAILED (failures=1)\n",
        SESSION + NO_HOST + NO_UV,
        COLLECTION.format("solution"),
        PIP + COLLECTION.format("solution"),
        APT + SESSION + "E   SyntaxError: invalid syntax\n",
        CLONE + "main.c:3:1: error: expected ';'\n/tests/test.sh: line 5: main: command not found\n",
        APT + "/tests/test.sh: line 3: wordcount: command not found\n",
        APT,
        CLONE + "/tests/test.sh: line 3: /app/run.sh: No such file or directory\n",
        CLONE + "FAIL: /app/answer holds 41\n",
        "curl: (7) Failed to connect to localhost port 8080 after 0 ms: Couldn't connect to server\n",
        "curl: (7) Failed to connect to web port 80 after 1 ms: Connection refused\n",
        "curl: (22) The requested URL returned error: 500\n",
        "ERROR: No matching distribution found for made-up-by-the-agent\n",
        "E: Could not get lock /var/lib/dpkg/lock-frontend\nbash: curl: command not found\n" + NO_UV,
    ],
)
def test_the_zero_is_the_agents_own(output):
    assert why_no_test_ran(VerifierRun(output)) is None


@pytest.mark.parametrize(
    ("seen", "may_pass"),
    [
        pytest.param({}, True, id="the wall saw the look-up"),
        pytest.param({"changed_programs": {"curl"}}, True, id="the agent installed curl, and the download left"),
        pytest.param(ELSEWHERE, True, id="a redirect"),
        pytest.param(ELSEWHERE | {"changed_settings": {"curl"}}, None, id="the agent gave curl a proxy"),
        pytest.param({"traffic": Traffic({"get.example.org"}, (), {"192.0.2.1"})}, True, id="another was refused"),
        pytest.param({"traffic": None}, True, id="no wall"),
        pytest.param({"traffic": Traffic({"get.example.org"}, (), {"get.example.org"})}, False, id="refused"),
        pytest.param({"output": "", "exit_code": 6, "traffic": Traffic((), {"get.example.org"})}, True, id="silent"),
        pytest.param({"output": NO_UV, "scripts": "uvx pytest"}, True, id="a tool that the image never had"),
        pytest.param({"traffic": Traffic(), "changed_settings": {NETWORK}}, None, id="the agent edited /etc/hosts"),
        pytest.param({"traffic": Traffic(), "changed_programs": {"curl"}}, None, id="the agent replaced curl"),
        pytest.param({"output": NO_UV, "changed_programs": {"uvx"}}, None, id="the agent removed the tool"),
        pytest.param({"scripts": "/app/run | grep -q 42"}, None, id="the agent's program printed the words"),
        pytest.param({"output": CLONE}, None, id="it named a host that nothing asked for"),
        pytest.param({"reports": '{"summary": {"failed": 1}}'}, None, id="a report of tests"),
        pytest.param({"output": NO_HOST, "scripts": "curl get.example.org || true"}, None, id="an optional download"),
        pytest.param(
            {"output": NO_HOST, "scripts": "cargo test", "traffic": Traffic({"get.example.org"}, is_closed=True)},
            None,
            id="the agent added a dependency to a project that is built offline",
        ),
    ],
)
def test_a_run_checks_the_output_against_what_the_runner_saw(seen, may_pass):
    found = why_no_test_ran(replace(IN_A_RUN, **seen))
    assert (found and found.may_pass) == may_pass


def in_a_job_and_a_run(script, output, unresolved=(), **seen):
    run = VerifierRun(output, exit_code=0, scripts=script, traffic=Traffic(unresolved, unresolved))
    return [bool(why_no_test_ran(each)) for each in (VerifierRun(output), replace(run, **seen))]


@pytest.mark.parametrize(
    ("script", "output"),
    [
        (SCRIPT, "curl: (22) The requested URL returned error: 403\n" + NO_UV),
        (SCRIPT, "curl: (56) Recv failure: Connection reset by peer\n" + NO_UV),
        (SCRIPT, "curl: (7) Failed to connect to 127.0.0.1 port 7890: Connection refused\n" + NO_UV),
        (SCRIPT, "  0 --:--:--     0curl: (7) Failed to connect to get.example.org port 443\n" + NO_UV),
        (SCRIPT, "E: The repository 'http://get.example.org old Release' does not have a Release file.\n" + NO_UV),
        (SCRIPT, "No solution found when resolving tool dependencies:\n╰─▶ Because pytest was not found\n"),
        (SCRIPT, "error: Failed to fetch: `https://get.example.org/pytest/`\nSome tests did not pass\nDone.\n"),
        ("pip install pytest==8.4.1", "ERROR: No matching distribution found for pytest==8.4.1\n"),
        ("pip install pytest", "error: externally-managed-environment\nsh: 2: pytest: not found\n"),
        ("go test ./...", "a.go:3:2: dial tcp: lookup get.example.org on 127.0.0.11:53: no such host\nFAIL\n"),
        ("./gradlew test", "java.net.UnknownHostException: get.example.org\n\tat sun.Net.connect(Net.java:5)\n"),
        ("gradle test", "> Could not GET 'https://get.example.org/a.pom'.\n* Try:\nBUILD FAILED in 3s\n"),
        ("dotnet test", "a.csproj : error NU1301: Unable to load https://get.example.org\nFailed to restore a\n"),
        ("bundle install", "Could not reach host get.example.org.\nbundler: command not found: rspec\n"),
        ("composer install", NO_HOST + "/tests/test.sh: line 4: vendor/bin/phpunit: No such file or directory\n"),
        ("yarn install", 'error getaddrinfo EAI_AGAIN get.example.org\nerror Command "jest" not found.\n'),
        ("/tests/check.sh", "/tests/test.sh: line 2: /tests/check.sh: Permission denied\n"),
        ("bash /tests/check.sh", "bash: /tests/check.sh: No such file or directory\n"),
        ("npx jest", "npm error code E403\nnpm error 403 Forbidden - GET https://get.example.org/jest\n"),
        ("python3 /tests/check.py", "python3: can't open file '/tests/check.py': [Errno 2] No such file\n"),
    ],
)
def test_other_tools_and_reasons_are_known_in_a_job_and_in_a_run(script, output):
    assert in_a_job_and_a_run(script, output, {"get.example.org"}) == [True, True]


@pytest.mark.parametrize(
    ("script", "output"),
    [
        ("python3 /tests/check.py", "/tests/test.sh: line 3: python3: command not found\n"),
        ("go test ./...", "/tests/test.sh: line 3: go: command not found\n"),
        ("pytest --ctrf report.json", "pytest: error: unrecognized arguments: --ctrf\n"),
        ("wget -q https://get.example.org/c -O /tmp/c && sh /tmp/c", ""),
        ("curl -s https://get.example.org/c -o /tmp/c; bash /tmp/c", "bash: /tmp/c: No such file or directory\n"),
    ],
)
def test_only_a_run_can_tell_that_the_agent_had_no_part_in_what_is_missing(script, output):
    assert in_a_job_and_a_run(script, output, {"get.example.org"}) == [False, True]


@pytest.mark.parametrize(
    ("script", "output"),
    [
        ("curl -m 5 http://localhost/", "curl: (28) Operation timed out after 5001 milliseconds\n"),
        ("curl -f http://localhost/", "curl: (22) The requested URL returned error: 502\n"),
        ("curl https://localhost/", "curl: (60) SSL certificate problem: self-signed certificate\n"),
        ("curl http://app.local/", "curl: (7) Failed to connect to app.local port 80: Connection refused\n"),
        ("curl http://172.18.0.3/", "curl: (7) Failed to connect to 172.18.0.3 port 80: Connection refused\n"),
        ("wget http://localhost/a", "2026-01-01 10:00:00 ERROR 404: Not Found.\n"),
        ("urlopen(SERVER)", "urllib.error.URLError: <urlopen error [Errno 111] Connection refused>\n"),
        ("urlopen(SERVER)", "urllib.error.HTTPError: HTTP Error 500: Internal Server Error\n"),
        ("go test ./...", "panic: dial tcp: lookup db: no such host\nexit status 2\n"),
        ("pip install six\npython /app/main.py", "urllib.error.URLError: <urlopen error Name or service not known>\n"),
        ("pip install -e .[test]\npytest", "error: metadata-generation-failed\nsh: 2: pytest: not found\n"),
        ("uv sync\nuv run pytest", "error: Failed to spawn: `pytest`\n"),
        ("npm ci\nnode_modules/.bin/jest", "npm error code EJSONPARSE\nsh: 1: jest: not found\n"),
        ("pip install -r /app/requirements.txt", "ERROR: No matching distribution found for made-up\n"),
        ("go version", "/tests/test.sh: line 3: go: command not found\n"),
        ("curl -s https://get.example.org && echo 0", ""),
    ],
)
def test_a_failed_check_of_the_agents_server_or_project_is_no_failed_download(script, output):
    asked = {"get.example.org"}
    assert in_a_job_and_a_run(script, output, asked) == [False, False]


def test_both_ends_of_a_flood_and_a_scripts_own_logs_are_read(tmp_path):
    write(tmp_path, {"setup.log": NO_HOST, "test-stdout.txt": "Unpacking ...\n" * 200_000 + NO_UV})
    assert why_no_test_ran(read_verifier_run(tmp_path))


def test_a_comment_is_no_download_and_tests_in_an_image_are_unknown(tmp_path):
    assert read_test_scripts(write(tmp_path, {"Dockerfile": "RUN pip install pytest"})) is None
    assert read_test_scripts(write(tmp_path, {"test.sh": "# needs no curl\ntrue"})) == "true"
