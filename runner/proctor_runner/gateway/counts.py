"""Each protocol's usage fields, as five counts that do not overlap. None means absent or not believable."""

from proctor_api.plans.prices import Tokens
from proctor_api.reading.loose_json import Json, count, object_at
from proctor_runner.gateway.charges import stated_cost


def anthropic_tokens(usage: Json) -> Tokens | None:
    """Input leaves out what was cached. Output includes thinking."""
    plain, generated = count(usage.get("input_tokens")), count(usage.get("output_tokens"))
    if plain is None or generated is None:
        return None
    read, written = count(usage.get("cache_read_input_tokens")), count(usage.get("cache_creation_input_tokens"))
    thinking = count(object_at(usage, "output_tokens_details").get("thinking_tokens"))
    long_written = count(object_at(usage, "cache_creation").get("ephemeral_1h_input_tokens"))
    return _apart(plain + (read or 0) + (written or 0), generated, read, written, long_written, thinking)


def openai_tokens(usage: Json) -> Tokens | None:
    """For Chat Completions and Responses. Input includes what was cached, and output includes reasoning."""
    prompt = count(usage.get("prompt_tokens"), usage.get("input_tokens"))
    generated = count(usage.get("completion_tokens"), usage.get("output_tokens"))
    if prompt is None or generated is None:
        return None
    inputs = object_at(usage, "prompt_tokens_details") or object_at(usage, "input_tokens_details")
    outputs = object_at(usage, "completion_tokens_details") or object_at(usage, "output_tokens_details")
    # OpenAI's name comes first, then those of LiteLLM, DeepSeek and Moonshot.
    read = count(inputs.get("cached_tokens"), usage.get("prompt_cache_hit_tokens"), usage.get("cached_tokens"))
    written = count(
        inputs.get("cache_write_tokens"), inputs.get("cache_creation_tokens"), usage.get("cache_creation_input_tokens")
    )
    long_written = count(
        object_at(inputs, "cache_write_tokens_details").get("ttl_12h_tokens"),
        object_at(inputs, "cache_creation_token_details").get("ephemeral_1h_input_tokens"),
    )
    # For Gemini, OpenRouter counts what a request put in the cache as read from it too. Its bill is then stated.
    if read and written and read + written > prompt and stated_cost(usage) is not None:
        read = max(0, read - written)
    reasoning = count(outputs.get("reasoning_tokens"))
    # xAI and Google leave reasoning out of the completion, and only the total shows it.
    beyond = (count(usage.get("total_tokens")) or 0) - prompt - generated
    if beyond > 0 and reasoning in (None, beyond) and beyond not in (read, written, (read or 0) + (written or 0)):
        generated, reasoning = generated + beyond, beyond
    elif beyond > 0:
        return None
    return _apart(prompt, generated, read, written, long_written, reasoning)


def gemini_tokens(usage: Json) -> Tokens | None:
    """The prompt includes what was cached. Thoughts are apart. A count of zero is left out."""
    prompt = count(usage.get("promptTokenCount"))
    if prompt is None:
        return None
    read, from_tools, thoughts, answer = (
        count(usage.get(f"{name}TokenCount")) or 0
        for name in ("cachedContent", "toolUsePrompt", "thoughts", "candidates")
    )
    return _apart(prompt + from_tools, answer + thoughts, read, None, None, thoughts)


def _apart(
    prompt: int, generated: int, read: int | None, written: int | None, long_written: int | None, reasoning: int | None
) -> Tokens | None:
    plain = prompt - (read or 0) - (written or 0)
    # No request has an empty prompt: that is a server which fills in zeros where it does not count.
    if prompt == 0 or plain < 0 or (long_written or 0) > (written or 0):
        return None
    # Some proxies count reasoning with a tokenizer of their own, and get more than the billed total.
    reasoning = reasoning and min(reasoning, generated)
    return Tokens(
        input=plain,
        cache_read=read,
        cache_write=written,
        long_cache_write=long_written,
        reasoning=reasoning,
        output=generated - (reasoning or 0),
    )
