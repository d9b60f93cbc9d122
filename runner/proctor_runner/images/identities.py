"""Logins to ECR, Artifact Registry and ACR by the Pod's cloud identity. Each goes only to its own cloud's hosts."""

import os
import re
import shutil
from base64 import b64decode
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from proctor_api.errors import shorten
from proctor_api.reading.loose_json import parse, text_at
from proctor_runner import programs
from proctor_runner.images import web
from proctor_runner.images.pull_secrets import Login

_HELPER_SECONDS = 60
_LINK_LOCAL_SERVER = "169.254.169.254"
_ECR = re.compile(
    r"\d{12}\.dkr[.-]ecr(?P<fips>-fips)?\.(?P<region>[a-z]{2,4}(-[a-z]+)+-\d+)\.(amazonaws\.(com|com\.cn|eu)|on\.aws)"
)
_ACR_AUDIENCE = "https://containerregistry.azure.net"
# By this name ACR knows that the password is a refresh token.
_ACR_USER = "00000000-0000-0000-0000-000000000000"


class NoIdentityError(Exception):
    pass


@dataclass(frozen=True)
class Cloud:
    hosts: re.Pattern[str]
    helper: str
    built_in: Callable[[str], Login]
    needs: str

    def login(self, registry: str) -> Login:
        """An image that was made from Proctor's may bring the cloud's own helper, which knows more ways to log in."""
        helper = shutil.which(f"docker-credential-{self.helper}")
        return _from_helper(helper, registry) if helper else self.built_in(registry)


def cloud_of(registry: str) -> Cloud | None:
    return next((cloud for cloud in _CLOUDS if cloud.hosts.fullmatch(registry)), None)


def _from_helper(helper: str, registry: str) -> Login:
    try:
        answer = parse(programs.run([helper, "get"], given=registry.encode(), timeout=_HELPER_SECONDS))
    except programs.ProgramError as error:
        raise NoIdentityError(f"{Path(helper).name}: {error}") from None
    if not text_at(answer, "Secret"):
        raise NoIdentityError(f"{Path(helper).name} gave no login")
    return Login(text_at(answer, "Username"), text_at(answer, "Secret"))


def _from_aws(registry: str) -> Login:
    # Imported late because it is slow to load, and few clusters need it here.
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError

    from proctor_api.clients.aws_login import lasting_session

    place = _ECR.fullmatch(registry)
    assert place
    config = Config(connect_timeout=10, retries={"mode": "standard"}, use_fips_endpoint=bool(place["fips"]) or None)
    try:
        answer = lasting_session(place["region"]).client("ecr", config=config).get_authorization_token()
    except (BotoCoreError, ClientError, OSError) as error:
        raise NoIdentityError(str(error)) from None
    user, _, password = b64decode(answer["authorizationData"][0]["authorizationToken"]).decode().partition(":")
    return Login(user, password)


def _from_google(_: str) -> Login:
    server = os.environ.get("GCE_METADATA_HOST", _LINK_LOCAL_SERVER)
    url = f"http://{server}/computeMetadata/v1/instance/service-accounts/default/token"
    return Login("oauth2accesstoken", _token("GET", url, headers={"Metadata-Flavor": "Google"}))


def _from_azure(registry: str) -> Login:
    form = {"grant_type": "access_token", "service": registry, "access_token": _entra_token()}
    return Login(_ACR_USER, _token("POST", f"https://{registry}/oauth2/exchange", "refresh_token", data=form))


def _entra_token() -> str:
    """By workload identity if its webhook has set the variables, and else by the node's managed identity."""
    env = os.environ
    client = {"client_id": env["AZURE_CLIENT_ID"]} if env.get("AZURE_CLIENT_ID") else {}
    if token_file := env.get("AZURE_FEDERATED_TOKEN_FILE"):
        authority = env.get("AZURE_AUTHORITY_HOST", "https://login.microsoftonline.com").rstrip("/")
        try:
            assertion = Path(token_file).read_text()
        except OSError as error:
            raise NoIdentityError(str(error)) from None
        form = client | {
            "grant_type": "client_credentials",
            "scope": f"{_ACR_AUDIENCE}/.default",
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": assertion,
        }
        return _token("POST", f"{authority}/{env.get('AZURE_TENANT_ID', '')}/oauth2/v2.0/token", data=form)
    server = env.get("AZURE_POD_IDENTITY_AUTHORITY_HOST", f"http://{_LINK_LOCAL_SERVER}").rstrip("/")
    query = client | {"api-version": "2018-02-01", "resource": _ACR_AUDIENCE}
    return _token("GET", f"{server}/metadata/identity/oauth2/token", params=query, headers={"Metadata": "true"})


def _token(method: str, url: str, field: str = "access_token", **request: Any) -> str:
    host = httpx.URL(url).host
    try:
        # Only metadata servers speak plain HTTP, and a proxy would answer with its own machine's identity.
        with web.client(is_direct=url.startswith("http:")) as client:
            response = client.request(method, url, **request)
    except httpx.HTTPError as error:
        raise NoIdentityError(f"{host}: {error}") from None
    if not response.is_success:
        raise NoIdentityError(f"{host} answered {response.status_code} {shorten(response.text, 150)}")
    if token := text_at(parse(response.content), field):
        return token
    raise NoIdentityError(f"{host} gave no token")


_CLOUDS = (
    Cloud(_ECR, "ecr-login", _from_aws, "an IAM role that may read, or for builds write, in ECR"),
    Cloud(
        re.compile(r"([a-z0-9-]+\.)?gcr\.io|[a-z0-9-]+-docker\.pkg\.dev"),
        "gcr",
        _from_google,
        "roles/artifactregistry.reader, or for builds .writer, by Workload Identity",
    ),
    Cloud(
        re.compile(r"[a-z0-9-]+\.azurecr\.(io|cn|us)"),
        "acr-env",
        _from_azure,
        "AcrPull, or for builds AcrPush, by workload identity",
    ),
)
