"""What stops a run from spending: a wrong key, a budget, a cap. Requests are counted at the provider."""

import pytest

from scripted.listening import listener_in
from scripted.provider import KEY, Counts, Fault, Script, ScriptedProvider
from tests.e2e.support.lab import Run, command_agent, manifest, until
from tests.e2e.support.tasks import build_image, write_task

# Asks the model as often as the instruction says, with nothing but bash, and gives up at the first error.
AGENT = r"""
body='{"model": "big", "messages": []}' address=${OPENAI_BASE_URL#http://}; address=${address%/v1}
for _ in $(seq "$(cat)"); do
  exec 3<>"/dev/tcp/${address/://}"
  printf 'POST /v1/chat/completions HTTP/1.0\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s' \
    "$OPENAI_API_KEY" ${#body} "$body" >&3
  cat <&3 | tee /dev/stderr | grep -c '^HTTP.* 200' || exit 1
  touch /app/done
done
"""
A_DOLLAR = Counts(input=1000, output=0)
PRICE = {"input": 1000, "output": 0}


@pytest.fixture
def provider(cluster):
    with listener_in(cluster) as listener:
        # Task c is second to run. Its first try does the work, and is then ended by an outage.
        script = Script(final_usage=A_DOLLAR, faults=[Fault("overloaded", after=2)])
        with ScriptedProvider(script, sock=listener) as provider:
            yield provider


def variant(provider, cap=None, **model):
    usual = {"name": "acme/big", "baseUrl": f"{provider.url}/v1", "apiKeySecretRef": {"name": "spend", "key": "key"}}
    return command_agent(AGENT, model=usual | model, **({"maxCostUsd": cap} if cap else {}))


def secret(key):
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "spend"}, "stringData": {"key": key}}


def test_a_run_stalls_on_a_missing_price_a_wrong_key_and_its_budget_and_goes_on_each_time(
    cluster, lab, provider, tmp_path
):
    image = build_image(cluster, tmp_path / "image", "plain")
    for name, requests in {"a": "1", "b": "1", "c": "9"}.items():
        write_task(tmp_path / "tasks" / name, image, instruction=requests)
    lab.apply(secret("placeholder-but-wrong"))
    run = lab.start(
        "spend", tmp_path / "tasks", {"asker": variant(provider)}, budget={"usd": 1}, maxProviderWaitSeconds=0
    )

    assert "AgentVariant asker (spec.model.price)" in run.wait_for_reason("PriceMissing")
    lab.apply(manifest("AgentVariant", "asker", variant(provider, cap=3, price=PRICE)))

    assert "apiKeySecretRef" in run.wait_for_reason("WrongKey")
    lab.apply(secret(KEY))
    assert len(provider.ledger) == 1

    assert "Raise spec.budget.usd" in run.wait_for_reason("BudgetExhausted")
    until(lambda: run.status["progress"] == "1/3" and not run.pods(), "the one affordable attempt to end")
    assert (len(provider.replies), run.status["spendUsd"]) == (1, 1)

    run.edit(budget={"usd": 100}, parallelism=1)
    run.finish()

    records = run.records()
    assert [(r["task"], r["outcome"], r["cause"], r["reward"], r["usage"]["costUsd"]) for r in records] == [
        ("a", "ConfigurationError", "WrongKey", None, 0),
        ("a", "Graded", None, 1, 1),
        ("b", "Graded", None, 1, 1),
        ("c", "InfrastructureError", "Unavailable", None, 1),
        ("c", "Graded", None, 1, 3),
    ]
    assert "cap is $3" in " ".join(records[-1]["warnings"])
    assert run.status["spendUsd"] == len(provider.replies) == 6
    assert run.status["results"][0]["efficiency"]["costUsd"] == {"mean": pytest.approx(5 / 3), "attempts": 3}
    assert not [key for key in run.stored() if "placeholder-but-wrong" in run.text(key) or KEY in run.text(key)]

    # As when a GitOps controller creates a deleted run again.
    requests = len(provider.ledger)
    lab.kubectl("delete", "evalrun", "spend")
    lab.apply(manifest("EvalRun", "spend", {"suite": "spend", "variants": ["asker"], "reuse": {}}))
    status = Run(lab, "spend").finish().status
    assert (len(provider.ledger), status["attempts"]["reused"], status.get("spendUsd")) == (requests, 3, None)
    assert status["results"][0]["efficiency"]["costUsd"] == {"mean": pytest.approx(5 / 3), "attempts": 3}
