"""S3 through boto3, which finds credentials, follows redirects and tries again."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import boto3
from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from proctor_api.s3.target import CONNECT_SECONDS, READ_SECONDS, Target

_CONFLICT_RETRIES = 5


class BotoClient:
    def __init__(self, target: Target, connections: int) -> None:
        self._target, self._bucket = target, target.bucket
        key_id, secret = target.keys or (None, None)
        self._s3 = boto3.session.Session().client(
            "s3",
            endpoint_url=target.endpoint or None,
            region_name=target.region or None,
            aws_access_key_id=key_id,
            aws_secret_access_key=secret,
            verify=target.ca_bundle or None,
            config=Config(
                connect_timeout=CONNECT_SECONDS,
                read_timeout=READ_SECONDS,
                retries={"mode": "standard", "total_max_attempts": 3},
                max_pool_connections=connections,
                s3={"addressing_style": "path" if target.endpoint else "auto"},
                # Not every S3 server knows the newer checksums.
                request_checksum_calculation="when_required",
                response_checksum_validation="when_required",
            ),
        )

    def get(self, key: str, limit: int | None) -> bytes | None:
        with self._explained("read", key):
            try:
                with closing(self._s3.get_object(Bucket=self._bucket, Key=key)["Body"]) as body:
                    return body.read(limit)
            except ClientError as error:
                if _code(error) == "NoSuchKey":
                    return None
                raise

    def put(self, key: str, data: bytes, content_type: str) -> None:
        with self._explained("write", key):
            self._s3.put_object(Bucket=self._bucket, Key=key, Body=data, ContentType=content_type)

    def create(self, key: str, data: bytes) -> bool:
        with self._explained("write", key):
            conflicts = 0
            while True:
                try:
                    self._s3.put_object(Bucket=self._bucket, Key=key, Body=data, IfNoneMatch="*")
                    return True
                except ClientError as error:
                    if _code(error) == "PreconditionFailed":
                        return False
                    # S3 answers so while another write to the key is under way, which may yet fail.
                    if _code(error) != "ConditionalRequestConflict" or conflicts == _CONFLICT_RETRIES:
                        raise
                conflicts += 1
                time.sleep(0.2 * conflicts)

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
        with self._explained("list", prefix):
            for page in self._s3.get_paginator("list_objects_v2").paginate(Bucket=self._bucket, Prefix=prefix):
                yield from ((item["Key"], item["Size"]) for item in page.get("Contents", ()))

    def folders(self, prefix: str) -> Iterator[str]:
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
        except (BotoCoreError, Boto3Error, ClientError) as error:
            # botocore's own words for a failed connection hold an object's address, which differs each time.
            cause = (_code(error) if isinstance(error, ClientError) else "") or type(error).__name__
            raise self._target.failure(verb, key, cause) from error


def _code(error: ClientError) -> str:
    return error.response.get("Error", {}).get("Code", "")
