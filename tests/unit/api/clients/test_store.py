"""The Store, against a server that can misbehave. tests/e2e/test_store.py has a real one."""

import os
import socket
import threading
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from proctor_api.clients.store import Store, StoreError, StoreSettings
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
        self.server.requests.append(self.headers)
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
        server.answers, server.requests, server.bodies, server.connections = list(answers), [], [], set()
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


def test_the_usual_answers_need_one_connection():
    with serving(WHOLE, refusal(404, "NoSuchKey"), WRITTEN, refusal(412, "PreconditionFailed")) as server:
        store = store_at(server)
        answers = store.get("a"), store.get("b"), store.create("c", b"1"), store.create("c", b"2")
    assert answers == (DATA, None, True, False)
    assert len(server.connections) == 1


def test_keys_from_the_environment_outlast_its_clearing(monkeypatch):
    for name, value in KEYS_IN_ENV.items():
        monkeypatch.setenv(name, value)
    with serving(WHOLE) as server:
        store = Store(StoreSettings(bucket="evals", endpoint=server.endpoint))
        for name in KEYS_IN_ENV:
            monkeypatch.delenv(name)
        assert store.get("key") == DATA
    assert "Credential=placeholder/" in server.requests[0]["Authorization"]


@pytest.mark.parametrize("trouble", [DROPPED, refusal(503, "SlowDown"), b"?\n"])
@pytest.mark.parametrize("is_download", [False, True])
def test_after_passing_trouble_the_whole_object_is_read(trouble, is_download, tmp_path):
    with serving(trouble, WHOLE) as server:
        if is_download:
            store_at(server).download("key", tmp_path / "file")
        assert ((tmp_path / "file").read_bytes() if is_download else store_at(server).get("key")) == DATA


def test_an_object_that_is_cut_short_is_an_error(tmp_path):
    with serving(CUT, CUT, CUT) as server:
        store = store_at(server)
        for read in (store.get, partial(store.get, limit=8), partial(store.download, path=tmp_path / "file")):
            with pytest.raises(StoreError, match="Cannot read s3://evals/key"):
                read("key")


def test_a_missing_bucket_is_not_taken_for_a_missing_key():
    with serving(refusal(404, "NoSuchBucket")) as server, pytest.raises(StoreError, match="Create the bucket"):
        store_at(server).get("key")


@pytest.mark.parametrize("trouble", [DROPPED, refusal(409, "ConditionalRequestConflict")])
def test_a_conditional_write_in_doubt_is_repeated_with_its_condition(trouble):
    with serving(trouble, refusal(412, "PreconditionFailed")) as server:
        assert store_at(server).create("key", DATA) is False
    assert ([each["If-None-Match"] for each in server.requests], server.bodies) == (["*", "*"], [DATA, DATA])


def test_a_file_is_sent_from_its_start_both_times(tmp_path):
    (tmp_path / "file").write_bytes(DATA)
    with serving(refusal(500, "InternalError"), WRITTEN) as server:
        store_at(server).upload("key", tmp_path / "file")
    assert server.bodies == [DATA, DATA]


def test_a_stream_that_breaks_is_an_error_and_never_an_end():
    with (
        serving(CUT) as server,
        pytest.raises(StoreError, match="Cannot read"),
        store_at(server).reading("key") as read,
    ):
        list(iter(partial(read, 4), b""))


def test_the_rest_of_one_object_is_not_read_as_the_next():
    with serving(WHOLE, WHOLE, WHOLE) as server:
        store = store_at(server)
        assert store.get("key", limit=3) == DATA[:3]
        with store.reading("key") as read:
            assert (read(100), read(100)) == (DATA, b"")
        assert store.get("key") == DATA


def test_a_connection_that_the_server_closed_while_idle_is_replaced():
    with serving(WHOLE, WHOLE) as server:
        store = store_at(server)
        store.get("key")
        next(iter(server.connections)).shutdown(socket.SHUT_RDWR)
        assert store.get("key") == DATA
    assert (len(server.requests), len(server.connections)) == (2, 2)


def test_a_private_ca_is_trusted_only_when_given(tmp_path, monkeypatch):
    tls, pem = self_signed(tmp_path, "IP:127.0.0.1")
    with serving(WHOLE, tls=tls) as server:
        with pytest.raises(StoreError, match="SSLError") as refused:
            store_at(server).get("key")
        assert "CERTIFICATE_VERIFY_FAILED" in str(refused.value.__cause__)
        monkeypatch.setenv("AWS_CA_BUNDLE", pem)
        assert store_at(server).get("key") == DATA
    assert len(server.requests) == 1
