"""Kubeconfigs, credential plugins and releases, against a listener that stands where the API server would."""

import base64
import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml
from typer.testing import CliRunner

from proctor_api.clients.kube import KubeError
from proctor_api.errors import ProctorError
from proctor_cli.cluster import kubeconfig, releases, target
from proctor_cli.cluster.connection import connect
from proctor_cli.main import app
from proctor_cli.runs import evalruns

RUNS = "/apis/evals.proctor.dev/v1alpha1/namespaces/{}/evalruns"
SETTINGS = {"namespace": "operators", "watchNamespaces": ["evals"], "storeSecret": "keys", "store": {"bucket": "b"}}


def listing(*items):
    return {"metadata": {}, "items": list(items)}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        self.server.seen.append((path, self.headers["Authorization"]))
        answer = self.server.answers.get(path, 403)
        answer = answer.pop(0) if isinstance(answer, list) else answer
        status, body = (answer, {"message": "Refused"}) if isinstance(answer, int) else (200, answer)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.answers = [], {}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

        def write(name, user=None, **context):
            config = {
                "current-context": name,
                "contexts": [{"name": name, "context": {"cluster": name, "user": name} | context}],
                "clusters": [{"name": name, "cluster": {"server": f"http://127.0.0.1:{server.server_port}"}}],
                "users": [{"name": name, "user": user or {"token": f"placeholder-{name}"}}],
            }
            (tmp_path / name).write_text(yaml.safe_dump(config))
            return str(tmp_path / name)

        server.write = write
        monkeypatch.setattr("os.environ", {"KUBECONFIG": write("first", namespace="evals"), "HOME": str(tmp_path)})
        monkeypatch.setattr(kubeconfig, "running_local_cluster", lambda: None)
        target.forget()
        yield server
        server.shutdown()


def test_the_first_kubeconfig_chooses_the_context_as_in_kubectl(server, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", f"{server.write('first', namespace='evals')}:{server.write('second')}")
    server.answers[RUNS.format("evals")] = listing()
    connect().all("EvalRun")
    assert server.seen == [(RUNS.format("evals"), "Bearer placeholder-first")]


@pytest.mark.parametrize(
    "line", ["-n other --context second suspend x", "suspend x --namespace=other --context second"]
)
def test_the_options_go_before_or_after_the_command_and_are_forgotten(server, monkeypatch, line):
    monkeypatch.setenv("KUBECONFIG", f"{server.write('first', namespace='evals')}:{server.write('second')}")
    for arguments in (line, "suspend x"):
        assert "Ask for that permission" in str(CliRunner().invoke(app, arguments.split()).exception)
    assert server.seen == [
        (f"{RUNS.format('other')}/x", "Bearer placeholder-second"),
        (f"{RUNS.format('evals')}/x", "Bearer placeholder-first"),
    ]


def plugin(script):
    return {
        "exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": sys.executable, "args": ["-c", script]}
    }


def test_a_credential_plugin_is_asked_again_when_its_token_expires(server, tmp_path):
    script = f"""import json, pathlib
calls = pathlib.Path({str(tmp_path / "calls")!r}); calls.open("a").write("x")
status = {{"token": calls.read_text(), "expirationTimestamp": "2020-01-01T00:00:00Z"}}
print(json.dumps({{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": status}}))"""
    server.write("first", plugin(script))
    server.answers[RUNS.format("default")] = listing()
    connection = connect()
    connection.all("EvalRun")
    connection.all("EvalRun")
    first, second = (token for _, token in server.seen)
    assert first.startswith("Bearer x")
    assert len(second) > len(first)


def test_a_failed_plugin_is_quoted_and_nothing_is_asked_as_nobody(server):
    server.write("first", plugin("raise SystemExit('the session has expired')"))
    with pytest.raises(ProctorError, match=r"plugin failed: .*the session has expired"):
        connect()
    assert not server.seen


@pytest.mark.parametrize(
    ("text", "message"),
    [("users: [{token: placeholder-hidden", "not valid YAML"), ("", "no current context"), ("- a", "cannot be used")],
)
def test_a_broken_kubeconfig_is_named_and_not_quoted(server, tmp_path, text, message):
    (tmp_path / "first").write_text(text)
    with pytest.raises(ProctorError, match=message) as error:
        connect()
    assert "placeholder-hidden" not in str(error.value)


def test_a_tenant_gets_the_store_from_its_own_namespace(server):
    keys = {
        name: base64.b64encode(b"placeholder\n").decode() for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
    }
    server.answers["/api/v1/namespaces/evals/configmaps"] = listing({"data": {"settings.json": json.dumps(SETTINGS)}})
    server.answers["/api/v1/namespaces/evals/secrets/keys"] = {"data": keys}
    store = connect().store
    assert (store.settings.bucket, store.secrets) == ("b", ["placeholder"])


def test_without_any_permission_the_store_can_be_set_by_hand(server):
    with pytest.raises(ProctorError, match="set PROCTOR_STORE_BUCKET"):
        _ = connect().store


def test_a_store_inside_the_cluster_that_one_may_not_reach_gets_its_remedy(server, monkeypatch):
    settings = SETTINGS | {"storeSecret": "", "store": {"bucket": "b", "endpoint": "http://s3.storage.svc:8333"}}
    connection = connect()
    connection.release = releases.Release(settings)

    monkeypatch.setattr(releases, "_resolves", lambda name: False)
    with pytest.raises(ProctorError, match=r"Ask for that permission.*set PROCTOR_STORE_ENDPOINT"):
        _ = connection.store
    assert server.seen[-1][0] == "/api/v1/namespaces/storage/services/s3"
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "placeholder")
    monkeypatch.setenv("PROCTOR_STORE_ENDPOINT", "http://127.0.0.1:9000")
    assert (connection.store.settings.bucket, connection.store.settings.endpoint) == ("b", "http://127.0.0.1:9000")


def test_following_outlasts_an_outage_but_not_a_new_run_of_the_same_name(server, monkeypatch):
    monkeypatch.setattr(evalruns, "POLL_SECONDS", 0)
    first, later, other = ({"metadata": {"name": "x", "uid": uid, "generation": n}} for n, uid in enumerate("aab"))
    server.answers[f"{RUNS.format('evals')}/x"] = [503, 429, later, other]
    states = evalruns.follow(connect(), evalruns.EvalRun(first))
    assert [next(states).data for _ in range(4)] == [first, first, first, later]
    with pytest.raises(ProctorError, match="was deleted"):
        next(states)


@pytest.mark.parametrize("name", ["../secrets/keys", "a?watch=1", "Nightly", "a b"])
def test_a_name_never_becomes_another_path(server, name):
    with pytest.raises(ProctorError, match="cannot name") as error:
        connect().get("EvalRun", name)
    assert not isinstance(error.value, KubeError)
    assert not server.seen


def test_run_names_complete_in_the_namespace_that_the_line_gives(server):
    server.answers[RUNS.format("other")] = listing(*({"metadata": {"name": name}} for name in ("nightly", "pilot")))
    env = {"_PROCTOR_COMPLETE": "complete_bash", "COMP_WORDS": "proctor -n other watch ni", "COMP_CWORD": "4"}
    assert CliRunner().invoke(app, env=env, prog_name="proctor").stdout.split() == ["nightly"]
