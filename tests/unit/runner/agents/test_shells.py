"""The two scripts, in this machine's own shells."""

import subprocess
from pathlib import Path

import pytest

from proctor_runner.agents import shells

SCRIPTS = Path(shells.__file__).parent
IMAGE_PATH = "/opt/venv/bin:/usr/bin:/bin:/opt/last"


def shell(arguments, **task_env):
    env = {"PATH": IMAGE_PATH} | task_env
    env |= shells.shell_env(env, "127.0.0.1") | {"BASH_ENV": str(SCRIPTS / "bash_env.sh")}
    return subprocess.run(arguments, env=env, capture_output=True, text=True, stdin=subprocess.DEVNULL).stdout.strip()


@pytest.mark.parametrize("program", ["sh", "bash"])
@pytest.mark.parametrize(
    ("left", "expected"),
    [
        (IMAGE_PATH, IMAGE_PATH),
        ("/usr/local/bin:/usr/bin:/usr/games", f"{IMAGE_PATH}:/usr/local/bin:/usr/games"),
        ("/opt/my conda/*:/usr/bin", f"/opt/my conda/*:{IMAGE_PATH}"),
        ("/opt/only", f"/opt/only:{IMAGE_PATH}"),
    ],
)
def test_the_images_path_comes_back_behind_what_a_profile_put_first(program, left, expected):
    assert shell([program, "-c", f"PATH='{left}'; . {SCRIPTS}/after_profiles.sh; echo \"$PATH\""]) == expected


def test_a_login_shell_is_mended_after_the_last_profile(tmp_path):
    (tmp_path / ".bash_profile").write_text("set -euo pipefail; PATH=/bin; no_proxy=own.test; unset NO_PROXY")
    said = shell(["bash", "-lc", 'false; echo "$unset$PATH $no_proxy $NO_PROXY"'], HOME=str(tmp_path))
    assert said == f"{IMAGE_PATH} own.test,127.0.0.1 127.0.0.1"


def test_the_images_bash_env_gives_its_variables_and_ends_no_command(tmp_path):
    (tmp_path / "strict").write_text("set -eu; false; export OWN=kept")
    image = {"HOME": str(tmp_path), "BASH_ENV": "~/strict", "SHELLOPTS": "errexit:nounset"}
    assert shell(["bash", "-c", 'false; echo "$unset$OWN"'], **image) == "kept"
    assert shell(["bash", "-ec", "echo before; false; echo after"], **image) == "before"
    (tmp_path / "script").write_text("echo before; false; echo after")
    assert shell(["bash", str(tmp_path / "script")], **image) == "before"


def test_a_verifiers_shell_is_left_alone():
    command = f"set -e; . {SCRIPTS}/after_profiles.sh; echo $- $PATH"
    assert subprocess.check_output(["/bin/sh", "-c", command], env={"PATH": "/own"}, text=True) == "e /own\n"


@pytest.mark.parametrize(
    ("given", "lower", "upper"),
    [
        ({}, "127.0.0.1", "127.0.0.1"),
        ({"NO_PROXY": "a.test"}, "a.test,127.0.0.1", "a.test,127.0.0.1"),
        ({"no_proxy": "*", "NO_PROXY": "127.0.0.1,b.test"}, "*", "127.0.0.1,b.test"),
    ],
)
def test_no_proxy_takes_the_gateways_traffic(given, lower, upper):
    env = shells.shell_env({"PATH": "/bin"} | given, "127.0.0.1")
    assert (env["no_proxy"], env["NO_PROXY"]) == (lower, upper)
    assert "no_proxy" not in shells.shell_env({"PATH": "/bin"} | given, None)
