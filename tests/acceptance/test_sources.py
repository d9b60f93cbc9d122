"""The prepare Job's work in Proctor's image, as a user without rights, with real git, skopeo, registry and store."""

import base64
import hashlib
import json
import shutil
import ssl
import subprocess
import sys
import uuid
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from proctor_api.clients.store import require
from proctor_api.ledger import layout
from proctor_api.mount_paths import PULL_SECRETS_FOLDER, SECRETS_FOLDER
from proctor_api.plans.prepared import PreparedSuite, SuiteReply
from proctor_runner.bundles import digest_of_task, unpack
from tests.support.sources import CONFIG, IMAGE, SEPARATE, commit, git_backend, serving, write, write_task

PROCTOR = Path(sys.executable).with_name("proctor")
SIGNED_IN = base64.b64encode(b"bot:token").decode()
MANIFEST_TYPES = "application/vnd.oci.image.manifest.v1+json, application/vnd.docker.distribution.manifest.v2+json"
JOB = """
import sys
from proctor_api.plans.prepared import SuiteRequest
from proctor_api.clients.store import Store, StoreSettings
from proctor_runner.jobs.suite import prepare_suite
print(prepare_suite(SuiteRequest.model_validate_json(sys.argv[1]), Store(StoreSettings.from_env())).model_dump_json())
"""


@pytest.fixture(scope="module")
def own_image(cluster):
    return cluster.kubectl("get", "deployment/proctor", "--output=jsonpath={.spec.template.spec.containers[0].image}")


@pytest.fixture(scope="module")
def task_image(cluster, tmp_path_factory):
    files = {"Dockerfile": 'FROM scratch\nCOPY a /\nENV A=b=c\nWORKDIR /app\nUSER 1000\nENTRYPOINT ["/a"]\n', "a": "a"}
    return cluster.pullable(cluster.build_image(write(tmp_path_factory.mktemp("image"), files), "sources"))


@pytest.fixture
def prepare(cluster, own_image):
    """Run the Job's function in a Pod. `secrets` gives the keys of each Secret by the folder that it appears in."""
    name = f"sources-{uuid.uuid4().hex[:8]}"

    def run(request, secrets=None, env=None):
        secrets = {f"{name}-{index}": item for index, item in enumerate((secrets or {}).items())}
        env = cluster.bucket.settings.to_env() | cluster.bucket.credentials_env | {"HOME": "/tmp"} | (env or {})
        container = {
            "name": "prepare",
            "image": own_image,
            "command": ["python", "-c", JOB, json.dumps(request)],
            "env": [{"name": key, "value": value} for key, value in env.items()],
            "resources": {"requests": {"cpu": "50m"}},
            "securityContext": {"runAsUser": 65532, "readOnlyRootFilesystem": True},
            "volumeMounts": [{"name": "tmp", "mountPath": "/tmp"}]
            + [{"name": secret, "mountPath": str(folder)} for secret, (folder, _) in secrets.items()],
        }
        volumes = [{"name": "tmp", "emptyDir": {}}] + [{"name": s, "secret": {"secretName": s}} for s in secrets]
        objects = [("Secret", secret, {"stringData": keys}) for secret, (_, keys) in secrets.items()]
        objects.append(
            ("Pod", name, {"spec": {"restartPolicy": "Never", "containers": [container], "volumes": volumes}})
        )
        items = [
            {"apiVersion": "v1", "kind": kind, "metadata": {"name": own, "labels": {"test": name}}} | rest
            for kind, own, rest in objects
        ]
        kubectl("create", "--filename=-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
        # One watch, and for the container's end: polling takes the Pod's CPU, and its phase lags by seconds.
        code = "{.status.containerStatuses[0].state.terminated.exitCode}"
        kubectl("wait", "pod", name, f"--for=jsonpath={code}", "--timeout=300s")
        assert kubectl("get", "pod", name, f"--output=jsonpath={code}") == "0", kubectl("logs", name)
        return SuiteReply.model_validate_json(kubectl("logs", name))

    def kubectl(*arguments, **options):
        return cluster.kubectl("--namespace=default", *arguments, **options)

    yield run
    kubectl("delete", "pods,secrets", f"--selector=test={name}", "--wait=false")


@contextmanager
def serving_tls(cluster, answer, folder):
    """Yields the host and port, and the certificate that a client must trust."""
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = [
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=test",
        "-keyout",
        key,
        "-out",
        certificate,
    ]
    subprocess.run(
        ["openssl", *request, "-addext", f"subjectAltName=IP:{cluster.address}"], check=True, capture_output=True
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with cluster.open_socket() as listener:
        listener.bind((cluster.address, 0))
        listener.listen()
        with serving(answer, context.wrap_socket(listener, server_side=True)) as url:
            yield url.removeprefix("http://"), certificate.read_text()


def from_registry(cluster, path):
    return httpx.get(f"http://{cluster.registry}{path}", headers={"Accept": MANIFEST_TYPES}, trust_env=False)


def push(cluster, folder):
    prefix = f"sources/{uuid.uuid4().hex}"
    subprocess.run([PROCTOR, "tasks", "push", folder, "--prefix", prefix], env=cluster.env, check=True)
    return prefix


def test_every_source_gives_the_same_task_through_private_servers(cluster, prepare, task_image, tmp_path):
    dockerfile = f"FROM {IMAGE}\nCOPY *.sh here/\n"
    task = write_task(tmp_path / "private/tasks/a", SEPARATE, {"tests/Dockerfile": dockerfile, "tests/tool": "true"})
    (task / "tests/tool").chmod(0o755)
    (task / "tests/same").symlink_to("tool")
    archive = Path(shutil.make_archive(tmp_path / "tasks", "gztar", tmp_path / "private")).read_bytes()
    commit(tmp_path / "private")
    prefix = push(cluster, tmp_path / "private/tasks")
    git = git_backend(tmp_path, f"Basic {SIGNED_IN}")

    def answer(request, body):
        if not request.path.startswith("/v2/"):
            return (200, {}, archive) if request.path == "/tasks.tar.gz" else git(request, body)
        if request.headers.get("Authorization") != f"Basic {SIGNED_IN}":
            return 401, {"WWW-Authenticate": 'Basic realm="registry"'}, b""
        reply = from_registry(cluster, request.path)
        return reply.status_code, {"Content-Type": reply.headers["Content-Type"]}, reply.content

    bucket = cluster.bucket
    with serving_tls(cluster, answer, tmp_path) as (host, certificate):
        sources = [
            {"git": {"url": f"https://{host}/private", "path": "tasks", "secretName": "git"}},
            {"s3": {"prefix": prefix}},
            {"s3": {"prefix": prefix, "bucket": bucket.name, "endpoint": bucket.endpoint, "secretName": "s3"}},
            {"archive": {"url": f"https://{host}/tasks.tar.gz", "sha256": hashlib.sha256(archive).hexdigest()}},
        ]
        spec = {
            "benchmarks": [{"name": f"b{index}", "source": source} for index, source in enumerate(sources)],
            "imageRewrites": [{"from": IMAGE, "to": task_image.replace(cluster.registry, host)}],
            "imagePullSecrets": [{"name": "pull"}],
        }
        secrets = {
            SECRETS_FOLDER / "git": {"username": "bot", "password": "token"},
            SECRETS_FOLDER / "s3": bucket.credentials_env,
            f"{PULL_SECRETS_FOLDER}/pull": {".dockerconfigjson": json.dumps({"auths": {host: {"auth": SIGNED_IN}}})},
            "/authority": {"ca.crt": certificate},
        }
        reply = prepare({"spec": spec}, secrets, {"SSL_CERT_FILE": "/authority/ca.crt"})

    assert reply.problems == []
    store = bucket.open()
    first, *others = [
        each.tasks for each in require(store, layout.prepared_suite(reply.suite_digest), PreparedSuite).benchmarks
    ]
    assert others == [first] * 3
    (prepared,) = first
    store.download(layout.task_bundle(prepared.digest), tmp_path / "bundle")
    unpack(tmp_path / "bundle", tmp_path / "copy")
    assert prepared.digest == digest_of_task(task) == digest_of_task(tmp_path / "copy")
    manifest = from_registry(cluster, f"/v2/sources/manifests/{task_image.rpartition(':')[2]}")
    image = prepared.main.image
    assert image.pinned == f"{host}/sources@{manifest.headers['Docker-Content-Digest']}"
    assert (image.user, image.workdir, image.env["A"], image.entrypoint) == ("1000", "/app", "b=c", ["/a"])
    assert [(step.source, step.target) for step in prepared.verifier_steps] == [("test.sh", "/app/here/")]


def test_what_real_servers_refuse_is_explained(cluster, prepare, task_image, tmp_path):
    def ask_to_sign_in(request, body):
        return 401, {"WWW-Authenticate": 'Basic realm="registry"'}, b""

    with serving_tls(cluster, ask_to_sign_in, tmp_path) as (host, _), cluster.open_socket() as closed:
        closed.bind((cluster.address, 0))
        images = {
            "fine": task_image,
            "missing": f"{cluster.registry}/sources:gone",
            "private": f"{host}/sources:1",
            "unreachable": f"{cluster.address}:{closed.getsockname()[1]}/sources:1",
        }
        for name, image in images.items():
            write_task(tmp_path / "tasks" / name, CONFIG.replace(IMAGE, image))
        prefix = push(cluster, tmp_path / "tasks")
        sources = [
            {"s3": {"prefix": prefix}},
            {"s3": {"prefix": prefix, "secretName": "wrong"}},
            {"git": {"url": f"https://{host}/untrusted"}},
        ]
        spec = {"benchmarks": [{"name": f"b{index}", "source": source} for index, source in enumerate(sources)]}
        wrong = {SECRETS_FOLDER / "wrong": dict.fromkeys(cluster.bucket.credentials_env, "wrong")}
        reply = prepare({"spec": spec, "insecureRegistries": [cluster.registry, host]}, wrong)

    expected = [
        ("spec.benchmarks[1].source.s3.bucket: ", "secretName's keys may list and get there."),
        ("spec.benchmarks[2].source.git.url: ", "that the cluster can reach it."),
        ('spec.benchmarks[0] task "missing": image ', "Push the image, or correct its name or imageRewrites."),
        ('spec.benchmarks[0] task "private": image ', "give credentials in imagePullSecrets."),
        ('spec.benchmarks[0] task "unreachable": image ', "or map it to a mirror in imageRewrites."),
    ]
    pairs = zip(reply.problems, expected, strict=True)
    assert [(problem[: len(start)], problem[-len(end) :]) for problem, (start, end) in pairs] == expected
    assert "certificate" in reply.problems[1]
