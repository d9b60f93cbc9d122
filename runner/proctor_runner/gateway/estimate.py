"""What a request probably used, when its reply was cut before the final counts."""

import math
import re
from dataclasses import dataclass

from proctor_api.plans.prices import Tokens

_CHARACTERS_PER_TOKEN = 4
# An image costs a thousand tokens or so, however long its base64 is.
_BLOB = re.compile(rb"[A-Za-z0-9+/]{4000,}")


@dataclass(frozen=True)
class Precedent:
    """The last request to the same model that was counted in full."""

    request_bytes: int
    tokens: Tokens
    offers_tools: bool = False


def estimate(so_far: Tokens | None, characters: int, request: bytes, precedent: Precedent | None) -> Tokens:
    """Counts that the provider gave before the cut stand. Reasoning that was never streamed cannot be seen."""
    tokens = so_far or _prompt_of(request, precedent)
    streamed = math.ceil(characters / _CHARACTERS_PER_TOKEN)
    return tokens.model_copy(update={"output": max(tokens.output, streamed - (tokens.reasoning or 0))})


def _prompt_of(request: bytes, precedent: Precedent | None) -> Tokens:
    by_size = math.ceil(len(_BLOB.sub(b"x" * 4000, request)) / _CHARACTERS_PER_TOKEN)
    if precedent is None or not precedent.request_bytes <= len(request) <= 2 * precedent.request_bytes:
        return Tokens(input=by_size)
    # A conversation that has grown a little: what the provider has seen before is cached, if it caches at all.
    before = precedent.tokens
    added = math.ceil(before.prompt * (len(request) / precedent.request_bytes - 1))
    if before.cache_read or before.cache_write:
        return Tokens(input=added, cache_read=before.prompt)
    return Tokens(input=before.prompt + added)
