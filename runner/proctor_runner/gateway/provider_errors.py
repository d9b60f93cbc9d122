"""What a provider's error means."""

import json
import re

from proctor_api.evidence.metering import Failure
from proctor_api.reading.loose_json import Json, count, objects, parse_quickly

_CODES = {
    "API_KEY_INVALID": Failure.WRONG_KEY,
    "authentication_error": Failure.WRONG_KEY,
    "invalid_api_key": Failure.WRONG_KEY,
    "billing_error": Failure.NO_CREDIT,
    "billing_hard_limit_reached": Failure.NO_CREDIT,
    "billing_not_active": Failure.NO_CREDIT,
    "budget_exceeded": Failure.NO_CREDIT,
    "insufficient_quota": Failure.NO_CREDIT,
    "model_not_found": Failure.UNKNOWN_MODEL,
    "context_length_exceeded": Failure.CONTEXT_OVERFLOW,
    "exceed_context_size_error": Failure.CONTEXT_OVERFLOW,
}
_STATUSES = {
    401: Failure.WRONG_KEY,
    402: Failure.NO_CREDIT,
    403: Failure.FORBIDDEN,
    405: Failure.WRONG_ADDRESS,
    407: Failure.WRONG_ADDRESS,
    408: Failure.UNAVAILABLE,
    413: Failure.CONTEXT_OVERFLOW,
    429: Failure.RATE_LIMITED,
    501: Failure.BAD_REQUEST,
}
# An error inside a reply of status 200 has only its name to go by.
_STATUS_OF_NAME = {
    "api_error": 500,
    "overloaded_error": 529,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "server_error": 500,
    "server_is_overloaded": 503,
    "slow_down": 429,
    "timeout_error": 504,
}
# Anthropic and Google have no code for an empty account.
_NO_CREDIT = re.compile(
    r"Your credit balance is too low|You have reached your specified (workspace )?API usage limits"
    r"|Your prepayment credits are depleted|Your (project|billing account) has exceeded its (monthly )?spending cap"
)
_OVERFLOW = re.compile(
    r"context.{0,3}(length|window|size|limit)|prompt is too long|exceeds the maximum number of tokens"
    r"|request too large|fewer max_tokens",
    re.IGNORECASE,
)
_REFUSED = re.compile(r"_policy|invalid_prompt|content.?filter|flagged", re.IGNORECASE)
_NO_SUCH_MODEL = re.compile(
    r"invalid model|not a valid model|unknown model|model.{0,200}(not found|not exist)", re.IGNORECASE
)


def error_in(body: bytes) -> Json:
    """The error object of a failed request, however the server wraps it."""
    document = next(iter(objects(parse_quickly(body))), {})
    error = document.get("error") or document.get("detail") or document or body.decode(errors="replace")
    return error if isinstance(error, dict) else {"message": error}


def message_of(error: Json) -> str:
    return str(error.get("message") or error)


def classify(status: int, error: Json, request: bytes) -> Failure:
    names = [
        str(error.get("code")),
        str(error.get("type")),
        *(str(item.get("reason")) for item in objects(error.get("details"))),
    ]
    message = message_of(error)[:2000]
    if status < 300:
        status = _status_within_reply(error, names)
    if known := next((_CODES[name] for name in names if name in _CODES), None):
        return known
    # Errors quote requests, so words that the client supplied prove nothing.
    if (words := _NO_CREDIT.match(message)) and words[0] not in json.dumps(parse_quickly(request)):
        return Failure.NO_CREDIT
    # Whatever the status: some servers answer 429 or 500 to a request that could never succeed.
    if _OVERFLOW.search(message):
        return Failure.CONTEXT_OVERFLOW
    if status in (400, 403) and _REFUSED.search(" ".join([*names, message])):
        return Failure.CONTENT_REFUSED
    if (status == 404 and "model" in message.lower()) or (status == 400 and _NO_SUCH_MODEL.search(message)):
        return Failure.UNKNOWN_MODEL
    if status == 404 or status < 400:
        return Failure.WRONG_ADDRESS
    return _STATUSES.get(status, Failure.UNAVAILABLE if status >= 500 else Failure.BAD_REQUEST)


def _status_within_reply(error: Json, names: list[str]) -> int:
    code = int(names[0]) if re.fullmatch(r"[45]\d\d", names[0]) else count(*map(_STATUS_OF_NAME.get, names))
    is_named = error.get("code") or error.get("type") not in (None, "error")
    return code or (400 if is_named else 500)
