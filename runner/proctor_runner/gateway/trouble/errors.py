"""What a provider's error means. Its code decides first, then its status, and words only within that status."""

import json
import re
import socket
from collections.abc import Mapping

import aiohttp

from proctor_api.evidence.metering import Failure
from proctor_api.reading.loose_json import Json, object_at, objects, parse_quickly
from proctor_runner.outbound import seconds_asked_for

_CODES_OF = {
    Failure.WRONG_KEY: "API_KEY_INVALID API_KEY_EXPIRED authentication authentication_error invalid_api_key",
    Failure.NO_CREDIT: "BILLING_DISABLED billing_error billing_hard_limit_reached billing_not_active budget_exceeded "
    "credit_balance_exhausted enforced_spend_limit_reached insufficient_quota organization_spend_limit_exceeded "
    "organization_usage_limit_exceeded payment_required project_spend_limit_exceeded token_limit_exceeded",
    Failure.FORBIDDEN: "CONSUMER_SUSPENDED access_terminated account_deactivated unsupported_country_region_territory",
    Failure.UNKNOWN_MODEL: "model_not_found",
    # OpenRouter's 402 while other requests have the balance reserved.
    Failure.RATE_LIMITED: "in_flight_budget_exhausted",
    Failure.CONTEXT_OVERFLOW: "context_length_exceeded exceed_context_size_error",
    Failure.CONTENT_REFUSED: "bio_policy content_filter content_policy_violation cyber_policy refusal",
    Failure.BAD_REQUEST: "image_not_found previous_response_not_found",
}
_CODES = {code: failure for failure, codes in _CODES_OF.items() for code in codes.split()}
_STATUSES = {
    400: Failure.BAD_REQUEST,
    401: Failure.WRONG_KEY,
    402: Failure.NO_CREDIT,
    404: Failure.WRONG_ADDRESS,
    405: Failure.WRONG_ADDRESS,
    407: Failure.WRONG_ADDRESS,
    413: Failure.CONTEXT_OVERFLOW,
    429: Failure.RATE_LIMITED,
    **dict.fromkeys((408, 409, 424, 425, 498, 499), Failure.UNAVAILABLE),
    **dict.fromkeys((412, 414, 415, 422, 431, 501), Failure.BAD_REQUEST),
}
# An error inside a reply of status 200 has only its name to go by. One that is not known is the provider's.
_STATUSES_OF_NAMES = {
    r"rate_limit|slow_down|RESOURCE_EXHAUSTED": 429,
    r"permission": 403,
    r"invalid|image|unsupported|bad_?request|too_long|too_large|unprocessable|max_tokens": 400,
}

_NO_CREDIT = (
    r"credit balance is too low|reached your specified (workspace )?API usage limits|prepayment credits are depleted"
    r"|(exceeded|reached) its (monthly )?spending (cap|limit)|used all available credits|doesn't have any credits"
    r"|key limit exceeded|insufficient (credits|balance)|budget has been exceeded"
)
_WRONG_KEY = r"incorrect API key|API key (not valid|expired|was reported as leaked)"
_ACCOUNT = (
    r"(organization|account|team) (has been|is) (disabled|suspended|deactivated|blocked)"
    r"|organization must be verified|not allowed for this project"
)
# Not "per day" with a time to come back, which is a window that moves.
_ACCOUNT_LIMIT = r"request too large.{0,300}per min|\blimit: 0\b|per.day(?!.*try again in)"
_OVERFLOW = (
    r"context.{0,3}(length|window|size|limit)|prompt is too long|maximum prompt length"
    r"|exceeds the maximum number of tokens"
)
_REFUSED = (
    r"content.?(filter|policy)|(was|been) flagged|violates usage guidelines|request blocked|safety (system|measures)"
)
_NO_SUCH_MODEL = r"invalid model|not a valid model|unknown model|model.{0,200}(not found|not exist)"
# The first match wins.
_WORDS = (
    ((400, 403, 429), _NO_CREDIT, Failure.NO_CREDIT),
    ((400, 403), _WRONG_KEY, Failure.WRONG_KEY),
    ((400, 403, 429), _ACCOUNT, Failure.FORBIDDEN),
    ((413, 429), _ACCOUNT_LIMIT, Failure.ACCOUNT_LIMIT),
    # A proxy's page: the model never saw the request.
    ((413,), r"<html", Failure.ACCOUNT_LIMIT),
    # llama.cpp answers an overflow with 500.
    ((400, 422, 500), _OVERFLOW, Failure.CONTEXT_OVERFLOW),
    ((400, 403), _REFUSED, Failure.CONTENT_REFUSED),
    ((404,), r"no endpoints found that support|item with id", Failure.BAD_REQUEST),
    ((404,), r"model|no endpoints found", Failure.UNKNOWN_MODEL),
    ((400,), _NO_SUCH_MODEL, Failure.UNKNOWN_MODEL),
)


def error_in(body: bytes) -> Json:
    """The error object of a failed request, however the server wraps it."""
    document = next(iter(objects(parse_quickly(body))), {})
    error = document.get("error") or document.get("detail") or document or body.decode(errors="replace")
    return error if isinstance(error, dict) else {"message": error}


def message_of(error: Json) -> str:
    """With the words of the provider behind it, if the error is OpenRouter's."""
    raw = object_at(error, "metadata").get("raw")
    return str(error.get("message") or error) + (f": {raw}" if raw else "")


def classify(status: int, error: Json, request: bytes) -> Failure:
    names = _names_in(error)
    if known := next((_CODES[name] for name in names if name in _CODES), None):
        return known
    if status < 300:
        status = _status_within_reply(names)
    return (
        _by_google_status(status, error)
        or _by_words(status, message_of(error)[:2000], request)
        or _STATUSES.get(status, Failure.UNAVAILABLE if status >= 500 else Failure.FORBIDDEN)
    )


def of_connection(error: Exception) -> tuple[Failure, str]:
    """For a request that got no reply."""
    if isinstance(error, aiohttp.ClientHttpProxyError):
        # Its own text holds the proxy's URL, password and all.
        failure = Failure.WRONG_ADDRESS if error.status in (403, 407) else Failure.UNAVAILABLE
        return failure, f"the proxy answered {error.status}"
    has_no_such_name = isinstance(error, aiohttp.ClientConnectorDNSError) and error.os_error.errno == socket.EAI_NONAME
    is_wrong = has_no_such_name or isinstance(error, aiohttp.ClientSSLError | aiohttp.InvalidURL)
    return Failure.WRONG_ADDRESS if is_wrong else Failure.UNAVAILABLE, f"{type(error).__name__}: {error}"


def retry_after(headers: Mapping[str, str], error: Json) -> float | None:
    """The seconds after which the provider wants to be asked again, if it says."""
    delay = next((item["retryDelay"] for item in objects(error.get("details")) if "retryDelay" in item), "")
    given = ((headers.get("retry-after-ms", ""), 0.001), (headers.get("retry-after", ""), 1), (str(delay)[:-1], 1))
    for text, unit in given:
        if re.fullmatch(r"\d{1,12}(\.\d+)?", text):
            return float(text) * unit
    return seconds_asked_for(headers.get("retry-after", ""))


def _names_in(error: Json) -> list[str]:
    """The most particular first."""
    inner = [object_at(error, "metadata"), *objects(error.get("details"))]
    names = [item.get(field) for item in inner for field in ("reason", "error_code", "error_type")]
    return [str(name) for name in (*names, error.get("code"), error.get("type")) if name]


def _status_within_reply(names: list[str]) -> int:
    numbers = (int(name) for name in names if re.fullmatch(r"[45]\d\d", name))
    text = " ".join(names)
    named = (status for pattern, status in _STATUSES_OF_NAMES.items() if re.search(pattern, text, re.IGNORECASE))
    return next(numbers, None) or next(named, 500)


def _by_google_status(status: int, error: Json) -> Failure | None:
    quotas = [item for detail in objects(error.get("details")) for item in objects(detail.get("violations"))]
    # Google suggests a delay of seconds even for these.
    if status == 429 and any("PerDay" in str(item.get("quotaId")) or item.get("quotaValue") == "0" for item in quotas):
        return Failure.ACCOUNT_LIMIT
    return Failure.FORBIDDEN if error.get("status") == "FAILED_PRECONDITION" else None


def _by_words(status: int, message: str, request: bytes) -> Failure | None:
    for statuses, pattern, failure in _WORDS:
        if status in statuses and (words := re.search(pattern, message, re.IGNORECASE | re.DOTALL)):
            # A complaint about a request quotes it, and words that the client supplied must not stall the run.
            is_about_account = status == 400 and failure in (Failure.NO_CREDIT, Failure.WRONG_KEY, Failure.FORBIDDEN)
            if not (is_about_account and words[0] in json.dumps(parse_quickly(request))):
                return failure
    return None
