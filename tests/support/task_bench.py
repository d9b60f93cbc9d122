"""Runs the scripts of a task that Proctor made, in folders of this machine that stand for its two sandboxes."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from pathlib import Path

from tests.support.sources import write


class Trial:
    def __init__(self, task, scratch, path=None):
        self.task, self.root = task, Path(tempfile.mkdtemp(dir=scratch))
        self.config = tomllib.loads((task / "task.toml").read_text())
        self._path = path or f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        self.app = self._start("main")
        self.run(self.config["environment"]["healthcheck"]["command"])

    def _start(self, sandbox):
        app = self.root / sandbox / "app"
        (self.root / sandbox / "logs/verifier").mkdir(parents=True)
        if "docker_image" in self.config["environment"]:
            return shutil.copytree(self.task / "environment", app)
        with tarfile.open(self.task / "environment/repository.tar.gz") as archive:
            archive.extractall(app, filter="data")
        return app

    def _moved(self, text, sandbox):
        text = re.sub(r"(?<=[ =])/(app\b|logs/|var/tmp/)", rf"{self.root / sandbox}/\1", text)
        return text.replace(" /solution/", f" {self.task}/solution/")

    def run(self, script, sandbox="main", check=True):
        env = {"PATH": self._path, "HOME": str(self.root), "GIT_CEILING_DIRECTORIES": str(self.root)}
        env |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        command = ["sh", "-c", self._moved(script, sandbox)]
        done = subprocess.run(command, cwd=self.root / sandbox / "app", env=env, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    def edit(self, files):
        write(self.app, files)
        return self

    def solve(self):
        self.run((self.task / "solution/solve.sh").read_text())
        return self

    def collect(self):
        self.run(self.config["verifier"]["collect"][0]["command"])
        return self.root / "main/logs/artifacts/changes"

    def verify(self):
        """The reward, or None if there is none."""
        self.graded = self._start("verifier")
        there = self.root / "verifier"
        if (self.root / "main/logs/artifacts").exists():
            shutil.copytree(self.root / "main/logs/artifacts", there / "logs/artifacts", symlinks=True)
        shutil.copytree(self.task / "tests", there / "tests", symlinks=True)
        steps = there / "tests/steps.sh"
        steps.write_text(self._moved(steps.read_text(), "verifier"))
        self.said, self.output = self.run(f"{there}/tests/test.sh", "verifier", check=False), there / "logs/verifier"
        return int(reward.read_text()) if (reward := self.output / "reward.txt").exists() else None

    def reward(self):
        self.collect()
        return self.verify()
