"""An npm registry and a PyPI index for a cluster with no route out.

It passes requests on to the indexes that this machine's own npm and pip use, and serves only the files that those list.
"""

import json
import re
import shutil
import subprocess
import threading
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urljoin, urlsplit

from proctor_cli.local import programs

# Later uploads to PyPI are hidden, which pins an agent's dependencies as well as the agent.
UPLOADED_BEFORE = "2026-12-25"
VERSIONS = {
    "claude-code": "2.1.358",
    "codex": "0.177.3",
    "gemini-cli": "0.72.0",
    "opencode": "1.19.5",
    "mini-swe-agent": "2.4.6",
}
# So that a test of `latest` runs a known version too.
_LATEST = {
    "@anthropic-ai/claude-code": VERSIONS["claude-code"],
    "@google/gemini-cli": VERSIONS["gemini-cli"],
    "@openai/codex": VERSIONS["codex"],
}
_PYPI_TYPE = "application/vnd.pypi.simple.v1+json"
_NPM_TYPE = "application/vnd.npm.install-v1+json"


def _output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def _pip_index():
    """pip shows the index that is in force only in its help."""
    text = _output(shutil.which("pip") or "pip3", "download", "--help")
    return re.sub(r"\s", "", re.search(r"Package Index\s+\(default\s+([^)]+)\)", text)[1])


class PackageIndex:
    """Runs in its own threads: `with PackageIndex(bound_socket) as index: index.npm_url, index.pypi_url`."""

    def __init__(self, listener):
        programs.install_if_missing("npm")
        self._npm = _output("npm", "config", "get", "registry").strip().rstrip("/")
        self._pypi = _pip_index().rstrip("/")
        self._files = {}
        self.downloads = []  # file names, in order
        index = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                try:
                    index._answer(self)
                except urllib.error.HTTPError as error:
                    self.send_error(error.code)

            def log_message(self, *_):
                pass

        host, port = listener.getsockname()
        self._server = ThreadingHTTPServer((host, port), Handler, bind_and_activate=False)
        self._server.socket.close()
        self._server.socket = listener
        listener.listen()
        self._url = f"http://{host}:{port}"
        self.npm_url, self.pypi_url = f"{self._url}/npm/", f"{self._url}/pypi/"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, request):
        kind, _, name = request.path.lstrip("/").partition("/")
        if kind == "npm":
            _send_json(request, _NPM_TYPE, self._npm_package(f"{self._npm}/{name}", request.headers["Accept"]))
        elif kind == "pypi":
            _send_json(request, _PYPI_TYPE, self._pypi_project(f"{self._pypi}/{name}"))
        elif request.path in self._files:
            self.downloads.append(name.rpartition("/")[2])
            with urllib.request.urlopen(self._files[request.path], timeout=120) as upstream:
                request.send_response(200)
                request.end_headers()
                shutil.copyfileobj(upstream, request.wfile, 1 << 20)
        else:
            request.send_error(404)

    def _npm_package(self, url, accept):
        package = _get_json(url, accept or _NPM_TYPE)
        for version in package["versions"].values():
            version["dist"]["tarball"] = self._link(version["dist"]["tarball"])
        if package["name"] in _LATEST:
            package["dist-tags"]["latest"] = _LATEST[package["name"]]
        return package

    def _pypi_project(self, url):
        project = _get_json(url, _PYPI_TYPE)
        files = [file for file in project["files"] if file.get("upload-time", "") < UPLOADED_BEFORE]
        # pip takes seconds to weigh the thousands of wheels for other systems.
        wheels = [file for file in files if re.search(r"(-any|manylinux.*)\.whl$", file["filename"])]
        links = [{**file, "url": self._link(urljoin(url, file["url"]))} for file in wheels]
        return project | {"files": [{key: link[key] for key in link if "metadata" not in key} for link in links]}

    def _link(self, url):
        path = f"/files{urlsplit(url).path}"
        self._files[path] = url
        return self._url + path


def _get_json(url, accept):
    with urllib.request.urlopen(urllib.request.Request(url, headers={"Accept": accept}), timeout=120) as answer:
        return json.load(answer)


def _send_json(request, content_type, data):
    request.send_response(200)
    request.send_header("Content-Type", content_type)
    request.end_headers()
    request.wfile.write(json.dumps(data).encode())
