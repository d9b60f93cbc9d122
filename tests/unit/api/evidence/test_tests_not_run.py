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


def test_both_ends_of_a_flood_and_a_scripts_own_logs_are_read(tmp_path):
    write(tmp_path, {"setup.log": NO_HOST, "test-stdout.txt": "Unpacking ...\n" * 200_000 + NO_UV})
    assert why_no_test_ran(read_verifier_run(tmp_path))


def test_a_comment_is_no_download_and_tests_in_an_image_are_unknown(tmp_path):
    assert read_test_scripts(write(tmp_path, {"Dockerfile": "RUN pip install pytest"})) is None
    assert read_test_scripts(write(tmp_path, {"test.sh": "# needs no curl\ntrue"})) == "true"
