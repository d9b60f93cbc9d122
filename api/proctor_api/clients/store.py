"""The bucket. Calls block, and are safe to make from several threads."""

import os
import random
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from botocore.parsers import ResponseParserError

from proctor_api.base import Document
from proctor_api.clients import google_storage
from proctor_api.clients.aws_login import lasting_session
from proctor_api.errors import ProctorError

CONNECTIONS = 32
_CREDENTIAL_FILES = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
_CROWDED_TRIES = 12
_CROWDED = "too many requests at once"
_REFUSALS = ("AccessDenied", "InvalidAccessKeyId", "SignatureDoesNotMatch", "403")
_CONTENT_TYPES = {"html": "text/html; charset=utf-8", "js": "text/javascript; charset=utf-8"}


class StoreError(ProctorError):
    """The store could not be asked, or refused. It says nothing about what the store holds."""


@dataclass(frozen=True)
class StoreSettings:
    bucket: str
    endpoint: str = ""
    region: str = ""
    credentials_dir: str = ""  # holds one file for each of _CREDENTIAL_FILES; without it, boto3's usual places

    @classmethod
    def from_env(cls, env: Mapping[str, str] = os.environ) -> Self:
        if not env.get("PROCTOR_STORE_BUCKET"):
            raise ProctorError("No bucket is set. Set PROCTOR_STORE_BUCKET, or store.bucket in the chart.")
        return cls(**{name: env.get(f"PROCTOR_STORE_{name.upper()}", "") for name in cls.__dataclass_fields__})

    def to_env(self) -> dict[str, str]:
        return {f"PROCTOR_STORE_{name.upper()}": value for name, value in vars(self).items() if value}


class Objects(Protocol):
    """What the ledger needs of a store."""

    def url(self, key: str) -> str: ...
    def get(self, key: str) -> bytes | None: ...
    def put(self, key: str, data: bytes) -> None: ...
    def create(self, key: str, data: bytes) -> bool: ...


class Bucket(Objects, Protocol):
    def exists(self, key: str) -> bool: ...
    def folders(self, prefix: str) -> Iterable[str]: ...


def read[D: Document](store: Objects, key: str, kind: type[D]) -> D | None:
    data = store.get(key)
    return None if data is None else kind.decode(data, store.url(key))


def unless_damaged[T](reading: Callable[[], T]) -> T | None:
    """For what one can do without. A store that is down still raises."""
    try:
        return reading()
    except StoreError:
        raise
    except ProctorError:
        return None


def read_if_sound[D: Document](store: Objects, key: str, kind: type[D]) -> D | None:
    return unless_damaged(lambda: read(store, key, kind))


def require[D: Document](store: Objects, key: str, kind: type[D]) -> D:
    document = read(store, key, kind)
    if document is None:
        raise ProctorError(f"{store.url(key)} is missing. Check that this is the right bucket, or restore the object.")
    return document


def write_once[D: Document](store: Objects, key: str, document: D) -> D:
    """Write a document unless one is there, and return the one that stands."""
    return document if store.create(key, document.encode()) else require(store, key, type(document))


class Store:
    def __init__(self, settings: StoreSettings, credentials: tuple[str, str] | None = None, proxy: str = "") -> None:
        self.settings, self._bucket = settings, settings.bucket
        key_id, secret = credentials or _read_credentials(settings.credentials_dir) or (None, None)
        self.secrets = [secret] if secret else []
        # Made at once: boto3 reads the environment now, and a runner is about to clear that.
        self._s3 = lasting_session(settings.region).client(
            "s3",
            endpoint_url=settings.endpoint or None,
            aws_access_key_id=key_id,
            aws_secret_access_key=secret,
            config=Config(
                connect_timeout=5,
                read_timeout=30,
                retries={"mode": "standard", "total_max_attempts": 3},
                max_pool_connections=CONNECTIONS,
                proxies={"http": proxy, "https": proxy} if proxy else None,
                s3={"addressing_style": "path" if settings.endpoint else "auto"},
                # Not every S3 server knows the newer checksums.
                request_checksum_calculation="when_required",
                response_checksum_validation="when_required",
            ),
        )
        self._s3.meta.events.register_first("needs-retry.s3", _pause_if_crowded)  # type: ignore[arg-type]
        if google_storage.is_at(settings.endpoint):
            google_storage.translate_conditions(self._s3)

    def url(self, key: str) -> str:
        return f"s3://{self._bucket}/{key}"

    def get(self, key: str, limit: int | None = None) -> bytes | None:
        """With a limit, only so many of the first bytes."""
        with self._explained("read", key):
            try:
                with closing(self._s3.get_object(Bucket=self._bucket, Key=key)["Body"]) as body:
                    data = body.read(limit)
                    # Only the read after a short one tells a broken connection from the object's end.
                    return data + body.read() if limit and len(data) < limit else data
            except ClientError as error:
                if _code(error) == "NoSuchKey":
                    return None
                raise

    def put(self, key: str, data: bytes) -> None:
        # Only our own pages come this way. An agent's files are uploaded, and so are never served as pages.
        content_type = _CONTENT_TYPES.get(key.rpartition(".")[2], "binary/octet-stream")
        with self._explained("write", key):
            self._s3.put_object(Bucket=self._bucket, Key=key, Body=data, ContentType=content_type)

    def create(self, key: str, data: bytes) -> bool:
        """Write unless the key exists. False may also mean that our own write landed and its answer was lost."""
        with self._explained("write", key):
            try:
                self._s3.put_object(Bucket=self._bucket, Key=key, Body=data, IfNoneMatch="*")
            except ClientError as error:
                if _code(error) == "PreconditionFailed":
                    return False
                raise
            return True

    def exists(self, key: str) -> bool:
        with self._explained("read", key):
            try:
                self._s3.head_object(Bucket=self._bucket, Key=key)
            except ClientError as error:
                if _code(error) == "404":
                    return False
                raise
            return True

    def sizes(self, prefix: str) -> Iterator[tuple[str, int]]:
        """Each key under a prefix, with its size in bytes."""
        with self._explained("list", prefix):
            for page in self._s3.get_paginator("list_objects_v2").paginate(Bucket=self._bucket, Prefix=prefix):
                yield from ((item["Key"], item["Size"]) for item in page.get("Contents", ()))

    def folders(self, prefix: str) -> Iterator[str]:
        """The names of the folders right under a prefix that ends in a slash."""
        with self._explained("list", prefix):
            paginator = self._s3.get_paginator("list_objects_v2")
            for page in paginator.paginate(Bucket=self._bucket, Prefix=prefix, Delimiter="/"):
                yield from (item["Prefix"].removeprefix(prefix).rstrip("/") for item in page.get("CommonPrefixes", ()))

    def upload(self, key: str, path: Path) -> None:
        with self._explained("write", key), path.open("rb") as file:
            self._s3.put_object(Bucket=self._bucket, Key=key, Body=file)

    def download(self, key: str, path: Path) -> None:
        with self._explained("read", key), path.open("wb") as file:
            body = self._s3.get_object(Bucket=self._bucket, Key=key)["Body"]
            file.writelines(body.iter_chunks(1 << 20))

    @contextmanager
    def reading(self, key: str) -> Iterator[Callable[[int], bytes]]:
        """A function that gives up to so many of the object's next bytes, for one that is too large to hold."""
        with self._explained("read", key):
            body = self._s3.get_object(Bucket=self._bucket, Key=key)["Body"]
            with closing(body):
                yield body.read

    def delete(self, key: str) -> None:
        with self._explained("delete", key):
            self._s3.delete_object(Bucket=self._bucket, Key=key)

    @contextmanager
    def _explained(self, verb: str, key: str) -> Iterator[None]:
        try:
            yield
        except (BotoCoreError, Boto3Error, ClientError, ResponseParserError) as error:
            # botocore's own words for a failed connection hold an object's address, which differs each time.
            cause = (_code(error) if isinstance(error, ClientError) else "") or type(error).__name__
            where = f"{self.url(key)} at {self.settings.endpoint or 'AWS'}"
            raise StoreError(f"Cannot {verb} {where}: {cause}. {_remedy(cause)}") from error


def _is_crowded(answer: Mapping[str, Any]) -> bool:
    """R2 and GCS take one write a second to a key. S3 tells of a conflict while a write that may yet fail goes on."""
    is_limited: bool = answer.get("ResponseMetadata", {}).get("HTTPStatusCode") == 429
    return is_limited or answer.get("Error", {}).get("Code") == "ConditionalRequestConflict"


def _pause_if_crowded(response: tuple[Any, Mapping[str, Any]] | None, attempts: int, **_: Any) -> float | None:
    """The seconds until botocore sends the request again. They spread, so that rivals for a key take turns."""
    if response and attempts < _CROWDED_TRIES and _is_crowded(response[1]):
        return 1 + random.uniform(0, attempts / 2)
    return None


def _code(error: ClientError) -> str:
    return _CROWDED if _is_crowded(error.response) else error.response.get("Error", {}).get("Code", "")


def _remedy(cause: str) -> str:
    if cause == _CROWDED:
        return "Try again later, or have the store's rate limit raised."
    if cause == "NoSuchBucket":
        return "Create the bucket, or correct its name (store.bucket in the chart)."
    if cause == "NoSuchKey":
        return "Check that this is the right bucket, or restore the object."
    if "Token" in cause or cause in ("InvalidParameterValue", "IDPRejectedClaim"):
        return "Check that the role trusts this cluster and the release's accounts (store.webIdentity in the chart)."
    if cause in _REFUSALS or "Credentials" in cause:
        return "Give credentials that may get, put and list there (store.secretName or store.webIdentity in the chart)."
    return "Check that the store is up and that its address is right (store.endpoint in the chart)."


def _read_credentials(folder: str) -> tuple[str, str] | None:
    if not folder:
        return None
    try:
        key_id, secret = ((Path(folder) / name).read_text().strip() for name in _CREDENTIAL_FILES)
    except FileNotFoundError:
        keys = " and ".join(_CREDENTIAL_FILES)
        raise StoreError(f"The Secret that store.secretName names needs the keys {keys}. Add them.") from None
    return key_id, secret
