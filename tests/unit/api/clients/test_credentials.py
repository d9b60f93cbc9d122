"""Credentials that expire after the runner has cleared its environment, from stand-ins for STS and Pod Identity."""

import json
import os
import re
import socket
import threading
import time
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

import boto3
import pytest

from proctor_api.clients.store import Store, StoreError, StoreSettings
from proctor_cli.doctor.diagnosis import check
from proctor_cli.doctor.in_pod import credentials

LIFETIME = timedelta(seconds=3)
ROLE = {"AWS_ROLE_ARN": "arn:aws:iam::123456789012:role/proctor", "AWS_WEB_IDENTITY_TOKEN_FILE": "{token}"}
WAYS = {
    "a custom STS endpoint": ROLE | {"AWS_ENDPOINT_URL_STS": "{server}"},
    "STS behind a proxy": ROLE | {"AWS_ENDPOINT_URL_STS": "http://sts.invalid", "HTTP_PROXY": "{server}"},
    "Pod Identity": {
        "AWS_CONTAINER_CREDENTIALS_FULL_URI": "{server}/v1/credentials",
        "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": "{token}",
    },
}


class Cloud(BaseHTTPRequestHandler):
    """Gives keys only for the current token, and an object only for a key that has not expired."""

    def do_POST(self):
        form = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if f"WebIdentityToken={self.server.token.read_text()}" not in form:
            return self.answer(400, "")
        fields = "".join(f"<{name}>{value}</{name}>" for name, value in self.issue("SessionToken").items())
        result = "AssumeRoleWithWebIdentityResult"
        return self.answer(200, f"<Response><{result}><Credentials>{fields}</Credentials></{result}></Response>")

    def do_GET(self):
        login = self.headers.get("Authorization", "")
        if self.path == "/v1/credentials":
            is_known = login == self.server.token.read_text()
            return self.answer(200, json.dumps(self.issue("Token"))) if is_known else self.answer(400, "")
        if self.server.expiries[re.search(r"Credential=(\w+)", login)[1]] < datetime.now(UTC):
            return self.answer(400, "<Error><Code>ExpiredToken</Code></Error>")
        return self.answer(200, "data")

    def issue(self, token_field):
        key, expiry = f"key{len(self.server.expiries)}", datetime.now(UTC) + self.server.lifetime
        self.server.expiries[key] = expiry
        return {"AccessKeyId": key, "SecretAccessKey": "x", token_field: "x", "Expiration": expiry.isoformat()}

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def cloud(tmp_path, monkeypatch):
    look_up = socket.getaddrinfo

    def only_ours(host, *arguments, **options):
        if host != "127.0.0.1":
            pytest.fail(f"The token would have gone to {host}.")
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_ours)
    with ThreadingHTTPServer(("127.0.0.1", 0), Cloud) as server:
        server.token, server.expiries, server.lifetime = tmp_path / "token", {}, LIFETIME
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("variables", WAYS.values(), ids=WAYS)
def test_the_store_renews_its_credentials_and_nothing_else_in_the_process_finds_any(cloud, variables, tmp_path):
    address = f"http://127.0.0.1:{cloud.server_port}"
    kept = {"HOME": str(tmp_path), "AWS_EC2_METADATA_DISABLED": "true"}
    given = {name: value.format(server=address, token=cloud.token) for name, value in variables.items()}
    cloud.token.write_text("first")
    with mock.patch.dict(os.environ, kept | given | {"NO_PROXY": "127.0.0.1"}, clear=True):
        store = Store(StoreSettings(bucket="evals", endpoint=address, region="eu-west-1"))
        assert store.get("plan") == b"data"
        os.environ.clear()
        os.environ.update(kept)
        cloud.token.write_text("second")
        cloud.lifetime = timedelta(hours=1)
        time.sleep(LIFETIME.total_seconds())
        assert store.get("record") == b"data"
        assert dict(os.environ) == kept
        assert boto3.session.Session().get_credentials() is None


def test_an_answer_of_sts_that_is_no_xml_is_an_error_of_the_store(cloud, tmp_path):
    """A runner asks again after those, and would die of any other."""
    address = f"http://127.0.0.1:{cloud.server_port}"
    cloud.token.write_text("trusted")
    (tmp_path / "other").write_text("other")
    variables = WAYS["a custom STS endpoint"].items()
    given = {name: value.format(server=address, token=tmp_path / "other") for name, value in variables}
    with mock.patch.dict(os.environ, given | {"HOME": str(tmp_path), "AWS_EC2_METADATA_DISABLED": "true"}, clear=True):
        store = Store(StoreSettings("evals", address, "eu-west-1"))
        with pytest.raises(StoreError, match="Cannot read"):
            store.get("plan")


def test_the_doctor_tells_whether_credentials_come_and_last(cloud, tmp_path):
    def examined(variables):
        address = f"http://127.0.0.1:{cloud.server_port}"
        given = {name: value.format(server=address, token=tmp_path / "given") for name, value in variables.items()}
        with mock.patch.dict(
            os.environ, given | {"HOME": str(tmp_path), "AWS_EC2_METADATA_DISABLED": "true"}, clear=True
        ):
            found = check("credentials", lambda: credentials.examine(StoreSettings("evals", address, "eu-west-1")))
        return f"{found.result}: {found.message}"

    cloud.token.write_text("trusted")
    cloud.lifetime = timedelta(hours=1)
    for token, finding in (("trusted", "Passed: .* renews them"), ("other", r"(?s)Failed: .*store\.webIdentity")):
        (tmp_path / "given").write_text(token)
        for way in ("a custom STS endpoint", "Pod Identity"):
            assert re.match(finding, examined(WAYS[way]))
    assert examined({}).startswith("Failed: A Pod has no credentials")
    temporary = dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"), "placeholder")
    assert "cannot be renewed" in examined(temporary)
