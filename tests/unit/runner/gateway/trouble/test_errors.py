"""Each error that the five providers document, and those that their users report. Messages are abridged."""

import json
import time
from email.utils import formatdate

import pytest

from proctor_runner.gateway.trouble.errors import classify, error_in, retry_after


def anthropic(type_, message="Failed.", **more):
    return {"type": "error", "error": {"type": type_, "message": message, **more}}


def openai(code, message="Failed.", type_="invalid_request_error"):
    return {"error": {"message": message, "type": type_, "param": None, "code": code}}


def google(status, message="Failed.", *details):
    return {"error": {"message": message, "status": status, "details": details}}


def quota(quota_id, value="50"):
    return {"violations": [{"quotaId": quota_id, "quotaValue": value}]}


def openrouter(code, message="Failed.", **metadata):
    return {"error": {"code": code, "message": message, "metadata": metadata}}


def xai(message):
    return {"code": "Client specified an invalid argument", "error": message}


INVALID, EXHAUSTED = "invalid_request_error", "RESOURCE_EXHAUSTED"
OVER_QUOTA = "You exceeded your current quota, please check your plan and billing details."
TOO_LARGE = "Request too large for gpt-5 in organization org-1 on tokens per min (TPM): Limit 30000, Requested 45000."
ANTHROPIC = [
    (400, anthropic(INVALID, "messages: at least one message is required"), "BadRequest"),
    (400, anthropic(INVALID, "prompt is too long: 215000 tokens > 200000 maximum"), "ContextOverflow"),
    (400, anthropic(INVALID, "input length and `max_tokens` exceed context limit: 9 + 9 > 9"), "ContextOverflow"),
    (400, anthropic(INVALID, "Output blocked by content filtering policy"), "ContentRefused"),
    (400, anthropic(INVALID, "Your credit balance is too low to access the Anthropic API."), "NoCredit"),
    (400, anthropic(INVALID, "You have reached your specified API usage limits."), "NoCredit"),
    (400, anthropic(INVALID, "You have reached your specified workspace API usage limits."), "NoCredit"),
    (400, anthropic(INVALID, "This organization has been disabled."), "Forbidden"),
    (401, anthropic("authentication_error"), "WrongKey"),
    (402, anthropic("billing_error"), "NoCredit"),
    (403, anthropic("permission_error"), "Forbidden"),
    (404, anthropic("not_found_error", "model: claude-9"), "UnknownModel"),
    (404, anthropic("not_found_error", "The requested resource could not be found."), "WrongAddress"),
    (409, anthropic("conflict_error"), "Unavailable"),
    (413, anthropic("request_too_large"), "ContextOverflow"),
    (429, anthropic("rate_limit_error", "Over 30,000 input tokens per minute. Reduce the prompt."), "RateLimited"),
    (429, anthropic("rate_limit_error", details={"error_code": "enforced_spend_limit_reached"}), "NoCredit"),
    (500, anthropic("api_error"), "Unavailable"),
    (504, anthropic("timeout_error"), "Unavailable"),
    (529, anthropic("overloaded_error"), "Unavailable"),
    (200, anthropic("overloaded_error"), "Unavailable"),
    (200, anthropic("rate_limit_error"), "RateLimited"),
    (200, anthropic(INVALID, "Output blocked by content filtering policy"), "ContentRefused"),
]
OPENAI = [
    (400, openai("unsupported_parameter"), "BadRequest"),
    (400, openai("context_length_exceeded"), "ContextOverflow"),
    (400, openai("string_above_max_length"), "BadRequest"),
    (400, openai("invalid_prompt", "Invalid prompt: your prompt was flagged."), "ContentRefused"),
    (400, openai("cyber_policy"), "ContentRefused"),
    (400, openai(None, "The requested service tier is not allowed for this project."), "Forbidden"),
    (400, openai("unsupported_value", "Your organization must be verified to stream this model."), "Forbidden"),
    (400, openai("billing_hard_limit_reached"), "NoCredit"),
    (401, openai(None, "Invalid Authentication"), "WrongKey"),
    (401, openai("invalid_api_key"), "WrongKey"),
    (401, openai(None, "You must be a member of an organization to use the API"), "WrongKey"),
    (401, openai("ip_not_authorized"), "WrongKey"),
    (401, openai("account_deactivated"), "Forbidden"),
    (403, openai("unsupported_country_region_territory"), "Forbidden"),
    (403, openai("model_not_found", "The project does not have access to that model."), "UnknownModel"),
    (404, openai("model_not_found"), "UnknownModel"),
    (404, openai(None, "Item with id 'rs_1' not found."), "BadRequest"),
    (400, openai("previous_response_not_found"), "BadRequest"),
    (409, openai(None), "Unavailable"),
    (422, openai(None), "BadRequest"),
    (429, openai("rate_limit_exceeded", "Rate limit reached on tokens per min (TPM).", "tokens"), "RateLimited"),
    (429, openai("rate_limit_exceeded", "Limit on requests per day (RPD). Please try again in 8s."), "RateLimited"),
    (429, openai("slow_down", type_="rate_limit_error"), "RateLimited"),
    (429, openai("rate_limit_exceeded", TOO_LARGE, "tokens"), "AccountLimit"),
    (429, openai("insufficient_quota", OVER_QUOTA), "NoCredit"),
    (429, openai("credit_balance_exhausted"), "NoCredit"),
    (429, openai("organization_spend_limit_exceeded"), "NoCredit"),
    (429, openai("project_spend_limit_exceeded"), "NoCredit"),
    (429, openai("organization_usage_limit_exceeded"), "NoCredit"),
    (429, openai("billing_not_active"), "NoCredit"),
    (429, openai("access_terminated", "Terminated due to violation of our content policy."), "Forbidden"),
    (500, openai(None, type_="server_error"), "Unavailable"),
    (503, openai("server_is_overloaded", type_="service_unavailable_error"), "Unavailable"),
    (200, {"error": {"code": "server_error"}}, "Unavailable"),
    (200, {"error": {"code": "rate_limit_exceeded"}}, "RateLimited"),
    (200, {"error": {"code": "rate_limit_exceeded", "message": TOO_LARGE}}, "AccountLimit"),
    (200, {"error": {"code": "insufficient_quota"}}, "NoCredit"),
    (200, {"error": {"code": "invalid_image"}}, "BadRequest"),
]
GOOGLE = [
    (400, google("INVALID_ARGUMENT"), "BadRequest"),
    (400, google("INVALID_ARGUMENT", "The count exceeds the maximum number of tokens allowed."), "ContextOverflow"),
    (400, google("INVALID_ARGUMENT", "Failed.", {"reason": "API_KEY_INVALID"}), "WrongKey"),
    (400, [google("INVALID_ARGUMENT", "API key expired. Please renew the API key.")], "WrongKey"),
    (400, google("FAILED_PRECONDITION", "User location is not supported for the API use."), "Forbidden"),
    (401, google("UNAUTHENTICATED"), "WrongKey"),
    (402, google(EXHAUSTED), "NoCredit"),
    (403, google("PERMISSION_DENIED"), "Forbidden"),
    (403, google("PERMISSION_DENIED", "Your API key was reported as leaked."), "WrongKey"),
    (403, google("PERMISSION_DENIED", "Failed.", {"reason": "CONSUMER_SUSPENDED"}), "Forbidden"),
    (403, google("PERMISSION_DENIED", "Failed.", {"reason": "BILLING_DISABLED"}), "NoCredit"),
    (404, google("NOT_FOUND", "models/gemini-9 is not found for API version v1beta."), "UnknownModel"),
    (429, google(EXHAUSTED, OVER_QUOTA, quota("GenerateRequestsPerMinutePerProjectPerModel")), "RateLimited"),
    (429, google(EXHAUSTED, OVER_QUOTA, quota("GenerateRequestsPerDayPerProjectPerModel")), "AccountLimit"),
    (429, google(EXHAUSTED, f"{OVER_QUOTA} Quota exceeded for metric: requests, limit: 0"), "AccountLimit"),
    (429, google(EXHAUSTED, "Your prepayment credits are depleted."), "NoCredit"),
    (429, google(EXHAUSTED, "Your project has exceeded its monthly spending cap."), "NoCredit"),
    (499, google("CANCELLED"), "Unavailable"),
    (500, google("INTERNAL"), "Unavailable"),
    (503, google("UNAVAILABLE"), "Unavailable"),
    (504, google("DEADLINE_EXCEEDED", "context deadline exceeded"), "Unavailable"),
    (200, {"error": {"code": 429, "status": EXHAUSTED}}, "RateLimited"),
]
OPENROUTER = [
    (400, openrouter(400, error_type="invalid_request"), "BadRequest"),
    (400, openrouter(400, error_type="invalid_prompt"), "BadRequest"),
    (400, openrouter(400, error_type="string_too_long"), "BadRequest"),
    (400, openrouter(400, error_type="max_tokens_exceeded"), "BadRequest"),
    (400, openrouter(400, error_type="context_length_exceeded"), "ContextOverflow"),
    (400, openrouter(400, error_type="token_limit_exceeded"), "NoCredit"),
    (400, openrouter(400, error_type="content_policy_violation"), "ContentRefused"),
    (400, openrouter(400, "acme/big is not a valid model ID"), "UnknownModel"),
    (400, openrouter(400, "Provider returned error", raw="prompt is too long"), "ContextOverflow"),
    (400, openrouter(400, "Provider returned error", raw="Your credit balance is too low"), "NoCredit"),
    (401, openrouter(401, "User not found."), "WrongKey"),
    (402, openrouter(402, "Insufficient credits."), "NoCredit"),
    (402, openrouter(402, "This request requires more credits, or fewer max_tokens."), "NoCredit"),
    (402, openrouter(402, "Prompt tokens limit exceeded: 230799 > 91442. Lower the context size."), "NoCredit"),
    (402, openrouter(402, reason="in_flight_budget_exhausted", error_type="payment_required"), "RateLimited"),
    (403, openrouter(403, "Key limit exceeded (monthly limit)."), "NoCredit"),
    (403, openrouter(403, "That model requires moderation. Your input was flagged."), "ContentRefused"),
    (403, openrouter(403, "Request blocked: prompt injection patterns detected"), "ContentRefused"),
    (403, openrouter(403, error_type="permission_denied"), "Forbidden"),
    (404, openrouter(404, "No endpoints found matching your data policy."), "UnknownModel"),
    (404, openrouter(404, "No endpoints found that support image input"), "BadRequest"),
    (408, openrouter(408), "Unavailable"),
    (413, openrouter(413, error_type="payload_too_large"), "ContextOverflow"),
    (422, openrouter(422, error_type="unprocessable"), "BadRequest"),
    (429, openrouter(429, error_type="rate_limit_exceeded"), "RateLimited"),
    (429, openrouter(429, "Rate limit exceeded: free-models-per-day."), "AccountLimit"),
    (500, openrouter(500), "Unavailable"),
    (502, openrouter(502, error_type="provider_unavailable"), "Unavailable"),
    (503, openrouter(503, "No provider meets your routing requirements, such as context length."), "Unavailable"),
    (504, openrouter(504, error_type="timeout"), "Unavailable"),
    (200, openrouter(502), "Unavailable"),
    (200, openrouter(402), "NoCredit"),
]
XAI = [
    (400, xai("Argument not supported on this model: stop"), "BadRequest"),
    (400, xai("Incorrect API key provided: xa***yz."), "WrongKey"),
    (400, xai("This model's maximum prompt length is 131072 but the request contains 150000."), "ContextOverflow"),
    (400, xai("Model not found: grok-9"), "UnknownModel"),
    (401, xai("No credentials presented."), "WrongKey"),
    (403, xai("The API key is blocked."), "Forbidden"),
    (403, xai("Your newly created team doesn't have any credits yet."), "NoCredit"),
    (403, xai("Content violates usage guidelines."), "ContentRefused"),
    (404, xai("The model grok-9 does not exist or your team does not have access to it."), "UnknownModel"),
    (405, "", "WrongAddress"),
    (415, "Expected request with `Content-Type: application/json`", "BadRequest"),
    (422, "Failed to deserialize the JSON body into the target type", "BadRequest"),
    (429, xai("Too many requests."), "RateLimited"),
    (429, xai("Your team 1 has either used all available credits or reached its monthly spending limit."), "NoCredit"),
    (503, xai("The service is currently unavailable."), "Unavailable"),
]
OTHERS = [
    (502, "<html>Bad gateway</html>", "Unavailable"),
    (413, "<html>413 Request Entity Too Large</html>", "AccountLimit"),
    (413, openai("rate_limit_exceeded", TOO_LARGE), "AccountLimit"),
    (404, {"detail": "Not Found"}, "WrongAddress"),
    (404, {"object": "error", "message": "The model `x` does not exist."}, "UnknownModel"),
    (400, {"error": {"message": "Invalid model name passed in model=x"}}, "UnknownModel"),
    (400, openai("400", "Budget has been exceeded!", "budget_exceeded"), "NoCredit"),
    (500, {"error": {"message": "Context size has been exceeded."}}, "ContextOverflow"),
    (403, openai(None, "Your account has been suspended, as it was flagged under our content policy."), "Forbidden"),
    # What is not known is never the agent's.
    (451, openai("never_seen"), "Forbidden"),
    (200, {"error": {"code": "never_seen"}}, "Unavailable"),
    (429, openai(None, "Too many tokens in the context window."), "RateLimited"),
    # A code outranks the words beside it.
    (400, openai("context_length_exceeded", "Your credit balance is too low"), "ContextOverflow"),
    (400, openai("insufficient_quota", "prompt is too long"), "NoCredit"),
]


@pytest.mark.parametrize(("status", "body", "failure"), [*ANTHROPIC, *OPENAI, *GOOGLE, *OPENROUTER, *XAI, *OTHERS])
def test_an_error_has_its_meaning(status, body, failure):
    data = (body if isinstance(body, str) else json.dumps(body)).encode()

    assert classify(status, error_in(data), b"{}") == failure


def test_an_error_that_quotes_the_request_is_not_taken_for_an_empty_account():
    error = {"message": "Your credit balance is too low: Extra inputs are not permitted"}

    assert classify(400, error, b'{"\\u0059our credit balance is too low": 1}') == "BadRequest"


@pytest.mark.parametrize(
    ("headers", "error", "seconds"),
    [
        ({"retry-after": "7"}, {}, 7),
        ({"retry-after": "1", "retry-after-ms": "250"}, {}, 0.25),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, {}, 0),
        ({}, {"details": [{"retryDelay": "34.5s"}]}, 34.5),
        *(({"retry-after": text}, {}, None) for text in ("", "soon", "-1", "nan", "inf", "9" * 400)),
    ],
)
def test_the_time_to_come_back(headers, error, seconds):
    assert retry_after(headers, error) == seconds


def test_the_time_to_come_back_may_be_a_date():
    assert 3000 < retry_after({"retry-after": formatdate(time.time() + 3600, usegmt=True)}, {}) <= 3600
