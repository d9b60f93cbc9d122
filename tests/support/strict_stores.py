"""Stand-ins for Google Cloud Storage and Cloudflare R2, which keep the rules in which those differ from S3."""

import hashlib
import hmac
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

KEYS = ("placeholder", "place/holder+")
_AUTHORIZATION = re.compile(r"(AWS4|GOOG4)-HMAC-SHA256 Credential=\w+/(\S+), SignedHeaders=(\S+), Signature=(\w+)")
_DIALECTS = {"AWS4": ("x-amz-", "/s3/aws4_request"), "GOOG4": ("x-goog-", "/storage/goog4_request")}


class R2(BaseHTTPRequestHandler):
    """Takes one write a second to a key. To be strict, one that fails its condition counts too."""

    protocol_version = "HTTP/1.1"
    too_fast = "ServiceUnavailable"

    def problem(self, body):
        return None

    def is_conditional(self):
        return self.headers["If-None-Match"] == "*"

    def handle_any(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with self.server.lock:
            status, content = self.problem(body) or (self.read() if self.command == "GET" else self.write(body))
            self.server.statuses.append(status)
        data = f"<Error><Code>{content}</Code></Error>".encode() if status >= 400 else content
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_PUT = do_DELETE = handle_any  # noqa: N815

    def read(self):
        address, objects = urlsplit(self.path), self.server.objects
        if "list-type" not in address.query:
            return (200, objects[self.path]) if self.path in objects else (404, "NoSuchKey")
        prefix = parse_qs(address.query)["prefix"][0]
        sizes = {path.removeprefix(f"{address.path}/"): len(data) for path, data in objects.items()}
        found = (
            f"<Contents><Key>{k}</Key><Size>{n}</Size></Contents>" for k, n in sizes.items() if k.startswith(prefix)
        )
        return 200, f"<ListBucketResult>{''.join(found)}</ListBucketResult>".encode()

    def write(self, body):
        now, objects = self.server.clock(), self.server.objects
        if now - self.server.written_at.get(self.path, now - 1) < 1:
            return 429, self.too_fast
        self.server.written_at[self.path] = now
        if self.command == "DELETE":
            objects.pop(self.path, None)
        elif self.is_conditional() and self.path in objects:
            return 412, "PreconditionFailed"
        else:
            objects[self.path] = body
        return 200, b""

    def log_message(self, *_):
        pass


class Gcs(R2):
    """Has the same limit, ignores If-None-Match, and takes the headers of only one dialect, with its signature."""

    too_fast = "SlowDown"

    def is_conditional(self):
        return self.headers["x-goog-if-generation-match"] == "0"

    def problem(self, body):
        dialect, scope, signed, signature = _AUTHORIZATION.fullmatch(self.headers["Authorization"]).groups()
        prefix, scope_end = _DIALECTS[dialect]
        extensions = {name.lower() for name in self.headers if name.lower().startswith(("x-amz-", "x-goog-"))}
        if any(not name.startswith(prefix) for name in extensions):
            return 400, "ExcessHeaderValues"
        address, digest = urlsplit(self.path), self.headers[f"{prefix}content-sha256"]
        headers = "".join(f"{name}:{self.headers[name]}\n" for name in signed.split(";"))
        query = "&".join(sorted(address.query.split("&")))
        canonical = f"{self.command}\n{address.path}\n{query}\n{headers}\n{signed}\n{digest}"
        text = f"{dialect}-HMAC-SHA256\n{self.headers[f'{prefix}date']}\n{scope}\n{_sha256(canonical.encode())}"
        key = (dialect + KEYS[1]).encode()
        for part in scope.split("/"):
            key = hmac.new(key, part.encode(), "sha256").digest()
        is_sound = (
            scope.endswith(scope_end)
            and digest == _sha256(body)
            and extensions <= set(signed.split(";"))
            and not any("checksum" in name or "trailer" in name for name in extensions)
            and signature == hmac.new(key, text.encode(), "sha256").hexdigest()
        )
        return None if is_sound else (403, "SignatureDoesNotMatch")


def _sha256(data):
    return hashlib.sha256(data).hexdigest()


@contextmanager
def strict_store(kind, clock):
    with ThreadingHTTPServer(("127.0.0.1", 0), kind) as server:
        server.objects, server.written_at, server.statuses = {}, {}, []
        server.clock, server.lock = clock, threading.Lock()
        server.endpoint = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
