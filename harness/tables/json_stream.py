"""JSON that is too large to hold, read a value at a time. Nothing is skipped: damage is an error."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from hmas.harness.errors import InputError
from hmas.harness.text import MEGABYTE, shortened

LARGEST_VALUE = 256 * MEGABYTE

_BLOCK = 256 * 1024
# What ends or fails this near the end of the text in hand may be a number, a word or an escape that is cut in two.
_MARGIN = 16
_SPACE = re.compile(r"[ \t\n\ufeff]*")
_DECODER = json.JSONDecoder()


class JsonStream:
    """`head` is what has been read from `file` already."""

    def __init__(self, path: Path, file: TextIO, head: str = "") -> None:
        self._name, self._file = str(path), file
        self._text, self._at = head, 0
        self._line = 1

    @property
    def place(self) -> str:
        """Where the next value starts."""
        self.peek()
        return f"{self._name}, line {self._line}"

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            assert space
            self._move_to(space.end())
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def value(self, decoder: json.JSONDecoder = _DECODER) -> Any:
        self.peek()
        while True:
            try:
                value, end = decoder.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - _MARGIN
                if not (is_cut and self._read_more()):
                    raise self._invalid(error.msg.removesuffix(" at").removesuffix(" starting"), error.pos) from None
            except RecursionError:
                raise InputError(f"{self.place}: the JSON is nested too deeply. Is it the right file?") from None
            except ValueError as error:
                raise InputError(f"{self.place}: {error}.") from None
            else:
                if end < len(self._text) - _MARGIN or not self._read_more():
                    self._move_to(end)
                    return value

    def skip(self, depth: int = 3) -> None:
        """Pass over a value, holding no more at once than one of its parts at `depth`."""
        opening = self.peek()
        if depth and opening in ("[", "{"):
            for _ in self.items() if opening == "[" else self.members():
                self.skip(depth - 1)
        else:
            self.value()

    def items(self) -> Iterator[None]:
        """Stops before each item of an array, which the caller then reads."""
        return self._parts("[", "]")

    def members(self) -> Iterator[str]:
        """Each key of an object, whose value the caller then reads."""
        for _ in self._parts("{", "}"):
            if self.peek() != '"':
                raise self._invalid("Expecting a key in double quotes", self._at)
            key = self.value()
            self._take(":")
            yield key

    def _parts(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self._take(",")
        self._take(closing)

    def _take(self, mark: str) -> None:
        if self.peek() != mark:
            raise self._invalid(f"Expecting {mark!r}", self._at)
        self._at += 1

    def _move_to(self, position: int) -> None:
        self._line += self._text.count("\n", self._at, position)
        self._at = position

    def _read_more(self) -> bool:
        held = len(self._text) - self._at
        if held > LARGEST_VALUE:
            limit = f"{LARGEST_VALUE // MEGABYTE} MB"
            raise InputError(f"{self._name}, line {self._line}: one record is over the limit of {limit}.")
        more = self._file.read(max(_BLOCK, min(held, LARGEST_VALUE + 1 - held)))
        if more:
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _invalid(self, cause: str, position: int) -> InputError:
        line = self._line + self._text.count("\n", self._at, position)
        found = shortened(self._text[position : position + 30].partition("\n")[0], 40)
        ending = "the end of the line" if self._text[position:].strip() else "the end of the file"
        where = "" if line == self._line or not found else f", on line {line}"
        return InputError(
            f"{self._name}, line {self._line}: not valid JSON: {cause[0].lower()}{cause[1:]} at "
            f"{repr(found) if found else ending}{where}. Mend it, or copy the file again if it is cut off."
        )
