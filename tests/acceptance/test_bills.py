"""Real attempts against providers whose bills are more than their tokens at list prices."""

import base64
import json

import pytest
import zstandard
from aiohttp import web

from scripted.provider import Script, ScriptedProvider
from tests.e2e.support.agent_lab import KEY_REF, agent_lab
from tests.e2e.support.lab import command_agent
from tests.e2e.support.tasks import BASE_DOCKERFILE, build_image, write_task
from tests.support.bills import BILLS

IMAGE = BASE_DOCKERFILE + "RUN apt-get update && apt-get install --yes --no-install-recommends curl\n"
# By variant: the replies that its provider gives, one for each request.
REPLIES = {"openrouter": ["provisioned", "overlap"], "groq": ["groq"]}


class Biller(ScriptedProvider):
    async def _infer(self, protocol, request):
        bill = BILLS[(await request.json())["messages"][0]["content"]]
        return web.Response(text=bill.body, content_type=bill.content_type)


def request_in_zstd(name):
    bill = BILLS[name]
    body = {"model": bill.model.partition("/")[2], "messages": [{"role": "user", "content": name}]}
    data = zstandard.compress(json.dumps(body | {"stream": isinstance(bill.reply, list)}).encode())
    return (
        f'echo {base64.b64encode(data).decode()} | base64 -d | curl -fsS "$OPENAI_BASE_URL/chat/completions"'
        ' -H "Authorization: Bearer $OPENAI_API_KEY" -H "Content-Encoding: zstd" --data-binary @-'
    )


@pytest.fixture(scope="module")
def run(cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bills")
    write_task(folder / "tasks/ask", build_image(cluster, folder / "image", "with-curl", IMAGE))
    with agent_lab(cluster, "bills") as lab:
        address = {"baseUrl": lab.serve(Script(), Biller).url + "/v1", "apiKeySecretRef": KEY_REF}
        variants = {
            variant: command_agent(
                " && ".join([*map(request_in_zstd, names), "touch /app/done"]),
                model={"name": BILLS[names[0]].model} | address,
            )
            for variant, names in REPLIES.items()
        }
        yield lab.start("bills", folder / "tasks", variants).finish()


@pytest.mark.parametrize(
    ("variant", "usd", "part", "tokens", "models"),
    [
        ("openrouter", 0.75, "statedUsd", (1010, 200), {}),
        ("groq", 0.000669, "listedUsd", (1000, 100), {"llama-3.3-70b-versatile": 1}),
    ],
)
def test_requests_in_zstd_are_forwarded_and_cost_what_is_billed(run, variant, usd, part, tokens, models):
    record = run.record(variant, "ask")
    assert (record["reward"], record["usage"]["inputTokens"], record["usage"]["outputTokens"]) == (1, *tokens), record
    (row,) = [row for row in run.status["results"] if row["name"] == variant]
    assert (row["efficiency"]["costUsd"]["mean"], row["costParts"][part], row["servedModels"]) == (usd, usd, models)
    assert "How the cost is known" in run.text("report/index.html")
