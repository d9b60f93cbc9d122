"""The Store's direct requests, against a server that can misbehave. tests/e2e/test_store.py has a real one."""

import os
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import pytest
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from proctor_api import store as store_module
from proctor_api.s3.direct import DirectClient
from proctor_api.s3.signing import signed
from proctor_api.s3.target import Target
from proctor_api.store import Store, StoreError, StoreSettings
from tests.support.certificates import self_signed

KEYS = ("placeholder", "place/holder+")
KEYS_IN_ENV = dict(zip(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), KEYS, strict=True))
DATA = b"0123456789"
WHOLE = b"HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\n" + DATA
CUT = WHOLE[:-4]
WRITTEN = b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"
DROPPED = b""


def refusal(status, code):
    body = f"<Error><Code>{code}</Code></Error>"
    return f"HTTP/1.1 {status} No\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()


class Answerer(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.askers.append("boto3" if "Boto3" in self.headers.get("User-Agent", "") else "direct")
        self.server.bodies.append(body)
        self.server.connections.add(self.connection)
        answer = self.server.answers.pop(0)
        self.wfile.write(answer)
        self.close_connection = answer not in (WHOLE, WRITTEN) and b"<Error>" not in answer

    do_GET = do_PUT = answer  # noqa: N815

    def log_message(self, *_):
        pass


@contextmanager
def serving(*answers, tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Answerer) as server:
        server.answers, server.askers, server.bodies, server.connections = list(answers), [], [], set()
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.endpoint = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


def store_at(server):
    return Store(StoreSettings(bucket="evals", endpoint=server.endpoint, region="eu-west-1"), KEYS)


@pytest.fixture(autouse=True)
def _plain_environment(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith(("_proxy", "_ca_bundle")) or name.startswith("AWS_"):
            monkeypatch.delenv(name)


@pytest.mark.parametrize("key", ["plan.json", "a b/ü+%?#&=~*.txt", "a//b/../c"])
def test_the_signature_is_botocores(key):
    path, now = quote(f"/evals/{key}", safe="/~"), datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC)
    headers = {"host": "s3.test:9000", "x-amz-content-sha256": "a" * 64, "content-type": "text/html; charset=utf-8"}
    ours = signed("PUT", path, headers, keys=KEYS, region="eu-west-1", now=now)

    request = AWSRequest("PUT", f"http://s3.test:9000{path}", headers | {"x-amz-date": "20260102T030405Z"})
    request.context["timestamp"] = "20260102T030405Z"
    auth = S3SigV4Auth(Credentials(*KEYS), "s3", "eu-west-1")
    signature = auth.signature(auth.string_to_sign(request, auth.canonical_request(request)), request)
    assert ours["authorization"] == (
        "AWS4-HMAC-SHA256 Credential=placeholder/20260102/eu-west-1/s3/aws4_request, "
        f"SignedHeaders=content-type;host;x-amz-content-sha256;x-amz-date, Signature={signature}"
    )


@pytest.mark.parametrize(
    ("endpoint", "env", "is_direct"),
    [
        ("http://s3.test:9000", KEYS_IN_ENV, True),
        ("https://s3.test/", KEYS_IN_ENV | {"HTTP_PROXY": "http://proxy.test"}, True),
        ("https://s3.test", KEYS_IN_ENV | {"HTTPS_PROXY": "http://proxy.test"}, False),
        ("https://s3.test", KEYS_IN_ENV | {"AWS_CA_BUNDLE": "/no/such/file"}, False),
        ("https://s3.test/under/a/path", KEYS_IN_ENV, False),
        ("", KEYS_IN_ENV, False),
        ("http://s3.test", KEYS_IN_ENV | {"AWS_SESSION_TOKEN": "placeholder"}, False),
        ("http://s3.test", {"AWS_ROLE_ARN": "role"}, False),
    ],
)
def test_only_a_plain_endpoint_with_lasting_keys_is_asked_directly(endpoint, env, is_direct):
    assert bool(DirectClient.for_target(Target.of("evals", endpoint, "", None, env))) is is_direct


def test_the_usual_answers_need_one_connection_and_no_boto3():
    script = """
import sys
from proctor_api.store import Store, StoreSettings
store = Store(StoreSettings(bucket="evals", endpoint=sys.argv[1]), ("id", "secret"))
print(store.get("a"), store.get("b"), store.create("c", b"1"), store.create("c", b"2"), "botocore" in sys.modules)
"""
    with serving(WHOLE, refusal(404, "NoSuchKey"), WRITTEN, refusal(412, "PreconditionFailed")) as server:
        output = subprocess.check_output([sys.executable, "-c", script, server.endpoint], text=True)
    assert output == f"{DATA} None True False False\n"
    assert len(server.connections) == 1


@pytest.mark.parametrize(
    "trouble",
    [CUT, DROPPED, refusal(503, "SlowDown"), refusal(307, "TemporaryRedirect"), b"HTTP/1.1 200 OK\r\n\r\n012", b"?\n"],
)
@pytest.mark.parametrize("is_download", [False, True])
def test_after_any_other_answer_boto3_reads_the_whole_object(trouble, is_download, tmp_path):
    with serving(trouble, WHOLE) as server:
        if is_download:
            store_at(server).download("key", tmp_path / "file")
        assert ((tmp_path / "file").read_bytes() if is_download else store_at(server).get("key")) == DATA
    assert server.askers == ["direct", "boto3"]


def test_a_missing_bucket_is_not_taken_for_a_missing_key():
    with serving(*[refusal(404, "NoSuchBucket")] * 2) as server, pytest.raises(StoreError, match="Create the bucket"):
        store_at(server).get("key")


@pytest.mark.parametrize("trouble", [DROPPED, refusal(409, "ConditionalRequestConflict")])
def test_a_conditional_write_in_doubt_is_repeated_with_its_condition(trouble):
    with serving(trouble, refusal(412, "PreconditionFailed")) as server:
        assert store_at(server).create("key", DATA) is False
    assert (server.askers, server.bodies) == (["direct", "boto3"], [DATA, DATA])


def test_a_file_is_sent_from_its_start_both_times(tmp_path):
    (tmp_path / "file").write_bytes(DATA)
    with serving(refusal(500, "InternalError"), WRITTEN) as server:
        store_at(server).upload("key", tmp_path / "file")
    assert server.bodies == [DATA, DATA]


def test_direct_requests_rest_after_trouble_and_then_begin_again(monkeypatch):
    with serving(DROPPED, *[WHOLE] * 3) as server:
        store = store_at(server)
        assert store.get("key") == store.get("key") == DATA
        later = store_module.time.monotonic() + 61
        monkeypatch.setattr(store_module.time, "monotonic", lambda: later)
        assert store.get("key") == DATA
    assert server.askers == ["direct", "boto3", "boto3", "direct"]


def test_a_stream_that_breaks_is_an_error_and_never_an_end():
    with serving(CUT) as server, store_at(server).reading("key") as read:
        assert read(4) == DATA[:4]
        with pytest.raises(StoreError, match="the connection broke"):
            read(100)


def test_the_rest_of_one_object_is_not_read_as_the_next():
    with serving(WHOLE, WHOLE, WHOLE) as server:
        store = store_at(server)
        assert store.get("key", limit=3) == DATA[:3]
        with store.reading("key") as read:
            assert (read(100), read(100)) == (DATA, b"")
        assert store.get("key") == DATA
    assert server.askers == ["direct"] * 3


def test_a_connection_that_the_server_closed_while_idle_is_replaced():
    with serving(WHOLE, WHOLE) as server:
        store = store_at(server)
        store.get("key")
        next(iter(server.connections)).shutdown(socket.SHUT_RDWR)
        assert store.get("key") == DATA
    assert (server.askers, len(server.connections)) == (["direct"] * 2, 2)


def test_a_private_ca_is_trusted_only_when_given(tmp_path, monkeypatch):
    tls, pem = self_signed(tmp_path, "IP:127.0.0.1")
    with serving(WHOLE, tls=tls) as server:
        with pytest.raises(StoreError, match="SSLError") as refused:
            store_at(server).get("key")
        assert "CERTIFICATE_VERIFY_FAILED" in str(refused.value.__cause__)
        monkeypatch.setenv("AWS_CA_BUNDLE", pem)
        assert store_at(server).get("key") == DATA
    assert server.askers == ["direct"]
