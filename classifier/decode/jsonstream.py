"""The JSON objects in a stream, one at a time: JSON Lines, pretty-printed objects in a row, or arrays of them.

A broken object costs only itself. Reading resumes at the next line that opens an object no further indented.
That is why ijson is not used: it cannot go on after an error, and it refuses NaN, which Python programs write.
"""

import re
from collections.abc import Iterator
from typing import Any

from classifier.config.settings import LimitSettings
from classifier.decode.compression import Chunks
from classifier.decode.jsontext import InvalidJson, parse_json, parse_json_in_parts
from classifier.decode.rejections import MAX_JSON_DEPTH, json_too_deep, too_large
from classifier.model.errors import Rejected

# Byte order marks occur in mid-file where files were joined; 1E and 1A are record and end-of-file marks.
_GAP = re.compile(rb"(?>[\s,\x1e\x1a]++|\xef\xbb\xbf)*+")
_UP_TO_BRACKET = re.compile(rb'(?>[^"\[\]{}]++|"(?>[^"\\\n]++|\\.)*+")*+')
_ARRAY_OF_OBJECTS = re.compile(rb"\[\s*+(?:[\[\]{]|\Z)")
_LOOKAHEAD = 1024
_SKIP_FACTOR = 16
"""How many times the size limit is passed over in search of the next object, before the rest is given up."""


def read_json_objects(chunks: Chunks, limits: LimitSettings) -> Iterator[tuple[int, dict[str, Any] | Rejected]]:
    """Each object, or the reason why some text is none, with its line number. The stream is UTF-8."""
    return _Reader(chunks, limits).objects()


class _Reader:
    def __init__(self, chunks: Chunks, limits: LimitSettings) -> None:
        self.chunks = chunks
        self.limits = limits
        self.buffer = bytearray()
        self.line = 1
        self.indent: int | None = 0
        """How far into its line the buffer starts. None once something other than white space has been passed."""
        self.open_arrays = 0
        self.damage: Rejected | None = None

    def objects(self) -> Iterator[tuple[int, dict[str, Any] | Rejected]]:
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
                    yield self.line, Rejected("invalid_json", "expected a JSON object, which starts with {")
                    self._resume()
        except Rejected as error:
            yield self.line, error
            return
        if self.damage:
            yield self.line, self.damage
        elif self.open_arrays:
            yield self.line, Rejected("invalid_json", "the JSON is cut short: an array is never closed")

    def _read_object(self) -> Iterator[tuple[int, dict[str, Any] | Rejected]]:
        line = self.line
        if (whole_line := self._take_whole_line()) is not None:
            yield from _numbered(line, whole_line)
            return
        try:
            end = self._find_end()
            value = parse_json_in_parts(self._text(end))
        except _Unclosed:
            yield self._explain_unclosed()
            self._resume()
            return
        except Rejected as error:
            yield line + (error.line - 1 if isinstance(error, InvalidJson) else 0), error
            if self._layout_agrees(end):
                self._pass(end)
            else:
                self._resume()
            return
        self._pass(end)
        yield from _numbered(line, value)

    def _text(self, end: int) -> bytes:
        return bytes(memoryview(self.buffer)[:end])

    def _layout_agrees(self, end: int) -> bool:
        """One bracket too many or too few puts an object's end where its indentation does not."""
        newline = self.buffer.rfind(b"\n", 0, end)
        if newline < 0:
            return self.indent is None or self.open_arrays > 0
        last_line = self.buffer[newline + 1 : end]
        return last_line.strip() == b"}" and not self._next_object().search(self.buffer, 0, end)

    def _take_whole_line(self) -> Iterator[Any] | None:
        """The quick way, for JSON Lines. None when the line is not exactly one object."""
        if self.indent is None:
            return None
        searched = 0
        while (end := self.buffer.find(b"\n", searched)) < 0:
            searched = len(self.buffer)
            if searched > self.limits.max_message_bytes or self.open_arrays:
                return None
            if not self._fill():
                end = searched
                break
        if end > self.limits.max_message_bytes or not self.buffer[max(end - 8, 0) : end].rstrip().endswith(b"}"):
            return None
        try:
            value = parse_json_in_parts(self._text(end))
        except Rejected:
            return None
        self._pass(end)
        return value

    def _find_end(self) -> int:
        """Where the object at the buffer's start closes."""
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
            elif buffer.find(b"\n", position) < 0 and self._fill(len(buffer) - position):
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
            parse_json(self._text(end))
        except InvalidJson as error:
            return self.line + error.line - 1, error
        except Rejected as error:
            return self.line, error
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
            if not self._fill():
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
            if len(self.buffer) >= _LOOKAHEAD or not self._fill():
                return bool(self.buffer)

    def _pass(self, size: int, blank: bool = False) -> None:
        self.line += self.buffer.count(b"\n", 0, size)
        if not blank:
            self.indent = None
        elif (newline := self.buffer.rfind(b"\n", 0, size)) >= 0:
            self.indent = size - newline - 1
        elif self.indent is not None:
            self.indent += self.buffer.count(b" ", 0, size) + self.buffer.count(b"\t", 0, size)
        del self.buffer[:size]

    def _fill(self, at_least: int = 0) -> bool:
        """Read on. Asking for as much again as is being scanned keeps the rescanning of a long string linear."""
        before = len(self.buffer)
        if before > self.limits.max_message_bytes + _LOOKAHEAD:
            return False
        wanted = min(before + at_least, self.limits.max_message_bytes)
        try:
            for chunk in self.chunks:
                self.buffer += chunk
                if len(self.buffer) > max(before, wanted):
                    break
        except Rejected as error:
            self.damage = error
        return len(self.buffer) > before


class _Unclosed(Exception):
    """The object does not close: it is cut, broken or past a limit."""


def _numbered(line: int, parts: Iterator[Any]) -> Iterator[tuple[int, dict[str, Any] | Rejected]]:
    try:
        for part in parts:
            yield line, part
    except Rejected as error:
        yield line, error


def _skip(pattern: re.Pattern[bytes], buffer: bytearray, position: int) -> int:
    match = pattern.match(buffer, position)
    return match.end() if match else position
