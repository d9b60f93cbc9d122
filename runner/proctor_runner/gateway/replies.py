"""Turns a reply's bytes into events for its reader, and into the bytes that the client gets."""

import re

from proctor_api.reading.loose_json import Json, object_at, objects, parse_quickly, text_at
from proctor_runner.gateway.readers import Reader, was_broken_off

REPLY_LIMIT = 32 << 20  # for one event, or for a reply that is not streamed
_EVENT_END = re.compile(rb"\r?\n\r?\n")
# With these a provider opens a reply, keeps it open or fails, and the model has written nothing.
_EMPTY_EVENTS = (
    *("message_start", "ping", "error", "keepalive"),
    *("response.created", "response.queued", "response.in_progress", "response.content_part.added", "response.failed"),
)


class OversizedReplyError(Exception):
    pass


class Reply:
    def __init__(self, reader: Reader, is_stream: bool, hides_usage: bool = False) -> None:
        self._reader = reader
        self._is_stream = is_stream
        self._hides_usage = hides_usage
        self._pending = bytearray()
        self.was_understood = False
        self.contents = 0  # how many events, or pieces of a whole reply, held some of the model's answer

    @property
    def has_begun(self) -> bool:
        """Whether it can be told by now if the provider is answering. A whole reply tells only at its end."""
        return self._is_stream and bool(self.contents or self._reader.error or self._reader.over)

    def feed(self, data: bytes) -> bytes:
        """Only an unfinished event is held back, which no client could act on."""
        searched = max(len(self._pending) - 3, 0)
        self._pending += data
        if len(self._pending) > REPLY_LIMIT:
            raise OversizedReplyError(f"a reply or one of its events is over {REPLY_LIMIT >> 20} MiB")
        if not self._is_stream:
            self.contents += not data.isspace()
            return data
        ends = [match.end() for match in _EVENT_END.finditer(self._pending, searched)]
        events = [bytes(self._pending[start:end]) for start, end in zip([0, *ends], ends, strict=False)]
        del self._pending[: ends[-1] if ends else 0]
        return b"".join(event for event in events if self._read_event(event))

    def end(self) -> bytes:
        """Call it when the provider has ended the reply in good order."""
        rest = bytes(self._pending)
        self._pending.clear()
        if self._is_stream:
            return rest if self._read_event(rest) else b""
        # Asked for no event stream, Gemini sends its events as one list.
        for document in objects(parse_quickly(rest)):
            self._reader.read(document)
            self.contents = int(_is_content(document))
            self.was_understood = self._reader.finished = self._reader.over = True
        self._note_if_empty()
        return b""

    def _note_if_empty(self) -> None:
        if self._reader.over and not (self.contents or self._reader.error):
            self._reader.error = {"message": "the reply held no answer"}

    def _read_event(self, event: bytes) -> bool:
        """Whether the client is to get it."""
        lines = [line[5:].strip() for line in event.splitlines() if line.startswith(b"data:")]
        if lines == [b"[DONE]"]:
            self._reader.finished = self._reader.over = True
            self._note_if_empty()
        # Gemini ends a failed stream with bare JSON.
        document = parse_quickly(b"\n".join(lines) or event)
        if not isinstance(document, dict):
            return True
        self.was_understood = True
        self.contents += _is_content(document)
        self._reader.read(document)
        return not (self._hides_usage and document.get("usage") and not document.get("choices"))


def _is_content(event: Json) -> bool:
    if event.get("error") or event.get("type") in _EMPTY_EVENTS:
        return False
    if "choices" in event:
        return any(map(_has_content, objects(event["choices"])))
    # A text that opens is still empty, but reasoning that opens may go on unseen.
    opens_text = text_at(event, "content_block", "type") == "text" or text_at(event, "item", "type") == "message"
    return not (opens_text and event.get("type") in ("content_block_start", "response.output_item.added"))


def _has_content(choice: Json) -> bool:
    written = object_at(choice, "delta") or object_at(choice, "message")
    has_ended = bool(choice.get("finish_reason")) and not was_broken_off(choice)
    return has_ended or any(value for name, value in written.items() if name != "role")
