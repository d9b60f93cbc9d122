"""Each cloud's token service is a listener of the test's own, which keeps the real one's rules."""

import base64
import json
import os
from urllib.parse import parse_qsl, urlsplit

import httpx
import pytest

from proctor_runner.images import identities
from proctor_runner.images.references import parse
from proctor_runner.images.refusals import DeniedError
from proctor_runner.images.registries import Registries
from tests.support.registry import basic
from tests.support.sources import serving, write

ECR = "123456789012.dkr.ecr.eu-west-1.amazonaws.com"
GOOGLE, ACR = "europe-docker.pkg.dev", "acme.azurecr.io"
AUDIENCE = "https://containerregistry.azure.net"


class Clouds:
    def __init__(self):
        self.token, self.asked, self.is_on = "first", 0, True

    def __call__(self, request, body):
        self.asked += 1
        place = urlsplit(request.path)
        answer = self.is_on and self._answer(place.path, dict(parse_qsl(place.query or body.decode())), request.headers)
        return (200, {}, json.dumps(answer).encode()) if answer else (400, {}, b'{"message": "no identity"}')

    def _answer(self, path, form, headers):
        if headers.get("X-Amz-Target", "").endswith(".GetAuthorizationToken"):
            token = base64.b64encode(f"AWS:{self.token}".encode()).decode()
            return "/eu-west-1/ecr/" in headers["Authorization"] and {
                "authorizationData": [{"authorizationToken": token}]
            }
        rules = {
            "/computeMetadata/v1/instance/service-accounts/default/token": headers["Metadata-Flavor"] == "Google",
            "/metadata/identity/oauth2/token": headers["Metadata"] == "true" and form.get("resource") == AUDIENCE,
            "/tenant/oauth2/v2.0/token": (form.get("client_id"), form.get("client_assertion"), form.get("scope"))
            == ("client", "projected", f"{AUDIENCE}/.default"),
        }
        return rules.get(path) and {"access_token": self.token}


@pytest.fixture(autouse=True)
def clouds(monkeypatch, registry, tmp_path):
    for name in [name for name in os.environ if name.startswith(("AWS_", "AZURE_", "GCE_"))]:
        monkeypatch.delenv(name)
    stand_in, as_registry = Clouds(), registry.handle

    def handle(request):
        if request.url.path != "/oauth2/exchange":
            return as_registry(request)
        form = dict(parse_qsl(request.read().decode()))
        assert (form["grant_type"], form["service"]) == ("access_token", request.url.host)
        return httpx.Response(200, json={"refresh_token": f"for-{form['access_token']}"})

    registry.handle = handle
    registry.configs = {f"{host}/base": {} for host in (ECR, GOOGLE, ACR)}
    with serving(stand_in) as url:
        env = dict.fromkeys(("AWS_ENDPOINT_URL", "AZURE_AUTHORITY_HOST", "AZURE_POD_IDENTITY_AUTHORITY_HOST"), url)
        env |= dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "placeholder")
        env |= dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"), os.devnull)
        # No real helper is on this PATH.
        env |= {"GCE_METADATA_HOST": urlsplit(url).netloc, "AWS_EC2_METADATA_DISABLED": "true", "PATH": str(tmp_path)}
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        yield stand_in


def login_at(host, token):
    users = {ECR: "AWS", GOOGLE: "oauth2accesstoken", ACR: "00000000-0000-0000-0000-000000000000"}
    return basic(users[host], f"for-{token}" if host == ACR else token)


@pytest.mark.parametrize("host", [ECR, GOOGLE, ACR])
def test_the_identity_logs_in_with_no_secret_and_again_when_its_token_has_expired(clouds, registry, host):
    registry.is_basic, registry.logins = host == ECR, [login_at(host, "first")]
    with Registries([], []) as registries:
        images = [registries.resolve(parse(f"{host}/base:{number}")) for number in range(3)]
        assert clouds.asked == 1
        clouds.token, registry.logins = "second", [login_at(host, "second")]
        registry.expire_tokens()
        assert (registries.resolve(parse(f"{host}/base:0")), clouds.asked) == (images[0], 2)


def test_azures_workload_identity_is_used_when_its_webhook_has_set_it_up(registry, monkeypatch, tmp_path):
    token = write(tmp_path, {"token": "projected"}) / "token"
    for name, value in {"CLIENT_ID": "client", "TENANT_ID": "tenant", "FEDERATED_TOKEN_FILE": str(token)}.items():
        monkeypatch.setenv(f"AZURE_{name}", value)
    registry.logins = [login_at(ACR, "first")]
    assert Registries([], []).resolve(parse(f"{ACR}/base")).architectures == ("amd64",)
    token.write_text("another account's")
    with pytest.raises(DeniedError, match="got no cloud identity"):
        Registries([], []).resolve(parse(f"{ACR}/base"))


@pytest.mark.parametrize(
    ("host", "role"), [(ECR, "an IAM role"), (GOOGLE, "artifactregistry.reader"), (ACR, "AcrPull")]
)
def test_an_identity_that_is_absent_or_lacks_rights_is_named_with_the_remedy(clouds, registry, host, role):
    registry.logins = []
    with pytest.raises(DeniedError, match=f"also for the Pod's cloud identity.*{role}"):
        Registries([], []).resolve(parse(f"{host}/base"))
    clouds.is_on, clouds.asked, registries = False, 0, Registries([], [])
    for number in range(3):
        with pytest.raises(DeniedError, match=f"got no cloud identity.*no identity.*{role}"):
            registries.resolve(parse(f"{host}/base:{number}"))
    assert clouds.asked == 1


def test_a_public_image_needs_no_identity(clouds):
    Registries([], []).resolve(parse(f"{GOOGLE}/base"))
    assert clouds.asked == 0


@pytest.mark.parametrize(
    "host", [f"{ECR}.other.test", f"{ECR}:8443", "notgcr.io", "a.azurecr.io.other.test", "docker.pkg.dev.test"]
)
def test_a_host_that_only_looks_like_a_clouds_has_no_claim_to_its_token(host):
    assert identities.cloud_of(host) is None


def test_the_clouds_own_helper_is_used_if_the_image_has_it(clouds, registry, tmp_path):
    script = """#!/bin/sh\nread -r host\nprintf '{"Username": "<token>", "Secret": "%s %s"}' "$1" "$host"\n"""
    write(tmp_path, {"docker-credential-acr-env": script})
    registry.logins = [f"get {ACR}"]
    Registries([], []).resolve(parse(f"{ACR}/base"))
    assert clouds.asked == 0
