"""The bucket. Calls block, and are safe to make from several threads."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, Self

from proctor_api.base import Document
from proctor_api.errors import ProctorError
from proctor_api.s3.direct import DirectClient, UnusualError
from proctor_api.s3.target import StoreError as StoreError
from proctor_api.s3.target import Target

if TYPE_CHECKING:
    from proctor_api.s3.boto import BotoClient

CONNECTIONS = 32
_CREDENTIAL_FILES = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
_DIRECT_REST_SECONDS = 60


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


def read[D: Document](store: Objects, key: str, kind: type[D]) -> D | None:
    data = store.get(key)
    return None if data is None else kind.decode(data, store.url(key))


def require[D: Document](store: Objects, key: str, kind: type[D]) -> D:
    document = read(store, key, kind)
    if document is None:
        raise ProctorError(f"{store.url(key)} is missing. Check that this is the right bucket, or restore the object.")
    return document


def write_once[D: Document](store: Objects, key: str, document: D) -> D:
    """Write a document unless one is there, and return the one that stands."""
    return document if store.create(key, document.encode()) else require(store, key, type(document))


class Store:
    """boto3 has the last word on every call. Where it can, a direct request saves asking it."""

    def __init__(self, settings: StoreSettings, credentials: tuple[str, str] | None = None) -> None:
        self.settings = settings
        keys = credentials or _read_credentials(settings.credentials_dir)
        self.secrets = [keys[1]] if keys and keys[1] else []
        self._target = Target.of(settings.bucket, settings.endpoint, settings.region, keys, os.environ)
        self._direct = DirectClient.for_target(self._target)
        self._direct_rests_until = 0.0
        self._boto: BotoClient | None = None
        self._making_boto = threading.Lock()
        if self._direct is None:
            # It may then need more of the environment than a Target holds, and a runner is about to clear that.
            self._library()

    def url(self, key: str) -> str:
        return self._target.url(key)

    def get(self, key: str, limit: int | None = None) -> bytes | None:
        """With a limit, only so many of the first bytes."""
        return self._ask(lambda client: client.get(key, limit))

    def put(self, key: str, data: bytes) -> None:
        # Only our own pages come this way. An agent's files are uploaded, and so are never served as pages.
        content_type = "text/html; charset=utf-8" if key.endswith(".html") else "binary/octet-stream"
        self._ask(lambda client: client.put(key, data, content_type))

    def create(self, key: str, data: bytes) -> bool:
        """Write unless the key exists. False may also mean that our own write landed and its answer was lost."""
        return self._ask(lambda client: client.create(key, data))

    def exists(self, key: str) -> bool:
        return self._ask(lambda client: client.exists(key))

    def upload(self, key: str, path: Path) -> None:
        self._ask(lambda client: client.upload(key, path))

    def download(self, key: str, path: Path) -> None:
        self._ask(lambda client: client.download(key, path))

    def sizes(self, prefix: str) -> Iterator[tuple[str, int]]:
        """Each key under a prefix, with its size in bytes."""
        return self._library().sizes(prefix)

    def folders(self, prefix: str) -> Iterator[str]:
        """The names of the folders right under a prefix that ends in a slash."""
        return self._library().folders(prefix)

    @contextmanager
    def reading(self, key: str) -> Iterator[Callable[[int], bytes]]:
        """A function that gives up to so many of the object's next bytes, for one that is too large to hold."""
        with ExitStack() as stack:
            yield self._ask(lambda client: stack.enter_context(client.reading(key)))

    def delete(self, key: str) -> None:
        self._library().delete(key)

    def _ask[T](self, call: Callable[["DirectClient | BotoClient"], T]) -> T:
        if self._direct and time.monotonic() >= self._direct_rests_until:
            try:
                return call(self._direct)
            except UnusualError:
                # Or an outage would cost each call one more time-out, and a store that boto3 alone suits one more try.
                self._direct_rests_until = time.monotonic() + _DIRECT_REST_SECONDS
        return call(self._library())

    def _library(self) -> "BotoClient":
        with self._making_boto:
            if self._boto is None:
                # Importing it and making a client would be a third of a short attempt's CPU time.
                from proctor_api.s3.boto import BotoClient

                self._boto = BotoClient(self._target, CONNECTIONS)
            return self._boto


def _read_credentials(folder: str) -> tuple[str, str] | None:
    if not folder:
        return None
    try:
        key_id, secret = ((Path(folder) / name).read_text().strip() for name in _CREDENTIAL_FILES)
    except FileNotFoundError:
        keys = " and ".join(_CREDENTIAL_FILES)
        raise StoreError(f"The Secret that store.secretName names needs the keys {keys}. Add them.") from None
    return key_id, secret
