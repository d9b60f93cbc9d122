"""A registry with Docker Hub's rules: tokens by challenge, and a quota on GETs of manifests but not on HEADs."""

import base64
import hashlib
import json
import re
import threading
from urllib.parse import parse_qs, urlsplit

import httpx

OCI = "application/vnd.oci.image"


def digest_of(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def basic(user, password):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


def pull_secret(**passwords):
    """The files of a Secret, from each scope's password for the user `bot`."""
    auths = {scope: {"username": "bot", "password": password} for scope, password in passwords.items()}
    return {".dockerconfigjson": json.dumps({"auths": auths})}


class Registry:
    def __init__(self):
        # By repository, with its host. Each has every tag, and each tag has its own digest.
        self.configs = {"tasks.test/base": {"WorkingDir": "/app", "User": "dev", "Env": ["A=b=c"], "Cmd": ["sh"]}}
        self.platforms = {}  # of the repositories whose tags are indexes
        self.documents = {}
        self.logins = None  # the Authorization headers that get a token; None for a public registry
        self.is_basic = False  # as ECR, which gives no tokens
        self.states_digests = True
        self.pulls_left = 10**6
        self.retry_after = None
        self.requests = []
        self._tokens = set()
        self._lock = threading.Lock()
        self.tag("tasks.test/base", "1")

    def count(self, method, kind):
        return sum(request[0] == method and f"/{kind}/" in request[1] for request in self.requests)

    def expire_tokens(self):
        self._tokens.clear()

    def tag(self, repository, tag):
        if platforms := self.platforms.get(repository):
            entries = [
                {"digest": self._image(repository, tag, *name.split("/")[:2])}
                | {"platform": dict(zip(("os", "architecture", "variant"), name.split("/"), strict=False))}
                for name in platforms
            ]
            return self._keep({"schemaVersion": 2, "manifests": entries})
        return self._image(repository, tag, "linux", "amd64")

    def _image(self, repository, tag, system, architecture):
        about = {"os": system, "architecture": architecture, "author": f"{repository}:{tag}"}
        config = self._keep(about | {"config": self.configs[repository]})
        layers = [{"digest": self._keep({"layer of": about})}]
        return self._keep(
            {"schemaVersion": 2, "config": {"mediaType": f"{OCI}.config.v1+json", "digest": config}, "layers": layers}
        )

    def _keep(self, document):
        data = json.dumps(document).encode()
        self.documents.setdefault(digest_of(data), data)
        return digest_of(data)

    def handle(self, request):
        """As an httpx transport."""
        status, headers, body = self.answer(request.method, str(request.url), request.headers, request.read())
        return httpx.Response(status, headers=headers, content=body)

    def answer(self, method, url, headers, body=b""):
        place, given = urlsplit(url), headers.get("Authorization")
        with self._lock:
            if place.path == "/token":
                query = parse_qs(place.query or body.decode())
                return self._token(given or query.get("refresh_token", [None])[0], query["scope"][0])
            name, kind, version = re.fullmatch(r"/v2/(.+)/(manifests|blobs)/(.+)", place.path).groups()
            if self.is_basic and given not in self.logins:
                return (403, {}, b"") if given else (401, {"WWW-Authenticate": 'Basic realm="registry"'}, b"")
            if not self.is_basic and given not in {f"Bearer repository:{name}:pull"} & self._tokens:
                challenge = f'Bearer realm="{place.scheme}://{place.netloc}/token",service="registry"'
                return 401, {"WWW-Authenticate": challenge}, b""
            self.requests.append((method, url))
            return self._content(method, f"{place.netloc}/{name}", kind, version)

    def _token(self, login, scope):
        if self.logins is not None and login not in self.logins:
            self.requests.append(("REFUSED", login or ""))
            return 401, {}, b'{"errors": [{"message": "wrong password"}]}'
        self._tokens.add(f"Bearer {scope}")
        return 200, {}, json.dumps({"token": scope}).encode()

    def _content(self, method, repository, kind, version):
        if repository not in self.configs:
            return 404, {}, b""
        digest = version if version.startswith("sha256:") else self.tag(repository, version)
        if digest not in self.documents:
            return 404, {}, b""
        if (method, kind) == ("GET", "manifests"):
            if not self.pulls_left:
                return 429, {"Retry-After": self.retry_after} if self.retry_after else {}, b""
            self.pulls_left -= 1
        stated = {"Docker-Content-Digest": digest} if self.states_digests else {}
        return 200, stated, b"" if method == "HEAD" else self.documents[digest]
