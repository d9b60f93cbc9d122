"""The command on a laptop that is not Linux, as far as Linux can pretend to be one."""

import subprocess
import sys

from proctor_cli.local import source

# The libraries are loaded first, since they would believe the pretence and look for the other system's modules.
PRETEND = """
import ast, importlib, os, pathlib, signal, sys
import asyncio, subprocess, boto3, httpx, jinja2, kubernetes, numpy, platformdirs, rich.console, typer

for name in ("fcntl", "grp", "pty", "pwd", "resource", "termios"):
    sys.modules[name] = None
for name in ("geteuid", "getuid", "killpg", "setns", "CLONE_NEWNET", "O_NOFOLLOW"):
    delattr(os, name)
del signal.SIGHUP, signal.SIGKILL
sys.platform = "elsewhere"

package = pathlib.Path(sys.argv[1])
for file in package.rglob("*.py"):
    if "in_pod" not in file.parts:
        importlib.import_module(".".join(file.relative_to(package.parent).with_suffix("").parts))
        # Commands import most of what they use only when they run.
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("proctor_"):
                __import__(node.module, fromlist=[alias.name for alias in node.names])

from proctor_cli import main
for sys.argv[1:] in (["validate", sys.argv[2]], ["up"]):
    try:
        main.main()
    except SystemExit as ended:
        print("exit", ended.code or 0)
"""


def test_every_command_loads_and_tasks_are_checked_without_linuxs_modules():
    places = [source.ROOT / "cli/proctor_cli", source.ROOT / "examples/demo/tasks/question"]
    done = subprocess.run([sys.executable, "-c", PRETEND, *places], text=True, capture_output=True)
    assert done.stdout.splitlines() == ["Tasks supported: 9 of 9. Problems: 0.", "exit 0", "exit 1"], done.stderr
    assert done.stderr.startswith("The local cluster needs Linux.")
