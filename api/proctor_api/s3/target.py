"""Which bucket is meant, how it is reached, and what to do when it cannot be."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from proctor_api.errors import ProctorError

CONNECT_SECONDS, READ_SECONDS = 5, 30
_REFUSALS = ("AccessDenied", "InvalidAccessKeyId", "SignatureDoesNotMatch", "403")


class StoreError(ProctorError):
    """The store could not be asked, or refused. It says nothing about what the store holds."""


@dataclass(frozen=True)
class Target:
    bucket: str
    endpoint: str
    region: str
    keys: tuple[str, str] | None = field(repr=False)
    ca_bundle: str = ""
    may_need_proxy: bool = False

    @classmethod
    def of(cls, bucket: str, endpoint: str, region: str, keys: tuple[str, str] | None, env: Mapping[str, str]) -> Self:
        """Takes from the environment what boto3 would, since its client may be made only later."""
        proxy = f"{endpoint.partition(':')[0]}_proxy".lower()
        return cls(
            bucket,
            endpoint,
            region or env.get("AWS_DEFAULT_REGION", ""),
            keys or _lasting_keys_in(env),
            ca_bundle=env.get("AWS_CA_BUNDLE") or env.get("REQUESTS_CA_BUNDLE", ""),
            may_need_proxy=any(value for name, value in env.items() if name.lower() == proxy),
        )

    def url(self, key: str) -> str:
        return f"s3://{self.bucket}/{key}"

    def failure(self, verb: str, key: str, cause: str) -> StoreError:
        return StoreError(f"Cannot {verb} {self.url(key)} at {self.endpoint or 'AWS'}: {cause}. {_remedy(cause)}")


def _lasting_keys_in(env: Mapping[str, str]) -> tuple[str, str] | None:
    key_id, secret = env.get("AWS_ACCESS_KEY_ID"), env.get("AWS_SECRET_ACCESS_KEY")
    is_temporary = env.get("AWS_SESSION_TOKEN") or env.get("AWS_SECURITY_TOKEN")
    return (key_id, secret) if key_id and secret and not is_temporary else None


def _remedy(cause: str) -> str:
    if cause == "NoSuchBucket":
        return "Create the bucket, or correct its name (store.bucket in the chart)."
    if cause == "NoSuchKey":
        return "Check that this is the right bucket, or restore the object."
    if "Token" in cause or cause in ("InvalidParameterValue", "IDPRejectedClaim"):
        return "Check that the role trusts this cluster and the release's accounts (store.webIdentity in the chart)."
    if cause in _REFUSALS or "Credentials" in cause:
        return "Give credentials that may get, put and list there (store.secretName or store.webIdentity in the chart)."
    return "Check that the store is up and that its address is right (store.endpoint in the chart)."
