"""Reads a client's request, and makes the few changes that metering and a closed network need."""

import re
from dataclasses import dataclass

from proctor_api.reading.loose_json import Json, encode, object_at, objects, parse_quickly
from proctor_runner.gateway.endpoints import Dialect, Endpoint
from proctor_runner.gateway.refusal import RefusalError
from proctor_runner.gateway.web_access import refuse_web_input, remove_web_access

# Parsed JSON takes some 100 bytes for each value, and a sandbox must not be able to fill the runner's memory.
VALUE_LIMIT = 1_000_000
_MODEL_NAME = re.compile(r"[!-~]{1,256}")
# With these a proxy's client chooses another server or key, or orders an error that would earn it a new try.
_STEERING_FIELD = re.compile(r"api_key|api_base|base_url|extra_headers|extra_body|timeout|mock_\w+")
_LONG_CACHE = re.compile(rb'"ttl"\s*:\s*"(1h|12h)"')


@dataclass(frozen=True)
class Outgoing:
    body: bytes = b""
    model: str | None = None
    offers_tools: bool = False
    removed_tools: tuple[str, ...] = ()
    hides_usage: bool = False  # the gateway asked for usage, and the client does not expect that chunk

    @property
    def asks_for_long_cache(self) -> bool:
        return _LONG_CACHE.search(self.body) is not None


def prepare(endpoint: Endpoint, data: bytes, own_model: str, web_access: bool) -> Outgoing:
    """A request that needs no change goes on byte for byte."""
    body = _parse(data)
    model = endpoint.model or body.get("model")
    if not isinstance(model, str) or not _MODEL_NAME.fullmatch(model):
        raise RefusalError(400, "the request must name its model, in at most 256 ASCII characters.")
    if body.get("background"):
        raise RefusalError(400, "a background request cannot be metered. Leave out `background`.")
    if steering := next(filter(_STEERING_FIELD.fullmatch, body), None):
        raise RefusalError(400, f"the field {steering[:64]!a} is not forwarded. Leave it out.")

    offers_tools = any(holder.get("tools") for holder in (body, *objects(body.get("input"))))
    removed = []
    if not web_access:
        refuse_web_input(body, model, own_model)
        removed = remove_web_access(endpoint.dialect, body)
    options = object_at(body, "stream_options")
    hides_usage = endpoint.dialect == Dialect.CHAT and bool(body.get("stream")) and not options.get("include_usage")
    if hides_usage:
        body["stream_options"] = options | {"include_usage": True}
    if removed or hides_usage:
        data = encode(body)
    return Outgoing(data, model, offers_tools, tuple(dict.fromkeys(removed))[:16], hides_usage)


def _parse(data: bytes) -> Json:
    if len(data) > VALUE_LIMIT and sum(map(data.count, (b",", b"[", b"{"))) > VALUE_LIMIT:
        raise RefusalError(413, f"the request has more than {VALUE_LIMIT:,} commas and brackets.")
    body = parse_quickly(data)
    if not isinstance(body, dict):
        raise RefusalError(400, "the request's body must be a JSON object.")
    return body
