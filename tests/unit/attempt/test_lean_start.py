import subprocess
import sys

# In a process of its own, since it changes how that process imports.
SCRIPT = """
import gc, sys
from pathlib import Path
from proctor_runner.lean_start import _DEFERRED, lean_imports

with lean_imports():
    import proctor_runner.attempt.runner
print(sorted({"boto3", "jinja2", "litellm"} & sys.modules.keys()), gc.isenabled())

from harbor.agents.installed.base import render_prompt_template
print(render_prompt_template(Path(sys.argv[1]), "mend it"))

import importlib
print(all(hasattr(importlib.import_module(module), name) for module, names in _DEFERRED.items() for name in names))
"""


def test_an_attempt_imports_no_large_library_that_it_may_not_need_and_can_still_fill_a_template(tmp_path):
    (tmp_path / "template").write_text("Please {{ instruction }}.")
    output = subprocess.check_output([sys.executable, "-c", SCRIPT, tmp_path / "template"], text=True)
    assert output.splitlines() == ["[] True", "Please mend it.", "True"]
