"""Turns a reply's bytes into events for its reader, and into the bytes that the client gets."""

import re

from proctor_api.reading.loose_json import objects, parse_quickly
from proctor_runner.gateway.readers import Reader

REPLY_LIMIT = 32 << 20  # for one event, or for a reply that is not streamed
_EVENT_END = re.compile(rb"\r?\n\r?\n")


class OversizedReplyError(Exception):
    pass


class Reply:
    def __init__(self, reader: Reader, is_stream: bool, hides_usage: bool = False) -> None:
        self._reader = reader
        self._is_stream = is_stream
        self._hides_usage = hides_usage
        self._pending = bytearray()
        self.was_understood = False

    def feed(self, data: bytes) -> bytes:
        """Only an unfinished event is held back, which no client could act on."""
        searched = max(len(self._pending) - 3, 0)
        self._pending += data
        if len(self._pending) > REPLY_LIMIT:
            raise OversizedReplyError(f"a reply or one of its events is over {REPLY_LIMIT >> 20} MiB")
        if not self._is_stream:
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
            self.was_understood = self._reader.finished = self._reader.over = True
        return b""

    def _read_event(self, event: bytes) -> bool:
        """Whether the client is to get it."""
        lines = [line[5:].strip() for line in event.splitlines() if line.startswith(b"data:")]
        if lines == [b"[DONE]"]:
            self._reader.finished = self._reader.over = True
        # Gemini ends a failed stream with bare JSON.
        document = parse_quickly(b"\n".join(lines) or event)
        if not isinstance(document, dict):
            return True
        self.was_understood = True
        self._reader.read(document)
        return not (self._hides_usage and document.get("usage") and not document.get("choices"))
