"""The Store against a real S3 server."""

import uuid

import pytest

from proctor_api.clients.store import Store


@pytest.mark.parametrize("name", ["plain.json", "a b+c%20d?e#f&g=h;i", "ü/名前~*'(x)!"])
@pytest.mark.parametrize("size", [0, 3_000_000])
def test_an_object_comes_back_whole_and_is_created_once(cluster, name, size, tmp_path):
    env = cluster.bucket.credentials_env
    store = Store(cluster.bucket.settings, (env["AWS_ACCESS_KEY_ID"], env["AWS_SECRET_ACCESS_KEY"]))
    folder, data = f"{uuid.uuid4()}/", bytes(range(250)) * (size // 250)
    key = folder + name
    (tmp_path / "up").write_bytes(data)
    assert (store.exists(key), store.get(key)) == (False, None)

    store.upload(key, tmp_path / "up")
    assert list(store.sizes(folder)) == [(key, size)]
    assert (store.exists(key), store.create(key, b"other")) == (True, False)
    store.download(key, tmp_path / "down")
    assert store.get(key) == (tmp_path / "down").read_bytes() == data

    store.delete(key)
    assert (store.create(key, b"first"), store.create(key, b"second"), store.get(key, 3)) == (True, False, b"fir")
    store.delete(key)
