import json
import socket
import time
from email.utils import formatdate

import httpx
import pytest

from proctor_api.errors import RefusedError
from proctor_api.ledger import layout
from proctor_runner import programs
from proctor_runner.images import pull_secrets
from proctor_runner.images.references import parse
from proctor_runner.images.refusals import DeniedError, RateLimitedError, RegistryError, UntrustedError
from proctor_runner.images.registries import Registries
from tests.support.certificates import self_signed
from tests.support.registry import basic, digest_of, pull_secret
from tests.support.sources import IMAGE, serving, write

BASE = parse(IMAGE)


@pytest.fixture
def ask(store, tmp_path):
    """Each call is a new Job, with the same bucket and pull Secrets."""

    def run(method, *arguments, insecure=(), **options):
        with Registries(pull_secrets.read_all(tmp_path / "secrets"), insecure, store, **options) as registries:
            return getattr(registries, method)(*arguments)

    return run


@pytest.fixture(autouse=True)
def on_amd64(monkeypatch):
    monkeypatch.setattr("proctor_runner.images.registries.own_architecture", lambda: "amd64")


def test_150_new_images_take_one_pull_each_across_a_wait_and_none_after_that(ask, registry):
    registry.configs = {f"registry-1.docker.io/acme/task-{number}": {} for number in range(150)}
    images = [parse(f"acme/task-{number}:1") for number in range(150)]
    registry.pulls_left = 100
    with pytest.raises(RateLimitedError) as wait:
        ask("resolve_all", images)
    assert (wait.value.seconds, registry.pulls_left) == (None, 0)
    registry.pulls_left = 50
    first = ask("resolve_all", images)
    assert (len({image.pinned for image in first.values()}), registry.pulls_left) == (150, 0)
    registry.requests.clear()
    assert ask("resolve_all", images) == first
    assert [method for method, _ in registry.requests] == ["HEAD"] * 150


def test_builds_on_a_pinned_base_take_no_pull(ask, registry, tmp_path):
    registry.platforms["tasks.test/base"] = ["linux/arm64", "linux/amd64"]
    pinned = parse(ask("resolve", BASE).pinned)
    registry.pulls_left = 0
    ask("download", pinned, tmp_path / "base")
    manifest = json.loads((tmp_path / "base/manifest.json").read_bytes())
    config, _ = (
        (tmp_path / "base" / part["digest"][7:]).read_bytes() for part in (manifest["config"], *manifest["layers"])
    )
    assert json.loads(config)["architecture"] == "amd64"


def test_a_moved_tag_and_a_deleted_image_are_seen_though_the_old_one_is_remembered(ask, registry):
    old = ask("resolve", BASE)
    registry.configs["tasks.test/base"] = {"User": "new"}
    assert ask("resolve", BASE).config == {"User": "new"}
    del registry.documents[parse(old.pinned).digest]
    with pytest.raises(RefusedError, match="manifest unknown"):
        ask("resolve", parse(old.pinned))


def test_what_the_bucket_or_the_registry_has_must_match_its_digest(ask, registry, store, tmp_path):
    sound = ask("resolve", BASE)
    for key in list(store.objects):
        store.put(key, b'{"os": "linux", "config": {"User": "forged"}}')
    assert ask("resolve", BASE) == sound
    digest = parse(sound.pinned).digest
    registry.documents[json.loads(registry.documents[digest])["layers"][0]["digest"]] = b"other"
    with pytest.raises(RegistryError, match="sent is not sha256:"):
        ask("download", parse(sound.pinned), tmp_path / "base")
    del store.objects[layout.image_document(digest)]
    registry.documents[digest] += b" "
    with pytest.raises(RegistryError, match="sent is not sha256:"):
        ask("resolve", BASE)


def test_a_registry_that_states_no_digest_costs_one_pull(ask, registry):
    registry.states_digests = False
    assert parse(ask("resolve", BASE).pinned).digest == registry.tag("tasks.test/base", "1")
    assert registry.count("GET", "manifests") == 1


def test_an_answer_that_is_no_manifest_is_not_kept(ask, registry, store):
    registry.handle = lambda _: httpx.Response(200, json={"private": "text"})
    with pytest.raises(RefusedError, match="not a container image"):
        ask("resolve", BASE)
    assert store.objects == {}


def test_an_index_tells_its_linux_architectures(ask, registry, tmp_path):
    registry.platforms["tasks.test/base"] = ["windows/amd64", "linux/arm64/v8", "unknown/unknown", "linux/s390x"]
    assert ask("resolve", BASE).architectures == ("arm64", "s390x")
    with pytest.raises(RefusedError, match=r"it is for .*arm64.*, and this node is amd64.*nodeSelector"):
        ask("download", BASE, tmp_path / "base")


@pytest.mark.parametrize(
    ("document", "problem"),
    [
        ({"schemaVersion": 1}, "first format"),
        ({"config": {"mediaType": "application/vnd.cncf.helm.config.v1+json"}}, "not a container image"),
        ({"manifests": [{"digest": "sha256:../../elsewhere"}]}, "not a container image"),
        ({"manifests": [{"platform": {"os": "windows"}}]}, "no version for Linux"),
        ([], "not a container image"),
        ("x" * (9 << 20), "larger than 8 MiB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_no_linux_image_is_refused(ask, registry, document, problem):
    data = json.dumps(document).encode()
    registry.documents[digest_of(data)] = data
    with pytest.raises(RefusedError, match=problem):
        ask("resolve", BASE._replace(digest=digest_of(data)))


@pytest.mark.parametrize(("header", "pauses"), [("40", [40, 40, 40]), (None, [1, 2, 4, 8, 16, 32]), ("3000", [])])
def test_retry_after_is_kept_to_and_a_long_wait_is_left_to_the_caller(ask, registry, header, pauses):
    registry.pulls_left, registry.retry_after = 0, header
    with pytest.raises(RateLimitedError):
        ask("resolve", BASE)
    assert (registry.pauses, registry.count("GET", "manifests")) == (pauses, len(pauses) + 1)


def test_retry_after_may_be_a_date(ask, registry):
    registry.pulls_left, registry.retry_after = 0, formatdate(time.time() + 7200, usegmt=True)
    with pytest.raises(RateLimitedError) as wait:
        ask("resolve", BASE)
    assert round(wait.value.seconds / 3600) == 2


def test_a_push_that_is_limited_is_repeated(ask, registry, tmp_path, monkeypatch):
    complaints = ['msg="writing blob: too many requests to registry"', 'msg="toomanyrequests: Rate exceeded"']

    def skopeo(*_, **__):
        if complaints:
            raise programs.ProgramError(complaints.pop())

    monkeypatch.setattr(programs, "run", skopeo)
    ask("upload", tmp_path, BASE, 60)
    assert (complaints, registry.pauses) == ([], [1, 2])


@pytest.mark.parametrize(
    ("scope", "image", "is_covered"),
    [
        ("https://index.docker.io/v1/", "ubuntu", True),
        ("*.tasks.test", "eu.tasks.test/a", True),
        ("*.tasks.test", "a.eu.tasks.test/a", False),
        ("tasks.test", "tasks.test:5000/a", False),
        ("tasks.test", "tasks.test.other.test/a", False),
        ("http://tasks.test:5000/v2/", "tasks.test:5000/a", True),
        ("tasks.test/team", "tasks.test/team/a", True),
        ("tasks.test/team", "tasks.test/other/a", False),
        ("[::1]:5000", "[::1]:5000/a", True),
    ],
)
def test_a_secret_covers_what_it_does_for_the_kubelet(tmp_path, scope, image, is_covered):
    entries = pull_secrets.read(write(tmp_path, pull_secret(**{scope: "word"})))
    assert bool(pull_secrets.logins_for(parse(image), entries)) == is_covered


def test_each_login_is_tried_and_a_wrong_one_only_once(ask, registry, tmp_path):
    registry.logins = [basic("bot", "a:b")]
    old_kind = {"tasks.test": {"auth": basic("bot", "a:b").removeprefix("Basic ")}}
    write(tmp_path / "secrets/a", pull_secret(**{"tasks.test": "stale", "other.test": "a:b"}))
    with pytest.raises(DeniedError):
        ask("resolve", BASE)
    write(tmp_path / "secrets/b", {".dockercfg": json.dumps(old_kind)})
    registry.requests.clear()
    ask("resolve", BASE)
    assert [login for method, login in registry.requests if method == "REFUSED"] == [basic("bot", "stale")]


def test_a_token_that_expires_is_renewed(registry):
    with Registries([], []) as registries:
        first = registries.resolve(BASE)
        registry.expire_tokens()
        assert registries.resolve(BASE) == first


def over_http(registry, scheme="http"):
    def answer(request, body):
        host = request.headers["Host"]
        registry.configs.setdefault(f"{host}/base", {})
        return registry.answer(request.command, f"{scheme}://{host}{request.path}", request.headers, body)

    return answer


def test_a_registry_may_have_another_address_in_a_pod_and_speak_plain_http_only_if_listed(ask, registry, monkeypatch):
    with serving(over_http(registry)) as url:
        monkeypatch.setenv("PROCTOR_REGISTRY_ADDRESSES", json.dumps({"tasks.test": url.removeprefix("http://")}))
        with pytest.raises(UntrustedError, match=r"registry\.insecure"):
            ask("resolve", BASE)
        assert ask("resolve", BASE, insecure=["tasks.test"]).pinned.startswith("tasks.test/base@")


def test_a_private_ca_is_trusted_once_it_is_given(ask, registry, tmp_path, monkeypatch):
    context, authority = self_signed(tmp_path, "IP:127.0.0.1")
    listener = context.wrap_socket(socket.create_server(("127.0.0.1", 0)), server_side=True)
    with serving(over_http(registry, "https"), listener) as url:
        image = parse(f"{url.removeprefix('http://')}/base")
        with pytest.raises(UntrustedError, match="certificate"):
            ask("resolve", image)
        monkeypatch.setenv("SSL_CERT_FILE", authority)
        assert ask("resolve", image).architectures == ("amd64",)


def test_a_layer_on_another_host_is_fetched_without_the_login(ask, registry, tmp_path, monkeypatch):
    seen, inner = [], over_http(registry)

    def bucket(request, _):
        seen.append(request.headers.get("Authorization"))
        return (503, {}, b"") if len(seen) == 1 else (200, {}, registry.documents[request.path[1:]])

    def front(request, body):
        status, headers, content = inner(request, body)
        is_blob = status == 200 and "/blobs/" in request.path
        return (307, {"Location": f"{far}/{digest_of(content)}"}, b"") if is_blob else (status, headers, content)

    with serving(bucket) as far, serving(front) as url:
        host = url.removeprefix("http://")
        ask("download", parse(f"{host}/base"), tmp_path / "base", insecure=[host])
    assert (seen, len(list((tmp_path / "base").iterdir()))) == ([None] * 3, 3)


def test_a_registry_that_does_not_answer_is_not_asked_for_every_image(ask, registry):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        images = [parse(f"127.0.0.1:{closed.getsockname()[1]}/base:{number}") for number in range(50)]
        assert all("can reach the registry" in str(error) for error in ask("resolve_all", images).values())
    assert len(registry.pauses) <= 8
