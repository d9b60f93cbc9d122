import subprocess
import sys


def test_an_attempt_does_not_import_litellm():
    script = "import sys, proctor_runner.work.runner; print('litellm' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
