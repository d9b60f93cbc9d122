import socket

import pytest

from proctor_api.errors import ProctorError
from proctor_api.results.series import Delivery
from proctor_scorer.gates import webhook
from tests.support.builders import RUN
from tests.support.webhooks import receiver


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr(webhook, "PAUSES_SECONDS", (0, 0, 0))
    monkeypatch.setenv("no_proxy", "*")


async def deliver(folder, url, token="Bearer hidden"):
    (folder / "chat").mkdir()
    (folder / "chat/url").write_text(f"{url}/hidden\n")
    (folder / "chat/token").write_text(token)
    hook = {
        "urlSecretRef": {"name": "chat", "key": "url"},
        "headers": [{"name": "Authorization", "secretRef": {"name": "chat", "key": "token"}}],
    }
    gate = {"verdict": "Regressed", "message": "<!channel> fell."}
    delivery = Delivery(id="id", webhook=hook, run=RUN, series=None, evidence="s3://x", index_summary=None, gate=gate)
    await webhook.deliver(delivery, folder)


async def test_the_same_delivery_is_posted_until_it_is_taken(tmp_path):
    with receiver(socket.socket(), "127.0.0.1", [503, 429]) as server:
        await deliver(tmp_path, server.url)
    call = server.calls[0]
    assert server.calls == [call] * 3
    assert (call.path, call.headers["Authorization"], call.headers["Proctor-Delivery"]) == (
        "/hidden",
        "Bearer hidden",
        "id",
    )
    assert call.body["text"] == "EvalRun evals/nightly: Regressed. &lt;!channel&gt; fell."
    assert (call.body["deliveryId"], call.body["verdict"], call.body["evidence"]) == ("id", "Regressed", "s3://x")


@pytest.mark.parametrize(
    ("answers", "token", "complaint"),
    [
        ([307], "hidden", "redirects are not followed"),
        ([404], "hidden", "answered 404. Check the webhook's URL"),
        ([500] * 3, "hidden", "answered 500"),
        ([], "hidden\nline", "Remove line breaks"),
    ],
)
async def test_a_failure_is_named_without_its_secrets(tmp_path, answers, token, complaint):
    with receiver(socket.socket(), "127.0.0.1", answers) as server, pytest.raises(ProctorError) as error:
        await deliver(tmp_path, server.url, token)
    assert (complaint in str(error.value), "hidden" in str(error.value)) == (True, False)
    assert len(server.calls) == len(answers)


async def test_a_secret_that_holds_no_url_is_named(tmp_path):
    with pytest.raises(ProctorError, match="key url of Secret chat holds no http or https URL"):
        await deliver(tmp_path, "chat")


def test_the_rule_names_link_local_and_metadata_addresses_only():
    refused = ["169.254.0.1", "::ffff:169.254.0.1", "fe80::1%eth0", "fd00:ec2::1"]
    assert [address for address in (*refused, "10.0.0.1", "2001:db8::1") if webhook.is_forbidden(address)] == refused


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
async def test_an_address_that_the_rule_names_is_not_called(tmp_path, monkeypatch, host):
    monkeypatch.setattr(webhook, "METADATA_NETWORKS", ["127.0.0.0/8"])
    with receiver(socket.socket(), "127.0.0.1") as server, pytest.raises(ProctorError, match="link-local or metadata"):
        await deliver(tmp_path, server.url.replace("127.0.0.1", host))
    assert server.calls == []
