"""Small tasks, repositories and servers of our own."""

import os
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

IMAGE = "tasks.test/base:1"
CONFIG = f'[environment]\ndocker_image = "{IMAGE}"\n'
SEPARATE = CONFIG + '[verifier]\nenvironment_mode = "separate"\n'
SCRIPT = "#!/bin/sh\necho 1 > /logs/verifier/reward.txt\n"


def write(folder, files):
    """A file that starts with #! is made executable, and None removes one."""
    for name, contents in files.items():
        path = folder / name
        if contents is None:
            path.unlink(missing_ok=True)
            continue
        data = contents.encode() if isinstance(contents, str) else contents
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        path.chmod(0o755 if data.startswith(b"#!") else 0o644)
    return folder


def write_task(folder, config=CONFIG, files=None):
    usual = {"task.toml": config, "instruction.md": "Do it.\n", "tests/test.sh": SCRIPT, "solution/solve.sh": SCRIPT}
    return write(folder, usual | (files or {}))


def git(folder, *arguments):
    env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.test", "-c", "init.defaultBranch=main"]
    command = ["git", "-C", folder, *identity, *arguments]
    return subprocess.run(command, env=env, check=True, capture_output=True, text=True).stdout.strip()


def commit(folder):
    git(folder, "init")
    git(folder, "add", "--all")
    git(folder, "commit", "--message=Change")
    return git(folder, "rev-parse", "HEAD")


@contextmanager
def serving(answer, listener=None):
    """Serve HTTP on loopback, or on `listener`. `answer(request, body)` returns the status, headers and body."""

    class Handler(BaseHTTPRequestHandler):
        def reply(self):
            status, headers, body = answer(self, self.rfile.read(int(self.headers.get("Content-Length", 0))))
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body)

        do_GET = do_HEAD = do_PATCH = do_POST = do_PUT = reply  # noqa: N815

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if listener:
            server.socket.close()
            server.socket = listener
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield "http://{}:{}".format(*server.socket.getsockname())
        finally:
            server.shutdown()


def git_backend(root, authorization=None):
    """git's own server, for the repositories under `root`. Those named private* ask for `authorization`."""

    def answer(request, body):
        path, _, query = request.path.partition("?")
        if path.startswith("/private") and request.headers.get("Authorization") != authorization:
            return 401, {"WWW-Authenticate": 'Basic realm="git"'}, b""
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
            "REQUEST_METHOD": request.command,
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
            "PATH_INFO": path,
            "QUERY_STRING": query,
        }
        output = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(headers.pop("Status", "200")[:3]), headers, content

    return answer
