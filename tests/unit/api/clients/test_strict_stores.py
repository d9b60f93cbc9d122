"""Google Cloud Storage and Cloudflare R2, against stand-ins that keep their rules by a clock that only pauses move."""

import re
import time

import pytest

from proctor_api.clients import google_storage
from proctor_api.clients.store import Store, StoreError, StoreSettings
from proctor_cli.doctor.in_pod import store as store_check
from proctor_operator.runs.admission import _ignores_conditions
from tests.support.strict_stores import KEYS, R2, Gcs, strict_store


@pytest.fixture
def pauses(monkeypatch):
    made = []
    monkeypatch.setattr(time, "sleep", made.append)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return made


def store_at(server):
    return Store(StoreSettings("evals", server.endpoint, "auto"), KEYS)


@pytest.fixture(params=[Gcs, R2])
def server(request, pauses, monkeypatch):
    if request.param is Gcs:
        monkeypatch.setattr(google_storage, "_HOSTS", re.compile(r"127\.0\.0\.1"))
    with strict_store(request.param, lambda: sum(pauses)) as server:
        yield server


@pytest.mark.parametrize("key", ["record.json", "tasks/a b+c=é/record.json"])
def test_the_first_record_stands(server, key):
    store = store_at(server)
    assert (store.create(key, b"first"), store.create(key, b"second"), store.get(key)) == (True, False, b"first")
    assert server.statuses == [200, 429, 412, 200]


def test_writes_in_quick_succession_all_land(server, tmp_path):
    store = store_at(server)
    (tmp_path / "file").write_bytes(b"uploaded")
    for spend in (b"1", b"2", b"3"):
        store.put("spend.json", spend)
        assert store.get("spend.json") == spend
    store.upload("spend.json", tmp_path / "file")
    assert store.get("spend.json") == b"uploaded"
    store.delete("spend.json")
    assert (server.objects, server.statuses.count(429)) == ({}, 4)


def test_runs_start_and_the_doctor_agrees(server):
    store = store_at(server)
    assert [_ignores_conditions(store) for _ in range(3)] == [False] * 3
    assert "one won" in store_check.examine(store)


def test_a_limit_does_not_hide_that_a_store_ignores_the_condition(pauses):
    """As GCS does under a name that is not Google's."""
    with strict_store(Gcs, lambda: sum(pauses)) as server:
        assert _ignores_conditions(store_at(server))


def test_a_limit_that_never_lifts_is_an_error_and_not_a_taken_key(pauses):
    with strict_store(R2, lambda: 0) as server:
        store = store_at(server)
        store.put("key", b"")
        with pytest.raises(StoreError, match=r"too many requests at once\. Try again later"):
            store.create("key", b"")


@pytest.mark.parametrize(
    ("endpoint", "is_google"),
    [
        ("https://storage.googleapis.com", True),
        ("https://Storage.GoogleAPIs.com:443/", True),
        ("https://storage.europe-west3.rep.googleapis.com", True),
        ("https://storage-mine.p.googleapis.com", True),
        ("https://storage.googleapis.com.example", False),
        ("", False),
    ],
)
def test_google_is_known_by_its_domain(endpoint, is_google):
    assert google_storage.is_at(endpoint) == is_google
