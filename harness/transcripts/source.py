"""A transcript file as a stream of records, whatever its compression, encoding and line ends."""

import codecs
import gzip
import io
import itertools
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from hmas.harness.errors import InputError
from hmas.harness.sizes import size_text
from hmas.harness.text import MEGABYTE, decode, plural, wide_or_marked_encoding
from hmas.harness.transcripts import fields
from hmas.harness.transcripts.cursor import DECODER, WINDOW, Cursor
from hmas.harness.transcripts.fields import Record

LARGEST_TRANSCRIPT = 4096 * MEGABYTE
# Real logs pack to a tenth or so. Only a small one may pack much better.
MOST_EXPANSION, ALWAYS_UNPACKED = 200, 32 * MEGABYTE

_CHUNK = 256 * 1024
_SAMPLES = 500
_GZIP = b"\x1f\x8b"
_ZSTANDARD = b"\x28\xb5\x2f\xfd"


class _Readable(Protocol):
    def read1(self, size: int, /) -> bytes: ...


class Source:
    """It is read once, so it may be a pipe. `gaps` says what could not be read, and is complete after the reading."""

    def __init__(self, path: Path, file: io.BufferedReader) -> None:
        self.path = path
        self.gaps: list[str] = []
        self._rest = self._decoded(self._unpacked(file))
        self._head = ""
        for chunk in self._rest:
            self._head += chunk
            if len(self._head) > WINDOW:
                break
        if not self._head.strip():
            raise InputError(f"{path}: the transcript is empty. Give the log that the agent wrote.")

    def samples(self) -> Iterator[Record]:
        """The first records, perhaps cut short, by which to know the format."""
        opening = Cursor(iter([self._head])).value()
        yield from fields.records(opening if isinstance(opening, list) else [opening])[:_SAMPLES]
        for line in self._head.split("\n", _SAMPLES)[:_SAMPLES]:
            if line.startswith("{"):
                yield fields.embedded_record(line)

    def records(self) -> Iterator[Record]:
        """The objects of a JSON Lines file, also after `jq` has indented them or made an array of them."""
        start = self._head.lstrip()
        is_array = start.startswith("[") and start[1:].lstrip().startswith("{")
        values = self._values() if is_array or start.partition("\n")[0].strip() == "{" else self._lines()
        return (value for value in values if isinstance(value, dict))

    def members(self, *, spread: str) -> Iterator[tuple[str, object]]:
        """The keys and values of a file that is one object. The array named `spread` comes an item at a time."""
        cursor = Cursor(self._chunks())
        for key in cursor.keys():  # noqa: SIM118
            if key == spread and cursor.peek() == "[":
                yield from ((key, item) for item in cursor.items())
            else:
                yield key, cursor.value()
        if not cursor.broken and cursor.peek():
            self._gap("text after the end of the document was not read")
        self._note_losses(cursor)

    def _chunks(self) -> Iterator[str]:
        return itertools.chain([self._head], self._rest)

    def _values(self) -> Iterator[object]:
        cursor = Cursor(self._chunks())
        while not cursor.broken and (opening := cursor.peek()):
            for value in cursor.items() if opening == "[" else [cursor.value()]:
                if not cursor.broken:
                    yield value
        self._note_losses(cursor)

    def _lines(self) -> Iterator[object]:
        damaged = first_damaged = 0
        last_is_damaged = False
        for number, line in enumerate(_split_lines(self._chunks()), 1):
            if isinstance(line, str) and not line.strip():
                continue
            value = self._parse_line(line)
            last_is_damaged = value is None
            if last_is_damaged:
                damaged += 1
                first_damaged = first_damaged or number
            yield value
        if last_is_damaged:
            self._gap("the last line is cut off, so the last message may be missing")
        if skipped := damaged - last_is_damaged:
            self._gap(f"{plural(skipped, 'line')} could not be read as JSON, from line {first_damaged} on")

    def _parse_line(self, line: str | Iterator[str]) -> object:
        if isinstance(line, str):
            try:
                # Files that were joined keep their byte-order marks.
                return DECODER.decode(line.lstrip("\ufeff"))
            except (ValueError, RecursionError):
                return None
        cursor = Cursor(line)
        value = cursor.value()
        if cursor.broken:
            return None
        self._note_losses(cursor)
        return value

    def _note_losses(self, cursor: Cursor) -> None:
        if cursor.broken:
            self._gap("the JSON is cut off or damaged, so the last message may be missing")
        if cursor.thinned:
            self._gap("parts of a record of several megabytes were dropped")

    def _gap(self, why: str) -> None:
        if why not in self.gaps:
            self.gaps.append(why)

    def _unpacked(self, file: io.BufferedReader) -> Iterator[bytes]:
        magic, size = file.peek(4), os.fstat(file.fileno()).st_size
        if size > LARGEST_TRANSCRIPT:
            raise self._too_large(LARGEST_TRANSCRIPT)
        stream: _Readable = file
        faults: tuple[type[Exception], ...] = (EOFError, zlib.error, gzip.BadGzipFile)
        if magic.startswith(_GZIP):
            stream = gzip.GzipFile(fileobj=file)
        elif magic.startswith(_ZSTANDARD):
            import zstandard

            stream = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
            faults = (zstandard.ZstdError,)
        # A pipe has no size.
        is_packed_file = size and stream is not file
        limit = min(
            max(MOST_EXPANSION * size, ALWAYS_UNPACKED) if is_packed_file else LARGEST_TRANSCRIPT, LARGEST_TRANSCRIPT
        )
        unpacked = 0
        try:
            while data := stream.read1(_CHUNK):
                if (unpacked := unpacked + len(data)) > limit:
                    raise self._too_large(limit)
                yield data
        except faults as error:
            if not unpacked:
                raise InputError(f"{self.path}: cannot unpack the transcript: {error}. Copy it again.") from error
            self._gap("the compressed data is cut off or damaged, so the last message may be missing")

    def _too_large(self, limit: int) -> InputError:
        if limit < LARGEST_TRANSCRIPT:
            cause = f"unpacks to over {MOST_EXPANSION} times its size. If it is the right file, unpack it first"
        else:
            cause = f"is over the limit of {size_text(limit)}. Give the agent's last message as the report"
        return InputError(f"{self.path}: the transcript {cause}.")

    def _decoded(self, blocks: Iterator[bytes]) -> Iterator[str]:
        first = next(blocks, b"")
        if decode(first[:4096]) is None:
            raise InputError(f"{self.path}: the transcript is binary. Give JSON text, plain or packed by gzip or zstd.")
        characters = codecs.getincrementaldecoder(wide_or_marked_encoding(first) or "utf-8")(errors="replace")
        decoder = io.IncrementalNewlineDecoder(characters, translate=True)
        return filter(None, map(decoder.decode, itertools.chain([first], blocks)))


def _split_lines(chunks: Iterator[str]) -> Iterator[str | Iterator[str]]:
    """Each line; one that is too long to hold comes as an iterator of its pieces."""
    pending = ""

    def long_line() -> Iterator[str]:
        nonlocal pending
        start, pending = pending, ""
        yield start
        for chunk in chunks:
            piece, end, pending = chunk.partition("\n")
            yield piece
            if end:
                return

    for chunk in chunks:
        *lines, pending = (pending + chunk).split("\n")
        yield from lines
        if len(pending) > WINDOW:
            pieces = long_line()
            yield pieces
            for _ in pieces:
                pass
    yield from pending.split("\n")
