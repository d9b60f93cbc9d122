"""One small request that shows whether a model, its key and its address work."""

from pathlib import Path

import aiohttp

from proctor_api.evidence.metering import Failure, explain
from proctor_api.mount_paths import SECRETS_FOLDER
from proctor_api.reading.loose_json import Json
from proctor_api.resources.model import ModelProtocol, ModelSpec
from proctor_runner.gateway.server import Gateway
from proctor_runner.gateway.trouble.verdict import Verdict
from proctor_runner.gateway.upstream import Network

_PROMPT = "Reply with OK."
_TOKENS = 16  # the least that Responses allows


async def check_model(
    model: ModelSpec, network: Network, secrets_folder: Path = SECRETS_FOLDER, timeout_seconds: float = 120
) -> Verdict | None:
    """None if the model answered. Kind Configuration needs a person, and kind Provider may pass by itself."""
    path, body = _question(model)
    async with Gateway(None, network, secrets_folder) as gateway:
        route = gateway.add_route("check", model, None)
        route.open(web_access=True)
        headers = {"Authorization": f"Bearer {route.api_key}", "anthropic-version": "2023-06-01"}
        try:
            async with (
                aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=timeout_seconds)) as client,
                client.post(route.base_url + path, json=body, headers=headers) as answer,
            ):
                await answer.read()
        except TimeoutError:
            message = f"{model.name} gave no answer in {timeout_seconds:g} s. Check model.baseUrl and the server."
            return Verdict("Provider", Failure.UNAVAILABLE, message)
        except aiohttp.ClientError:
            pass  # the log says why
    (line,) = route.log
    # A reasoning model that runs out of so few tokens has shown all that was asked.
    if line.failure is None or "output limit was reached" in (line.message or ""):
        return None
    return Verdict("Provider" if line.failure.is_passing else "Configuration", line.failure, explain(line))


def _question(model: ModelSpec) -> tuple[str, Json]:
    if model.effective_protocol == ModelProtocol.GEMINI:
        body = {
            "contents": [{"role": "user", "parts": [{"text": _PROMPT}]}],
            "generationConfig": {"maxOutputTokens": _TOKENS},
        }
        return f"/v1beta/models/{model.model_id}:generateContent", body
    chat = {"model": model.model_id, "messages": [{"role": "user", "content": _PROMPT}]}
    if model.effective_protocol == ModelProtocol.ANTHROPIC:
        return "/v1/messages", chat | {"max_tokens": _TOKENS}
    if model.provider == "openai" and model.base_url is None:
        # Some of OpenAI's models have no Chat Completions.
        return "/v1/responses", {"model": model.model_id, "input": _PROMPT, "max_output_tokens": _TOKENS}
    return "/v1/chat/completions", chat | {
        "max_completion_tokens" if model.provider in ("openai", "azure") else "max_tokens": _TOKENS
    }
