"""A gateway in front of the scripted provider, and the smallest request in each protocol."""

from pathlib import Path

from proctor_api.resources.model import ModelSpec
from scripted.provider.server import KEY

MODELS = {
    "messages": "anthropic/claude-sonnet-4-5",
    "chat": "openai/gpt-6-sol",
    "responses": "openai/gpt-6-sol",
    "gemini": "gemini/gemini-3-pro-preview",
}
PROTOCOLS = list(MODELS)


def model_at(url, protocol, **fields):
    base_url = f"{url}/v1" if protocol in ("chat", "responses") else url
    key = {"name": "provider", "key": "api-key"}
    return ModelSpec(**{"name": MODELS[protocol], "base_url": base_url, "api_key_secret_ref": key} | fields)


def write_secret(folder: Path, value=KEY, key="api-key"):
    (folder / "provider").mkdir(parents=True, exist_ok=True)
    (folder / "provider" / key).write_text(value + "\n")


def request_for(protocol, stream=False, model=None, text="Hello"):
    """The path and the body."""
    model = model or MODELS[protocol].partition("/")[2]
    if protocol == "gemini":
        verb = "streamGenerateContent?alt=sse" if stream else "generateContent"
        return f"/v1beta/models/{model}:{verb}", {"contents": [{"role": "user", "parts": [{"text": text}]}]}
    if protocol == "responses":
        return "/v1/responses", {"model": model, "stream": stream, "input": text}
    body = {"model": model, "stream": stream, "max_tokens": 100, "messages": [{"role": "user", "content": text}]}
    return "/v1/messages" if protocol == "messages" else "/v1/chat/completions", body
