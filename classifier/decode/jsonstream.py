"""The JSON objects in a stream, one at a time: JSON Lines, pretty-printed objects in a row, or arrays of them.

A broken object costs only itself. Reading resumes at the next line that opens an object no further indented.
That is why ijson is not used: it cannot go on after an error, and it refuses NaN, which Python programs write.
"""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from classifier.config.settings import LimitSettings
from classifier.decode.compression import Buffered, Chunks
from classifier.decode.jsontext import InvalidJson, parse_json, parse_json_in_parts
from classifier.decode.rejections import MAX_JSON_DEPTH, json_too_deep, too_large
from classifier.model.errors import Rejected

# Byte order marks occur in mid-file where files were joined; 1E and 1A are record and end-of-file marks.
_GAP = re.compile(rb"(?>[\s,\x1e\x1a]++|\xef\xbb\xbf)*+")
_UP_TO_BRACKET = re.compile(rb'(?>[^"\[\]{}]++|"(?>[^"\\\n]++|\\.)*+")*+')
_ARRAY_OF_OBJECTS = re.compile(rb"\[\s*+(?:[\[\]{]|\Z)")
_TRAILING = re.compile(r"trailing characters \(byte (\d+)\)")
_skip_object = msgspec.json.Decoder(msgspec.Struct).decode
_NOT_JSON = {b"`": ". Remove the code fence.", **dict.fromkeys((b"/", b"#"), ". JSON has no comments.")}
_LOOKAHEAD = 1024
_SKIP_FACTOR = 16
"""How many times the size limit is passed over in search of the next object, before the rest is given up."""


Numbered = Iterator[tuple[int, dict[str, Any] | Rejected]]


def read_json_objects(chunks: Chunks, limits: LimitSettings) -> Numbered:
    """Each object, or the reason why some text is none, with its line number. The stream is UTF-8."""
    return _Reader(chunks, limits).objects()


class _Reader(Buffered):
    def __init__(self, chunks: Chunks, limits: LimitSettings) -> None:
        super().__init__(chunks)
        self.limits = limits
        self.line = 1
        self.indent: int | None = 0
        """How far into its line the buffer starts. None once something other than white space has been passed."""
        self.open_arrays = 0

    def objects(self) -> Numbered:
        try:
            while self._skip_gap():
                if self.buffer.startswith(b"{"):
                    yield from self._read_object()
                elif _ARRAY_OF_OBJECTS.match(self.buffer):
                    self.open_arrays += 1
                    self._pass(1)
                    if self.open_arrays > MAX_JSON_DEPTH:
                        yield self.line, json_too_deep()
                        self.open_arrays = 0
                        self._resume()
                elif self.buffer.startswith(b"]") and self.open_arrays:
                    self.open_arrays -= 1
                    self._pass(1)
                else:
                    found = _NOT_JSON.get(bytes(self.buffer[:1]), "")
                    yield self.line, Rejected("invalid_json", f"expected a JSON object, which starts with {{{found}")
                    self._resume()
        except Rejected as error:
            yield self.line, error
            return
        if self.damage:
            yield self.line, self.damage
        elif self.open_arrays:
            yield self.line, Rejected("invalid_json", "the JSON is cut short: an array is never closed")

    def _read_object(self) -> Numbered:
        line = self.line
        try:
            end = self._strict_end() or self._find_end()
            parts = parse_json_in_parts(bytes(memoryview(self.buffer)[:end]))
        except _Unclosed:
            yield self._explain_unclosed()
            self._resume()
        except Rejected as error:
            yield self._placed(error)
            if self._layout_agrees(end):
                self._pass(end)
            else:
                self._resume()
        else:
            self._pass(end)
            try:
                yield from ((line, part) for part in parts)
            except Rejected as error:
                yield line, error

    def _placed(self, error: Rejected) -> tuple[int, Rejected]:
        return self.line + (error.line - 1 if isinstance(error, InvalidJson) else 0), error

    def _layout_agrees(self, end: int) -> bool:
        """One bracket too many or too few puts an object's end where its indentation does not."""
        newline = self.buffer.rfind(b"\n", 0, end)
        if newline < 0:
            return self.indent is None or self.open_arrays > 0
        last_line = self.buffer[newline + 1 : end]
        return last_line.strip() == b"}" and not self._next_object().search(self.buffer, 0, end)

    def _strict_end(self) -> int | None:
        """Where the object at the buffer's start closes, if it is strict JSON. This is the quick way."""
        while True:
            try:
                _skip_object(self.buffer)
                after = len(self.buffer)
            except (msgspec.DecodeError, RecursionError) as error:
                if "truncated" in str(error) and self._read_on(len(self.buffer)):
                    continue
                after = int(trailing[1]) - 1 if (trailing := _TRAILING.search(str(error))) else 0
            end = self.buffer.rfind(b"}", 0, after) + 1
            return end if 0 < end <= self.limits.max_message_bytes else None

    def _find_end(self) -> int:
        """The same for any object, by its brackets."""
        buffer, position, depth = self.buffer, 1, 1
        while depth:
            start = position
            position = _skip(_UP_TO_BRACKET, buffer, position)
            mark = bytes(buffer[position : position + 1])
            if position >= self.limits.max_message_bytes:
                raise _Unclosed
            if mark in (b"{", b"["):
                depth += 1
                follows_a_value = not buffer[start:position].strip() and buffer[start - 1] in b"]}"
                if depth > MAX_JSON_DEPTH or follows_a_value:
                    raise _Unclosed
            elif mark in (b"}", b"]"):
                depth -= 1
            elif buffer.find(b"\n", position) < 0 and self._read_on(len(buffer) - position):
                continue
            else:
                raise _Unclosed
            position += 1
        return position

    def _explain_unclosed(self) -> tuple[int, Rejected]:
        following = self._next_object().search(self.buffer)
        end = following.start() if following else len(self.buffer)
        if end > self.limits.max_message_bytes:
            return self.line, too_large(self.limits, "the JSON object")
        if not following:
            # Whatever encloses this object is cut short with it, which needs no second message.
            self.open_arrays = 0
        try:
            parse_json(bytes(memoryview(self.buffer)[:end]))
        except Rejected as error:
            return self._placed(error)
        if self.buffer.count(b"[", 0, end) + self.buffer.count(b"{", 0, end) > MAX_JSON_DEPTH:
            return self.line, json_too_deep()
        return self.line, Rejected("invalid_json", r"a string holds a line break, which must be written as \n")

    def _next_object(self) -> re.Pattern[bytes]:
        indent = min(self.indent or 0, _LOOKAHEAD // 2)
        return re.compile(rb"\n(?:\xef\xbb\xbf|\x1e)?[ \t]{0,%d}(?:\{|\[\{)" % indent)

    def _resume(self) -> None:
        pattern = self._next_object()
        skipped = 0
        while not (found := pattern.search(self.buffer)):
            step = max(len(self.buffer) - _LOOKAHEAD, 0)
            skipped += step
            if skipped > _SKIP_FACTOR * self.limits.max_message_bytes:
                raise Rejected("too_large", "no further JSON object is in sight, so the rest is not read")
            self._pass(step)
            if not self._read_on():
                self._pass(len(self.buffer))
                self.open_arrays = 0
                return
        self._pass(found.start())

    def _skip_gap(self) -> bool:
        """Move to the next thing that is not white space. False at the end of the stream."""
        skipped = 0
        while True:
            gap = _skip(_GAP, self.buffer, 0)
            skipped += gap
            if skipped > self.limits.max_message_bytes:
                raise too_large(self.limits, "a stretch of white space")
            self._pass(gap, blank=True)
            if len(self.buffer) >= _LOOKAHEAD or not self._read_on():
                return bool(self.buffer)

    def _pass(self, size: int, blank: bool = False) -> None:
        # Searching is far quicker than counting, and most objects are on one line.
        if (newline := self.buffer.rfind(b"\n", 0, size)) >= 0:
            self.line += self.buffer.count(b"\n", 0, size)
        if not blank:
            self.indent = None
        elif newline >= 0:
            self.indent = size - newline - 1
        elif self.indent is not None:
            self.indent += self.buffer.count(b" ", 0, size) + self.buffer.count(b"\t", 0, size)
        del self.buffer[:size]

    def _read_on(self, at_least: int = 0) -> bool:
        """False at the end. Asking for as much again as is being scanned keeps rescanning a long string linear."""
        before = len(self.buffer)
        if before <= (most := self.limits.max_message_bytes) + _LOOKAHEAD:
            self.fill(max(before, min(before + at_least, most)) + 1)
        return len(self.buffer) > before


class _Unclosed(Exception):
    """The object does not close: it is cut, broken or past a limit."""


def _skip(pattern: re.Pattern[bytes], buffer: bytearray, position: int) -> int:
    match = pattern.match(buffer, position)
    return match.end() if match else position
