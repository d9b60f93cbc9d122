"""Reads and writes single objects with one plain request each, at a tenth of boto3's CPU time.

It knows only the answers of a store at which all is well. At any other it gives up, and boto3 repeats the call.
"""

import hashlib
import os
import re
import selectors
import ssl
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from io import BufferedReader
from pathlib import Path
from typing import Self
from urllib.parse import quote

from proctor_api.s3.signing import signed
from proctor_api.s3.target import CONNECT_SECONDS, READ_SECONDS, Target

_PLAIN_ENDPOINT = re.compile(r"(https?)://([a-z0-9.-]+)(?::(\d+))?/?")
_PLAIN_BUCKET = re.compile(r"[a-z0-9.-]+")
_USUAL_PORTS = {"http": 80, "https": 443}
_CHUNK_BYTES = 1 << 20
_ERROR_BYTES = 1 << 16


class UnusualError(Exception):
    pass


class DirectClient:
    def __init__(self, target: Target, keys: tuple[str, str], host: str, connect: Callable[[], HTTPConnection]) -> None:
        self._target, self._host, self._connect = target, host, connect
        self._sign = partial(signed, keys=keys, region=target.region or "us-east-1")
        self._idle: list[HTTPConnection] = []

    @classmethod
    def for_target(cls, target: Target) -> Self | None:
        """None where finding the credentials or the way to the store takes boto3."""
        endpoint = _PLAIN_ENDPOINT.fullmatch(target.endpoint)
        if not (endpoint and target.keys and _PLAIN_BUCKET.fullmatch(target.bucket)) or target.may_need_proxy:
            return None
        scheme, name = endpoint[1], endpoint[2]
        port = int(endpoint[3] or _USUAL_PORTS[scheme])
        connect: Callable[[], HTTPConnection] = partial(HTTPConnection, name, port, CONNECT_SECONDS)
        if scheme == "https":
            try:
                tls = ssl.create_default_context(cafile=target.ca_bundle or None)
            except OSError:
                return None
            connect = partial(HTTPSConnection, name, port, timeout=CONNECT_SECONDS, context=tls)
        return cls(target, target.keys, name if port == _USUAL_PORTS[scheme] else f"{name}:{port}", connect)

    def get(self, key: str, limit: int | None) -> bytes | None:
        with self._request("GET", key) as answer:
            # A bucket that is missing gets the same status.
            if answer.status == HTTPStatus.NOT_FOUND and b"<Code>NoSuchKey</Code>" in answer.read(_ERROR_BYTES):
                return None
            size = _size_of(answer)
            return _exactly(size if limit is None else min(size, limit), answer)

    def download(self, key: str, path: Path) -> None:
        with self._request("GET", key) as answer, path.open("wb") as file:
            size = _size_of(answer)
            file.writelines(_exactly(min(_CHUNK_BYTES, size - done), answer) for done in range(0, size, _CHUNK_BYTES))

    @contextmanager
    def reading(self, key: str) -> Iterator[Callable[[int], bytes]]:
        def read(most: int) -> bytes:
            try:
                return _exactly(min(most, _size_of(answer)), answer)
            except (UnusualError, OSError, HTTPException) as error:
                # Part of it has been handed on, so only the caller can start again.
                raise self._target.failure("read", key, "the connection broke") from error

        with ExitStack() as stack:
            answer = stack.enter_context(self._request("GET", key))
            _size_of(answer)
            opened = stack.pop_all()
        # Closed as if all went well, since the caller's own errors are none of the store's.
        with closing(opened):
            yield read

    def exists(self, key: str) -> bool:
        return self._succeeds("HEAD", key, refusal=HTTPStatus.NOT_FOUND)

    def put(self, key: str, data: bytes, content_type: str) -> None:
        self._succeeds("PUT", key, data, {"content-type": content_type})

    def create(self, key: str, data: bytes) -> bool:
        return self._succeeds("PUT", key, data, {"if-none-match": "*"}, refusal=HTTPStatus.PRECONDITION_FAILED)

    def upload(self, key: str, path: Path) -> None:
        with path.open("rb") as file:
            self._succeeds("PUT", key, file)

    def _succeeds(
        self,
        method: str,
        key: str,
        body: bytes | BufferedReader = b"",
        headers: Mapping[str, str] | None = None,
        refusal: HTTPStatus | None = None,
    ) -> bool:
        with self._request(method, key, body, headers) as answer:
            if answer.status not in (HTTPStatus.OK, refusal):
                raise UnusualError
            answer.read(_ERROR_BYTES)
            return answer.status == HTTPStatus.OK

    @contextmanager
    def _request(
        self, method: str, key: str, body: bytes | BufferedReader = b"", headers: Mapping[str, str] | None = None
    ) -> Iterator[HTTPResponse]:
        connection, is_reusable = None, False
        try:
            path, (size, digest) = quote(f"/{self._target.bucket}/{key}", safe="/~"), _measure(body)
            headers = {"host": self._host, "x-amz-content-sha256": digest, **(headers or {})}
            headers = self._sign(method, path, headers, now=datetime.now(UTC))
            if method == "PUT":
                headers["content-length"] = str(size)
            connection = self._open()
            connection.request(method, path, body or None, headers)
            with connection.getresponse() as answer:
                yield answer
                is_reusable = answer.length == 0 and not answer.will_close
        except (OSError, HTTPException, ValueError, OverflowError) as error:
            raise UnusualError from error
        finally:
            if connection and is_reusable:
                self._idle.append(connection)
            elif connection:
                connection.close()

    def _open(self) -> HTTPConnection:
        with suppress(IndexError):
            while _was_closed(connection := self._idle.pop()):
                connection.close()
            return connection
        connection = self._connect()
        connection.blocksize = _CHUNK_BYTES
        connection.connect()
        connection.sock.settimeout(READ_SECONDS)
        return connection


def _was_closed(connection: HTTPConnection) -> bool:
    """Nothing else makes an idle connection readable."""
    with selectors.DefaultSelector() as selector:
        selector.register(connection.sock, selectors.EVENT_READ)
        return bool(selector.select(0))


def _measure(body: bytes | BufferedReader) -> tuple[int, str]:
    if isinstance(body, bytes):
        return len(body), hashlib.sha256(body).hexdigest()
    digest = hashlib.file_digest(body, "sha256").hexdigest()
    body.seek(0)
    return os.fstat(body.fileno()).st_size, digest


def _size_of(answer: HTTPResponse) -> int:
    """Without one, an object that was cut off could pass for a whole one."""
    if answer.status != HTTPStatus.OK or answer.length is None:
        raise UnusualError
    return answer.length


def _exactly(size: int, answer: HTTPResponse) -> bytes:
    data = answer.read(size)
    if len(data) != size:
        raise UnusualError
    return data
