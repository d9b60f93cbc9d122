"""Gemini's generateContent."""

from scripted.provider.script import Question, Tool, event, halves

NAME = "gemini"
ERRORS = {
    "wrong_key": (400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."),
    "unknown_model": (
        404,
        "NOT_FOUND",
        "models/{model} is not found for API version v1beta, or is not supported for generateContent.",
    ),
    "no_credit": (429, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted."),
    "bad_request": (400, "INVALID_ARGUMENT", "Request contains an invalid argument."),
    "overflow": (
        400,
        "INVALID_ARGUMENT",
        "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
    ),
    # The very words that OpenAI uses for an empty account.
    "rate_limit": (
        429,
        "RESOURCE_EXHAUSTED",
        "You exceeded your current quota, please check your plan and billing details.",
    ),
    "server_error": (500, "INTERNAL", "An internal error has occurred."),
    "overloaded": (503, "UNAVAILABLE", "The model is overloaded. Please try again later."),
}


def error(kind, **names):
    code, status, message = ERRORS[kind]
    body = {"code": code, "message": message.format(**names), "status": status}
    if kind == "wrong_key":
        body["details"] = [{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"}]
    return code, {"error": body}


def stream_error():
    return event(error("overloaded")[1])


def key_of(request):
    return request.headers.get("x-goog-api-key") or request.query.get("key", "")


def question(body):
    functions = [function for tool in body.get("tools", []) for function in tool.get("functionDeclarations", [])]
    config = body.get("generationConfig", {})
    return Question(
        tools=[
            Tool(item["name"], item.get("parametersJsonSchema") or item.get("parameters", {})) for item in functions
        ],
        tool_results=sum("functionResponse" in part for content in body["contents"] for part in content["parts"]),
        answer_schema=config.get("responseJsonSchema") or config.get("responseSchema"),
    )


def whole(reply):
    counts = reply.usage
    parts = [{"text": reply.text}]
    if reply.tool:
        parts += [{"functionCall": {"name": reply.tool.name, "args": reply.arguments}, "thoughtSignature": "c2NyaXB0"}]
    usage = {
        # Gemini knows no cache writes: they are plain input.
        "promptTokenCount": counts.prompt,
        "cachedContentTokenCount": counts.cache_read,
        "candidatesTokenCount": counts.output,
        "thoughtsTokenCount": counts.reasoning,
        "totalTokenCount": counts.prompt + counts.output + counts.reasoning,
        "serviceTier": reply.service_tier,
    }
    return {
        "candidates": [{"index": 0, "content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {name: value for name, value in usage.items() if value},  # Google leaves zeros out
        "modelVersion": reply.model,
        "responseId": reply.id,
    }


def stream(reply, body):
    response = whole(reply)
    (candidate,) = response["candidates"]
    first, second = halves(reply.text)
    so_far = {"promptTokenCount": reply.usage.prompt, "totalTokenCount": reply.usage.prompt}
    opening = {"index": 0, "content": {"role": "model", "parts": [{"text": first}]}}
    closing = candidate | {
        "content": {"role": "model", "parts": [{"text": second}, *candidate["content"]["parts"][1:]]}
    }
    return [
        event(response | {"candidates": [opening], "usageMetadata": so_far}),
        event(response | {"candidates": [closing]}),
    ]
