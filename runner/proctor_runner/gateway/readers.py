"""Follows a reply, whole or event by event, to learn its model, its counts and whether it ended."""

from abc import ABC, abstractmethod
from typing import override

from proctor_api.evidence.metering import Part, total_tokens
from proctor_api.plans.prices import Tokens
from proctor_api.reading.loose_json import Json, label, object_at, objects
from proctor_runner.gateway import charges, counts
from proctor_runner.gateway.endpoints import Dialect


class Reader(ABC):
    def __init__(self) -> None:
        self.model: str | None = None
        self.service_tier: str | None = None
        self.usage: Json = {}
        self.error: Json | None = None
        self.characters = 0  # generated so far, for an estimate if the stream is cut
        self.finished = False  # the model has stopped, though its counts may be yet to come
        self.over = False  # the protocol's last event has come
        self._tool_calls: dict[str, int] = {}

    @abstractmethod
    def read(self, event: Json) -> None:
        """Takes an event of a stream, or a whole reply."""

    def tokens(self) -> Tokens | None:
        return counts.openai_tokens(self.usage)

    def parts(self) -> list[Part]:
        return []

    def tool_calls(self) -> dict[str, int]:
        return charges.tools_in_usage(self.usage) or self._tool_calls

    def _note(self, reply: Json) -> None:
        self.model = label(reply.get("model")) or self.model
        self.service_tier = label(reply.get("service_tier")) or self.service_tier
        self.usage = object_at(reply, "usage") or self.usage
        if error := reply.get("error"):
            self.error = error if isinstance(error, dict) else {"message": error}

    def _count(self, *texts: object) -> None:
        self.characters += sum(len(text) for text in texts if isinstance(text, str))


class MessagesReader(Reader):
    @override
    def read(self, event: Json) -> None:
        kind, delta = event.get("type"), object_at(event, "delta")
        if kind == "content_block_delta":
            self._count(delta.get("text"), delta.get("thinking"), delta.get("partial_json"))
            return
        if kind == "message_delta":
            # These counts are cumulative, and those left out still stand.
            self.usage |= {name: value for name, value in object_at(event, "usage").items() if value is not None}
            self.finished = self.finished or bool(delta.get("stop_reason"))
        else:
            self._note(object_at(event, "message") or event)
        self.over = self.over or kind == "message_stop"
        # Anthropic's priority tier is prepaid capacity. Only the speed changes what a token costs.
        self.service_tier = label(self.usage.get("speed"))

    @override
    def parts(self) -> list[Part]:
        iterations = objects(self.usage.get("iterations"))
        tokens = [counts.anthropic_tokens(iteration) for iteration in iterations]
        parts = [
            Part(model=label(item.get("model")), tokens=own)
            for item, own in zip(iterations, tokens, strict=True)
            if own
        ]
        return parts if len(parts) > 1 or any(item.get("type") == "compaction" for item in iterations) else []

    @override
    def tokens(self) -> Tokens | None:
        """The top-level counts leave out compactions and advisers."""
        top, parts = counts.anthropic_tokens(self.usage), self.parts()
        if not parts:
            return top
        total, thinking = total_tokens([part.tokens for part in parts]), top and top.reasoning
        if not thinking or total.reasoning or thinking > total.output:
            return total
        return total.model_copy(update={"reasoning": thinking, "output": total.output - thinking})


class ChatReader(Reader):
    @override
    def read(self, event: Json) -> None:
        # Groq ends a stream with its counts here. In a whole reply, the same place has other figures.
        if "prompt_tokens" in (usage := object_at(event, "x_groq", "usage")):
            self.usage = usage
        self._note(event)
        for choice in objects(event.get("choices")):
            self._note(choice)  # Moonshot puts usage there, and OpenRouter errors
            delta = object_at(choice, "delta")
            self._count(delta.get("content"), delta.get("reasoning_content") or delta.get("reasoning"))
            self._count(*(object_at(call, "function").get("arguments") for call in objects(delta.get("tool_calls"))))
            self.finished = self.finished or bool(choice.get("finish_reason"))
            if was_broken_off(choice) and not self.error:
                self.error = {"message": f"the reply ended with the reason {choice['finish_reason']}"}


def was_broken_off(choice: Json) -> bool:
    """By the provider. The second reason is DeepSeek's. OpenRouter gives the first to a model's bad tool call too."""
    is_models_own = choice.get("native_finish_reason") in ("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL")
    return choice.get("finish_reason") in ("error", "insufficient_system_resource") and not is_models_own


class ResponsesReader(Reader):
    @override
    def read(self, event: Json) -> None:
        kind = event.get("type")
        self._count(event.get("delta"))
        response = object_at(event, "response") or event
        self._note(response)
        if "output" in response:
            self._tool_calls = charges.tools_in_response(response)
        if kind == "error":
            self.error = object_at(event, "error") or event
        if kind in ("response.completed", "response.incomplete", "response.failed"):
            self.finished = self.over = True


class GeminiReader(Reader):
    @override
    def read(self, event: Json) -> None:
        usage = object_at(event, "usageMetadata")
        self._note({"model": event.get("modelVersion"), "error": event.get("error")})
        if "promptTokenCount" in usage:
            self.usage = usage
        tier = label(usage.get("serviceTier")) or (label(usage.get("trafficType")) or "").partition("ON_DEMAND_")[2]
        self.service_tier = tier.lower() or self.service_tier
        for candidate in objects(event.get("candidates")):
            self._tool_calls |= charges.tools_in_grounding(candidate, self.model or "")
            for part in objects(object_at(candidate, "content").get("parts")):
                self._count(part.get("text"), str(part.get("functionCall", "")))
            self.finished = self.finished or bool(candidate.get("finishReason"))
        self.finished = self.finished or "blockReason" in object_at(event, "promptFeedback")

    @override
    def tokens(self) -> Tokens | None:
        return counts.gemini_tokens(self.usage)


READERS: dict[Dialect, type[Reader]] = {
    Dialect.MESSAGES: MessagesReader,
    Dialect.CHAT: ChatReader,
    Dialect.RESPONSES: ResponsesReader,
    Dialect.GEMINI: GeminiReader,
}
