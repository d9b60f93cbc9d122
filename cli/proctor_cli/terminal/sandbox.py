"""The sandbox's end of the terminal, reached with `kubectl exec`."""

import io
import shlex
import subprocess
import tarfile
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from proctor_api.errors import ProctorError
from proctor_api.mount_paths import BUSYBOX
from proctor_api.pods import pod_layout

_HERE = "/installed-agent/shell"
_EXEC_SECONDS = 120


def _script(name: str) -> str:
    return f"here={_HERE} busybox={BUSYBOX}\n" + files(__package__).joinpath("scripts", name).read_text("utf-8")


def agent_command() -> str:
    return _script("agent.sh")


def programs(term: str, solution_env: Mapping[str, str]) -> dict[str, str]:
    variables = shlex.join(f"{name}={value}" for name, value in solution_env.items())
    return {
        "login": f"export TERM={shlex.quote(term)} PATH=$PATH:{_HERE}/bin PROCTOR_SHELL=$$\n"
        f"if command -v bash >/dev/null; then exec bash --norc -i; else exec {BUSYBOX} sh -i; fi",
        "bin/solve": f"exec env {variables} {BUSYBOX} sh -c /solution/solve.sh",
        "bin/verify": ": >/logs/agent/shell-verify\nkill -KILL $PROCTOR_SHELL",
    }


@dataclass(frozen=True)
class Sandbox:
    kubectl: list[str]
    pod: str

    def _exec(self, script: str) -> list[str]:
        return [*self.kubectl, "exec", "-i", self.pod, "-c", pod_layout.MAIN, "--", BUSYBOX, "sh", "-c", script]

    def _run(self, script: str, data: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(self._exec(script), input=data, capture_output=True, timeout=_EXEC_SECONDS)
        except subprocess.TimeoutExpired:
            raise ProctorError(f"Pod {self.pod} did not answer kubectl exec. Check its node.") from None

    def is_waiting(self) -> bool:
        """Whether the agent has begun. Until its container runs, there is no answer."""
        return self._run("test -e /logs/agent/shell-waiting").returncode == 0

    def furnish(self, scripts: Mapping[str, str], solution: Path | None) -> None:
        def for_everyone(member: tarfile.TarInfo) -> tarfile.TarInfo:
            mode = member.mode | 0o444 | 0o111 * (member.isdir() or member.name == "solution/solve.sh")
            return member.replace(mode=mode, uid=0, gid=0, uname="root", gname="root")

        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w") as archive:
            for name, text in scripts.items():
                data, member = f"#!{BUSYBOX} sh\n{text}\n".encode(), tarfile.TarInfo(f"{_HERE[1:]}/{name}")
                member.size, member.mode = len(data), 0o755
                archive.addfile(member, io.BytesIO(data))
            if solution:
                archive.add(solution.resolve(), "solution", filter=for_everyone)
        done = self._run("umask 022; tar -x -C /", packed.getvalue())
        if done.returncode:
            raise ProctorError(f"The sandbox could not be prepared: {done.stderr.decode(errors='replace').strip()}")

    def connect(self) -> subprocess.Popen[bytes]:
        pipe = subprocess.PIPE
        return subprocess.Popen(self._exec(_script("relay.sh")), stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0)
