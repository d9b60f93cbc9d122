"""The S3 server, SeaweedFS, and its one bucket."""

import json
import secrets
from dataclasses import dataclass, field

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from proctor_api.clients.store import Store, StoreSettings
from proctor_cli.local.instance import STORE_PORT, Instance


@dataclass(frozen=True)
class Bucket:
    endpoint: str
    access_key_id: str
    secret_access_key: str = field(repr=False)
    name: str = "proctor"
    region: str = "us-east-1"

    @property
    def settings(self) -> StoreSettings:
        return StoreSettings(bucket=self.name, endpoint=self.endpoint, region=self.region)

    @property
    def credentials_env(self) -> dict[str, str]:
        return {"AWS_ACCESS_KEY_ID": self.access_key_id, "AWS_SECRET_ACCESS_KEY": self.secret_access_key}

    def open(self) -> Store:
        return Store(self.settings, (self.access_key_id, self.secret_access_key))


def of(instance: Instance) -> Bucket:
    endpoint = f"http://{instance.address}:{STORE_PORT}"
    keys = json.loads((instance.data / "s3.json").read_text())["identities"][0]["credentials"][0]
    return Bucket(endpoint, keys["accessKey"], keys["secretKey"])


def server(instance: Instance) -> list[str]:
    folder, identities = instance.data / "store", instance.data / "s3.json"
    folder.mkdir(parents=True, exist_ok=True)
    if not identities.exists():
        keys = {"accessKey": secrets.token_hex(10).upper(), "secretKey": secrets.token_hex(20)}
        identity = {"name": "proctor", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List", "Tagging"]}
        draft = identities.with_suffix(".new")
        draft.write_text(json.dumps({"identities": [identity]}))
        draft.replace(identities)
    return [
        "weed",
        "server",
        f"-dir={folder}",
        # Only the S3 port asks for credentials, so the others stay on loopback.
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        "-master.telemetry=false",
        # Left to its default, the parts reconnect as they start, and a race in that can keep a core busy for good.
        "-master.port.grpc=19333",
        "-master.volumeSizeLimitMB=1024",
        "-volume.max=1000",
        "-volume.preStopSeconds=0",
        "-volume.minFreeSpace=100MiB",
        "-s3",
        f"-s3.ip.bind={instance.address}",
        f"-s3.port={STORE_PORT}",
        "-s3.port.iceberg=0",
        f"-s3.config={identities}",
    ]


def warm(bucket: Bucket) -> bool:
    """Create the bucket and write to it, since SeaweedFS holds writes up in its first 15 s. False if that failed."""
    s3 = boto3.session.Session().client(
        "s3",
        endpoint_url=bucket.endpoint,
        region_name=bucket.region,
        aws_access_key_id=bucket.access_key_id,
        aws_secret_access_key=bucket.secret_access_key,
        config=Config(proxies={}, retries={"total_max_attempts": 1}, s3={"addressing_style": "path"}),
    )
    try:
        if bucket.name not in (item["Name"] for item in s3.list_buckets()["Buckets"]):
            s3.create_bucket(Bucket=bucket.name)
        for _ in range(2):  # the first can slip through early
            s3.put_object(Bucket=bucket.name, Key="warm-up", Body=bytes(4096))
        s3.delete_object(Bucket=bucket.name, Key="warm-up")
    except (BotoCoreError, ClientError):
        return False
    return True
