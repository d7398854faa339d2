"""A file as a stream of text, whatever its compression, encoding and line ends."""

import codecs
import contextlib
import gzip
import io
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from hmas.harness.errors import InputError
from hmas.harness.text import MEGABYTE, decode, wide_or_marked_encoding

_BLOCK = 64 * 1024
_GZIP = b"\x1f\x8b"
_BINARY_FORMATS = {
    b"PK\x03\x04": "a workbook (such as .xlsx) or another zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook (.xls)",
    b"PAR1\x15": "a Parquet file",
    b"ARROW1\0": "an Arrow file",
    b"SQLite format 3\0": "a SQLite database",
    b"%PDF-": "a PDF file",
    b"\x28\xb5\x2f\xfd": "packed by zstd",
    b"\xfd7zXZ": "packed by xz",
    b"BZh91AY": "packed by bzip2",
}


def _as_windows_text(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", errors="replace"), error.end


# A stream cannot start again in another encoding when its first accent turns up on the last line.
codecs.register_error("hmas-cp1252", _as_windows_text)


class _Limited(io.RawIOBase):
    """Counts what is read, because the size of a pipe or of packed data is not known beforehand."""

    def __init__(self, stream: io.BufferedIOBase, limit: int, refusal: InputError) -> None:
        self._stream, self._left, self._refusal = stream, limit, refusal

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._stream.readinto(buffer)
        self._left -= count
        if self._left < 0:
            raise self._refusal
        return count


@contextlib.contextmanager
def open_text(path: Path, *, what: str, limit: int) -> Iterator[TextIO]:
    """Every line ends in a line feed. `what` names the file in errors; `limit` is in bytes, once unpacked."""
    too_large = InputError(f"{path}: the {what} is over the limit of {limit / MEGABYTE:g} MB. Is it the right file?")
    try:
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size > limit:
                raise too_large
            unpacked = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP) else file
            stream = io.BufferedReader(_Limited(unpacked, limit, too_large), _BLOCK)
            head = stream.peek(_BLOCK)[:4096]
            if kind := _binary_kind(head):
                raise InputError(f"{path}: the {what} is {kind}, not text. Save it as CSV or JSON Lines.")
            encoding = wide_or_marked_encoding(head) or "utf-8"
            yield io.TextIOWrapper(stream, encoding, "hmas-cp1252" if encoding.startswith("utf-8") else "strict")
    except (EOFError, zlib.error, gzip.BadGzipFile, UnicodeError) as error:
        raise InputError(f"{path}: the {what} is cut off or damaged ({error}). Copy it again.") from error
    except OSError as error:
        raise InputError(f"{path}: cannot read the {what}: {error.strerror}.") from error


def _binary_kind(head: bytes) -> str | None:
    named = (kind for magic, kind in _BINARY_FORMATS.items() if head.startswith(magic))
    return next(named, "binary" if decode(head) is None else None)
