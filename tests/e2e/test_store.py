"""A real S3 server must take the Store's direct requests to mean what boto3's do."""

import uuid

import pytest

from proctor_api.s3.boto import BotoClient
from proctor_api.s3.direct import DirectClient
from proctor_api.s3.target import Target


@pytest.fixture
def clients(cluster):
    settings = cluster.bucket.settings
    target = Target.of(settings.bucket, settings.endpoint, settings.region, None, cluster.bucket.credentials_env)
    return DirectClient.for_target(target), BotoClient(target, 1)


@pytest.mark.parametrize("name", ["plain.json", "a b+c%20d?e#f&g=h;i", "ü/名前~*'(x)!"])
@pytest.mark.parametrize("size", [0, 3_000_000])
def test_both_clients_see_the_same_object(clients, name, size, tmp_path):
    direct, boto = clients
    folder, data = f"{uuid.uuid4()}/", bytes(range(250)) * (size // 250)
    key = folder + name
    (tmp_path / "up").write_bytes(data)
    assert (direct.exists(key), direct.get(key, None)) == (False, None)

    direct.upload(key, tmp_path / "up")
    assert list(boto.sizes(folder)) == [(key, size)]
    assert (direct.exists(key), direct.create(key, b"other")) == (True, False)
    direct.download(key, tmp_path / "down")
    assert boto.get(key, None) == direct.get(key, None) == (tmp_path / "down").read_bytes() == data

    boto.delete(key)
    assert (direct.create(key, b"first"), boto.create(key, b"second"), direct.get(key, 3)) == (True, False, b"fir")
    boto.delete(key)
