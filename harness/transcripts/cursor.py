"""Parse JSON of any size in bounded memory.

Streaming parsers hold each string whole, and one tool result can be most of a transcript. Here a value that fits the
window goes to the standard decoder, and only a larger one is taken apart and thinned.
"""

import json
import re
from collections import deque
from collections.abc import Iterator

WINDOW = 1_000_000
"""A value of up to this many characters of JSON is always kept whole."""
ELISION = "\n[... cut by HMAS ...]\n"

_STRING_END = 32_000
_CONTAINER_BUDGET = 3 * WINDOW
_SMALL_MEMBER = 1000
_MOST_MEMBERS = 5000
_ITEM_OVERHEAD = 50
_MOST_DEPTH = 20
_SPACE = re.compile(r"\s*")

DECODER = json.JSONDecoder(strict=False)


class Cursor:
    """A place in a stream of JSON text. After a fault `broken` is set, and containers end with what they have."""

    def __init__(self, chunks: Iterator[str]) -> None:
        self.broken = False
        self.thinned = False
        """Items of a huge array or object were dropped."""
        self._chunks = chunks
        self._text = ""
        self._at = 0
        self._drained = False

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        while True:
            self._fill()
            space = _SPACE.match(self._text, self._at)
            self._at = space.end() if space else self._at
            if self._at < len(self._text) or self._drained:
                return self._text[self._at : self._at + 1]

    def value(self) -> object:
        return self._weighed(0)[0]

    def keys(self) -> Iterator[str]:
        """The keys of the object that comes next. The caller reads each one's value."""
        for _ in self._entries("{", "}"):
            key = self.value() if self.peek() == '"' else None
            if not isinstance(key, str) or not self._take(":"):
                self.broken = True
                return
            yield key

    def items(self) -> Iterator[object]:
        """The items of the array that comes next."""
        for _ in self._entries("[", "]"):
            yield self.value()

    def _entries(self, opening: str, closing: str) -> Iterator[None]:
        self.broken = self.broken or not self._take(opening)
        while not self.broken and not self._take(closing):
            yield
            self.broken = self.broken or not (self._take(",") or self.peek() == closing)

    def _take(self, character: str) -> bool:
        found = self.peek() == character
        self._at += found
        return found

    def _fill(self) -> None:
        if self._drained or len(self._text) - self._at >= WINDOW:
            return
        parts = [self._text[self._at :]]
        size = len(parts[0])
        while size < 1.5 * WINDOW and not self._drained:
            parts.append(next(self._chunks, ""))
            size += len(parts[-1])
            self._drained = not parts[-1]
        self._text, self._at = "".join(parts), 0

    def _weighed(self, depth: int) -> tuple[object, int]:
        """The next value, and roughly how many characters of it are kept."""
        opening = self.peek()
        self._fill()
        start = self._at
        try:
            value, self._at = DECODER.raw_decode(self._text, start)
        except (ValueError, RecursionError):
            pass
        else:
            return value, self._at - start
        if opening == '"':
            return self._string_ends(), 2 * _STRING_END
        if opening == "[" and depth < _MOST_DEPTH:
            return self._newest_items(depth + 1)
        if opening == "{" and depth < _MOST_DEPTH:
            return self._members_that_fit(depth + 1)
        self.broken = True
        return None, 0

    def _newest_items(self, depth: int) -> tuple[list[object], int]:
        kept: deque[tuple[object, int]] = deque()
        total = 0
        for _ in self._entries("[", "]"):
            kept.append(self._weighed(depth))
            total += kept[-1][1] + _ITEM_OVERHEAD
            while total > _CONTAINER_BUDGET and len(kept) > 1:
                total -= kept.popleft()[1] + _ITEM_OVERHEAD
                self.thinned = True
        return [value for value, _ in kept], total

    def _members_that_fit(self, depth: int) -> tuple[dict[str, object], int]:
        kept: dict[str, object] = {}
        total = 0
        for key in self.keys():
            value, weight = self._weighed(depth)
            weight += len(key)
            if len(kept) < _MOST_MEMBERS and (total < _CONTAINER_BUDGET or weight < _SMALL_MEMBER):
                kept[key] = value
                total += weight
            else:
                self.thinned = True
        return kept, total

    def _string_ends(self) -> str | None:
        """The start and the end of a string too long for the window."""
        self._at += 1
        head = tail = ""
        while True:
            stop = self._before_last_escape()
            piece = f'"{self._text[self._at : stop]}"'
            try:
                text, end = DECODER.raw_decode(piece)
            except ValueError:
                break
            head, tail = head or text[:_STRING_END], (tail + text[-_STRING_END:])[-_STRING_END:]
            if end < len(piece):
                self._at += end - 1
                return f"{head}{ELISION}{tail}"
            if self._drained:
                break
            self._at = stop
            self._fill()
        self.broken = True
        return None

    def _before_last_escape(self) -> int:
        """The end of the window, or just before an escape that it may have split."""
        last = self._text.rfind("\\", max(self._at, len(self._text) - 6))
        if last < 0 or self._drained:
            return len(self._text)
        before = self._text[self._at : last]
        return last - (len(before) - len(before.rstrip("\\"))) % 2
